"""Merging states from outside into the store. Nothing is overwritten, and removals are honoured."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from gitstate import disk
from gitstate.errors import BadInput, BrokenState, NewerFormat
from gitstate.git.commits import short_id
from gitstate.model.applying import apply_patch
from gitstate.model.changes import changes_between, commit_subject
from gitstate.model.json_values import parse_json
from gitstate.model.limits import check_limits
from gitstate.model.merge import combine
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import EMPTY, KINDS, NAME, State
from gitstate.model.state_file import from_json
from gitstate.model.triggers import Trigger
from gitstate.projects.adoption import read_old_project, state_folders
from gitstate.projects.reading import find
from gitstate.projects.saving import Saved
from gitstate.projects.taskwarrior import Tasks, changes_from, tasks_to_keep
from gitstate.store.catalog import DELETED
from gitstate.store.layout import Layout
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import quoted

EXPORT_KEY, EXPORT_FORMAT = "gitstate_export", 1

Import = Callable[[Transaction], list[Saved]]


def read_import(source: str | os.PathLike[str] | bytes) -> Import:
    """Read a file, a folder or bytes. Returns the change that imports it. Raises BadInput."""
    if isinstance(source, bytes):
        return _read_json(source, "The input")
    path = os.fspath(source)
    if os.path.isdir(path):  # claude-thread-continuity's, or another store
        found = (read_old_project(path, folder, names) for folder, names in state_folders(path).items())
        if not (states := [project.whole for project in found if project.versions]):
            raise BadInput(f"{path} holds no readable current_state.json.")
        return partial(_import_states, states=states)
    try:
        with open(path, "rb") as file:
            return _read_json(file.read(), path)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def _read_json(data: bytes, source: str) -> Import:
    try:
        content = parse_json(data)
        if isinstance(content, list) and all(isinstance(task, dict) and "uuid" in task for task in content):
            return partial(_import_tasks, tasks={str(task["uuid"]): task for task in content})
        if isinstance(content, dict) and EXPORT_KEY in content:
            if content[EXPORT_KEY] != EXPORT_FORMAT or not isinstance(content.get("projects"), list):
                raise BrokenState("it is damaged, or from a later gitstate")
            states = list(map(from_json, content["projects"]))
        else:
            states = [from_json(content)]
        if not all(state.name for state in states):
            raise BrokenState(f"it has no {NAME.key}")
    except BrokenState as error:
        raise BadInput(
            f"{source} is not a gitstate export, a current_state.json or a Taskwarrior export ({error})."
        ) from error
    return partial(_import_states, states=states)


def _commit(transaction: Transaction, path: str, before: State, after: State) -> Saved:
    changes, is_changed = changes_between(before, after), not after.has_same_content(before)
    if is_changed:
        transaction.commit({path: after}, commit_subject(after.name, "imported", changes), Trigger.IMPORT)
    return Saved(after.name, short_id(transaction.head), is_changed, changes, [])


def _merged_into(known: State, incoming: State) -> State:
    merged = combine([known, incoming])
    # Items that both have stay where they were, so that importing again changes nothing.
    for track in merged.parts():
        part, earlier = merged.part(track), known.part(track)
        for kind in KINDS:
            removed = kind.of(earlier).without(kind.of(part))
            part = part.with_values({kind: kind.of(earlier).without(removed).plus(kind.of(part))})
        merged = merged.with_part(track, part)
    return merged.with_names(known.name, merged.former_names)


def _import_states(transaction: Transaction, states: list[State]) -> list[Saved]:
    """One commit for each project that changes; all of them land together."""
    results = []
    paths: dict[str, str] = {}  # the catalog does not know this transaction's new projects yet
    for done, incoming in enumerate(states):
        check_limits(incoming)
        name = clean_name(redact(incoming.name))
        incoming = redact_state(incoming._replace(name=name, updated=incoming.updated or now(), is_deleted=False))
        row = find(transaction.vault, name)
        if row and row.status == DELETED:
            results.append(Saved(row.name, "", False, [], [f"Skipped {quoted(row.name)}, which was deleted here."]))
            continue
        path = paths.setdefault(name_key(name), row.path if row else transaction.path_for(name))
        if row or transaction.blob(path):
            known = transaction.state(path)
            results.append(_commit(transaction, path, known, _merged_into(known, incoming)))
        else:
            results.append(_commit(transaction, path, EMPTY, incoming))
        transaction.session.progress(done, len(states))
    return results


def _import_tasks(transaction: Transaction, tasks: Tasks) -> list[Saved]:
    """Make the changes that were made in Taskwarrior since the last import."""
    layout, results, states = transaction.vault.layout, [], []
    known = known_tasks(layout)
    for row in sorted(transaction.vault.catalog.projects.live()):
        with suppress(NewerFormat):
            states.append(before := transaction.state(row.path))
            after = before
            for track in before.parts():
                if (patch := changes_from(before, track, tasks, known)).texts():
                    after = apply_patch(after, patch, Caller(track, is_person=True), now()).state
            if after != before:
                results.append(_commit(transaction, row.path, before, after._replace(updated=now())))
    kept = json.dumps(tasks_to_keep(states, tasks, known)).encode()
    transaction.afterwards.append(lambda: disk.replace(_tasks_path(layout), kept))
    return results


def _tasks_path(layout: Layout) -> str:
    return f"{layout.cache}/taskwarrior.json"


def known_tasks(layout: Layout) -> Tasks:
    """Taskwarrior's tasks as the last import found them."""
    return disk.read_object(_tasks_path(layout))
