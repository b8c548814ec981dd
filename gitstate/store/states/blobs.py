"""The states that git's trees hold. The last few parsed are kept, because one call reads each several times."""

from functools import lru_cache

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git.objects import Objects
from gitstate.model.names import escape_first, folder_for, name_for
from gitstate.model.state import EMPTY, State
from gitstate.model.state_file import parse_committed
from gitstate.store.layout import folder_of, is_deleted_path

_LARGE = 500_000

_parse_small, _parse_large = lru_cache(16)(parse_committed), lru_cache(2)(parse_committed)


def parse_cached(data: bytes) -> State:
    return _parse_large(data) if len(data) > _LARGE else _parse_small(data)


def state_or_none(objects: Objects, blob: str | None) -> State | None:
    """None for no blob, a broken one, or one in a newer format."""
    try:
        return parse_cached(objects.read(blob)) if blob else None
    except BrokenState, NewerFormat:
        return None


def placed_at(path: str, state: State = EMPTY) -> State:
    """The state as its path has it: under the folder's name, and deleted or not. So `git mv` renames a project."""
    name = name_for(folder_of(path) or path, state.name)
    if name != state.name:
        state = state.renamed(name)
    return state if state.is_deleted == is_deleted_path(path) else state._replace(is_deleted=is_deleted_path(path))


def name_at(objects: Objects, path: str, blob: str) -> str:
    """The name of the project at a path. Only a shortened folder lacks it, so only then is the state read."""
    return placed_at(path, (state_or_none(objects, blob) if "%~" in path else None) or EMPTY).name


def free_folder(objects: Objects, tree: str | None, name: str) -> str:
    """A project's folder; an escaped form if a file has that name."""
    from gitstate.git import trees

    folder = folder_for(name)
    entry = trees.lookup(objects, tree, folder)
    return escape_first(folder) if entry and entry.mode != trees.FOLDER else folder
