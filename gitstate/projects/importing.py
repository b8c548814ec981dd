"""Merging states, notes and tasks from outside into the store. Nothing is overwritten, and removals are honoured."""

import json
import os
import shlex
from contextlib import suppress

from gitstate import disk
from gitstate.errors import BadInput, BrokenState, NewerFormat
from gitstate.git.commits import short_id
from gitstate.model.applying import apply_patch
from gitstate.model.changes import changes_between, commit_subject
from gitstate.model.items import NOTHING
from gitstate.model.json_values import parse_json
from gitstate.model.limits import check_limits
from gitstate.model.merge import combine
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import EMPTY, KINDS, MAIN, NAME, State
from gitstate.model.state_file import from_json
from gitstate.model.triggers import Trigger
from gitstate.projects.adoption import read_old_project, state_folders
from gitstate.projects.folder_status import name_for_hooks
from gitstate.projects.importing_notes import with_notes
from gitstate.projects.naming import is_the_folders_name, name_meant
from gitstate.projects.reading import find
from gitstate.projects.saving import Request, Saved, save
from gitstate.projects.signposts import moved_project
from gitstate.projects.taskwarrior import Tasks, changes_from, tasks_to_keep
from gitstate.readers.entries import Notes
from gitstate.readers.files import notes_in_bytes, notes_in_file, notes_in_folder, read_bytes
from gitstate.session import Session
from gitstate.store.catalog import DELETED, Row
from gitstate.store.layout import Layout
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import quoted
from gitstate.workspace.tracks import track_of_branch
from gitstate.workspace.whereabouts import Whereabouts, own_folder, whereabouts

EXPORT_KEY, EXPORT_FORMAT = "gitstate_export", 1

type Part = State | Notes | Tasks
_KNOWN_FORMS = "is not a gitstate export, Markdown notes, or a file of beads, the MCP memory server or Taskwarrior"


def read_import(source: str | os.PathLike[str] | bytes, project_name: str | None) -> list[Part]:
    """Read a file, a folder or bytes. Raises BadInput."""
    parts = _read(source)
    if project_name is None or not parts:
        return parts
    name, (part, *others) = clean_name(project_name), parts
    if others or isinstance(part, dict):
        raise BadInput("This holds several projects, each under its own name, so it takes no project name.")
    if isinstance(part, Notes):
        return [part._replace(project=name)]
    is_its_own = name_key(name) in part.name_keys
    return [part if is_its_own else part.with_names(name, ()).with_links_of(EMPTY)]


def project_of(part: Part) -> str:
    """Empty for notes that name none, and for tasks."""
    if isinstance(part, dict):
        return ""
    return part.project if isinstance(part, Notes) else part.name


def _read(source: str | os.PathLike[str] | bytes) -> list[Part]:
    if not isinstance(source, bytes) and os.path.isdir(folder := os.fspath(source)):
        # claude-thread-continuity's, or another store
        found = (read_old_project(folder, each, names) for each, names in state_folders(folder).items())
        if states := [project.whole for project in found if project.versions]:
            return [*states]
        if not (in_folder := notes_in_folder(folder)):
            raise BadInput(f"{folder} holds no Markdown notes and no readable current_state.json.")
        return [*in_folder]
    path, data = ("", source) if isinstance(source, bytes) else (os.fspath(source), read_bytes(os.fspath(source)))
    try:
        return _read_json(data)
    except BrokenState as error:
        if notes := notes_in_file(path, data) if path else notes_in_bytes(data, "The input"):
            return [*notes]
        raise BadInput(f"{path or 'The input'} {_KNOWN_FORMS} ({error}).") from error


