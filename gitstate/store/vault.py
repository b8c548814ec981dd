"""An open store: its repository, catalog, settings and lock."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gitstate import disk
from gitstate.errors import StoreBusy, StoreFailure
from gitstate.git.repository import Repository
from gitstate.store.catalog import Catalog, discard_catalog
from gitstate.store.journal import Record
from gitstate.store.layout import Layout
from gitstate.store.recovery import recover, unfinished
from gitstate.store.settings import Settings


class Vault:
    """For one thread at a time."""

    def __init__(self, layout: Layout, client: str, patience: float) -> None:
        if sys.getfilesystemencoding() != "utf-8":
            raise StoreFailure("gitstate needs UTF-8 file names. Use a UTF-8 locale, or set PYTHONUTF8=1.")
        self.layout = layout
        self.client = client
        self.patience = patience
        self.repo = Repository(layout.git_dir, f"{layout.kept}/claims", min(patience, 5))
        self.objects = self.repo.objects
        # While set, nothing on disk is written: the store is missing, read-only, full or stuck.
        self.read_only = False
        self.unfinished: list[Record] = []
        self.wants_upkeep = False
        # Whether saves leave the catalog's update for later, and the size of the states that wait for it.
        self.postpones = False
        self.postponed_bytes = 0
        self.last_sweep = float("-inf")
        self._lock = disk.Lock(f"{layout.cache}/lock")
        self._is_locked = False
        self._catalog: Catalog | None = None
        self._settings: Settings | None = None

    @property
    def is_ready(self) -> bool:
        return os.access(self.layout.ready_marker, os.F_OK)

    @property
    def settings(self) -> Settings:
        if self._settings is None or self._settings.stamp != disk.stamp(f"{self.layout.git_dir}/config"):
            self._settings = Settings(self.layout)
        return self._settings

    @property
    def is_partial(self) -> bool:
        """Whether this is a shallow or partial clone."""
        return bool(self.objects.shallow) or self.settings.is_partial_clone

    @property
    def catalog(self) -> Catalog:
        if self._catalog is None:
            self._catalog = Catalog.create(None) if self.read_only else self._open_catalog()
        return self._catalog

    def _open_catalog(self) -> Catalog:
        if existing := self._existing_catalog():
            return existing
        with self.locked():
            if existing := self._existing_catalog():
                return existing
            catalog = Catalog.create(f"{self.layout.cache}/catalog.db")
            if marks := self._shallow_marks():
                catalog.put("shallow", marks)
            return catalog

    def _shallow_marks(self) -> str | None:
        return " ".join(sorted(self.objects.shallow)) or None

    def _existing_catalog(self) -> Catalog | None:
        if not os.path.exists(path := f"{self.layout.cache}/catalog.db"):
            return None
        catalog = Catalog(path)
        # `git fetch --unshallow` adds history below the commits that are indexed.
        if catalog.is_usable and catalog.get("shallow") == self._shallow_marks():
            return catalog
        catalog.close()
        return None

    def reopen_if_replaced(self) -> None:
        was_deepened = self.objects.shallow and self.objects.shallow != self.objects.read_shallow_marks()
        if was_deepened or (self._catalog and self._catalog.was_replaced()):
            self.close()
            self.objects.forget()

    def discard_catalog(self) -> None:
        self.close()
        with self.locked():
            discard_catalog(f"{self.layout.cache}/catalog.db")

    def close(self) -> None:
        self.objects.close()
        if self._catalog:
            self._catalog.close()
            self._catalog = None

    @contextmanager
    def locked(self, patience: float | None = None) -> Iterator[None]:
        """Hold the store's lock, with any interrupted transaction finished. Never hold it across the network."""
        if self._is_locked:
            yield
        elif self.read_only:
            self.unfinished = unfinished(self.layout, self.repo)
            yield
        else:
            disk.make_folder(self.layout.cache)
            if not self._lock.acquire(self.patience if patience is None else patience):
                raise StoreBusy(
                    f"Another gitstate process has held the lock of {self.layout.home} too long. Try again."
                )
            self._is_locked = True
            try:
                disk.make_folder(self.layout.kept)
                self.unfinished = recover(self.layout, self.repo)
                yield
            finally:
                self._is_locked = False
                self._lock.release()
