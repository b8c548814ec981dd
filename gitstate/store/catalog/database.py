"""The catalog's SQLite file, its transactions, and its table of single values."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any

from gitstate import disk

CatalogFailure = sqlite3.Error


class Database:
    def __init__(self, path: str | None) -> None:
        self._path = path
        self._db = sqlite3.connect(path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False)
        self._values: dict[str, Any] | None = None  # held only within a transaction
        self._answers: dict[tuple[object, ...], list[Any]] = {}
        self._others_changes = self._own_changes = 0  # as they were counted when `_answers` was last emptied
        self._inode = os.stat(path).st_ino if path else 0
        try:
            # Being derived, it may lose its last changes in a power cut.
            self._db.executescript("PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=0;")
            self.schema_version: int = self.value("PRAGMA user_version")
        except sqlite3.Error:
            self.close()
            raise

    @classmethod
    def create(cls, path: str | None, schema: str, version: int) -> Database:
        if path:
            discard_catalog(path)
            disk.write(path, b"", durable=False)
        database = cls(path)
        database._db.executescript(
            "PRAGMA page_size=2048; PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; BEGIN; "
            f"CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID; {schema} "
            f"PRAGMA user_version={version}; COMMIT;"
        )
        return database

    def was_replaced(self) -> bool:
        """Whether another process has thrown the file away since it was opened."""
        try:
            return self._path is not None and os.stat(self._path).st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        self._db.close()

    def fold_log(self) -> None:
        """Copy SQLite's write-ahead log into the file now, so that no save has to. Free pages are given back."""
        self._db.executescript("PRAGMA incremental_vacuum")
        self.all("PRAGMA wal_checkpoint(PASSIVE)")

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def run_each(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._db.executemany(sql, rows)

    @contextmanager
    def for_bulk_work(self) -> Iterator[None]:
        """With more memory for pages, and the log folded less often."""
        self._db.executescript("PRAGMA cache_size=-32000; PRAGMA wal_autocheckpoint=20000;")
        try:
            yield
        finally:
            with suppress(sqlite3.ProgrammingError):  # it was replaced and closed meanwhile
                self._db.executescript("PRAGMA cache_size=-2000; PRAGMA wal_autocheckpoint=1000;")

    def all(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def notice_changes(self) -> None:
        """Those of other processes, for `recent`."""
        if (changes := self.value("PRAGMA data_version")) != self._others_changes:
            self._others_changes, self._answers = changes, {}

    def recent(self, sql: str, *values: object) -> list[Any]:
        """For what every call asks. Other processes' changes show only after `notice_changes`."""
        if self._db.in_transaction:
            return self.all(sql, *values)
        if self._own_changes != self._db.total_changes:
            self._own_changes, self._answers = self._db.total_changes, {}
        if (key := (sql, *values)) not in self._answers:
            self._answers[key] = self.all(sql, *values)
        return self._answers[key]

    def recent_value(self, key: str) -> Any:
        rows = self.recent("SELECT value FROM meta WHERE key = ?", key)
        return rows[0][0] if rows else None

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.all(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        rows = self.all(sql, *values)
        return rows[0][0] if rows else None

    def get(self, key: str) -> Any:
        if self._values is None:
            return self.value("SELECT value FROM meta WHERE key = ?", key)
        return self._values.get(key)

    def put(self, key: str, value: object) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)
        if self._values is not None:
            self._values[key] = value

    def add_to(self, key: str, amount: int) -> None:
        self.put(key, (self.get(key) or 0) + amount)

    def names_changed(self) -> None:
        self.put("names", os.urandom(8))

    def changing(self) -> AbstractContextManager[None]:
        return self._transaction("IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """One view of the catalog, whatever other processes write meanwhile. Nothing in the block may write."""
        return self._transaction("DEFERRED")

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self.run(f"BEGIN {kind}")
        try:
            with self._db:
                self._values = dict(self.all("SELECT key, value FROM meta"))
                yield
        finally:
            self._values = None


def discard_catalog(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        disk.remove(path + suffix)


def is_catalog_damaged(path: str) -> bool:
    if not os.path.exists(path):
        return False
    try:
        with closing(Database(path)) as database:
            return bool(database.value("PRAGMA integrity_check") != "ok")
    except sqlite3.Error:
        return True
