"""Keeping the catalog in step with HEAD, whoever moved it, and with the working files."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from operator import length_hint
from typing import TypeVar

from gitstate import disk
from gitstate.errors import DamagedStore, NewerFormat
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import TREE, blob_id, object_id
from gitstate.model import state as model
from gitstate.model.changes import searchable_items
from gitstate.model.names import name_key
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import EMPTY, NAME
from gitstate.model.text import one_line, well_formed
from gitstate.store import catalog as statuses
from gitstate.store.backups import refresh_backups
from gitstate.store.catalog import Row
from gitstate.store.indexing import clear_history, index_commits, unindexed
from gitstate.store.items import Item, place_items
from gitstate.store.layout import STATE_FILE, folder_of, state_path
from gitstate.store.recovery import needs_recovery
from gitstate.store.revisions import history_is_complete
from gitstate.store.states import Stored, named, read_stored
from gitstate.store.vault import Vault
from gitstate.store.worktree import is_inside, is_same_file, read_working

T = TypeVar("T")
Progress = Callable[[int, int], None]  # done, total

# Any call indexes this much itself. More is left to the background, so that load, list and save never wait long.
_INLINE_COMMITS = 300
_INLINE_SECONDS = 0.15
_SLICE_SECONDS = 0.05
_ALWAYS_SWEPT = 100
_SWEEP_SECONDS = 2
_CLOCK_TICK = 0.05


def _for_a_while(work: Iterator[T], seconds: float) -> Iterator[T]:
    deadline = time.monotonic() + seconds
    for step in work:
        yield step
        if time.monotonic() > deadline:
            return


def _indexing_lock(vault: Vault) -> disk.Lock:
    return disk.Lock(f"{vault.layout.cache}/indexing.lock")


def follow(vault: Vault) -> None:
    """Make the catalog's projects those of HEAD, and index what little history is new."""
    if vault.catalog.get("head") == vault.repo.head() and (
        vault.read_only or not needs_recovery(vault.layout, vault.repo)
    ):
        return
    with vault.locked(), vault.catalog.changing():
        catalog, head = vault.catalog, vault.repo.head()
        if (followed := catalog.get("head")) == head:
            return
        is_being_indexed = not vault.read_only and not history_is_complete(catalog) and _indexing_lock(vault).is_taken()
        with suppress(DamagedStore):  # damage in the past must not stop today's work
            if not is_being_indexed and (work := unindexed(vault, head, _INLINE_COMMITS)):
                if work[1]:
                    clear_history(vault)
                index_commits(vault, _for_a_while(iter(work[0]), _INLINE_SECONDS * 3), head)
        for path, blob in sorted(_changed_states(vault, followed, head).items(), key=lambda change: not change[1]):
            record(vault, path, blob)
        catalog.put("head", head)
        _settle(vault, _INLINE_SECONDS)
    vault.wants_upkeep |= is_behind(vault)


def _changed_states(vault: Vault, old: str | None, new: str | None) -> dict[str, str | None]:
    objects = vault.objects
    tree = tree_of(objects, new)
    changed: dict[str, trees.Entry | None] | None = None
    with suppress(DamagedStore):  # the old commit may have been reset away and collected
        if old:
            changed = {path: entry for path, _, entry in trees.changed_files(objects, tree_of(objects, old), tree)}
    if changed is None:
        changed = {row.path: None for row in vault.catalog.projects("")} | _all_files(vault, tree)
    return {
        path: entry.id if entry and entry.is_file else None
        for path, entry in changed.items()
        if folder_of(path) and well_formed(path) == path and (entry is None or is_inside(vault.layout, path))
    }


def _all_files(vault: Vault, tree: str | None) -> dict[str, trees.Entry]:
    """A working file that hashes to its folder's id spares reading that folder from a pack: half of a cold start."""
    found = {}
    for folder, entry in trees.entries(vault.objects, tree).items():
        if entry.mode == trees.FOLDER and is_inside(vault.layout, path := state_path(folder)):
            blob = blob_id(read_working(vault.layout, path))
            if blob and object_id(TREE, trees.single_file_tree(STATE_FILE, blob)) == entry.id:
                found[path] = trees.Entry(trees.FILE, blob)
            else:
                found |= {f"{folder}/{name}": each for name, each in trees.files(vault.objects, entry.id).items()}
    return found


