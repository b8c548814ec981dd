"""The items' vectors. Their database is apart: it outlives a rebuilt catalog, and needs no lock but SQLite's."""

import json
import os
from collections.abc import Iterable, Iterator

from gitstate import disk
from gitstate.store.catalog.database import Database
from gitstate.store.catalog.items import ItemTable

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS vectors "
    "(id INTEGER PRIMARY KEY AUTOINCREMENT, digest INT UNIQUE, key TEXT, vector BLOB)",
)


class VectorTable:
    def __init__(self, path: str, model: str) -> None:
        """Those of another `model` are thrown away."""
        if not os.path.exists(path):
            disk.write(path, b"", flags=0, durable=False)  # for the owner only
        self._db = Database(path)
        try:
            if not self._db.schema_version or self._db.get("model") != model:
                self._start(model)
            self.edition = str(self._db.get("edition"))  # it changes whenever vectors have gone
        except BaseException:
            self.close()
            raise

    def _start(self, model: str) -> None:
        for statement in ("PRAGMA journal_mode=WAL", *_SCHEMA):
            self._db.run(statement)
        with self._db.changing():
            if self._db.get("model") != model:  # another process may just have done it
                self._db.run("DELETE FROM vectors")
                for key, value in (("model", model), ("edition", os.urandom(8).hex()), ("complete", None)):
                    self._db.put(key, value)
            self._db.run("PRAGMA user_version=1")

    def close(self) -> None:
        self._db.close()

    def missing(self, items: ItemTable) -> list[int]:
        """The digests of the items that have none, the latest first. It notes how far none is missing."""
        last_id, last_digest = json.loads(self._db.get("complete") or "[0, null]")
        last = items.last()  # first, so that no item comes in between
        # After a reset or an amend, history is indexed again and the same id is another item's.
        digests = items.digests_after(last_id if items.digest_of(last_id) == last_digest else 0)
        query = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE digest = value)"
        missing = self._db.column(query, json.dumps(digests))
        if not missing and last != (last_id, last_digest):
            self._db.put("complete", json.dumps(last))
        return missing

    def add(self, rows: Iterable[tuple[int, str, bytes]]) -> None:
        """Each is an item's digest, its project's key and its vector."""
        with self._db.changing():
            for row in rows:
                self._db.run("INSERT OR IGNORE INTO vectors (digest, key, vector) VALUES (?, ?, ?)", *row)

    def keep_only(self, digests: list[int]) -> None:
        query = "DELETE FROM vectors WHERE digest NOT IN (SELECT value FROM json_each(?))"
        with self._db.changing():
            if self._db.run(query, json.dumps(digests)).rowcount:
                self._db.put("edition", os.urandom(8).hex())
                self._db.put("complete", None)

    def rows_after(self, last_row: int) -> Iterator[list[tuple[int, int, str, bytes]]]:
        """Some thousands at a time, each with its row first."""
        cursor = self._db.run("SELECT * FROM vectors WHERE id > ? ORDER BY id", last_row)
        while rows := cursor.fetchmany(5000):
            yield rows
