"""Keeping the catalog in step with HEAD, whoever moved it, and with the working files."""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import TREE, blob_id, object_id
from gitstate.model.text import well_formed
from gitstate.store.indexing import clear_history, index_commits, unindexed
from gitstate.store.layout import STATE_FILE, folder_of, state_path
from gitstate.store.recovery import needs_recovery
from gitstate.store.revisions import history_is_complete
from gitstate.store.rows import for_a_while, record, settle_backups
from gitstate.store.vault import Vault
from gitstate.store.worktree import is_inside, read_working

# Any call indexes this much itself. More is left to the background, so that load, list and save never wait long.
_INLINE_COMMITS = 300
_INLINE_SECONDS = 0.15
_ALWAYS_SWEPT = 100
_SWEEP_SECONDS = 2


def indexing_lock(vault: Vault) -> disk.Lock:
    return disk.Lock(f"{vault.layout.cache}/indexing.lock")


def follow(vault: Vault) -> None:
    """Make the catalog's projects those of HEAD, and index what little history is new."""
    if vault.catalog.get("head") == vault.repo.head() and (
        vault.read_only or not needs_recovery(vault.layout, vault.repo)
    ):
        return
    with vault.locked():
        follow_to(vault, vault.repo.head())


def follow_to(vault: Vault, head: str | None) -> None:
    """Like `follow`, for a caller that holds the lock and has read HEAD under it."""
    catalog = vault.catalog
    if (followed := catalog.get("head")) == head:
        return
    with catalog.changing():
        is_being_indexed = not vault.read_only and not history_is_complete(catalog) and indexing_lock(vault).is_taken()
        with suppress(DamagedStore):  # damage in the past must not stop today's work
            if not is_being_indexed and (work := unindexed(vault, head, _INLINE_COMMITS)):
                if work[1]:
                    clear_history(vault)
                index_commits(vault, for_a_while(iter(work[0]), _INLINE_SECONDS * 3), head)
        for path, blob in sorted(_changed_states(vault, followed, head).items(), key=lambda change: not change[1]):
            record(vault, path, blob)
        catalog.put("head", head)
        settle_backups(vault, _INLINE_SECONDS)
        lacks_backups = bool(catalog.all("SELECT 1 FROM unsettled WHERE backups LIMIT 1"))
        vault.wants_upkeep |= lacks_backups or not history_is_complete(catalog)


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


def notice_edits(vault: Vault, paths: Iterable[tuple[str, str | None]]) -> bool:
    """Record the files whose stamps are not the given ones. Returns whether there were any."""
    edited = [path for path, stamp in paths if disk.stamp(vault.layout.file(path)) != stamp]
    if edited:
        with vault.locked(), vault.catalog.changing():
            follow(vault)
            tree = tree_of(vault.objects, vault.catalog.get("head"))
            for path in edited:
                record(vault, path, trees.file_id(vault.objects, tree, path))
            settle_backups(vault, _INLINE_SECONDS)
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


def is_behind(vault: Vault) -> bool:
    return not history_is_complete(vault.catalog) or bool(vault.catalog.all("SELECT 1 FROM unsettled LIMIT 1"))
