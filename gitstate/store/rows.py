"""One project's rows in the catalog, and what is derived from them: search entries and backups."""

import os
import time
from collections.abc import Iterator
from itertools import chain
from typing import TypeVar

from gitstate import disk
from gitstate.errors import DamagedStore, NewerFormat
from gitstate.model import state as model
from gitstate.model.changes import searchable_items
from gitstate.model.names import name_key
from gitstate.model.redact import redact_state
from gitstate.model.state import EMPTY, NAME
from gitstate.model.text import one_line
from gitstate.store import catalog as statuses
from gitstate.store.backups import refresh_backups
from gitstate.store.catalog import Row
from gitstate.store.indexing import list_items
from gitstate.store.items import place_items
from gitstate.store.revisions import history_is_complete
from gitstate.store.states import Stored, named, read_stored
from gitstate.store.vault import Vault
from gitstate.store.worktree import is_same_file, read_working

T = TypeVar("T")
_CLOCK_TICK = 0.05


def for_a_while(work: Iterator[T], seconds: float) -> Iterator[T]:
    deadline = time.monotonic() + seconds
    for step in work:
        yield step
        if time.monotonic() > deadline:
            return


def _effective(vault: Vault, path: str, blob: str | None) -> Stored:
    """A project's state for the catalog, which one unreadable project must not stop."""
    try:
        stored = read_stored(vault, path, blob)
        return stored if stored.in_step else stored._replace(state=redact_state(stored.state, stored.committed))
    except (NewerFormat, DamagedStore) as error:
        return Stored(EMPTY, named(path, EMPTY), problem=str(error))


def _is_absent(vault: Vault, path: str, blob: str | None) -> bool:
    if blob and os.path.lexists(vault.layout.file(path)):
        return False
    key = name_key(named(path, EMPTY)[NAME])
    if blob:  # moved by the user, who has not committed yet
        return bool(
            vault.catalog.projects("JOIN aliases USING (path) WHERE aliases.key = ? AND former AND blob IS NULL", key)
        )
    # On macOS and Windows, `api/` reaches the file of the project in `API/`.
    twins = vault.catalog.projects("WHERE key = ? AND path != ?", key, path)
    if read_working(vault.layout, path) is None or any(is_same_file(vault.layout, path, twin.path) for twin in twins):
        return True
    return bool(_effective(vault, path, None).copy_of)  # an editor saved it where the project was


def record(vault: Vault, path: str, blob: str | None) -> None:
    """Rewrite one project's rows from HEAD's blob and the working file."""
    catalog = vault.catalog
    stamp = disk.stamp(vault.layout.file(path))
    old_names = catalog.all("SELECT key, name, former FROM aliases WHERE path = ? ORDER BY former", path)
    old_status = catalog.value("SELECT status FROM projects WHERE path = ?", path)
    names: dict[str, tuple[str, str, int]] = {}
    links: dict[str, str] = {}
    status = None
    if _is_absent(vault, path, blob):
        catalog.run("DELETE FROM projects WHERE path = ?", path)
        refresh_backups(vault, path)
    else:
        stored = _effective(vault, path, blob)
        state, is_sound = stored.state, not stored.problem
        for age, name in enumerate([state[NAME], *reversed(state.get(model.FORMER_NAMES, []))]):
            names.setdefault(name_key(name), (name_key(name), name, age))
        status = statuses.ARCHIVED if state.get(model.ARCHIVED) else statuses.ACTIVE
        if state.get(model.DELETED):
            status = statuses.DELETED
        # A link made by hand outranks any made by saving.
        links = state.get(model.SAVED_FROM, {}) | {key: f"~{when}" for key, when in state.get(model.LINKED, {}).items()}
        # A second edit in the same clock tick would leave the stamp as it is.
        is_settled = not stamp or abs(time.time() - int(stamp.split()[0]) / 1e9) > _CLOCK_TICK
        row = Row(
            path,
            name_key(state[NAME]),
            state[NAME],
            blob,
            status,
            state[model.UPDATED],
            one_line(state[model.FOCUS], 90) if is_sound else "(its file needs attention: load it)",
            len(state[model.ACTIONS]),
            len(state.get(model.CONFLICTS, ())),
            stamp if is_settled and is_sound and not stored.copy_of else None,
            stored.differing is not None or stored.state != stored.committed or not is_sound,
        )
        catalog.run("REPLACE INTO projects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
    if list(names.values()) != old_names or status != old_status:
        catalog.run("DELETE FROM aliases WHERE path = ?", path)
        for alias in names.values():
            catalog.run("INSERT INTO aliases (path, key, name, former) VALUES (?, ?, ?, ?)", path, *alias)
        catalog.names_changed()
    if links != dict(catalog.all("SELECT folder, weight FROM links WHERE path = ?", path)):
        catalog.run("DELETE FROM links WHERE path = ?", path)
        for link in links.items():
            catalog.run("INSERT INTO links VALUES (?, ?, ?)", path, *link)
    for key in dict.fromkeys(key for key, _, former in chain(old_names, names.values()) if not former):
        catalog.unsettle(key)


def _rows_of(vault: Vault, key: str) -> list[Row]:
    return vault.catalog.projects("JOIN aliases USING (path) WHERE aliases.key = ? AND NOT former", key)


def settle_backups(vault: Vault, seconds: float) -> None:
    """For the projects changed last first. While history is incomplete there is nothing to make them from."""
    catalog = vault.catalog
    keys = (key for (key,) in catalog.all("SELECT key FROM unsettled WHERE backups ORDER BY rowid DESC"))
    for key in for_a_while(keys, seconds):
        for row in _rows_of(vault, key) if history_is_complete(catalog) else ():
            refresh_backups(vault, row.path)
        catalog.run("UPDATE unsettled SET backups = 0 WHERE key = ?", key)


def settle_search(vault: Vault, seconds: float) -> None:
    """Left to the next search or upkeep: it would be a fifth of every save."""
    catalog = vault.catalog
    for _ in for_a_while(list_items(vault), seconds):
        pass
    if catalog.all("SELECT 1 FROM unlisted LIMIT 1"):
        return
    keys = (key for (key,) in catalog.all("SELECT key FROM unsettled WHERE NOT backups ORDER BY rowid DESC"))
    for key in for_a_while(keys, seconds):
        states = (_effective(vault, row.path, row.blob).state for row in _rows_of(vault, key))
        place_items(catalog, key, {item for state in states for item in searchable_items(state)})
        catalog.run("DELETE FROM unsettled WHERE key = ?", key)
