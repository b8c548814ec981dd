"""Recording what happened in a working folder, without anyone having named a project."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from gitstate.disk import is_within
from gitstate.git.commits import Commit
from gitstate.model.checkpoints import FILE_CHANGE, MILESTONE
from gitstate.model.items import Items
from gitstate.model.limits import LONGEST_TEXT
from gitstate.model.patch import Patch
from gitstate.model.redact import redact
from gitstate.model.state import COMPLETED, EMPTY, FILES
from gitstate.projects.folder_status import name_for_hooks
from gitstate.projects.reading import find, load_project
from gitstate.projects.saving import Request, Saved, save
from gitstate.session import Session
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.wording import one_line
from gitstate.workspace.commits import commits_since
from gitstate.workspace.tracks import track_of_branch
from gitstate.workspace.whereabouts import Whereabouts, locate, whereabouts

_MOST_MILESTONES = 20


class Activity(NamedTuple):
    place: str  # the path of the folder that has the project
    files: list[str]  # relative to its root
    tasks: Sequence[str] = ()  # finished
    commits: Sequence[Commit] = ()


def activity_by_folder(
    vault: Vault,
    session: Session,
    files: Sequence[str],
    tasks: Sequence[str],
    since: float | None,
    only: Callable[[str], bool],
) -> list[Activity]:
    """A turn's work: in the session's own folder, then in each other one that it edited.

    `only` says of a folder whether what happens there is this store's to note.
    """
    start = os.path.realpath(session.folder or os.getcwd())
    found: dict[str, Activity] = {}
    if main := whereabouts(vault, session) if session.folder else locate(vault, start):
        commits = {} if since is None else commits_since(main.folder, since)
        found[main.place.path] = Activity(main.place.path, [], tasks, list(commits))
        files = [*files, *(os.path.join(main.folder.root, path) for paths in commits.values() for path in paths)]

    @cache
    def owner_of(parent: str) -> Whereabouts | None:
        return _owner(locate(vault, parent), parent, start, main)

    for file in Items(files):
        parent = os.path.realpath(os.path.dirname(file))
        if (where := owner_of(parent)) and only(parent) and only(where.place.path):
            path = os.path.relpath(os.path.join(parent, os.path.basename(file)), where.folder.root)
            found.setdefault(where.place.path, Activity(where.place.path, [])).files.append(path.replace(os.sep, "/"))
    return [activity for activity in found.values() if activity.files or activity.tasks or activity.commits]


def _owner(own: Whereabouts | None, parent: str, start: str, main: Whereabouts | None) -> Whereabouts | None:
    """Whose the files in `parent` are. None for those of no project, such as in /tmp or in the client's own folder."""
    if not own:
        return None
    if not main or not is_within(parent, main.folder.root):
        return own if own.folder.git_dir and (own.row or is_within(parent, start)) else None
    # A repository inside the session's own counts as part of that, unless it has a project or is another worktree.
    is_another_worktree = own.folder.common_dir == main.folder.common_dir and own.folder.root != main.folder.root
    return own if own.row or (own.folder.git_dir and (is_another_worktree or not main.folder.git_dir)) else main


def record_activity(transaction: Transaction, activity: Activity) -> Saved | None:
    """Save it as a checkpoint of the folder's project, which is created if need be."""
    vault = transaction.vault
    where = locate(vault, activity.place)  # again, now that no other hook can be creating the project
    if not where or not (name := name_for_hooks(vault, where)):
        return None
    state = load_project(vault, row).state if (row := find(vault, name)) else EMPTY
    recorded = " ".join(entry for part in state.parts().values() for entry in part.track.checkpoints)
    milestones = [f"Done: {task}" for task in activity.tasks]
    for commit in activity.commits:
        if (label := f"Commit {commit.id[:7]}") not in recorded:
            milestones.append(f"{label}: {commit.subject}")
    if not activity.files and not milestones:
        return None
    context = "; ".join(one_line(redact(text)) for text in milestones[-_MOST_MILESTONES:])
    if context and (track := track_of_branch(state, where.folder)) and track not in state.tracks:
        context = f"In the worktree on {one_line(track)}: {context}"  # the main track gets it, as a note opens none
    patch = Patch(
        added={FILES: activity.files},
        removed={COMPLETED: [task[:LONGEST_TEXT] for task in activity.tasks]},
        trigger=MILESTONE if milestones else FILE_CHANGE,
        context=context,
        is_note=True,
    )
    return save(transaction, Session(transaction.session.client, activity.place), Request.cleaned(name, patch), where)
