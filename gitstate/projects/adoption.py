"""Adopting a claude-thread-continuity folder: its backups become history, and its files are kept."""

import os
import re
from collections import defaultdict
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BrokenState, NewerFormat
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import Objects
from gitstate.model.changes import changes_between, headline
from gitstate.model.merge import combine
from gitstate.model.names import LONGEST_NAME, name_for, name_key
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import EMPTY, NAME, READING_ORDER, State
from gitstate.model.state_file import parse
from gitstate.model.triggers import Trigger
from gitstate.store.layout import STATE_FILE, state_path
from gitstate.store.states.backups import is_backup, is_our_backup
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import format_time, parse_time
from gitstate.text.wording import well_formed

_BOILERPLATE = re.compile(r"(readme|licen[cs]e|copying)[^/]*|\.git(ignore|attributes|keep|state/.*)", re.I)


class OldProject(NamedTuple):
    folder: str  # relative to the store, with forward slashes
    files: dict[str, bytes]  # by name, oldest first
    versions: list[State]  # the readable ones as they were written, oldest first
    whole: State  # the latest, with the fields that partial saves wiped


def foreign_files(objects: Objects, commit: str | None) -> list[str]:
    """The files of a commit that holds no project and more than a new repository's boilerplate."""
    tree = tree_of(objects, commit)
    if any(trees.file_id(objects, tree, state_path(folder)) for folder in trees.entries(objects, tree)):
        return []
    return [path for path in trees.files(objects, tree) if not _BOILERPLATE.fullmatch(path)]


def state_folders(root: str) -> dict[str, list[str]]:
    """The state files under a folder, by subfolder, oldest first."""
    found = {}
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name != ".git" and not name.startswith(".git-new-"))
        if states := sorted(name for name in names if is_backup(name) or name == STATE_FILE):  # backups sort first
            found[os.path.relpath(parent, root).replace(os.sep, "/")] = states
    return found


def read_old_project(root: str, folder: str, names: list[str]) -> OldProject:
    """Raises NewerFormat. Corrupt files give no version."""
    files = {name: disk.read(f"{root}/{folder}/{name}") or b"" for name in names}
    versions: list[State] = []
    whole = EMPTY
    for file_name, data in files.items():
        try:
            state, whole = parse(data), parse(data, whole)
        except BrokenState:
            continue
        if not any(field.of(state) for field in (NAME, *READING_ORDER)):  # some other program's JSON
            continue
        # A file at the top has no folder to take its name from.
        name = state.name if folder == "." and state.name else name_for(well_formed(folder), state.name)
        name = redact(name)[:LONGEST_NAME]
        written = state.updated or format_time(os.stat(f"{root}/{folder}/{file_name}").st_mtime)
        versions.append(redact_state(state._replace(name=name, updated=written)))
        whole = redact_state(whole._replace(name=name, updated=written))
    return OldProject(folder, files, versions, whole)


def _unadopted(transaction: Transaction) -> list[list[OldProject]]:
    """The folders that history lacks, grouped by project name. A copy of each one's files is kept."""
    layout = transaction.vault.layout
    by_key: dict[str, list[OldProject]] = defaultdict(list)
    for folder, names in state_folders(layout.home).items():
        is_tracked = "/" not in folder and trees.lookup(transaction.vault.objects, transaction.tree, folder)
        if is_tracked and all(name == STATE_FILE or is_our_backup(name) for name in names):
            continue
        try:
            project = read_old_project(layout.home, folder, names)
        except NewerFormat:
            continue
        disk.make_folder(originals := os.path.normpath(f"{layout.kept}/adopted/{folder}"))
        for name, data in project.files.items():
            if not os.path.exists(f"{originals}/{name}"):
                disk.replace(f"{originals}/{name}", data)
        if project.versions:
            by_key[name_key(project.whole.name)].append(project)
    return list(by_key.values())


class _Step(NamedTuple):
    time: float
    path: str
    state: State
    remark: str = ""


def adopt(transaction: Transaction) -> None:
    """Commit what the folder holds and history lacks. Safe to repeat after a crash."""
    steps: list[_Step] = []
    leftovers: dict[str, None] = {}
    for projects in _unadopted(transaction):
        name = projects[0].whole.name
        path = transaction.path_for(name)
        latest = 0.0
        for project in sorted(projects, key=lambda project: project.whole.updated):
            for state in project.versions:
                latest = max(latest, parse_time(state.updated) or 0)
                steps.append(_Step(latest, path, state._replace(name=name)))
            for file_name, data in project.files.items():
                original = f"{project.folder}/{file_name}".removeprefix("./")
                transaction.supersede(original, data)
                if original != path and transaction.blob(original):
                    leftovers[original] = None
        whole = combine(project.whole for project in projects)._replace(name=name)
        if not whole.has_same_content(steps[-1].state):
            steps.append(_Step(latest, path, whole, "recovered from earlier backups, "))

    previous: dict[str, State] = {}
    for when, path, state, remark in sorted(steps, key=lambda step: step.time):
        changes = headline(changes_between(previous.get(path, EMPTY), state)) or "saved"
        transaction.commit({path: state}, f"{state.name}: {remark}{changes}", Trigger.ADOPTION, when)
        previous[path] = state
    if leftovers:
        transaction.commit(leftovers, "Stop tracking adopted files", Trigger.ADOPTION)