def _read_json(data: bytes) -> list[Part]:
    content = parse_json(data)
    if isinstance(content, list) and all(isinstance(task, dict) and "uuid" in task for task in content):
        return [{str(task["uuid"]): task for task in content}]
    if isinstance(content, dict) and EXPORT_KEY in content:
        if content[EXPORT_KEY] != EXPORT_FORMAT or not isinstance(content.get("projects"), list):
            raise BrokenState("it is damaged, or from a later gitstate")
        states = list(map(from_json, content["projects"]))
    else:
        states = [from_json(content)]
    if not all(state.name for state in states):
        raise BrokenState(f"it has no {NAME.key}")
    return [*states]


def import_parts(transaction: Transaction, parts: list[Part]) -> list[Saved]:
    """One commit for each project that changes; all of them land together."""
    results = []
    paths: dict[str, str] = {}  # by name key: the catalog does not know this transaction's new projects yet
    for done, part in enumerate(parts):
        if isinstance(part, dict):
            results += _import_tasks(transaction, part)
        elif isinstance(part, Notes):
            results.append(_import_notes(transaction, part, paths))
        else:
            results.append(_import_state(transaction, part, paths))
        transaction.session.progress(done, len(parts))
    return results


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


def _why_not(vault: Vault, name: str, row: Row | None) -> str:
    """Empty if the project may be added to, or created."""
    if moved := moved_project(vault, name):
        return f"Skipped: {moved}"
    return f"Skipped {quoted(row.name)}, which was deleted here." if row and row.status == DELETED else ""


def _import_state(transaction: Transaction, incoming: State, paths: dict[str, str]) -> Saved:
    check_limits(incoming)
    name = clean_name(redact(incoming.name))
    incoming = incoming._replace(name=name, updated=incoming.updated or now(), is_deleted=False, moved_to=NOTHING)
    incoming = redact_state(incoming)
    row = find(transaction.vault, name)
    if refusal := _why_not(transaction.vault, name, row):
        return Saved(name, "", False, [], [refusal])
    path = paths.setdefault(name_key(name), row.path if row else transaction.path_for(name))
    if row or transaction.blob(path):
        known = transaction.state(path)
        return _commit(transaction, path, known, _merged_into(known, incoming))
    return _commit(transaction, path, EMPTY, incoming)


def _import_notes(transaction: Transaction, notes: Notes, paths: dict[str, str]) -> Saved:
    vault, session = transaction.vault, transaction.session
    where = whereabouts(vault, session)
    name = name_meant(where, clean_name(redact(notes.project))) if notes.project else _folders_project(vault, where)
    row, remarks = find(vault, name), []
    if refusal := _why_not(vault, name, row):
        return Saved(name, "", False, [], [refusal])
    if not notes.entries:
        return Saved(name, "", False, [], with_notes(EMPTY, notes, MAIN)[2])
    if not row and name_key(name) not in paths:
        # It starts empty, so that there is a version to restore. Only the folder's own project is linked to it.
        caller = session if not notes.project or is_the_folders_name(where, name) else Session(session.client)
        created = save(transaction, caller, Request.cleaned(name, Patch(), force=True))
        name, remarks = created.name, [] if transaction.is_rehearsal else created.notes
    path = paths.setdefault(name_key(name), row.path if row else transaction.path_for(name))
    before, folder = transaction.state(path), own_folder(vault, where, row)
    undo, track = short_id(transaction.head), track_of_branch(before, folder) if folder else MAIN
    after, changes, more_remarks = with_notes(before, notes, track if track in before.tracks else MAIN)
    check_limits(after)
    saved = _commit(transaction, path, before, after._replace(updated=now()))
    if saved.committed and not transaction.is_rehearsal:
        more_remarks.append(
            f"To go back to before it: gitstate restore {shlex.quote(name + session.name_suffix)} {undo}"
        )
    return saved._replace(changes=changes, notes=remarks + more_remarks)


def _folders_project(vault: Vault, where: Whereabouts | None) -> str:
    """It may be a new one."""
    if where and (name := name_for_hooks(vault, where)):
        return name
    likely = f" It may be {quoted(where.likely.name)}." if where and where.likely else ""
    raise BadInput(f"This folder has no project.{likely} Name the one to import into, with --project NAME.")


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
