"""An open store: its repository, catalog, settings and lock."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gitstate import disk
from gitstate.errors import StoreBusy, StoreFailure
from gitstate.git.repository import Repository
from gitstate.store.catalog import Catalog
from gitstate.store.catalog.database import discard_catalog
from gitstate.store.layout import Layout
from gitstate.store.settings import Settings
from gitstate.store.workdir.journal import needs_recovery


class Vault:
    """For one thread at a time. It holds resources only, and nothing about who is calling or what is due."""

    def __init__(self, layout: Layout, patience: float = 30, *, read_only: bool = False) -> None:
        """`read_only` is for a store that is missing, full or stuck: no lock is taken, and the catalog is in memory."""
        if sys.getfilesystemencoding() != "utf-8":
            raise StoreFailure("gitstate needs UTF-8 file names. Use a UTF-8 locale, or set PYTHONUTF8=1.")
        self.layout = layout
        self.patience = patience
        self.read_only = read_only
        self.repo = Repository(layout.git_dir, f"{layout.kept}/claims", min(patience, 5))
        self.objects = self.repo.objects
        self._lock = layout.lock("store")
        self._is_locked = False
        self._catalog: Catalog | None = None
        self._settings: Settings | None = None
        self._stamps_when_sound: tuple[str, str] | None = None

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
        """As it is. If there is no usable one, the first use (by `advance`) takes the lock and makes an empty one."""
        if self._catalog is None:
            self._catalog = self._open_catalog()
        return self._catalog

    def has_catalog(self) -> bool:
        if self._catalog is None:
            self._catalog = Catalog.open(self.layout.catalog, self.objects.shallow)
        return self._catalog is not None

    def _open_catalog(self) -> Catalog:
        path, shallow = self.layout.catalog, self.objects.shallow
        if self.read_only:
            return Catalog.create(None, shallow)
        if existing := Catalog.open(path, shallow):
            return existing
        with self.locked():
            return Catalog.open(path, shallow) or Catalog.create(path, shallow)

    def reopen_if_replaced(self) -> None:
        """Another process may have thrown the catalog away, or `git fetch --unshallow` may have added history."""
        was_deepened = self.objects.shallow and self.objects.shallow != self.objects.read_shallow_marks()
        if was_deepened or (self._catalog and self._catalog.file.was_replaced()):
            self.close()
            self.objects.forget()

    def discard_catalog(self) -> None:
        self.close()
        if not self.read_only:
            with self.locked():
                discard_catalog(self.layout.catalog)

    def close(self) -> None:
        """Release the open files. The next use opens them again."""
        self.objects.close()
        if self._catalog:
            self._catalog.file.close()
            self._catalog = None

    def configure(self, values: dict[str, str | None]) -> None:
        """Set keys of the store's git config, or remove those whose value is None."""
        with self.locked():
            self.repo.configure(values)

    def needs_recovery(self) -> bool:
        """For a reader, so stamps are evidence enough that nothing has happened. Taking the lock looks properly."""
        if self._is_locked or self.read_only:
            return False
        stamps = disk.stamp(self.layout.journal), disk.stamp(self.repo.claims)
        if stamps != self._stamps_when_sound and needs_recovery(self.layout, self.repo):
            return True
        self._stamps_when_sound = stamps
        return False

    @contextmanager
    def locked(self, patience: float | None = None, *, recovers: bool = True) -> Iterator[None]:
        """Hold the store's lock, with any interrupted transaction finished. Never hold it across the network."""
        if self._is_locked or self.read_only:
            yield
            return
        disk.make_folder(self.layout.cache)
        if not self._lock.acquire(self.patience if patience is None else patience):
            raise StoreBusy(f"Another gitstate process has held the lock of {self.layout.home} too long. Try again.")
        self._is_locked = True
        try:
            disk.make_folder(self.layout.kept)
            if recovers and needs_recovery(self.layout, self.repo):
                from gitstate.store.workdir.recovery import recover

                recover(self.layout, self.repo)
            yield
        finally:
            self._is_locked = False
            self._lock.release()
