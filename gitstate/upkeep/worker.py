"""The work done off the caller's path: automatic sync, indexing and packing."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress

from gitstate import disk
from gitstate.errors import GitstateError, NoMeaning, StoreBusy
from gitstate.git.packing import compact, needs_compacting
from gitstate.git.refs import shorten_log_of_head
from gitstate.meaning import make_vectors
from gitstate.opening import Access, run
from gitstate.session import Progress, Session
from gitstate.store.handoffs import forget_handoffs
from gitstate.store.indexer import LET_OTHERS_IN, Need, advance
from gitstate.store.layout import Layout
from gitstate.store.problems import log_problem
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.sync.engine import sync
from gitstate.sync.exchange import Options
from gitstate.sync.status import has_something_to_push, is_push_due, read_attempts
from gitstate.upkeep.starting import request_path

# A worker waits for a retry that is this near; after that, the next use of the store starts another.
_LONGEST_WAIT = 10
_PAUSE = 0.5
# Indexing and packing would slow a run of saves, so they wait for a pause in it, up to this long.
_LONGEST_BURST = 5


def _pack(vault: Vault, *, force: bool = False) -> None:
    with vault.layout.lock("packing") as turn:
        if turn.acquire() and (force or vault.catalog.chores.is_packing_due() or needs_compacting(vault.objects)):
            with vault.locked():
                with suppress(StoreBusy):
                    shorten_log_of_head(vault.layout.git_dir, vault.repo.lock("HEAD", wait=False))
                vault.catalog.file.fold_log()
                vault.catalog.chores.note_packed()
            compact(vault.objects)


def _index(vault: Vault, progress: Progress | None = None, *, force: bool = False) -> None:
    advance(vault, Need(search=True), progress)
    for row in vault.catalog.projects.deleted():  # perhaps on another machine
        forget_handoffs(vault.layout, family_at(vault, row.path).keys)
    has_more_to_merge = force or vault.catalog.items.is_merging_due()
    while has_more_to_merge:
        with vault.locked(), vault.catalog.file.changing():
            has_more_to_merge = vault.catalog.items.merge_some()
        time.sleep(LET_OTHERS_IN)


def _make_vectors(vault: Vault, progress: Progress | None = None, *, force: bool = False) -> None:
    if vault.settings.is_on("meaning"):
        with suppress(NoMeaning):  # each search says why, and so does `doctor`
            make_vectors(vault, progress, force=force)


def tidy_up(vault: Vault, progress: Progress) -> None:
    _index(vault, progress, force=True)
    _pack(vault, force=True)
    _make_vectors(vault, progress, force=True)


def _sync_if_due(vault: Vault) -> bool:
    """Returns whether to come back."""
    if not vault.settings.syncs_itself:
        return False
    if is_push_due(vault) or read_attempts(vault.layout).is_fetch_due(vault.settings.number("fetchInterval")):
        with suppress(GitstateError):  # recorded, and shown by the next load
            sync(vault, Session("upkeep"), Options())
    attempts = read_attempts(vault.layout)
    return bool(attempts.failures and has_something_to_push(vault)) and attempts.retry_in <= _LONGEST_WAIT


def _is_being_written(layout: Layout) -> bool:
    return abs(time.time() - disk.time_in(disk.stamp(layout.journal))) < _PAUSE


def serve_requests(layout: Layout) -> None:
    """Work until no request is left. Only one worker runs at a time."""
    vault, lock = Vault(layout), layout.lock("upkeep")

    def attempt(job: Callable[[Vault], object]) -> object:
        try:
            return run(vault, Session("upkeep"), job, Access.WRITE) if layout.is_ready() else None
        except GitstateError as error:
            log_problem(layout, f"Background upkeep failed: {error}")
            return None

    while os.path.exists(request_path(layout)) and lock.acquire(0.05):
        with lock, closing(vault):
            come_back, last_tidied = True, time.monotonic()
            while come_back:
                disk.remove(request_path(layout))
                come_back = bool(attempt(_sync_if_due))
                if _is_being_written(layout) and time.monotonic() - last_tidied < _LONGEST_BURST:
                    come_back = True
                else:
                    attempt(_index)
                    attempt(_pack)
                    last_tidied = time.monotonic()
                if come_back or os.path.exists(request_path(layout)):
                    time.sleep(_PAUSE)
    with closing(vault):  # this can take minutes, so another worker may start meanwhile, and sync
        attempt(_make_vectors)
