"""Merging states from outside into the store. Nothing is overwritten, and removals are honoured."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gitstate import disk
from gitstate.errors import BadInput, NewerFormat
from gitstate.model import state as model
from gitstate.model.changes import changes_between, headline
from gitstate.model.merge import combine
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch, apply_patch, check_limits
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import DELETED, EMPTY, FORMER_NAMES, NAME, UPDATED, State
from gitstate.model.text import quoted
from gitstate.model.times import now
from gitstate.store.adoption import read_old_project, state_folders
from gitstate.store.catalog import DELETED as DELETED_STATUS
from gitstate.store.catching_up import Progress
from gitstate.store.layout import Layout
from gitstate.store.projects import find
from gitstate.store.revisions import VERSION_LENGTH
from gitstate.store.saving import Saved
from gitstate.store.transaction import Transaction


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def states_in_folder(root: str) -> list[State]:
    """The latest state of each project in a claude-thread-continuity folder, or in another store."""
    found = (read_old_project(root, folder, names) for folder, names in state_folders(root).items())
    states = [project.whole for project in found if project.versions]
    if not states:
        raise BadInput(f"{root} holds no readable current_state.json.")
    return states


def _commit(transaction: Transaction, path: str, before: State, after: State) -> Saved:
    changes = changes_between(before, after)
    if is_changed := not model.same_content(before, after):
        transaction.commit({path: after}, f"{after[NAME]}: imported{', ' * bool(changes)}{headline(changes)}", "import")
    return Saved(after[NAME], (transaction.head or "")[:VERSION_LENGTH], is_changed, changes, [])


def import_states(transaction: Transaction, states: list[State], progress: Progress | None) -> list[Saved]:
    """One commit for each project that changes; all of them land together."""
    results = []
    paths: dict[str, str] = {}  # the catalog does not know this transaction's new projects yet
    for done, incoming in enumerate(states):
        check_limits(incoming)
        incoming = redact_state(model.without(incoming, DELETED))
        name = clean_name(redact(incoming[NAME]))
        row = find(transaction.vault, name)
        if row and row.status == DELETED_STATUS:
            results.append(Saved(row.name, "", False, [], [f"Skipped {quoted(row.name)}, which was deleted here."]))
            continue
        path = paths.setdefault(name_key(name), row.path if row else transaction.path_for(name))
        known = transaction.state(path) if row or transaction.blob(path) else EMPTY
        after = incoming | {NAME: name, UPDATED: incoming[UPDATED] or now()}
        if known is not EMPTY:
            after = combine([known, after])
            formers = [former for former in after.get(FORMER_NAMES, []) if name_key(former) != name_key(known[NAME])]
            # Items that both have stay where they were, so that importing again changes nothing.
            for field in model.LISTS:
                kept = set(after[field])
                after[field] = model.unique([item for item in known[field] if item in kept] + after[field])
            after = model.tidy(after | {NAME: known[NAME], FORMER_NAMES: formers})
        results.append(_commit(transaction, path, known, after))
        if progress:
            progress(done, len(states))
    return results


def apply_to_each(transaction: Transaction, patch_for: Callable[[State], Patch]) -> list[Saved]:
    """Make the changes that another tool reports, in every project that it has any for."""
    results = []
    for row in transaction.vault.catalog.projects("WHERE status != ?", DELETED_STATUS):
        with suppress(NewerFormat):
            before = transaction.state(row.path)
            if any(patch := patch_for(before)):
                after, _ = apply_patch(before, patch, Caller(is_person=True), now())
                results.append(_commit(transaction, row.path, before, after | {UPDATED: now()}))
    return results


def _tasks_path(layout: Layout) -> str:
    return f"{layout.cache}/taskwarrior.json"


def known_tasks(layout: Layout) -> dict[str, Any]:
    """Taskwarrior's tasks as the last import found them."""
    try:
        return dict(json.loads(disk.read(_tasks_path(layout)) or b"{}"))
    except (ValueError, TypeError):
        return {}


def keep_tasks(layout: Layout, tasks: dict[str, Any]) -> None:
    disk.replace(_tasks_path(layout), json.dumps(tasks).encode())
