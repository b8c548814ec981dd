"""Every item that a project ever held, and the full-text indexes over the present ones and the past ones."""

from hashlib import blake2b

from gitstate.git.commits import Commit, short_id
from gitstate.model.state import BACKLOG, FILES, KINDS, NAME, Item
from gitstate.store.catalog.database import Database
from gitstate.text.words import index_terms

UNPLACED, CURRENT, PAST = 0, 1, 2
INDEXES = {CURRENT: "current_terms", PAST: "past_terms"}
_FULL_TEXT = "fts5 (terms, content='', detail=none, columnsize=0, tokenize='ascii')"
_MOST_UNMERGED = 1000
_PAGES_A_STEP = 100
# An item that is not in the history indexed so far gets a negative, provisional id. The others then depend on history
# alone, so that a rebuilt catalog ranks results the same.
_NEXT_ID = "SELECT max(0, coalesce(max(id), 0)) + 1 FROM items"
_NEXT_PROVISIONAL_ID = "SELECT min(0, coalesce(min(id), 0)) - 1 FROM items"
_NOT_LEFT = "left_at = NULL, left_rank = NULL, last_seen = NULL, first_successor = NULL, last_successor = NULL"


def item_digest(key: str, item: Item) -> int:
    return int.from_bytes(blake2b("\0".join((key, *item)).encode(), digest_size=8).digest(), signed=True)


def project_term(key: str) -> str:
    """A term that only this project's items have. No query word holds the section sign."""
    return f"§{blake2b(key.encode(), digest_size=6).hexdigest()}§"


