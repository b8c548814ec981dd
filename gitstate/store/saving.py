"""Saves and checkpoints."""

from collections import Counter
from typing import NamedTuple

from gitstate.model.changes import Change, changes_between, headline
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch, apply_patch, check_size
from gitstate.model.state import ARCHIVED, BYPASSED, DELETED, EMPTY, NAME, UPDATED, State, same_content, tidy, without
from gitstate.model.text import quoted
from gitstate.model.times import now
from gitstate.store import catalog
from gitstate.store.folders import Folder, rival, with_folder
from gitstate.store.projects import VERSION_LENGTH, find, not_found, version_of
from gitstate.store.transaction import Transaction, write
from gitstate.store.validation import check_new_name
from gitstate.store.vault import Vault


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
    caller: Caller
    force: bool = False
    folder: Folder | None = None


def save(vault: Vault, request: Request) -> tuple[Saved, State]:
    """The outcome, and what the caller has seen of the project now that this is accepted."""
    name = clean_name(request.name)
    secrets: list[str] = []
    patch = request.patch.cleaned(secrets)
    saved, transaction = write(vault, lambda transaction: _apply(transaction, request._replace(name=name, patch=patch)))
    if secrets:
        saved.notes.append(f"Redacted: {', '.join(f'{kind} ×{count}' for kind, count in Counter(secrets).items())}.")
    return saved._replace(notes=transaction.warnings + saved.notes), request.caller.after(patch)


def _apply(transaction: Transaction, request: Request) -> Saved:
    vault, name, patch = transaction.vault, request.name, request.patch
    row = find(vault, name)
    notes = []
    files: dict[str, State | None] = {}
    if row and row.status != catalog.DELETED:
        path, before = row.path, transaction.state(row.path)
        if row.key != name_key(name):
            notes.append(f"{quoted(name)} is a former name of {quoted(row.name)}.")
        base = before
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
    after, remarks = apply_patch(base, patch, request.caller, moment)
    changed = not same_content(before, after)
    if changed:
        # A checkpoint is automatic; only a deliberate save brings a project out of the archive.
        after = after if patch.trigger else without(after, ARCHIVED)
        if request.folder and (owner := rival(vault, request.folder, path)):
            if before is EMPTY:
                notes.append(f"This folder stays linked to {quoted(owner.name)}; `gitstate link` changes that.")
        elif request.folder:
            after = with_folder(vault, after, path, request.folder, moment)
        after = tidy(after | {UPDATED: moment})
        check_size(before, after)
    changes = changes_between(before, after)
    if changed:
        summary = headline(changes) or (f"checkpoint, {patch.trigger}" if patch.trigger else "saved")
        transaction.commit({**files, path: after}, f"{after[NAME]}: {summary}", patch.trigger or "save")
    is_new_commit = transaction.head != transaction.start
    version = version_of(vault, row) if row and not is_new_commit else (transaction.head or "")[:VERSION_LENGTH]
    return Saved(after[NAME], version, is_new_commit, changes, notes + remarks)
