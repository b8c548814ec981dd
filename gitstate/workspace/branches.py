"""The working repository's branches: which is the default, and what became of a track's."""

import re
from contextlib import closing, suppress
from enum import StrEnum

from gitstate import disk
from gitstate.errors import GitstateError
from gitstate.git import refs
from gitstate.git.objects import Objects
from gitstate.model.state import Track
from gitstate.workspace.folders import Folder

# A session's start waits for each question about the working repository's history, so none reads more than this.
MOST_COMMITS_WALKED = 300


class Fate(StrEnum):
    OPEN = ""
    MERGED = "its branch is merged"
    GONE = "its branch is gone, or was never in this clone"


def default_branch(folder: Folder) -> str:
    """The remote's, else a usual name, else the one that the main checkout is on."""
    common_dir = folder.common_dir or ""
    if of_the_remote := refs.symbolic_target(common_dir, "refs/remotes/origin/HEAD"):
        return of_the_remote.removeprefix("refs/remotes/origin/")
    usual = (name for name in ("main", "master", "trunk") if _tips(folder, name))
    return next(usual, refs.head_ref(common_dir).removeprefix("refs/heads/"))


def _tips(folder: Folder, branch: str) -> list[str]:
    """Here, then on the remote. A track's name is the user's text, and need not be safe as a path."""
    if not folder.common_dir or re.search(r"\.\.|[\x00-\x20\\:*?\[]|\A/", branch):
        return []
    tips = []
    for ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
        with suppress(GitstateError, OSError):
            tips.append(refs.read_ref(folder.common_dir, ref))
    return list(dict.fromkeys(filter(None, tips)))


def default_tip(folder: Folder) -> str:
    return next(iter(_tips(folder, default_branch(folder))), "")


def has_branch(folder: Folder, branch: str) -> bool:
    return bool(_tips(folder, branch))


def _log_messages(folder: Folder, branch: str) -> list[str]:
    """Of git's log of a branch, oldest first."""
    lines = (disk.read(f"{folder.common_dir}/logs/refs/heads/{branch}") or b"").decode(errors="replace").splitlines()
    return [line.partition("\t")[2] for line in lines]


def former_names(folder: Folder, branch: str) -> list[str]:
    """Latest first, without any that another branch has taken since."""
    renames = (re.match(r"Branch: renamed refs/heads/(\S+) to ", message) for message in _log_messages(folder, branch))
    return [found[1] for found in renames if found and not _tips(folder, found[1])][::-1]


def _was_only_moved(folder: Folder, branch: str) -> bool:
    """Whether git's log of the branch shows that it was made here, and never had a commit of its own."""
    messages = _log_messages(folder, branch)
    came_from_the_remote = bool(messages) and messages[0].endswith(f"/{branch}")
    has_own = any(message.startswith(("commit", "cherry-pick", "revert", "am")) for message in messages)
    return bool(messages) and not came_from_the_remote and not has_own


def fate_of(folder: Folder, name: str, track: Track) -> Fate:
    """A track that was named by hand, and not after a branch, is always open."""
    from gitstate.git.ancestry import TooFar, is_ancestor

    tips = _tips(folder, name)
    if not tips and track.code.get("branch") != name:
        return Fate.OPEN
    if tips and _was_only_moved(folder, name):
        return Fate.OPEN
    tip = tips[0] if tips else track.code.get("commit", "")
    with suppress(GitstateError, TooFar), closing(Objects(f"{folder.common_dir}/objects")) as objects:

        def holds_the_tip(commit: str) -> bool:
            are_known = all(re.fullmatch("[0-9a-f]{40}", oid) and objects.find(oid) for oid in (tip, commit))
            return are_known and is_ancestor(objects, tip, commit, MOST_COMMITS_WALKED)

        # A branch that has no commits of its own yet is part of the default branch too.
        if any(map(holds_the_tip, _tips(folder, default_branch(folder)))) and not holds_the_tip(track.forked_at):
            return Fate.MERGED
    return Fate.OPEN if tips else Fate.GONE
