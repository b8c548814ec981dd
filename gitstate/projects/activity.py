"""Recording what happened in a working folder, without anyone having named a project."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, count
from typing import NamedTuple

from gitstate.disk import is_within
from gitstate.errors import GitstateError
from gitstate.git.commits import Commit, read_commit
from gitstate.git.objects import Objects
from gitstate.model.items import Items
from gitstate.model.limits import LONGEST_TEXT
from gitstate.model.names import LONGEST_NAME
from gitstate.model.patch import Patch
from gitstate.model.redact import redact
from gitstate.model.state import COMPLETED, EMPTY, FILES
from gitstate.model.triggers import FILE_CHANGE, MILESTONE
from gitstate.projects.reading import find, load_project
from gitstate.projects.saving import Request, Saved, save
from gitstate.session import Session
from gitstate.store.catalog import ACTIVE, Row
from gitstate.store.indexer import Need, advance
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.wording import one_line
from gitstate.workspace.folders import Folder, identify, linked_project, working_folder
from gitstate.workspace.tracks import track_of_branch

_MOST_COMMITS = 10
_MOST_MILESTONES = 20


class Activity(NamedTuple):
    folder: Folder
    files: list[str]  # relative to the folder
    tasks: Sequence[str] = ()  # finished
    commits: Sequence[Commit] = ()


def activity_by_folder(
    vault: Vault, session: Session, files: Sequence[str], tasks: Sequence[str], since: float | None
) -> list[Activity]:
    """A turn's work: in the session's own folder, then in each other repository edited."""
    start = os.path.realpath(session.folder or os.getcwd())
    found: dict[str, Activity] = {}
    if main := working_folder(vault, session) if session.folder else identify(vault, start):
        found[main.root] = Activity(main, [], tasks, [] if since is None else _commits_since(main, since))
    for file in Items(files):
        path = os.path.join(os.path.realpath(os.path.dirname(file)), os.path.basename(file))
        if folder := _folder_of_file(vault, path, start, main):
            activity = found.setdefault(folder.root, Activity(folder, []))
            activity.files.append(os.path.relpath(path, folder.root).replace(os.sep, "/"))
    return [activity for activity in found.values() if activity.files or activity.tasks or activity.commits]


def _commits_since(folder: Folder, since: float) -> list[Commit]:
    """The last few, oldest first. In a partial clone, as many as can be read."""
    found: list[Commit] = []
    oid = folder.code().get("commit")
    with suppress(GitstateError), closing(Objects(f"{folder.common_dir}/objects")) as objects:
        while oid and len(found) < _MOST_COMMITS and (commit := read_commit(objects, oid)).order >= since:
            found.insert(0, commit)
            oid = commit.parents[0] if commit.parents else None
    return found


def _folder_of_file(vault: Vault, path: str, start: str, main: Folder | None) -> Folder | None:
    """None for a file that is no project's, such as one in /tmp or in the client's own folder."""
    own = identify(vault, os.path.dirname(path))
    if own is None:
        return None
    if main and is_within(path, main.root):
        # A repository inside the session's own, such as a submodule, counts as part of it.
        is_apart = own.git_dir and (not main.git_dir or own.identities == main.identities)
        return own if is_apart else main
    return own if own.git_dir and (is_within(path, start) or linked_project(vault, own)) else None


def _candidates(vault: Vault, folder: Folder) -> Iterator[tuple[str, Row | None]]:
    """Names for a folder's project, best first, each with the project that has it. This advances the catalog."""
    name = redact(folder.name).strip()[: LONGEST_NAME // 2] or "project"
    parent = redact(os.path.basename(os.path.dirname(folder.root)))[:60]
    for candidate in chain([name, f"{name} ({parent})"], (f"{name} ({number})" for number in count(2))):
        advance(vault, Need(projects=[candidate]))
        yield candidate, find(vault, candidate)


def _namesake(vault: Vault, folder: Folder) -> Row | None:
    """A project with the folder's name that belongs to no folder yet, such as one saved from Claude Desktop."""
    _, row = next(_candidates(vault, folder))
    return row if row and row.status == ACTIVE and not vault.catalog.projects.links(row.path) else None


def record_activity(transaction: Transaction, activity: Activity) -> Saved | None:
    """Save it as a checkpoint of the folder's project, which is created if need be."""
    vault, folder = transaction.vault, activity.folder
    row = linked_project(vault, folder) or _namesake(vault, folder)
    if not row and vault.catalog.projects.was_deleted_from(folder.identities[0]):
        return None  # only a save starts another
    state = load_project(vault, row).state if row else EMPTY
    recorded = " ".join(entry for part in state.parts().values() for entry in part.track.checkpoints)
    milestones = [f"Done: {task}" for task in activity.tasks]
    for commit in activity.commits:
        if (label := f"Commit {commit.id[:7]}") not in recorded:
            milestones.append(f"{label}: {commit.subject}")
    if not activity.files and not milestones:
        return None
    context = "; ".join(one_line(redact(text)) for text in milestones[-_MOST_MILESTONES:])
    if context and (track := track_of_branch(state, folder)) and track not in state.tracks:
        context = f"In the worktree on {one_line(track)}: {context}"  # the main track gets it, as a note opens none
    patch = Patch(
        added={FILES: activity.files},
        removed={COMPLETED: [task[:LONGEST_TEXT] for task in activity.tasks]},
        trigger=MILESTONE if milestones else FILE_CHANGE,
        context=context,
        is_note=True,
    )
    name = row.name if row else next(name for name, holder in _candidates(vault, folder) if not holder)
    return save(transaction, Session(transaction.session.client, folder.root), Request.cleaned(name, patch))