def _effective(vault: Vault, path: str, blob: str | None) -> Stored:
    """A project's state for the catalog, which one unreadable project must not stop."""
    try:
        stored = read_stored(vault, path, blob)
        return stored if stored.in_step else stored._replace(state=redact_state(stored.state))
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
    return read_working(vault.layout, path) is None or any(
        is_same_file(vault.layout, path, twin.path) for twin in twins
    )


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
            one_line(redact(state[model.FOCUS][:2000]), 90) if is_sound else "(its file needs attention: load it)",
            len(state[model.ACTIONS]),
            len(state.get(model.CONFLICTS, ())),
            stamp if is_settled and is_sound else None,
            stored.differing is not None or not is_sound,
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
    for key, _, former in chain(old_names, names.values()):
        if not former:
            catalog.unsettle(key)


def notice_edits(vault: Vault, paths: Iterable[tuple[str, str | None]]) -> bool:
    """Record the files whose stamps are not the given ones. Returns whether there were any."""
    edited = [path for path, stamp in paths if disk.stamp(vault.layout.file(path)) != stamp]
    if edited:
        with vault.locked(), vault.catalog.changing():
            follow(vault)
            tree = tree_of(vault.objects, vault.catalog.get("head"))
            for path in edited:
                record(vault, path, trees.file_id(vault.objects, tree, path))
            _settle(vault, _INLINE_SECONDS)
    return bool(edited)


def sweep(vault: Vault, *, force: bool = False) -> None:
    """Look for hand edits and new folders in the whole store: each time in a small one, else every two seconds."""
    recent = time.monotonic() - vault.last_sweep < _SWEEP_SECONDS
    if recent and not force and vault.catalog.all("SELECT 1 FROM projects LIMIT 1 OFFSET ?", _ALWAYS_SWEPT):
        return
    stamps = dict(vault.catalog.all("SELECT path, stamp FROM projects"))
    unknown = (path for path in map(state_path, disk.names_in(vault.layout.home)) if path not in stamps)
    strays = [(path, "") for path in unknown if folder_of(path) and is_inside(vault.layout, path)]
    notice_edits(vault, chain(strays, stamps.items()))
    vault.last_sweep = time.monotonic()


def _settle(vault: Vault, seconds: float) -> None:
    """Bring search entries and backups up to date, for the projects changed last first."""
    catalog = vault.catalog
    keys = (key for (key,) in catalog.all("SELECT key FROM unsettled ORDER BY rowid DESC"))
    for key in _for_a_while(keys, seconds):
        current: set[Item] = set()
        for row in catalog.projects("JOIN aliases USING (path) WHERE aliases.key = ? AND NOT former", key):
            current |= searchable_items(_effective(vault, row.path, row.blob).state)
            if history_is_complete(catalog):
                refresh_backups(vault, row.path)
        place_items(catalog, key, current)
        catalog.run("DELETE FROM unsettled WHERE key = ?", key)


def is_behind(vault: Vault) -> bool:
    return not history_is_complete(vault.catalog) or bool(vault.catalog.all("SELECT 1 FROM unsettled LIMIT 1"))


def catch_up(vault: Vault, most: float = float("inf"), progress: Progress | None = None) -> bool:
    """Index all of history, unless over `most` commits are left. Returns whether the catalog is complete.

    The store's lock is held in short slices, so that saves get through.
    """
    if not is_behind(vault):
        return True
    indexing = _indexing_lock(vault)
    if not vault.read_only and not indexing.acquire(most / 1000):
        return False
    try:
        while is_behind(vault):
            if not _index_round(vault, most, progress):
                vault.wants_upkeep = True
                return False
    finally:
        if not vault.read_only:
            indexing.release()
    return True


def _index_round(vault: Vault, most: float, progress: Progress | None) -> bool:
    follow(vault)
    catalog = vault.catalog
    work = unindexed(vault, catalog.get("head"), most)
    if work is None:
        return False
    commits, must_clear = work
    left = iter(commits)
    if must_clear:
        with vault.locked(), catalog.changing():
            clear_history(vault)
    # Current items come first, so that search is of use meanwhile.
    while catalog.all("SELECT 1 FROM unsettled LIMIT 1"):
        with vault.locked(), catalog.changing():
            _settle(vault, _SLICE_SECONDS)
        time.sleep(0.003)
    while remaining := length_hint(left):
        with vault.locked(), catalog.changing():
            if catalog.path and catalog.was_replaced():
                break
            index_commits(vault, _for_a_while(left, _SLICE_SECONDS), catalog.get("head"))
        if progress:
            progress(len(commits) - remaining, len(commits))
        time.sleep(0.003)
    if not vault.read_only:
        vault.reopen_if_replaced()
        follow(vault)
    return True