class ItemTable:
    SCHEMA = f"""
    CREATE TABLE items (
        id INTEGER PRIMARY KEY, key TEXT, digest INT, field TEXT, text TEXT, track TEXT,
        place INT DEFAULT {UNPLACED}, added INT, left_at INT, left_rank INT, last_seen BLOB,
        -- The ids of what the commit that it left in added.
        first_successor INT, last_successor INT,
        -- Whether it has come or gone more than once, so that its row does not tell what it was before.
        has_repeated INT DEFAULT 0
    );
    CREATE UNIQUE INDEX items_by_digest ON items (digest);
    CREATE INDEX items_open ON items (key) WHERE place < {PAST};
    CREATE VIRTUAL TABLE current_terms USING {_FULL_TEXT};
    CREATE VIRTUAL TABLE past_terms USING {_FULL_TEXT};
    CREATE VIRTUAL TABLE current_terms_list USING fts5vocab (current_terms, row);
    CREATE VIRTUAL TABLE past_terms_list USING fts5vocab (past_terms, row);
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def _id_of(self, key: str, item: Item) -> int | None:
        number: int | None = self._db.value("SELECT id FROM items WHERE digest = ?", item_digest(key, item))
        return number

    def _insert_provisional(self, key: str, item: Item) -> int:
        query = (
            f"INSERT INTO items (id, key, digest, field, text, track) VALUES (({_NEXT_PROVISIONAL_ID}), ?, ?, ?, ?, ?)"
        )
        return self._db.run(query, key, item_digest(key, item), *item).lastrowid or 0

    def _move(self, key: str, moves: list[tuple[int, str, int, int]]) -> None:
        """Each is an item's id, its text, the place that it leaves and the one that it goes to."""
        own_term = project_term(key)
        terms = {number: f"{index_terms(text)} {own_term}" for number, text, _, _ in moves}
        for place, table in INDEXES.items():
            if leaving := [(number, terms[number]) for number, _, source, _ in moves if source == place]:
                self._db.run_each(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", leaving)
            if coming := [(number, terms[number]) for number, _, _, target in moves if target == place]:
                self._db.run_each(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", coming)
        self._db.run_each("UPDATE items SET place = ? WHERE id = ?", [(move[3], move[0]) for move in moves])

    def _forget(self, number: int, key: str, text: str, place: int = CURRENT) -> None:
        self._move(key, [(number, text, place, UNPLACED)])
        self._db.run("DELETE FROM items WHERE id = ?", number)

    def next_id(self) -> int:
        return int(self._db.value(_NEXT_ID))

    def note_added(self, key: str, items: list[Item], commit: Commit) -> range:
        """Returns the ids of those that are new."""
        first = next_id = self.next_id()
        insert = "INSERT OR IGNORE INTO items (id, key, digest, field, text, track, added) VALUES (?, ?, ?, ?, ?, ?, ?)"
        for item in items:
            values = (next_id, key, item_digest(key, item), *item, commit.time)
            if self._db.run(insert, *values).rowcount:
                next_id += 1
            elif (number := self._id_of(key, item) or 0) > 0:
                self._db.run(
                    "UPDATE items SET added = min(added, ?), has_repeated = 1 WHERE id = ?", commit.time, number
                )
            else:
                self._forget(number, key, item.text)
                self._db.run(insert, *values)
                self._move(key, [(next_id, item.text, UNPLACED, CURRENT)])
                next_id += 1
        return range(first, next_id)

    def note_left(self, key: str, items: list[Item], commit: Commit, rank: int, added: range) -> None:
        """The latest removal counts. A merge only repeats what one side did, so it counts only if none is noted."""
        if not items:
            return
        replaces_ranks_below = 1 if len(commit.parents) > 1 else rank
        values = (commit.time, rank, bytes.fromhex(short_id(commit.parents[0])), added.start, added.stop - 1)
        self._db.run_each(
            "UPDATE items SET left_at = ?, left_rank = ?, last_seen = ?, first_successor = ?, last_successor = ?, "
            "has_repeated = has_repeated OR left_rank NOT NULL WHERE digest = ? AND coalesce(left_rank, 0) < ?",
            [(*values, item_digest(key, item), replaces_ranks_below) for item in items],
        )

    def take_back(self, key: str, added: set[Item], left: set[Item], rank: int) -> bool:
        """Undo `note_added` and `note_left`. Returns false, having changed nothing, if that takes all of history."""
        query = "SELECT id, text, place, left_rank, has_repeated FROM items WHERE digest = ?"
        rows = {item: row for item in added | left for row in self._db.all(query, item_digest(key, item))}
        if any(has_repeated for *_, has_repeated in rows.values()):
            return False
        for item, (number, text, place, left_rank, _) in rows.items():
            if item in added:
                self._forget(number, key, text, place)
            elif left_rank == rank:  # a merge only repeats a removal that one side made
                self._db.run(f"UPDATE items SET {_NOT_LEFT} WHERE id = ?", number)
        return True

    def forget_project(self, key: str) -> None:
        for number, text, place in self._db.all("SELECT id, text, place FROM items WHERE key = ?", key):
            self._forget(number, key, text, place)

    def place(self, key: str, current: set[Item]) -> None:
        """Put each of a project's items in the index for the present or the past."""
        missing = set(current)
        moves = []
        query = f"SELECT id, field, text, track, place FROM items WHERE key = ? AND place < {PAST}"
        for number, field, text, track, place in self._db.all(query, key):
            target = CURRENT if (field, text, track) in current else PAST
            missing.discard(Item(field, text, track))
            if number < 0 and target == PAST:
                self._forget(number, key, text)
            elif place != target:
                moves.append((number, text, place, target))
        for item in sorted(missing):
            if (known := self._id_of(key, item)) is not None:
                moves.append((known, item.text, PAST, CURRENT))
            else:
                moves.append((self._insert_provisional(key, item), item.text, UNPLACED, CURRENT))
        self._move(key, sorted(moves))  # FTS5 is quick only in rising order
        self._db.add_to("unmerged", len(moves))

    def added_times(self, keys: list[str]) -> dict[tuple[str, str], int]:
        """By field and text, when each of a project's present items first appeared."""
        found: dict[tuple[str, str], int] = {}
        for key in keys:
            # What a former name held has left that name, so it is among the past items.
            places = f"place < {PAST}" if key == keys[0] else "1"
            query = f"SELECT field, text, added FROM items WHERE key = ? AND {places} AND added NOT NULL"
            for field, text, time in self._db.all(query, key):
                found[field, text] = min(time, found.get((field, text), time))
        return found

    def last_seen(self, keys: list[str]) -> dict[str, str]:
        """By the text of each item that ever left a project's lists, the last version that held it. Latest first."""
        lists = [BACKLOG.key, *(kind.key for kind in KINDS if kind.records)]
        rows = self._db.all(
            f"SELECT text, last_seen FROM items WHERE key IN ({','.join('?' * len(keys))}) "
            f"AND field IN ({','.join('?' * len(lists))}) AND last_seen NOT NULL ORDER BY left_rank DESC, id",
            *keys,
            *lists,
        )
        found: dict[str, str] = {}
        for text, version in rows:
            found.setdefault(text, version.hex())
        return found

    def last(self) -> tuple[int, int | None]:
        """The id and the digest of the item that history brought last."""
        return (number := self.next_id() - 1), self.digest_of(number)

    def digest_of(self, number: int) -> int | None:
        digest: int | None = self._db.value("SELECT digest FROM items WHERE id = ?", number)
        return digest

    def digests_after(self, number: int) -> list[int]:
        """Of the items worth a vector: the provisional ones, then the later ones from the latest back."""
        query = (
            f"SELECT digest FROM items WHERE id {{}} ? AND field NOT IN ('{FILES.key}', '{NAME.key}') ORDER BY id DESC"
        )
        return self._db.column(query.format("<"), 0) + self._db.column(query.format(">"), number)

    def texts(self, digests: list[int]) -> list[tuple[int, str, str]]:
        """Each after its digest and its project's key."""
        return self._db.all(f"SELECT digest, key, text FROM items WHERE digest IN ({','.join(map(str, digests))})")

    def is_merging_due(self) -> bool:
        """Each write adds a piece to a full-text index, and a search looks in every piece."""
        return bool((self._db.get("unmerged") or 0) >= _MOST_UNMERGED)

    def merge_some(self) -> bool:
        """Take a short step towards one piece for each index. Returns whether there may be more to do."""
        before = self._db.value("SELECT total_changes()")
        for table in INDEXES.values():
            self._db.run(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", -_PAGES_A_STEP)
        # The statements count as one change each; more are the pages merged.
        if self._db.value("SELECT total_changes()") - before > len(INDEXES):
            return True
        self._db.put("unmerged", 0)
        return False

    def clear(self) -> None:
        self._db.run("DELETE FROM items")
        for table in INDEXES.values():
            self._db.run(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
