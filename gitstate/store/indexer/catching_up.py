"""Indexing a long history and the search entries. The lock is held in short slices, so that saves get through."""

import time
from contextlib import ExitStack
from operator import length_hint

from gitstate.session import Progress
from gitstate.store.indexer.chores import for_a_while, list_items, update_backups, update_search
from gitstate.store.indexer.commits import Unindexed, clear_history, index_commits, unindexed
from gitstate.store.indexer.head import follow_head
from gitstate.store.vault import Vault

_SLICE_SECONDS = 0.05
_LET_OTHERS_IN = 0.003


def catch_up(vault: Vault, most: float, progress: Progress | None) -> bool:
    """Does nothing long if over `most` commits are left. Returns whether the catalog is complete."""
    if not vault.catalog.is_behind():
        return True
    _do_a_slice_of_chores(vault)  # usually all that there is: the last few saves
    if not vault.catalog.is_behind():
        return True
    with ExitStack() as held:
        if not vault.read_only:
            lock = vault.layout.lock("indexing")
            if not lock.acquire(most / 1000):
                return False
            held.callback(lock.release)
        while vault.catalog.is_behind():
            follow_head(vault)
            work = unindexed(vault, vault.catalog.projects.head(), most)
            if work is None:
                return False
            _index(vault, work, progress)
            vault.reopen_if_replaced()
            follow_head(vault)
    return True


def _do_a_slice_of_chores(vault: Vault) -> None:
    with vault.locked(), vault.catalog.file.changing():
        update_backups(vault, _SLICE_SECONDS)
        update_search(vault, _SLICE_SECONDS)


def _index(vault: Vault, work: Unindexed, progress: Progress | None) -> None:
    catalog, total = vault.catalog, len(work.commits)
    if work.starts_over:
        with vault.locked(), catalog.file.changing():
            clear_history(catalog)
    while catalog.chores.are_waiting():  # present items come first, so that search is of use meanwhile
        _do_a_slice_of_chores(vault)
        time.sleep(_LET_OTHERS_IN)
    left = iter(work.commits)
    while remaining := length_hint(left):
        with vault.locked(), catalog.file.changing():
            if catalog.file.was_replaced():
                return
            for commit in for_a_while(left, _SLICE_SECONDS):
                index_commits(vault, [commit], catalog.projects.head())
                list_items(vault, float("inf"))  # now, while the commit's states are in memory
        if progress:
            progress(total - remaining, total)
        time.sleep(_LET_OTHERS_IN)
