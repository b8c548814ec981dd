"""A state that was committed with git from an editor which had an earlier version open, and then pushed.

Merged as it is, it would remove the saves that the editor never saw.
"""

from collections import deque
from collections.abc import Iterator

from gitstate.git import trees
from gitstate.git.commits import Commit, read_commit
from gitstate.git.objects import Objects
from gitstate.model.edits import with_edit_recorded, with_origins
from gitstate.model.merge import merge_states
from gitstate.model.state import State
from gitstate.store.states.blobs import state_or_none
from gitstate.text.times import format_time, just_after, parse_time

_CLOCK_SLACK = 86400


def _state_in(objects: Objects, commit: Commit, path: str) -> State | None:
    return state_or_none(objects, trees.file_id(objects, commit.tree, path))


def _versions_since(objects: Objects, tip: str, path: str, stamp: str) -> Iterator[State]:
    oldest = (parse_time(stamp) or 0) - _CLOCK_SLACK
    queue, seen = deque([tip]), {tip}
    while queue:
        commit = read_commit(objects, queue.popleft())
        if state := _state_in(objects, commit, path):
            yield state
            if commit.order >= oldest:
                queue.extend(parent for parent in commit.parents if parent not in seen)
                seen.update(commit.parents)


def with_saves_put_back(objects: Objects, tip: str, path: str, state: State, overwritten: State) -> State:
    """`tip` has the version that the editor opened in its history. An exact copy of that is a return to it."""
    stamp = state.updated
    if not stamp or stamp >= overwritten.updated:
        return state
    opened = next((each for each in _versions_since(objects, tip, path, stamp) if each.updated == stamp), None)
    if opened is None or opened == state:
        return state
    time = just_after(overwritten.updated)
    return merge_states(opened, overwritten, with_origins(opened, state, time)._replace(updated=time))


def as_meant(objects: Objects, tip: str, path: str, state: State) -> State:
    """`state` is the one that `tip` has at `path`. What the user's own commits changed in it is recorded too."""
    commit = read_commit(objects, tip)
    edited_at = commit.time
    while True:
        parents = [(each := read_commit(objects, oid), _state_in(objects, each, path)) for oid in commit.parents]
        same = [parent for parent, earlier in parents if earlier and earlier.updated == state.updated]
        if not same:
            break
        commit = same[0]
        if _state_in(objects, commit, path) == state:
            edited_at = commit.time
    unedited = _state_in(objects, commit, path) or state
    if commit.is_the_users_edit and (overwritten := parents[0][1]):
        unedited, state = overwritten, with_saves_put_back(objects, commit.parents[0], path, state, overwritten)
    return with_edit_recorded(unedited, state, format_time(edited_at))
