"""Saves and checkpoints."""

from collections import Counter
from typing import NamedTuple

from gitstate.git.commits import short_id
from gitstate.model.changes import Change, changes_between, headline
from gitstate.model.limits import check_size
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch, apply_patch
from gitstate.model.redact import redact_resent
from gitstate.model.state import EMPTY, State
from gitstate.model.triggers import Trigger
from gitstate.projects.reading import find, not_found, version_of
from gitstate.projects.validation import check_new_name
from gitstate.projects.versions import family_of, resolve, state_at
from gitstate.session import Session
from gitstate.store.catalog import DELETED, Row
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import quoted
from gitstate.workspace.folders import identify, rival, with_folder


class Saved(NamedTuple):
    """The outcome of any write."""

    name: str
    version: str
    committed: bool
    changes: list[Change]
    notes: list[str]

    def warned(self, warnings: list[str]) -> "Saved":
        return self._replace(notes=warnings + self.notes)


class Request(NamedTuple):
    name: str
    patch: Patch
    force: bool
    base_version: str
    secrets: list[str]  # the kind of each that was redacted

    @classmethod
    def cleaned(cls, name: str, patch: Patch, force: bool = False, base_version: str = "") -> "Request":
        """Raises BadInput. Redaction can be slow, so this is best done before the store is locked."""
        secrets: list[str] = []
        return cls(clean_name(name), patch.cleaned(secrets), force, base_version.strip(), secrets)


def save(transaction: Transaction, session: Session, request: Request) -> Saved:
    vault, patch, moment = transaction.vault, request.patch, now()
    row = find(vault, request.name)
    caller = _caller(vault, session, request, row)
    notes: list[str] = []
    if row and row.status != DELETED:
        path, before = row.path, transaction.state(row.path)
        start = redact_resent(before, patch.texts()) if request.secrets else before
        if row.key != name_key(request.name):
            notes.append(f"{quoted(request.name)} is a former name of {quoted(row.name)}.")
    else:
        before, start = EMPTY, _new_project(transaction, request, row, notes)
        path = transaction.path_for(start.name)

    after, remarks = apply_patch(start, patch, caller, moment)
    is_changed = not after.has_same_content(before)
    if is_changed:
        if not patch.trigger and not patch.handoff:  # those are automatic, so they leave a project in the archive
            after = after._replace(is_archived=False)
        if folder := identify(vault, session.folder):
            if not (owner := rival(vault, folder, path)):
                after = with_folder(vault, after, path, folder, moment)
            elif before is EMPTY:
                notes.append(f"This folder stays linked to {quoted(owner.name)}; `gitstate link` changes that.")
        after = after._replace(updated=moment)
        check_size(before, after)
    changes = changes_between(before, after)
    if is_changed:
        summary = headline(changes) or (f"checkpoint, {patch.trigger}" if patch.trigger else "saved")
        deleted_stub = {row.path: None} if row and row.path != path else {}
        transaction.commit({**deleted_stub, path: after}, f"{after.name}: {summary}", patch.trigger or Trigger.SAVE)

    transaction.afterwards.append(lambda: session.note_seen(after.name, caller.seen_after(patch)))
    if request.secrets:
        kinds = ", ".join(f"{kind} ×{count}" for kind, count in Counter(request.secrets).items())
        remarks.append(f"Redacted: {kinds}.")
    is_committed = transaction.head != transaction.start
    version = version_of(vault, row) if row and not is_committed else short_id(transaction.head)
    return Saved(after.name, version, is_committed, changes, notes + remarks)


def _caller(vault: Vault, session: Session, request: Request, row: Row | None) -> Caller:
    if row and request.base_version:
        family = family_of(vault, request.name)
        base = state_at(vault, family, resolve(vault, family, request.base_version), request.name) or EMPTY
        return Caller(base, base, session.is_person)
    return Caller(session.seen(row.name) if row else EMPTY, is_person=session.is_person)


def _new_project(transaction: Transaction, request: Request, deleted: Row | None, notes: list[str]) -> State:
    """The state to apply the patch to. A deleted project's removals and former names still hold."""
    if request.patch.only_removes:
        raise not_found(transaction.vault, request.name)
    is_forced = request.force or bool(request.patch.trigger)
    validation = check_new_name(transaction.vault, request.name, force=is_forced)
    if request.patch.trigger and not validation.is_allowed:
        similar = ", ".join(map(str, validation.matches))
        notes.append(f"This created a new project. Did you mean {similar}?" if similar else validation.broken_rule)
    if deleted:
        return transaction.state(deleted.path)._replace(name=deleted.name, is_deleted=False, was_forced=is_forced)
    return State(request.name, was_forced=is_forced)
