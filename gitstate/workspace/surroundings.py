"""What this machine knows about a project beyond its state: how its code has moved on, and its hand-off."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import closing
from typing import NamedTuple

from gitstate.errors import GitstateError
from gitstate.git.objects import Objects
from gitstate.model.fields import Origin
from gitstate.model.items import NOTHING
from gitstate.model.redact import redact
from gitstate.model.state import State, Track
from gitstate.store.layout import Layout
from gitstate.store.rankings import Rankings
from gitstate.text.wording import counted, one_line
from gitstate.workspace.branches import MOST_COMMITS_WALKED, Fate, fate_of
from gitstate.workspace.folders import Folder
from gitstate.workspace.handoffs import read_handoff
from gitstate.workspace.tracks import track_of_branch


class Surroundings(NamedTuple):
    handoff: str = ""
    missing_files: Collection[str] = ()
    fates: Mapping[str, Fate] = NOTHING  # by track
    rankings: Rankings | None = None


def surroundings(layout: Layout, state: State, track: str, own: Folder | None) -> Surroundings:
    """`own` is the caller's folder, if that is the project's."""
    handoff = read_handoff(layout, state, track)
    rankings = Rankings(layout, state.name_keys[0])
    if not own:
        return Surroundings(handoff, rankings=rankings)
    paths = {file: os.path.join(own.root, os.path.expanduser(file)) for file in state.part(track).track.files}
    missing = {file for file, path in paths.items() if not os.path.lexists(path)}
    return Surroundings(handoff, missing, fates(state, own), rankings)


def fates(state: State, own: Folder | None) -> dict[str, Fate]:
    if not own or not own.git_dir:
        return {}
    found = {name: fate_of(own, name, part.track) for name, part in state.tracks.items()}
    here = track_of_branch(state, own)
    return found | {here: Fate.OPEN} if found.get(here) == Fate.GONE else found  # its branch was only renamed


def is_same_branch(saved: str, checked_out: str) -> bool:
    return saved == checked_out or saved == redact(checked_out)


def branch_label(branch: str) -> str:
    return "a detached HEAD" if branch == "HEAD" else f"`{one_line(branch)}`"


def drift(track: Track, folder: Folder) -> list[str]:
    """How the code has moved since the focus and the plan were saved."""
    if not (now := folder.code()):
        return []
    fields = (("the focus", track.focus, track.focus_origin), ("the plan", track.actions, track.plan_origin))
    # Format 2 has one position for everything.
    origins = {noun: origin or track.code for noun, value, origin in fields if value} or {"this": track.code}
    nouns: dict[tuple[str, str], list[str]] = {}
    for noun, origin in origins.items():
        nouns.setdefault((origin.get("branch", ""), origin.get("commit", "")), []).append(noun)
    warnings = []
    for (branch, _), those in nouns.items():
        if moves := _moves(origins[those[0]], now, folder):
            what = f"{' and '.join(those)} {'were' if len(those) > 1 else 'was'} saved"
            where = "" if is_same_branch(branch, now["branch"]) else f" on {branch_label(branch)}"
            warnings.append(f"The code has moved on since {what}{where}: {moves}.")
    return warnings


def _moves(then: Origin, now: Mapping[str, str], folder: Folder) -> str:
    if not then.get("commit"):
        return ""
    parts = [] if then["commit"] == now["commit"] else [_distance(folder, then["commit"], now["commit"])]
    if not is_same_branch(then.get("branch", ""), now["branch"]):
        parts.append(f"now on {branch_label(now['branch'])}")
    return ", ".join(parts)


def _distance(folder: Folder, then: str, now: str) -> str:
    from gitstate.git.ancestry import TooFar, count_apart

    try:
        with closing(Objects(f"{folder.common_dir}/objects")) as objects:
            if not re.fullmatch("[0-9a-f]{40}", then) or not objects.find(then):
                return f"it was saved at commit {one_line(then)[:7]}, which this clone lacks"
            ahead, behind = count_apart(objects, now, then, MOST_COMMITS_WALKED)
    except TooFar:
        return "a great many commits apart"
    except GitstateError:
        return "now at another commit"
    sides = ((ahead, "later"), (behind, "of then not checked out"))
    return ", ".join(f"{counted(count, 'commit')} {words}" for count, words in sides if count)
