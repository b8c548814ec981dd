"""Reading one project's state: what HEAD holds, and any hand edit on top of it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git import trees
from gitstate.git.objects import BLOB, Objects, blob_id
from gitstate.model import state as model
from gitstate.model.merge import merge_states
from gitstate.model.names import escape_first, folder_for, name_for, name_key
from gitstate.model.state import DELETED, EMPTY, FORMER_NAMES, NAME, UPDATED, State
from gitstate.model.times import now, parse_time
from gitstate.store.layout import folder_of, is_deleted_path
from gitstate.store.revisions import blobs_from, history_is_complete, replaced_by, revisions
from gitstate.store.vault import Vault
from gitstate.store.worktree import read_working

_LARGE = 500_000
_CANDIDATE_VERSIONS = 50

_parse_small, _parse_large = lru_cache(16)(model.parse), lru_cache(2)(model.parse)


def parse(data: bytes) -> State:
    return (_parse_large if len(data) > _LARGE else _parse_small)(data)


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


def state_or_none(objects: Objects, blob: str | None) -> State | None:
    try:
        return parse(objects.read(blob)) if blob else None
    except (BrokenState, NewerFormat):
        return None


class Stored(NamedTuple):
    committed: State  # the last good version in history
    state: State  # with the hand edit, if there is a valid one
    differing: bytes | None = None  # the working file, if it is not HEAD's
    problem: str = ""  # what is wrong with the working file or HEAD's
    in_step: bool = True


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
            _readable(vault, (each.new for each in revisions(vault.catalog, _keys(vault, path), 1000))), EMPTY
        )
    committed = named(path, committed)
    is_stale = any(file_id in record.stale.get(path, ()) for record in vault.unfinished)
    state, latest = committed, committed
    if blob and not problem and (overwritten := state_or_none(vault.objects, replaced_by(vault.catalog, blob))):
        latest = named(path, overwritten)
        state = named(path, _hand_edit(vault, path, latest, vault.objects.read(blob)))
    if data is None or file_id == blob or is_stale:
        return Stored(committed, state, None, problem, in_step=file_id == blob and state == committed)
    try:
        is_same_buffer = model.parse(data, committed)[UPDATED] == committed[UPDATED] and state != committed
        edited = _hand_edit(vault, path, latest if is_same_buffer else state, data)
        return Stored(committed, named(path, edited), data, in_step=False)
    except BrokenState as error:
        return Stored(committed, state, data, f"{vault.layout.file(path)}, {error}", in_step=False)


def _readable(vault: Vault, blobs: Iterable[str | None]) -> Iterator[State]:
    return filter(None, (state_or_none(vault.objects, blob) for blob in blobs))


def _keys(vault: Vault, path: str) -> list[str]:
    return vault.catalog.family(path) or [name_key(named(path, EMPTY)[NAME])]


def _hand_edit(vault: Vault, path: str, committed: State, data: bytes) -> State:
    """An editor that opened an earlier version must not undo the saves made since.

    An exact copy of an earlier version, such as a backup, is a deliberate return to it.
    """
    edited = model.parse(data, committed)
    stamp = edited[UPDATED]
    if not stamp or stamp == committed[UPDATED]:
        return edited
    keys = _keys(vault, path)
    latest = [each.new for each in revisions(vault.catalog, keys, _CANDIDATE_VERSIONS)]
    of_that_time = blobs_from(vault.catalog, keys, (parse_time(stamp) or 0) - 1, _CANDIDATE_VERSIONS)
    # The oldest with that stamp: later ones are the user's own commits of this edit.
    candidates = _readable(vault, [*of_that_time, *reversed(latest)])
    base = next((state for state in candidates if state[UPDATED] == stamp), None)
    if base is None:
        # Until history is indexed, nothing that the file lacks can be taken as removed.
        is_unknown = stamp < committed[UPDATED] and not history_is_complete(vault.catalog)
        return merge_states(EMPTY, committed, edited | {UPDATED: now()}) if is_unknown else edited
    edited = model.parse(data, base)
    return edited if edited == base else merge_states(base, committed, edited | {UPDATED: now()})
