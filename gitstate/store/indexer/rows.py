"""One project's row in the catalog, from HEAD's blob and the working file."""

import os
import time

from gitstate import disk
from gitstate.errors import DamagedStore, NewerFormat
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY
from gitstate.store.catalog import ACTIVE, ARCHIVED, DELETED, Row
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import placed_at
from gitstate.store.states.current import Stored, read_stored
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_same_file, read_working
from gitstate.text.wording import one_line

_CLOCK_TICK = 0.05


def stored_or_empty(vault: Vault, path: str, blob: str | None) -> Stored:
    """One unreadable project must not stop the catalog."""
    try:
        return read_stored(vault, path, blob)
    except (NewerFormat, DamagedStore) as error:
        return Stored(EMPTY, placed_at(path), problem=str(error))


def record_project(vault: Vault, path: str, blob: str | None) -> None:
    catalog = vault.catalog
    stamp = disk.stamp(vault.layout.file(path))  # first, so that an edit made during the reading changes it
    if _is_absent(vault, path, blob):
        keys = catalog.projects.remove(path)
        refresh_backups(vault, path)
    else:
        stored = stored_or_empty(vault, path, blob)
        state = stored.redacted
        row = Row(
            path,
            name_key(state.name),
            state.name,
            blob,
            DELETED if state.is_deleted else ARCHIVED if state.is_archived else ACTIVE,
            state.updated,
            "(its file needs attention: load it)" if stored.problem else one_line(state.track.focus, 90),
            len(state.track.actions),
            len(state.conflicts),
            None if stored.problem or stored.copy_of or _is_too_fresh(stamp) else stamp,
            stored.working_file is not None or state != stored.committed or bool(stored.problem),
        )
        keys = catalog.projects.put(row, state)
    for key in dict.fromkeys(keys):
        catalog.chores.add_project(key)


def _is_too_fresh(stamp: str) -> bool:
    """A second edit within the same tick of the clock would leave the stamp as it is."""
    return abs(time.time() - disk.time_in(stamp)) <= _CLOCK_TICK


def _is_absent(vault: Vault, path: str, blob: str | None) -> bool:
    if blob and os.path.lexists(vault.layout.file(path)):
        return False
    projects, key = vault.catalog.projects, name_key(placed_at(path).name)
    if blob:  # HEAD has it, so a missing file counts only if the folder has turned up elsewhere
        return projects.was_moved_by_hand(key)
    if read_working(vault.layout, path) is None:
        return True
    # On macOS and Windows, `api/` reaches the file of the project in `API/`.
    if any(row.path != path and is_same_file(vault.layout, path, row.path) for row in projects.with_key(key)):
        return True
    return bool(stored_or_empty(vault, path, None).copy_of)  # an editor saved it where the project was
