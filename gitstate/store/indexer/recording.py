"""Making a project's row in the catalog from its file."""

import json
import os
import time
from collections.abc import Sequence

from gitstate import disk
from gitstate.model.names import name_key
from gitstate.model.state import State
from gitstate.store.catalog import ACTIVE, ARCHIVED, DELETED, Row
from gitstate.store.layout import folder_of, state_path
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import placed_at
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, is_same_file, read_working
from gitstate.text.wording import one_line

_CLOCK_TICK = 0.05


def is_at_head(vault: Vault) -> bool:
    """Whether the rows are those of the latest commit, and its working files are in place."""
    return vault.catalog.projects.head() == vault.repo.head() and not vault.needs_recovery()


def record_only_those_holding(vault: Vault, texts: Sequence[str]) -> None:
    """Fill an empty catalog with only the projects whose working files hold one of these texts, and no history."""
    needles = [json.dumps(text, ensure_ascii=False).encode() for text in texts]
    for path in map(state_path, disk.names_in(vault.layout.home)):
        if disk.holds_any(vault.layout.file(path), needles) and folder_of(path) and is_inside(vault.layout, path):
            # git's index stands in for HEAD's tree, which may be packed, and opening a pack takes a while.
            record_project(vault, path, vault.repo.index.blob_of(path))
    vault.catalog.projects.set_head(vault.repo.head())


def record_project(vault: Vault, path: str, blob: str | None) -> None:
    catalog = vault.catalog
    stamp = disk.stamp(vault.layout.file(path))  # first, so that an edit made during the reading changes it
    if _is_absent(vault, path, blob):
        keys = catalog.projects.remove(path)
        refresh_backups(vault, path)
    else:
        stored = stored_or_empty(vault, path, blob)
        state = stored.redacted
        latest = state.part(state.latest_track).track
        row = Row(
            path,
            name_key(state.name),
            state.name,
            blob,
            _status(state),
            state.last_saved,
            "(its file needs attention: load it)" if stored.problem else one_line(latest.focus, 90),
            sum(len(part.track.actions) for part in state.parts().values()),
            sum(len(part.conflicts) for part in state.parts().values()),
            None if stored.problem or stored.copy_of or _is_too_fresh(stamp) else stamp,
            stored.working_file is not None or stored.state != stored.committed or bool(stored.problem),
            state.is_the_hooks_own,
        )
        keys = catalog.projects.put(row, state)
    for key in dict.fromkeys(keys):
        catalog.chores.add_project(key)


def _status(state: State) -> str:
    if state.is_deleted or state.moved_to:
        return DELETED
    return ARCHIVED if state.is_archived else ACTIVE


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
