"""The commits indexed so far, and which of them changed each project."""

from collections.abc import Iterable
from typing import NamedTuple

from gitstate.git.commits import Commit
from gitstate.store.catalog.database import Database

# A rank orders commits by time, and always after their parents. Its low bits count commits within one second.
_RANK_BITS = 20


class Revision(NamedTuple):
    """One commit's change to one project."""

    commit: str
    rank: int
    time: int
    old: str | None  # the state's blob in the first parent
    new: str | None

    @property
    def second_and_count(self) -> tuple[int, int]:
        return divmod(self.rank, 1 << _RANK_BITS)


class Gone(NamedTuple):
    """A project whose file was removed from the tree."""

    name: str
    time: int


class HistoryTable:
    SCHEMA = """
    CREATE TABLE commits (id BLOB PRIMARY KEY, rank INT) WITHOUT ROWID;
    CREATE TABLE revisions (
        key TEXT, rank INT, id BLOB, time INT, old BLOB, new BLOB, PRIMARY KEY (key, rank, id)
    ) WITHOUT ROWID;
    -- A state that the user committed with git, and the one that the user replaced with it.
    CREATE TABLE overwrites (blob TEXT PRIMARY KEY, replaced TEXT) WITHOUT ROWID;
    CREATE TABLE gone (key TEXT PRIMARY KEY, name TEXT, time INT) WITHOUT ROWID;
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def is_complete(self) -> bool:
        return bool(self._db.get("tips") == self._db.get("head"))

    def tips(self) -> set[str]:
        """The indexed commits that have no indexed child."""
        return set((self._db.get("tips") or "").split())

    def rank_of(self, commit: str) -> int | None:
        """None for a commit that is not indexed."""
        rank: int | None = self._db.value("SELECT rank FROM commits WHERE id = ?", bytes.fromhex(commit))
        return rank

    def rank_for(self, commit: Commit) -> int | None:
        """The rank to index a commit under. None if one of its parents is not indexed."""
        parents = [self.rank_of(parent) or 0 for parent in commit.parents]
        if not all(parents):
            return None
        return max(max(commit.order, commit.time, 1) << _RANK_BITS, max(parents, default=0) + 1)

    def starting_with(self, prefix: str) -> list[str]:
        """Up to two commits, which is enough to tell that a prefix is ambiguous."""
        low, high = bytes.fromhex(prefix.ljust(40, "0")), bytes.fromhex(prefix.ljust(40, "f"))
        return [
            oid.hex() for oid in self._db.column("SELECT id FROM commits WHERE id BETWEEN ? AND ? LIMIT 2", low, high)
        ]

    def revisions(self, keys: Iterable[str], most: int, since: int = 0) -> list[Revision]:
        """Newest first. A rename or a merge changes several keys at once; the first key gives the blobs."""
        found: dict[bytes, Revision] = {}
        for key in keys:
            # A rank is never before its time, which lets `since` end the scan early.
            for commit, rank, time, old, new in self._db.all(
                "SELECT id, rank, time, old, new FROM revisions WHERE key = ? AND rank >= ? AND time >= ? "
                "ORDER BY rank DESC, id DESC LIMIT ?",
                key,
                since << _RANK_BITS,
                since,
                most,
            ):
                old, new = old and old.hex(), new and new.hex()
                if first := found.get(commit):
                    old, new = first.old or old, first.new or new
                found[commit] = Revision(commit.hex(), rank, time, old, new)
        return sorted(found.values(), key=lambda revision: (revision.rank, revision.commit), reverse=True)[:most]

    def commit_at_time(self, keys: list[str], time: float) -> str | None:
        """The project's last commit made up to a time."""
        query = "SELECT time, rank, id FROM revisions WHERE key = ? AND time <= ? ORDER BY time DESC, rank DESC LIMIT 1"
        latest = [row for key in keys for row in self._db.all(query, key, time)]
        return max(latest)[2].hex() if latest else None

    def versions_from(self, keys: list[str], time: float, most: int) -> list[tuple[str, str]]:
        """The project's first commits from a time on, each with its state's blob."""
        query = (
            f"SELECT id, new FROM revisions WHERE key = ?1 AND rank >= CAST(?2 AS INT) << {_RANK_BITS} AND time >= ?2 "
            "AND new NOT NULL ORDER BY time, rank LIMIT ?3"
        )
        return [(commit.hex(), blob.hex()) for key in keys for commit, blob in self._db.all(query, key, time, most)]

    def versions_by_key(self) -> dict[str, int]:
        return dict(self._db.all("SELECT key, count(DISTINCT id) FROM revisions WHERE new NOT NULL GROUP BY key"))

    def saves_by_day(self) -> dict[str, int]:
        day = "date(time, 'unixepoch', 'localtime')"
        return dict(self._db.all(f"SELECT {day}, count(DISTINCT id) FROM revisions GROUP BY 1"))

    def replaced_by(self, blob: str | None) -> str | None:
        """The state that the user's commit of this one overwrote."""
        replaced: str | None = self._db.value("SELECT replaced FROM overwrites WHERE blob = ?", blob)
        return replaced

    def gone(self, key: str) -> Gone | None:
        return next(map(Gone._make, self._db.all("SELECT name, time FROM gone WHERE key = ?", key)), None)

    def add_commit(self, commit: Commit, rank: int) -> None:
        self._db.run("INSERT INTO commits VALUES (?, ?)", bytes.fromhex(commit.id), rank)
        self.set_tips(self.tips().difference(commit.parents) | {commit.id})

    def add_revision(self, key: str, revision: Revision) -> None:
        commit, old, new = (oid and bytes.fromhex(oid) for oid in (revision.commit, revision.old, revision.new))
        self._db.run(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)", key, revision.rank, commit, revision.time, old, new
        )

    def add_gone(self, key: str, gone: Gone) -> None:
        self._db.run("REPLACE INTO gone VALUES (?, ?, ?)", key, *gone)
        self._db.names_changed()

    def add_overwrite(self, blob: str, replaced: str) -> None:
        self._db.run("REPLACE INTO overwrites VALUES (?, ?)", blob, replaced)

    def remove_revision(self, key: str, revision: Revision) -> None:
        commit = bytes.fromhex(revision.commit)
        self._db.run("DELETE FROM revisions WHERE key = ? AND rank = ? AND id = ?", key, revision.rank, commit)
        if revision.new is None and not self._db.all("SELECT 1 FROM revisions WHERE key = ? AND new IS NULL", key):
            self._db.run("DELETE FROM gone WHERE key = ?", key)
            self._db.names_changed()

    def remove_commit(self, commit: str) -> None:
        self._db.run("DELETE FROM commits WHERE id = ?", bytes.fromhex(commit))

    def remove_overwrite(self, blob: str) -> None:
        self._db.run("DELETE FROM overwrites WHERE blob = ?", blob)

    def set_tips(self, tips: Iterable[str]) -> None:
        self._db.put("tips", " ".join(sorted(tips)) or None)

    def clear(self) -> None:
        for table in ("commits", "revisions", "overwrites", "gone"):
            self._db.run(f"DELETE FROM {table}")
        self._db.put("tips", None)
        self._db.names_changed()
