"""The work of `advance`, when there is any: first HEAD and the hand edits, then history and search."""

import time
from contextlib import suppress
from operator import length_hint

from gitstate.errors import StoreBusy
from gitstate.session import Progress
from gitstate.store.indexer.chores import for_a_while, list_items, notice_handoffs, update_backups, update_search
from gitstate.store.indexer.history import Unindexed, forget_what_was_dropped, index_commits, unindexed
from gitstate.store.indexer.items import ItemReader
from gitstate.store.indexer.needs import LET_OTHERS_IN, Need
from gitstate.store.indexer.projects import follow_head, notice_all_edits, notice_edits, notice_folder_of
from gitstate.store.vault import Vault

_COMMITS_A_SECOND = 1000  # roughly; a caller waits for another indexer as long as it would work itself
_SLICE_SECONDS = 0.05
_LONG_SLICE_SECONDS = 0.15  # each slice ends with a write of all the pages that it touched
_COMMITS_DONE_SOON = 15_000


def do_what_is_needed(vault: Vault, need: Need, progress: Progress | None) -> bool:
    """Returns whether it left work for upkeep."""
    is_work_left = follow_head(vault)
    if need.all_files:
        notice_all_edits(vault)
    for name in need.projects:
        if name and name.strip():
            notice_folder_of(vault, name)
    if need.edited:
        notice_edits(vault, {need.edited.path: need.edited.stamp})
    if need.search:
        notice_handoffs(vault)
    if need.search or (need.history and not vault.catalog.history.is_complete()):
        is_work_left |= not _catch_up(vault, need.most_commits, progress)
    if need.dates and not vault.read_only and not vault.catalog.has_listed_all_items():
        with suppress(StoreBusy), vault.locked(0), vault.catalog.file.changing():
            list_items(vault, _SLICE_SECONDS / 2)
        is_work_left |= not vault.catalog.has_listed_all_items()
    return is_work_left


def _catch_up(vault: Vault, most: float, progress: Progress | None) -> bool:
    """Index history and the search entries, unless over `most` commits are left. Returns whether all is done.

    The store's lock is held in short slices, so that saves get through.
    """
    if not vault.catalog.is_behind():
        return True
    _do_a_slice_of_chores(vault)  # usually all that there is: the last few saves
    if not vault.catalog.is_behind():
        return True
    with vault.layout.lock("indexing") as turn:
        if not vault.read_only and not turn.acquire(patience=most / _COMMITS_A_SECOND):
            return False
        while vault.catalog.is_behind():
            follow_head(vault)
            work = unindexed(vault, vault.catalog.projects.head(), most)
            if work is None:
                return False
            with vault.catalog.file.for_bulk_work():
                _index(vault, work, progress)
            vault.reopen_if_replaced()
            follow_head(vault)
    return True


def _do_a_slice_of_chores(vault: Vault, seconds: float = _SLICE_SECONDS) -> None:
    with vault.locked(), vault.catalog.file.changing():
        update_backups(vault, seconds)
        update_search(vault, seconds)


def _index(vault: Vault, work: Unindexed, progress: Progress | None) -> None:
    catalog, total = vault.catalog, len(work.commits)
    if work.starts_over or work.dropped:
        with vault.locked(), catalog.file.changing():
            forget_what_was_dropped(vault, work)
            catalog.chores.add_every_project()
    # If history will take long, the present items come first, so that search is of use meanwhile.
    while catalog.chores.are_waiting() and not 0 < total <= _COMMITS_DONE_SOON:
        _do_a_slice_of_chores(vault, _LONG_SLICE_SECONDS)
        time.sleep(LET_OTHERS_IN)
    left, reader = iter(work.commits), ItemReader(vault.objects)
    while remaining := length_hint(left):
        with vault.locked(), catalog.file.changing():
            if catalog.file.was_replaced():
                return
            list_items(vault, float("inf"))  # those of earlier commits come first
            index_commits(vault, for_a_while(left, _LONG_SLICE_SECONDS), reader)
            if catalog.history.is_complete():
                catalog.chores.add_every_project()  # backups have been waiting for the whole of history
        if progress:
            progress(total - remaining, total)
        time.sleep(LET_OTHERS_IN)
