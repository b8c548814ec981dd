"""Indexing a long history, which `following` leaves undone."""

import time
from collections.abc import Callable
from operator import length_hint

from gitstate.store.following import follow, indexing_lock, is_behind
from gitstate.store.indexing import clear_history, index_commits, list_items, unindexed
from gitstate.store.items import merge_some
from gitstate.store.revisions import history_is_complete
from gitstate.store.rows import for_a_while, settle_backups, settle_search
from gitstate.store.vault import Vault

Progress = Callable[[int, int], None]  # done, total
_SLICE_SECONDS = 0.05
_LET_OTHERS_IN = 0.003


def index_history(vault: Vault, most: float = float("inf"), progress: Progress | None = None) -> bool:
    """Like `catch_up`, for a caller that needs revisions but not search."""
    return history_is_complete(vault.catalog) or catch_up(vault, most, progress)


def catch_up(vault: Vault, most: float = float("inf"), progress: Progress | None = None) -> bool:
    """Index all of history, unless over `most` commits are left. Returns whether the catalog is complete.

    The store's lock is held in short slices, so that saves get through.
    """
    if is_behind(vault):
        _settle_a_slice(vault)  # usually all that there is: the last few saves
    if not is_behind(vault):
        return True
    indexing = indexing_lock(vault)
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


def merge_search_indexes(vault: Vault) -> None:
    has_more = True
    while has_more:
        with vault.locked(), vault.catalog.changing():
            has_more = merge_some(vault.catalog)
        time.sleep(_LET_OTHERS_IN)


def _settle_a_slice(vault: Vault) -> None:
    with vault.locked(), vault.catalog.changing():
        settle_backups(vault, _SLICE_SECONDS)
        settle_search(vault, _SLICE_SECONDS)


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
        _settle_a_slice(vault)
        time.sleep(_LET_OTHERS_IN)
    while remaining := length_hint(left):
        with vault.locked(), catalog.changing():
            if catalog.path and catalog.was_replaced():
                break
            for commit in for_a_while(left, _SLICE_SECONDS):
                index_commits(vault, [commit], catalog.get("head"))
                list(list_items(vault))  # now, while the commit's states are in memory
        if progress:
            progress(len(commits) - remaining, len(commits))
        time.sleep(_LET_OTHERS_IN)
    if not vault.read_only:
        vault.reopen_if_replaced()
        follow(vault)
    return True
