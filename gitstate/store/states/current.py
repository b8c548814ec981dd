"""One project's present state: what HEAD holds, and any hand edit on top of it."""

from typing import TYPE_CHECKING, NamedTuple

from gitstate import disk
from gitstate.errors import BrokenState, DamagedStore, NewerFormat
from gitstate.git.objects import BLOB, blob_id
from gitstate.model.redact import redact_state
from gitstate.model.state import EMPTY, State
from gitstate.model.state_file import parse
from gitstate.store.catalog import Family
from gitstate.store.states.blobs import parse_cached, placed_at, state_or_none
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import read_working
from gitstate.store.workdir.journal import unfinished
from gitstate.text.times import format_time, now

if TYPE_CHECKING:
    from gitstate.store.states.hand_edits import HandEdit

_VERSIONS_TO_TRY = 1000


class Stored(NamedTuple):
    committed: State  # the last good version in history
    state: State  # with the hand edit, if there is a valid one
    is_in_step: bool = False  # the working file is HEAD's, and no overwritten save had to be put back
    working_file: bytes | None = None  # if it is not HEAD's
    problem: str = ""  # what is wrong with the working file or HEAD's
    typed: State | None = None  # a valid hand edit, as the working file has it
    copy_of: str = ""  # the earlier version that the working file only repeats
    # If `state` has the user's edits, committed with git or not: what gitstate last wrote, and the time of the edit.
    unedited: tuple[State, str] | None = None

    def recorded(self, state: State) -> State:
        """`state` with the removals, days and origins that follow from the user's edits."""
        if not self.unedited:
            return state
        from gitstate.model.edits import with_edit_recorded

        return with_edit_recorded(self.unedited[0], state, self.unedited[1])

    @property
    def redacted(self) -> State:
        return self.recorded(redact_state(self.state, self.committed))

    @property
    def lacks_a_good_version(self) -> bool:
        return bool(self.problem) and not self.committed.updated

    @property
    def copy_warning(self) -> str:
        return (
            f"The state file was overwritten with a copy of the earlier version {self.copy_of}, perhaps by an editor "
            f"left open. That undid nothing. To go back to it, restore version {self.copy_of}."
        )


def family_at(vault: Vault, path: str) -> Family:
    return vault.catalog.projects.family(path) or Family.of_one(placed_at(path).name)


def read_stored(vault: Vault, path: str, blob: str | None) -> Stored:
    """`blob` is HEAD's. Raises NewerFormat. A result that is not in step can be trusted only under the store's lock."""
    data = read_working(vault.layout, path)
    is_heads = blob_id(data) == blob
    if blob and data and is_heads:
        vault.objects.remember(blob, (BLOB, data))  # spares reading it from a pack
    try:
        stored = _committed(vault, path, blob)
        if is_heads:
            return stored._replace(is_in_step=stored.state == stored.committed)
        if data is None or _was_left_by_a_crash(vault, path, data):
            return stored
        return _with_working_file(vault, path, blob, stored, data)
    except NewerFormat as error:
        raise NewerFormat(f"{vault.layout.file(path)} was left as it is: {error}.") from error


def stored_or_empty(vault: Vault, path: str, blob: str | None) -> Stored:
    """One unreadable project must not stop the catalog."""
    try:
        return read_stored(vault, path, blob)
    except (NewerFormat, DamagedStore) as error:
        return Stored(EMPTY, placed_at(path), problem=str(error))


def _committed(vault: Vault, path: str, blob: str | None) -> Stored:
    """What HEAD holds. If the user committed it from an editor left open, the saves that it overwrote are put back."""
    try:
        committed = placed_at(path, parse_cached(vault.objects.read(blob)) if blob else EMPTY)
    except BrokenState as error:
        revisions = vault.catalog.history.revisions(family_at(vault, path).keys, _VERSIONS_TO_TRY)
        earlier = (state_or_none(vault.objects, revision.new) for revision in revisions)
        last_good = placed_at(path, next(filter(None, earlier), EMPTY))
        return Stored(last_good, last_good, problem=f"{vault.layout.file(path)}, {error}")
    if blob and (overwritten := _overwritten(vault, path, blob)):
        state = committed
        if overwritten.updated != committed.updated:
            state = placed_at(path, _read_edit(vault, path, overwritten, vault.objects.read(blob), in_git=True).state)
        times = [revision.time for revision in vault.catalog.history.revisions(family_at(vault, path).keys, 1)]
        return Stored(committed, state, unedited=(overwritten, format_time(times[0]) if times else now()))
    return Stored(committed, committed)


def _overwritten(vault: Vault, path: str, blob: str) -> State | None:
    state = state_or_none(vault.objects, vault.catalog.history.replaced_by(blob))
    return placed_at(path, state) if state else None


def _was_left_by_a_crash(vault: Vault, path: str, data: bytes) -> bool:
    return any(blob_id(data) in entry.stale.get(path, ()) for entry in unfinished(vault.layout, vault.repo))


def _with_working_file(vault: Vault, path: str, blob: str | None, stored: Stored, data: bytes) -> Stored:
    committed, latest = stored.committed, stored.state
    try:
        typed = parse(data, committed)
        if not blob:  # a folder that the user made, moved or copied
            is_leftover = _is_where_a_project_was(vault, path, parse(data).name)
            copy_of = _read_edit(vault, path, committed, data, in_git=False).copy_of if is_leftover else ""
            return Stored(committed, placed_at(path, typed), working_file=data, copy_of=copy_of)
        if latest != committed and typed.updated == committed.updated:
            # HEAD holds an outdated editor's file, and that editor has now saved again. Its new file includes its
            # earlier changes, so it is applied to the version that HEAD overwrote.
            latest = _overwritten(vault, path, blob) or latest
        edit = _read_edit(vault, path, latest, data, in_git=False)
        unedited = stored.unedited[0] if stored.unedited else committed
        time = max(format_time(disk.time_in(disk.stamp(vault.layout.file(path)))), committed.updated)
        state = placed_at(path, edit.state)
        return Stored(committed, state, False, data, typed=edit.typed, copy_of=edit.copy_of, unedited=(unedited, time))
    except BrokenState as error:
        return stored._replace(working_file=data, problem=f"{vault.layout.file(path)}, {error}")


def _is_where_a_project_was(vault: Vault, path: str, name: str) -> bool:
    """Whether the named project was at this path before it was renamed, merged or deleted."""
    row = vault.catalog.projects.named(name)
    return name == placed_at(path).name and row is not None and row.path != path


def _read_edit(vault: Vault, path: str, committed: State, data: bytes, *, in_git: bool) -> HandEdit:
    from gitstate.store.states.hand_edits import read_edit  # most calls never need it

    return read_edit(vault, path, family_at(vault, path).keys, committed, data, in_git=in_git)
