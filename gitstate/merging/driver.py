"""The merge driver, through which the user's own `git pull` merges by item."""

import os

from gitstate import disk
from gitstate.errors import BrokenState
from gitstate.git.repository import Repository
from gitstate.merging.outdated import with_saves_put_back
from gitstate.model.edits import with_removals_recorded
from gitstate.model.merge import merge_states
from gitstate.model.names import folder_for
from gitstate.model.state import EMPTY
from gitstate.model.state_file import dump, parse
from gitstate.store.layout import state_path
from gitstate.text.times import now


def merge_files(base: str, ours: str, theirs: str) -> None:
    """Leave the result in `ours`. If a side is not a state, raise and leave it as it is, without conflict markers."""
    try:
        ancestor = parse(disk.read(base) or b"")
    except BrokenState:  # git passes an empty file when both sides added the project
        ancestor = EMPTY
    sides = [parse(disk.read(path) or b"") for path in (ours, theirs)]
    if not any(side.name for side in sides):
        raise BrokenState("This JSON file is not a project's state. Merge it by hand.")
    repo = Repository(".git", claims="")  # git runs the driver in the store
    if ancestor.name and os.path.isdir(".git") and (head := repo.head()):
        path = state_path(folder_for(ancestor.name))
        sides = [with_saves_put_back(repo.objects, head, path, side, ancestor) for side in sides]
    merged = merge_states(ancestor, *sides)
    # What a hand edit deleted has no record yet, and after this merge nothing could tell that it was one.
    disk.write(ours, dump(with_removals_recorded(ancestor, merged, merged.updated or now())))
