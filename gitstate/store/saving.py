"""Saves and checkpoints."""

from collections import Counter
from typing import NamedTuple

from gitstate.model.changes import Change, changes_between, headline
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch, apply_patch, check_size
from gitstate.model.redact import redact_resent
from gitstate.model.state import ARCHIVED, BYPASSED, DELETED, EMPTY, NAME, UPDATED, State, same_content, without
from gitstate.model.text import quoted
from gitstate.model.times import now
from gitstate.store import catalog
from gitstate.store.catalog import Row
from gitstate.store.folders import identify, rival, with_folder
from gitstate.store.projects import find, not_found, version_of
from gitstate.store.revisions import VERSION_LENGTH
from gitstate.store.transaction import Transaction, write
from gitstate.store.validation import check_new_name
from gitstate.store.vault import Vault
from gitstate.store.versions import family_of, resolve, state_at


class Saved(NamedTuple):
    """The outcome of any write."""

    name: str
    version: str
    committed: bool
    changes: list[Change]
    notes: list[str]


class Request(NamedTuple):
    name: str
    patch: Patch
    force: bool = False
    base_version: str = ""
    is_person: bool = False
    working_folder: str | None = None


def save(vault: Vault, request: Request, seen: dict[str, State]) -> Saved:
    """`seen` is what the caller has been shown or has sent, by project. An accepted save updates it."""
    secrets: list[str] = []
    request = request._replace(name=clean_name(request.name), patch=request.patch.cleaned(secrets))

    def change(transaction: Transaction) -> tuple[Saved, Caller]:
        row = find(vault, request.name)
        caller = _caller(vault, request, row, seen)
        return _apply(transaction, request, row, caller, was_redacted=bool(secrets)), caller

    (saved, caller), transaction = write(vault, change)
    seen[name_key(saved.name)] = caller.after(request.patch)
    if secrets:
        saved.notes.append(f"Redacted: {', '.join(f'{kind} ×{count}' for kind, count in Counter(secrets).items())}.")
    return saved._replace(notes=transaction.warnings + saved.notes)


def _caller(vault: Vault, request: Request, row: Row | None, seen: dict[str, State]) -> Caller:
    if row and request.base_version.strip():
        family = family_of(vault, request.name)
        base = state_at(vault, family, resolve(vault, family, request.base_version, 0), request.name) or EMPTY
        return Caller(base, base, request.is_person)
    return Caller(seen.get(row.key, EMPTY) if row else EMPTY, is_person=request.is_person)


def _apply(transaction: Transaction, request: Request, row: Row | None, caller: Caller, *, was_redacted: bool) -> Saved:
    vault, name, patch = transaction.vault, request.name, request.patch
    notes = []
    files: dict[str, State | None] = {}
    if row and row.status != catalog.DELETED:
        transaction.expect(row)
        path, before = row.path, transaction.state(row.path)
        if row.key != name_key(name):
            notes.append(f"{quoted(name)} is a former name of {quoted(row.name)}.")
        sent = (text for part in patch for text in ([part] if isinstance(part, str) else part))
        base = redact_resent(before, sent) if was_redacted else before
    else:
        if any(patch) and not any(patch._replace(completed_actions=(), retired_decisions=())):
            raise not_found(vault, name)
        validation = check_new_name(vault, name, force=request.force or bool(patch.trigger))
        if patch.trigger and not validation.is_allowed:
            similar = ", ".join(map(str, validation.matches))
            notes.append(f"This created a new project. Did you mean {similar}?" if similar else validation.broken_rule)
        before = EMPTY
        if row:  # a deleted project's removals and former names still hold
            name, files[row.path] = row.name, None
        base = without(transaction.state(row.path) if row else EMPTY, DELETED)
        base = base | {NAME: name, BYPASSED: request.force or bool(patch.trigger)}
        path = transaction.path_for(name)

    moment = now()
    after, remarks = apply_patch(base, patch, caller, moment)
    changed = not same_content(before, after)
    if changed:
        # A checkpoint is automatic; only a deliberate save brings a project out of the archive.
        after = after if patch.trigger else without(after, ARCHIVED)
        folder = identify(vault, request.working_folder) if request.working_folder else None
        if folder and (owner := rival(vault, folder, path)):
            if before is EMPTY:
                notes.append(f"This folder stays linked to {quoted(owner.name)}; `gitstate link` changes that.")
        elif folder:
            after = with_folder(vault, after, path, folder, moment)
        after = after | {UPDATED: moment}
        check_size(before, after)
    changes = changes_between(before, after)
    if changed:
        summary = headline(changes) or (f"checkpoint, {patch.trigger}" if patch.trigger else "saved")
        transaction.commit({**files, path: after}, f"{after[NAME]}: {summary}", patch.trigger or "save")
    is_new_commit = transaction.head != transaction.start
    version = version_of(vault, row) if row and not is_new_commit else (transaction.head or "")[:VERSION_LENGTH]
    return Saved(after[NAME], version, is_new_commit, changes, notes + remarks)
