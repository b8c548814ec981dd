"""Reading one project's state: what HEAD holds, and any hand edit on top of it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git import trees
from gitstate.git.objects import BLOB, Objects, blob_id
from gitstate.model import state as model
from gitstate.model.names import escape_first, folder_for, name_for, name_key
from gitstate.model.state import DELETED, EMPTY, FORMER_NAMES, NAME, UPDATED, State
from gitstate.store.blobs import parse, state_or_none
from gitstate.store.layout import folder_of, is_deleted_path
from gitstate.store.revisions import replaced_by, revisions
from gitstate.store.vault import Vault
from gitstate.store.worktree import read_working

if TYPE_CHECKING:
    from gitstate.store.hand_edits import HandEdit


def named(path: str, state: State) -> State:
    """The state under the name that its path gives it. A different name in the file becomes a former name."""
    name = name_for(folder_of(path) or path, state[NAME])
    if name != state[NAME]:
        formers = [old for old in (*state.get(FORMER_NAMES, []), state[NAME]) if name_key(old) != name_key(name)]
        state = model.tidy(state | {NAME: name, FORMER_NAMES: model.unique(formers)})
    if is_deleted_path(path) != (DELETED in state):
        state = model.tidy(state | {DELETED: is_deleted_path(path)})
    return state


def free_folder(objects: Objects, tree: str | None, name: str) -> str:
    """A project's folder; an escaped form if a file has that name."""
    entry = trees.lookup(objects, tree, folder := folder_for(name))
    return escape_first(folder) if entry and entry.mode != trees.FOLDER else folder


class Stored(NamedTuple):
    committed: State  # the last good version in history
    state: State  # with the hand edit, if there is a valid one
    differing: bytes | None = None  # the working file, if it is not HEAD's
    problem: str = ""  # what is wrong with the working file or HEAD's
    in_step: bool = True
    typed: State | None = None  # a valid hand edit, as the working file has it
    copy_of: str = ""  # the earlier version that the working file only repeats


def read_stored(vault: Vault, path: str, blob: str | None) -> Stored:
    """Raises NewerFormat. A result that is not `in_step` can be trusted only under the store's lock."""
    try:
        return _read_stored(vault, path, blob)
    except NewerFormat as error:
        raise NewerFormat(f"{vault.layout.file(path)} was left as it is: {error}.") from error


def _read_stored(vault: Vault, path: str, blob: str | None) -> Stored:
    data = read_working(vault.layout, path)
    file_id = blob_id(data)
    problem = ""
    is_heads = data is not None and file_id == blob
    if data and blob and is_heads:
        vault.objects.remember(blob, (BLOB, data))  # spares reading it from a pack when the next save is indexed
    try:
        committed = parse(data if data and is_heads else vault.objects.read(blob)) if blob else EMPTY
    except BrokenState as error:
        problem = f"{vault.layout.file(path)}, {error}"
        committed = next(
            _readable(vault, (each.new for each in revisions(vault.catalog, project_keys(vault, path), 1000))), EMPTY
        )
    committed = named(path, committed)
    is_stale = any(file_id in record.stale.get(path, ()) for record in vault.unfinished)
    state, latest = committed, committed
    if blob and not problem and (overwritten := state_or_none(vault.objects, replaced_by(vault.catalog, blob))):
        latest = named(path, overwritten)
        state = named(path, _edit(vault, path, latest, vault.objects.read(blob), in_git=True).state)
    if data is None or file_id == blob or is_stale:
        return Stored(committed, state, None, problem, in_step=file_id == blob and state == committed)
    try:
        if not blob:  # a folder that the user made, moved or copied
            is_left_behind = _is_left_behind(vault, path, data)
            copy_of = _edit(vault, path, committed, data, in_git=False).copy_of if is_left_behind else ""
            return Stored(committed, named(path, model.parse(data, committed)), data, in_step=False, copy_of=copy_of)
        is_same_buffer = model.parse(data, committed)[UPDATED] == committed[UPDATED] and state != committed
        edit = _edit(vault, path, latest if is_same_buffer else state, data, in_git=False)
        return Stored(committed, named(path, edit.state), data, "", False, edit.typed, edit.copy_of)
    except BrokenState as error:
        return Stored(committed, state, data, f"{vault.layout.file(path)}, {error}", in_step=False)


def _edit(vault: Vault, path: str, committed: State, data: bytes, *, in_git: bool) -> "HandEdit":
    from gitstate.store.hand_edits import read_edit

    return read_edit(vault, path, project_keys(vault, path), committed, data, in_git=in_git)


def _readable(vault: Vault, blobs: Iterable[str | None]) -> Iterator[State]:
    return filter(None, (state_or_none(vault.objects, blob) for blob in blobs))


def project_keys(vault: Vault, path: str) -> list[str]:
    return vault.catalog.family(path) or [name_key(named(path, EMPTY)[NAME])]


def _is_left_behind(vault: Vault, path: str, data: bytes) -> bool:
    """Whether a file that git does not track is where a project was before it was renamed, merged or deleted."""
    name = model.parse(data)[NAME]
    row = vault.catalog.named(name_key(name))
    return name == named(path, EMPTY)[NAME] and row is not None and row.path != path


def copy_warning(version: str) -> str:
    return (
        f"The state file was overwritten with a copy of the earlier version {version}, perhaps by an editor left open. "
        f"That undid nothing. To go back to it, restore version {version}."
    )
