"""The catalog's record of every item that a project ever held, and the full-text indexes over them."""

from hashlib import blake2b

from gitstate.git.commits import Commit
from gitstate.model.terms import index_terms
from gitstate.store.catalog import Catalog
from gitstate.store.revisions import VERSION_LENGTH

UNPLACED, CURRENT, PAST = 0, 1, 2
INDEXES = {CURRENT: "current_terms", PAST: "past_terms"}
_MOST_UNMERGED = 1000
_PAGES_A_STEP = 100

Item = tuple[str, str]  # field, text


def digest(key: str, item: Item) -> int:
    return int.from_bytes(blake2b("\0".join((key, *item)).encode(), digest_size=8).digest(), signed=True)


def project_term(key: str) -> str:
    """A term that only this project's items have. No query word holds the section sign."""
    return f"§{blake2b(key.encode(), digest_size=6).hexdigest()}§"


def _move(catalog: Catalog, number: int, key: str, text: str, source: int, target: int) -> None:
    terms = f"{index_terms(text)} {project_term(key)}"
    if table := INDEXES.get(source):
        catalog.run(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", number, terms)
    if table := INDEXES.get(target):
        catalog.run(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", number, terms)
    catalog.run("UPDATE items SET place = ? WHERE id = ?", target, number)


def _forget(catalog: Catalog, number: int, key: str, text: str) -> None:
    _move(catalog, number, key, text, CURRENT, UNPLACED)
    catalog.run("DELETE FROM items WHERE id = ?", number)


def note_added(catalog: Catalog, key: str, item: Item, commit: Commit) -> None:
    identity = digest(key, item)
    number = catalog.value("SELECT id FROM items WHERE digest = ?", identity)
    if number is not None and number > 0:
        catalog.run("UPDATE items SET added = min(added, ?) WHERE id = ?", commit.time, number)
        return
    if number is not None:
        _forget(catalog, number, key, item[1])
    added = catalog.run(
        "INSERT INTO items (id, key, digest, field, text, added) "
        "VALUES ((SELECT max(0, coalesce(max(id), 0)) + 1 FROM items), ?, ?, ?, ?, ?)",
        key,
        identity,
        *item,
        commit.time,
    )
    if number is not None:
        _move(catalog, added.lastrowid or 0, key, item[1], UNPLACED, CURRENT)


def note_left(catalog: Catalog, key: str, item: Item, commit: Commit, rank: int, last_seen: str) -> None:
    catalog.run(
        "UPDATE items SET left_at = ?, left_rank = ?, last_seen = ? WHERE digest = ? AND coalesce(left_rank, 0) < ?",
        commit.time,
        rank,
        bytes.fromhex(last_seen[:VERSION_LENGTH]),
        digest(key, item),
        # A merge only repeats a removal that one of its sides made, if any did.
        rank if len(commit.parents) == 1 else 1,
    )


def place_items(catalog: Catalog, key: str, current: set[Item]) -> None:
    """Put each of a project's items in the index for the present or the past."""
    missing = set(current)
    moves = []
    for number, field, text, place in catalog.all(
        "SELECT id, field, text, place FROM items WHERE key = ? AND place < 2", key
    ):
        target = CURRENT if (field, text) in current else PAST
        missing.discard((field, text))
        if number < 0 and target == PAST:
            _forget(catalog, number, key, text)
        elif place != target:
            moves.append((number, text, place, target))
    for item in sorted(missing):
        if (number := catalog.value("SELECT id FROM items WHERE digest = ?", digest(key, item))) is not None:
            moves.append((number, item[1], PAST, CURRENT))
        else:
            # Not in the history indexed so far. Negative ids are provisional, so that the others depend on
            # history alone and a rebuilt catalog ranks results the same.
            added = catalog.run(
                "INSERT INTO items (id, key, digest, field, text) "
                "VALUES ((SELECT min(0, coalesce(min(id), 0)) - 1 FROM items), ?, ?, ?, ?)",
                key,
                digest(key, item),
                *item,
            )
            moves.append((added.lastrowid or 0, item[1], UNPLACED, CURRENT))
    for number, text, source, target in sorted(moves):  # FTS5 is quick only in rising order
        _move(catalog, number, key, text, source, target)
    catalog.put("unmerged", (catalog.get("unmerged") or 0) + len(moves))


def is_merging_due(catalog: Catalog) -> bool:
    """Each write adds a piece to a full-text index, and a search looks in every piece."""
    return bool((catalog.get("unmerged") or 0) >= _MOST_UNMERGED)


def merge_some(catalog: Catalog) -> bool:
    """Take a short step towards one piece for each index. Returns whether there may be more to do."""
    before = catalog.value("SELECT total_changes()")
    for table in INDEXES.values():
        catalog.run(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", -_PAGES_A_STEP)
    # The statements count as one change each; more are the pages merged.
    if catalog.value("SELECT total_changes()") - before > len(INDEXES):
        return True
    catalog.put("unmerged", 0)
    return False


def clear_items(catalog: Catalog) -> None:
    catalog.run("DELETE FROM items")
    for table in INDEXES.values():
        catalog.run(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
