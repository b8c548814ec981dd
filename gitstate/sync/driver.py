"""The merge driver, through which the user's own `git pull` merges by item."""

from gitstate import disk
from gitstate.errors import BrokenState
from gitstate.model.merge import merge_states
from gitstate.model.redact import redact_state
from gitstate.model.state import EMPTY, NAME, dump, parse


def merge_files(base: str, ours: str, theirs: str) -> None:
    """Leave the result in `ours`. If a side is not a state, raise and leave it as it is, without conflict markers."""
    try:
        ancestor = parse(disk.read(base) or b"")
    except BrokenState:  # git passes an empty file when both sides added the project
        ancestor = EMPTY
    sides = [parse(disk.read(path) or b"") for path in (ours, theirs)]
    if not any(side[NAME] for side in sides):
        raise BrokenState("This JSON file is not a project's state. Merge it by hand.")
    disk.write(ours, dump(redact_state(merge_states(ancestor, *sides))))
