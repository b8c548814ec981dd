"""Recording what happened in a working folder, without anyone having named a project."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from gitstate.errors import GitstateError
from gitstate.git.commits import read_commit
from gitstate.git.objects import Objects
from gitstate.model.names import LONGEST_NAME
from gitstate.model.patch import Patch
from gitstate.model.redact import redact
from gitstate.model.state import ACTIONS, CHECKPOINTS, EMPTY, unique
from gitstate.model.text import one_line
from gitstate.store.catalog import ACTIVE, Row
from gitstate.store.folders import Folder, identify, linked_project
from gitstate.store.projects import find, read_project
from gitstate.store.saving import Request, Saved, save
from gitstate.store.vault import Vault

_MOST_COMMITS = 10
_MOST_MILESTONES = 20


def _candidate_names(folder: Folder) -> Iterator[str]:
    name = redact(folder.name).strip()[: LONGEST_NAME // 2] or "project"
    yield name
    yield f"{name} ({redact(os.path.basename(os.path.dirname(folder.root)))[:60]})"
    yield from (f"{name} ({number})" for number in count(2))


def namesake(vault: Vault, folder: Folder) -> Row | None:
    """A project with the folder's name that belongs to no folder yet, such as one saved from Claude Desktop."""
    row = find(vault, next(_candidate_names(folder)))
    is_free = row and row.status == ACTIVE and not vault.catalog.all("SELECT 1 FROM links WHERE path = ?", row.path)
    return row if is_free else None


def _commits_since(folder: Folder, since: float) -> list[tuple[str, str]]:
    objects = Objects(f"{folder.common_dir}/objects")
    found: list[tuple[str, str]] = []
    oid = folder.code().get("commit")
    try:
        while oid and len(found) < _MOST_COMMITS and (commit := read_commit(objects, oid)).order >= since:
            found.insert(0, (f"Commit {oid[:7]}", commit.subject))
            oid = commit.parents[0] if commit.parents else None
    except GitstateError:  # a partial clone
        pass
    finally:
        objects.close()
    return found


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _folder_of_file(vault: Vault, path: str, start: str, home: Folder | None) -> Folder | None:
    """None for a file that is no project's, such as one in /tmp or in the client's own folder."""
    own = identify(vault, os.path.dirname(path))
    if own is None:
        return None
    is_at_home = home is not None and _is_under(path, home.root)
    if own.git_dir and not (is_at_home and home and home.git_dir and own.identities != home.identities):
        return own if is_at_home or _is_under(path, start) or linked_project(vault, own) else None
    return home if is_at_home else None


def record_activity(
    vault: Vault, start: str, files: Sequence[str], tasks: Sequence[str], commits_since: float | None
) -> list[Saved]:
    """One commit for a turn's work in a session started at `start`, and one for each other repository edited."""
    start = os.path.realpath(start)
    home = identify(vault, start)
    folders = {home.root: home} if home else {}
    paths: dict[str, list[str]] = defaultdict(list)
    for file in unique(files):
        path = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
        if folder := _folder_of_file(vault, path, start, home):
            folders[folder.root] = folder
            paths[folder.root].append(path)
    results = (
        _record(vault, folder, paths[root], *((tasks, commits_since) if folder == home else ((), None)))
        for root, folder in folders.items()
    )
    return [saved for saved in results if saved]


def _record(
    vault: Vault, folder: Folder, files: Sequence[str], tasks: Sequence[str], commits_since: float | None
) -> Saved | None:
    with vault.locked():  # two folders of one name must not both find it free
        row = linked_project(vault, folder) or namesake(vault, folder)
        state = read_project(vault, row).state if row else EMPTY
        told = " ".join(state.get(CHECKPOINTS, []))
        commits = _commits_since(folder, commits_since) if commits_since is not None else []
        milestones = [f"Done: {task}" for task in tasks] + [
            f"{label}: {text}" for label, text in commits if label not in told
        ]
        if not files and not milestones:
            return None
        done = {task.strip().casefold() for task in tasks}
        patch = Patch(
            files_modified=[os.path.relpath(path, folder.root).replace(os.sep, "/") for path in files],
            completed_actions=[action for action in state[ACTIONS] if action.casefold() in done],
            trigger="milestone" if milestones else "file_change",
            context="; ".join(one_line(redact(text)) for text in milestones[-_MOST_MILESTONES:]),
        )
        name = row.name if row else next(name for name in _candidate_names(folder) if not find(vault, name))
        return save(vault, Request(name, patch, working_folder=folder.root), {})
