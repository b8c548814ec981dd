"""The catalog: an SQLite index derived from git. It is never migrated or repaired, only thrown away and rebuilt."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from gitstate import disk

_SCHEMA_VERSION = 2
_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- HEAD's tree, with the hand edits seen so far.
CREATE TABLE projects (
    path TEXT PRIMARY KEY, key TEXT, name TEXT, blob TEXT, status TEXT, updated TEXT, focus TEXT, actions INT,
    conflicts INT, stamp TEXT, edited INT
) WITHOUT ROWID;
CREATE INDEX projects_by_age ON projects (status, updated DESC, path);
CREATE TABLE aliases (key TEXT, path TEXT, name TEXT, former INT, PRIMARY KEY (key, path)) WITHOUT ROWID;
CREATE INDEX aliases_by_path ON aliases (path);
CREATE TABLE links (path TEXT, folder TEXT, weight TEXT, PRIMARY KEY (path, folder)) WITHOUT ROWID;
CREATE INDEX links_by_folder ON links (folder, weight);

-- History. A rank orders commits by time, and always after their parents.
CREATE TABLE commits (id BLOB PRIMARY KEY, rank INT) WITHOUT ROWID;
CREATE TABLE revisions (
    key TEXT, rank INT, id BLOB, time INT, old BLOB, new BLOB, PRIMARY KEY (key, rank, id)
) WITHOUT ROWID;
CREATE INDEX revisions_by_time ON revisions (key, time);
-- States that the user committed with another `last_updated` than the one that they replaced, and that one.
CREATE TABLE overwrites (blob TEXT PRIMARY KEY, replaced TEXT) WITHOUT ROWID;
CREATE TABLE gone (key TEXT PRIMARY KEY, name TEXT, time INT) WITHOUT ROWID;

-- Search. An item's place says which index holds it: 0 neither yet, 1 current_terms, 2 past_terms.
CREATE TABLE items (
    id INTEGER PRIMARY KEY, key TEXT, digest INT, field TEXT, text TEXT, place INT DEFAULT 0,
    added INT, left_at INT, left_rank INT, last_seen BLOB
);
CREATE UNIQUE INDEX items_by_digest ON items (digest);
CREATE INDEX items_open ON items (key) WHERE place < 2;
CREATE VIRTUAL TABLE current_terms USING fts5 (terms, content='', detail=none, columnsize=0, tokenize='porter ascii');
CREATE VIRTUAL TABLE past_terms USING fts5 (terms, content='', detail=none, columnsize=0, tokenize='porter ascii');

-- Revisions whose items are still to be listed, in the order indexed.
CREATE TABLE unlisted (key TEXT, rank INT, id TEXT, old TEXT, new TEXT);
-- Projects whose search entries are behind, and whether their backups are too.
CREATE TABLE unsettled (key TEXT UNIQUE, backups INT DEFAULT 1);
"""

ACTIVE, ARCHIVED, DELETED = "active", "archived", "deleted"


class Row(NamedTuple):
    path: str
    key: str
    name: str
    blob: str | None
    status: str
    updated: str
    focus: str
    actions: int
    conflicts: int
    stamp: str | None
    edited: bool  # the working file differs from HEAD's, or one of them is broken


class Catalog:
    """Only the holder of the store's lock writes."""

    def __init__(self, path: str | None) -> None:
        """With no path, the catalog lives in memory."""
        self.path = path
        self._db = sqlite3.connect(path or ":memory:", timeout=10, isolation_level=None, check_same_thread=False)
        self._meta: dict[str, Any] | None = None  # held only within a transaction
        self._inode = os.stat(path).st_ino if path else 0
        try:
            # Being derived, it may lose its last changes in a power cut.
            self._db.executescript("PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=0;")
            self.is_usable: bool = self.value("PRAGMA user_version") == _SCHEMA_VERSION
        except sqlite3.Error:
            self.close()
            raise

    @classmethod
    def create(cls, path: str | None) -> "Catalog":
        if path:
            discard_catalog(path)
            disk.write(path, b"", durable=False)
        catalog = cls(path)
        catalog._db.executescript(
            f"PRAGMA page_size=2048; PRAGMA journal_mode=WAL; BEGIN; {_SCHEMA} "
            f"PRAGMA user_version={_SCHEMA_VERSION}; COMMIT;"
        )
        return catalog

    def was_replaced(self) -> bool:
        try:
            return self.path is None or os.stat(self.path).st_ino != self._inode
        except OSError:
            return True

    def close(self) -> None:
        self._db.close()

    def fold_log(self) -> None:
        """Copy SQLite's write-ahead log into the file, which spares the saves that. The next write truncates it."""
        self.all("PRAGMA wal_checkpoint(PASSIVE)")

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def all(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.all(sql, *values)
        return rows[0][0] if rows else None

    def get(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key) if self._meta is None else self._meta.get(key)

    def put(self, key: str, value: object) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)
        if self._meta is not None:
            self._meta[key] = value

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
                self._meta = dict(self.all("SELECT key, value FROM meta"))
                yield
        finally:
            self._meta = None

    def projects(self, clauses: str, *values: object) -> list[Row]:
        return list(map(Row._make, self.all(f"SELECT projects.* FROM projects {clauses}", *values)))

    def project_count(self) -> int:
        """Archived and deleted ones included."""
        return int(self.value("SELECT count(*) FROM projects"))

    def named(self, key: str, spelling: str = "") -> Row | None:
        """The project that has, or last had, a name."""
        rows = self.projects(
            "JOIN aliases USING (path) WHERE aliases.key = ? "
            "ORDER BY former, status = 'deleted', aliases.name != ?, path LIMIT 1",
            key,
            spelling,
        )
        return rows[0] if rows else None

    def family(self, path: str) -> list[str]:
        """A project's keys: today's, then those it had, latest first. A name in use by another is not one of them."""
        rows = self.all(
            "SELECT key FROM aliases AS own WHERE path = ? AND (NOT former OR NOT EXISTS "
            "(SELECT 1 FROM aliases WHERE key = own.key AND NOT former)) ORDER BY former",
            path,
        )
        return [key for (key,) in rows]

    def unsettle(self, key: str) -> None:
        self.run("REPLACE INTO unsettled (key) VALUES (?)", key)

    def names_changed(self) -> None:
        self.put("names", os.urandom(8))


def discard_catalog(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        disk.remove(path + suffix)
