"""How every call is run: open the store, advance the catalog, do the work, and start what that has made due."""

import time
from _thread import RLock  # what `threading.RLock` gives, without that import
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.errors import NewerFormat, StoreBusy
from gitstate.opening import Access, run
from gitstate.session import Session
from gitstate.store.indexer import HEAD_ONLY, Need, advance
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import create_spare_files
from gitstate.sync.status import fetch_if_due, is_fetch_expected, is_push_due
from gitstate.upkeep.starting import Background

if TYPE_CHECKING:
    from gitstate.store.write import Written
    from gitstate.store.write.transaction import Transaction


# A list or a search looks for hand edits in every project. In a larger store than this, only every so often.
_ALWAYS_SWEPT = 100
_SWEEP_SECONDS = 2


class Runner:
    """Calls take turns. The options are described at `Store`."""

    def __init__(
        self, vault: Vault, session: Session, *, background: bool, postpone: bool, most_commits: float
    ) -> None:
        self._vault, self._session = vault, session
        self._background = Background(vault.layout) if background else None
        self._postpone, self._most_commits = postpone, most_commits
        self._turn = RLock()
        self._is_advance_due = False
        self._next_sweep = float("-inf")

    def close(self) -> None:
        with self._turn:
            self._vault.close()

    def _open[T](self, work: Callable[[Vault], T], access: Access) -> T:
        with self._turn:
            return run(self._vault, self._session, work, access)

    def request_upkeep(self) -> None:
        if self._background:
            with self._turn, suppress(OSError):
                self._background.request()

    def advance(self, vault: Vault, need: Need) -> None:
        if need.history or need.search:
            need = need._replace(most_commits=self._most_commits)
        if advance(vault, need, self._session.progress):
            self.request_upkeep()
        if not vault.read_only and vault.catalog.projects.set_apart():
            self._rejoin(vault)

    def _rejoin(self, vault: Vault) -> None:
        """If the store is busy, the next call does it."""
        from gitstate.projects.rejoining import own_copies, rejoin
        from gitstate.store.write import write

        with suppress(StoreBusy, NewerFormat):
            for copy in own_copies(vault, vault.catalog.projects.set_apart()):
                if write(vault, self._session, partial(rejoin, copy=copy)).is_upkeep_due:
                    self.request_upkeep()

    def start_fetch(self) -> bool:
        """Without waiting. Returns whether `fetch` would wait."""
        is_expected = bool(self._background) and is_fetch_expected(self._vault)
        if is_expected:
            self.request_upkeep()
        return is_expected

    def fetch(self) -> list[str]:
        """Give the background a moment to fetch, if that is due. Returns warnings."""
        if not self._background:
            return []
        return self._open(lambda vault: fetch_if_due(vault, self.request_upkeep), Access.READ)

    def run[T](self, work: Callable[[Vault], T], need: Need = HEAD_ONLY, access: Access = Access.READ) -> T:
        def advanced(vault: Vault) -> T:
            self.advance(vault, need)
            return work(vault)

        return self._open(advanced, access)

    def glance[T](self, work: Callable[[Vault], T], texts: Callable[[Vault], Sequence[str]]) -> T | None:
        """If there is no catalog, work with only the projects that hold some texts, and leave it to the next call.

        Returns None if there is a catalog, or if a fetch is due, which needs one.
        """

        def without_waiting(vault: Vault) -> T | None:
            if vault.read_only or vault.has_catalog() or vault.needs_recovery():
                return None
            disk.make_folder(vault.layout.cache)
            if is_fetch_expected(vault) or not (wanted := texts(vault)):
                return None
            with closing(Vault(vault.layout, read_only=True)) as partial_vault:
                advance(partial_vault, Need(only=wanted))
                return work(partial_vault)

        return self._open(without_waiting, Access.READ)

    def run_over_all[T](self, work: Callable[[Vault], T], need: Need = HEAD_ONLY) -> T:
        """For a list or a search: notice hand edits anywhere, before the work."""

        def swept(vault: Vault) -> T:
            sweeps = time.monotonic() >= self._next_sweep
            self.advance(vault, need._replace(all_files=True) if sweeps else need)
            if sweeps and vault.catalog.projects.are_more_than(_ALWAYS_SWEPT):
                self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            return work(vault)

        return self._open(swept, Access.READ)

    def maintain[T](self, work: Callable[[Vault], T], need: Need = HEAD_ONLY, access: Access = Access.WRITE) -> T:
        """For work that is more than one transaction, such as a sync. What is due is looked up afterwards."""

        def with_upkeep(vault: Vault) -> T:
            result = work(vault)
            if vault.catalog.needs_upkeep() or is_push_due(vault):
                self.request_upkeep()
            return result

        return self.run(with_upkeep, need, access)

    def write[T](self, change: Callable[[Transaction], T], need: Need, access: Access = Access.WRITE) -> Written[T]:
        from gitstate.store.write import write

        def work(vault: Vault) -> Written[T]:
            if need.history or need.search:  # this can take long, so it is done before the lock is taken
                self.advance(vault, need)
            written = write(
                vault, self._session, change, need._replace(history=False, search=False), postpone=self._postpone
            )
            self._is_advance_due |= written.is_advance_due
            if written.is_upkeep_due:
                self.request_upkeep()
            return written

        return self._open(work, access)

    def finish_postponed(self) -> None:
        if self._is_advance_due:
            from gitstate.disk.batch import when_idle
            from gitstate.store.write import advance_after_a_commit

            self._is_advance_due = False
            if self._open(advance_after_a_commit, Access.WRITE):
                self.request_upkeep()
            when_idle(lambda: create_spare_files(self._vault.layout))
