"""The work done off the caller's path: automatic sync, indexing and packing."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from gitstate import disk
from gitstate.errors import GitstateError
from gitstate.git.packing import compact, needs_compacting
from gitstate.store.background import is_packing_due, packing_lock, request_path, upkeep_lock
from gitstate.store.catching_up import Progress, catch_up, merge_search_indexes
from gitstate.store.items import is_merging_due
from gitstate.store.layout import Layout
from gitstate.store.opening import run
from gitstate.store.problems import log_problem
from gitstate.store.vault import Vault
from gitstate.sync.engine import sync
from gitstate.sync.exchange import Options
from gitstate.sync.status import has_something_to_push, read_attempts

# A worker waits for a retry that is this near; after that, the next use of the store starts another.
_LONGEST_WAIT = 10
_PAUSE = 0.5
# Indexing and packing would slow a run of saves, so they wait for a pause in it, up to this long.
_LONGEST_BURST = 5
# The loose objects' empty folders take 1 MB. A store with this many projects keeps them, so that saves need make none.
_PROJECTS_TO_KEEP_FOLDERS = 50


def pack(vault: Vault, *, force: bool = False) -> None:
    lock = packing_lock(vault.layout)
    if lock.acquire():
        try:
            if force or is_packing_due(vault.catalog) or needs_compacting(vault.objects):
                with vault.locked():
                    vault.catalog.fold_log()
                    vault.catalog.put("unpacked", 0)
                compact(vault.objects, keep_folders=vault.catalog.project_count() >= _PROJECTS_TO_KEEP_FOLDERS)
        finally:
            lock.release()


def _index(vault: Vault) -> None:
    catch_up(vault)
    if is_merging_due(vault.catalog):
        merge_search_indexes(vault)


def tidy_up(vault: Vault, progress: Progress | None = None) -> None:
    catch_up(vault, progress=progress)
    merge_search_indexes(vault)
    pack(vault, force=True)


def _sync_if_due(vault: Vault) -> bool:
    """Returns whether to come back."""
    if not vault.settings.syncs_itself:
        return False
    attempts = read_attempts(vault.layout)
    is_fetch_due = attempts.is_fetch_due(vault.settings.number("fetchInterval"))
    if not attempts.retry_in and (has_something_to_push(vault) or is_fetch_due):
        with suppress(GitstateError):  # recorded, and shown by the next load
            sync(vault, Options())
        attempts = read_attempts(vault.layout)
    return bool(attempts.failures and has_something_to_push(vault)) and attempts.retry_in <= _LONGEST_WAIT


def _is_being_written(layout: Layout) -> bool:
    with suppress(OSError):
        return abs(time.time() - os.stat(layout.journal).st_mtime) < _PAUSE
    return False


def serve_requests(vault: Vault) -> None:
    """Work until no request is left. Only one worker runs at a time."""
    layout, lock = vault.layout, upkeep_lock(vault.layout)

    def attempt(job: Callable[[Vault], object]) -> object:
        try:
            return run(vault, lambda: job(vault), writes=True) if vault.is_ready else None
        except GitstateError as error:
            log_problem(layout, f"Background upkeep failed: {error}")
            return None

    while os.path.exists(request_path(layout)) and lock.acquire(0.05):
        try:
            come_back, last_tidied = True, time.monotonic()
            while come_back:
                disk.remove(request_path(layout))
                come_back = bool(attempt(_sync_if_due))
                if _is_being_written(layout) and time.monotonic() - last_tidied < _LONGEST_BURST:
                    come_back = True
                else:
                    attempt(_index)
                    attempt(pack)
                    last_tidied = time.monotonic()
                if come_back or os.path.exists(request_path(layout)):
                    time.sleep(_PAUSE)
        finally:
            lock.release()
