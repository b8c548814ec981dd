"""What this machine knows about a project beyond its state: how its code has moved on, and its hand-off."""

import os
import re
from collections.abc import Collection
from contextlib import closing
from typing import NamedTuple

from gitstate.errors import GitstateError
from gitstate.git.ancestry import commits_between
from gitstate.git.objects import Objects
from gitstate.model.redact import redact
from gitstate.model.state import State
from gitstate.session import Session
from gitstate.store.vault import Vault
from gitstate.text.wording import counted, one_line
from gitstate.workspace.folders import Folder, identify
from gitstate.workspace.handoffs import read_handoff


class Surroundings(NamedTuple):
    handoff: str = ""
    drift: str = ""
    missing_files: Collection[str] = ()


def surroundings(vault: Vault, session: Session, state: State) -> Surroundings:
    handoff, folder = read_handoff(vault.layout, state.name_keys), identify(vault, session.folder)
    if not folder or {*state.saved_from, *state.linked_to}.isdisjoint(folder.identities):
        return Surroundings(handoff)
    paths = {file: os.path.join(folder.root, os.path.expanduser(file)) for file in state.track.files}
    missing = {file for file, path in paths.items() if not os.path.lexists(path)}
    return Surroundings(handoff, _drift(state, folder), missing)


def _drift(state: State, folder: Folder) -> str:
    """How the code has moved since the state was saved; empty if it has not."""
    then, now = state.track.code, folder.code()
    if not then.get("commit") or not now or then == now:
        return ""
    parts = [] if then["commit"] == now["commit"] else [_distance(folder, then["commit"], now["commit"])]
    if then.get("branch") != now["branch"] and then.get("branch") != redact(now["branch"]):
        parts.append("now on a detached HEAD" if now["branch"] == "HEAD" else f"now on `{one_line(now['branch'])}`")
    return f"The code has moved on since this was saved: {', '.join(parts)}." if parts else ""


def _distance(folder: Folder, then: str, now: str) -> str:
    try:
        with closing(Objects(f"{folder.common_dir}/objects")) as objects:
            if not re.fullmatch("[0-9a-f]{40}", then) or not objects.find(then):
                return f"it was saved at commit {one_line(then)[:7]}, which this clone lacks"
            ahead, behind = commits_between(objects, [then], now), commits_between(objects, [now], then)
    except GitstateError:
        return "now at another commit"
    sides = ((ahead, "later"), (behind, "of then not checked out"))
    return ", ".join(f"{counted(len(commits), 'commit')} {words}" for commits, words in sides if commits)
