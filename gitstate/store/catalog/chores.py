"""The work that commits have left for later: backups, search entries and packing."""

from collections.abc import Iterable, Iterator

from gitstate.store.catalog.database import Database
from gitstate.store.catalog.history import Revision

_BLOCK = 4096
_BYTES_A_COMMIT = 4 * _BLOCK  # four loose objects, a block each
_FEWEST_COMMITS_TO_PACK = 40


class Chores:
    SCHEMA = """
    -- Revisions whose items are still to be listed, in the order indexed.
    CREATE TABLE unlisted (key TEXT, rank INT, id TEXT, old TEXT, new TEXT);
    -- Projects whose search entries are behind, and whether their backups are too.
    CREATE TABLE unsettled (key TEXT UNIQUE, backups INT DEFAULT 1);
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def are_waiting(self) -> bool:
        return bool(self._db.all("SELECT 1 FROM unsettled LIMIT 1"))

    def backups_are_waiting(self) -> bool:
        return bool(self._db.all("SELECT 1 FROM unsettled WHERE backups LIMIT 1"))

    def revisions_are_waiting(self) -> bool:
        return bool(self._db.all("SELECT 1 FROM unlisted LIMIT 1"))

    def add_project(self, key: str) -> None:
        self._db.run("REPLACE INTO unsettled (key) VALUES (?)", key)

    def add_every_project(self) -> None:
        self._db.run("REPLACE INTO unsettled (key) SELECT key FROM projects ORDER BY updated")

    def take_backups(self) -> Iterator[str]:
        """The keys whose backups are behind, latest first. Each counts as done once it is taken."""
        for key in self._db.column("SELECT key FROM unsettled WHERE backups ORDER BY rowid DESC"):
            self._db.run("UPDATE unsettled SET backups = 0 WHERE key = ?", key)
            yield key

    def take_search_entries(self) -> Iterator[str]:
        """Likewise for search entries. There are none to take until every revision is listed."""
        if not self.revisions_are_waiting():
            for key in self._db.column("SELECT key FROM unsettled WHERE NOT backups ORDER BY rowid DESC"):
                self._db.run("DELETE FROM unsettled WHERE key = ?", key)
                yield key

    def add_revision(self, key: str, revision: Revision) -> None:
        commit, rank, _, old, new = revision
        self._db.run("INSERT INTO unlisted VALUES (?, ?, ?, ?, ?)", key, rank, commit, old, new)
        self.add_project(key)

    def take_revisions(self) -> Iterator[tuple[str, Revision]]:
        """The revisions whose items are not listed yet, oldest first, with their keys and without their times."""
        while first := self._db.all("SELECT rowid, * FROM unlisted ORDER BY rowid LIMIT 1"):
            [(number, key, rank, commit, old, new)] = first
            self._db.run("DELETE FROM unlisted WHERE rowid = ?", number)
            yield key, Revision(commit, rank, 0, old, new)

    def remove_revision(self, key: str, commit: str) -> bool:
        """Returns whether its items were still to be listed."""
        return bool(self._db.run("DELETE FROM unlisted WHERE key = ? AND id = ?", key, commit).rowcount)

    def list_again(self, key: str, revisions: Iterable[Revision]) -> None:
        self._db.run("DELETE FROM unlisted WHERE key = ?", key)
        for revision in revisions:
            self.add_revision(key, revision)

    def start_over(self) -> None:
        self._db.run("DELETE FROM unlisted")
        self.add_every_project()

    def handoffs_stamp(self) -> str:
        """Their folder's, when its files were last looked at."""
        return str(self._db.get("handoffs") or "")

    def note_handoffs(self, stamp: str) -> None:
        self._db.put("handoffs", stamp)

    def add_loose_commit(self, state_sizes: Iterable[int]) -> None:
        self._db.add_to("unpacked", _BYTES_A_COMMIT + sum(max(0, size - _BLOCK) for size in state_sizes))

    def is_packing_due(self) -> bool:
        """A store with many projects can carry more loose objects, and costs more to pack."""
        surplus = (self._db.get("unpacked") or 0) / _BYTES_A_COMMIT - _FEWEST_COMMITS_TO_PACK
        return bool(surplus >= 0 and surplus >= self._db.value("SELECT count(*) FROM projects") / 5)

    def note_packed(self) -> None:
        self._db.put("unpacked", 0)
