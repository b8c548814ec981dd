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
        first_successor INT, last_successor INT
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

    def _insert(self, next_id: str, key: str, item: Item, added: int | None) -> int:
        query = f"INSERT INTO items (id, key, digest, field, text, track, added) VALUES (({next_id}), ?, ?, ?, ?, ?, ?)"
        return self._db.run(query, key, item_digest(key, item), *item, added).lastrowid or 0

    def _move(self, number: int, key: str, text: str, source: int, target: int) -> None:
        terms = f"{index_terms(text)} {project_term(key)}"
        if table := INDEXES.get(source):
            self._db.run(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", number, terms)
        if table := INDEXES.get(target):
            self._db.run(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", number, terms)
        self._db.run("UPDATE items SET place = ? WHERE id = ?", target, number)

    def _forget_provisional(self, number: int, key: str, text: str) -> None:
        self._move(number, key, text, CURRENT, UNPLACED)
        self._db.run("DELETE FROM items WHERE id = ?", number)

    def next_id(self) -> int:
        return int(self._db.value(_NEXT_ID))

    def note_added(self, key: str, item: Item, commit: Commit) -> None:
        number = self._id_of(key, item)
        if number is None:
            self._insert(_NEXT_ID, key, item, commit.time)
        elif number > 0:
            self._db.run("UPDATE items SET added = min(added, ?) WHERE id = ?", commit.time, number)
        else:
            self._forget_provisional(number, key, item.text)
            self._move(self._insert(_NEXT_ID, key, item, commit.time), key, item.text, UNPLACED, CURRENT)

    def note_left(self, key: str, item: Item, commit: Commit, rank: int, added: range) -> None:
        """The latest removal counts. A merge only repeats what one side did, so it counts only if none is noted."""
        replaces_ranks_below = 1 if len(commit.parents) > 1 else rank
        self._db.run(
            "UPDATE items SET left_at = ?, left_rank = ?, last_seen = ?, first_successor = ?, last_successor = ? "
            "WHERE digest = ? AND coalesce(left_rank, 0) < ?",
            commit.time,
            rank,
            bytes.fromhex(short_id(commit.parents[0])),
            added.start,
            added.stop - 1,
            item_digest(key, item),
            replaces_ranks_below,
        )

    def place(self, key: str, current: set[Item]) -> None:
        """Put each of a project's items in the index for the present or the past."""
        missing = set(current)
        moves = []
        query = f"SELECT id, field, text, track, place FROM items WHERE key = ? AND place < {PAST}"
        for number, field, text, track, place in self._db.all(query, key):
            target = CURRENT if (field, text, track) in current else PAST
            missing.discard(Item(field, text, track))
            if number < 0 and target == PAST:
                self._forget_provisional(number, key, text)
            elif place != target:
                moves.append((number, text, place, target))
        for item in sorted(missing):
            if (known := self._id_of(key, item)) is not None:
                moves.append((known, item.text, PAST, CURRENT))
            else:
                moves.append((self._insert(_NEXT_PROVISIONAL_ID, key, item, None), item.text, UNPLACED, CURRENT))
        for number, text, source, target in sorted(moves):  # FTS5 is quick only in rising order
            self._move(number, key, text, source, target)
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
