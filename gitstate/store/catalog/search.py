"""Looking items up by their words, for a search. `projects.ranking` puts them in order."""

import json
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gitstate.git.commits import short_id
from gitstate.model.state import MAIN, Item
from gitstate.store.catalog.database import Database
from gitstate.store.catalog.history import HistoryTable
from gitstate.store.catalog.items import CURRENT, INDEXES, PAST, item_digest, project_term
from gitstate.store.catalog.projects import ProjectTable
from gitstate.text.times import format_time

# An item's number in a search is its id, plus this if it is current. Among equals, the highest number is then the best.
_CURRENT_OFFSET = 1 << 29
_MOST_SUCCESSORS = 10


class Hit(NamedTuple):
    project: str
    field: str
    text: str
    is_current: bool
    added: str  # empty while unknown
    left: str
    version: str  # of a past item: one that still holds it
    track: str = MAIN
    # For a retired rule, decision or fact: the item like it that took its place; else what the same save added.
    replaced_by: str = ""
    added_then: tuple[str, ...] = ()


class Found(NamedTuple):
    """What ranking needs to know of an item."""

    number: int
    digest: int
    field: str
    text: str
    is_current: bool


def _id_of(number: int) -> int:
    return number - _CURRENT_OFFSET if number > _CURRENT_OFFSET // 2 else number


def _any_of(terms: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in terms)  # terms hold no quotes, so none is ever syntax


class Search:
    """Of all projects' items, or of those with one of the `keys`. It is an `Index` for `text.relevance`."""

    def __init__(self, database: Database, projects: ProjectTable, history: HistoryTable, keys: list[str]) -> None:
        self._db, self._projects, self._history = database, projects, history
        self._scope = _any_of(map(project_term, keys))

    @cached_property
    def size(self) -> int:
        if self._scope:
            query = "SELECT count(*) FROM {0} WHERE {0} MATCH ?"
            return sum(self._db.value(query.format(table), self._scope) for table in INDEXES.values())
        highest, lowest = (self._db.value(f"SELECT {end}(id) FROM items") or 0 for end in ("max", "min"))
        return int(max(highest, 0) - min(lowest, 0))

    def holding(self, stems: Sequence[str], start: int = 0) -> Sequence[int]:
        """`start` is added to each number."""
        expression = f"({_any_of(stems)}) AND ({self._scope})" if self._scope else _any_of(stems)
        # One text for all of a word's matches is several times quicker to hand over than a row for each.
        query = "SELECT json_group_array(rowid + ?) FROM {0} WHERE {0} MATCH ?"
        current = self._db.value(query.format(INDEXES[CURRENT]), start + _CURRENT_OFFSET, expression)
        past = self._db.value(query.format(INDEXES[PAST]), start, expression)
        return array("q", json.loads(past)) + array("q", json.loads(current))  # a fifth of a list's memory

    def stems_from(self, start: str) -> list[str]:
        query = " UNION ".join(
            f"SELECT term FROM {each}_list WHERE term >= ?1 AND term < ?2" for each in INDEXES.values()
        )
        return self._db.column(query, start, f"{start}\U0010ffff")

    def _found(self, column: str, values: Iterable[int]) -> list[Found]:
        number = f"id + {_CURRENT_OFFSET} * (place = {CURRENT})"
        query = f"SELECT {number}, digest, field, text, place = {CURRENT} FROM items WHERE place AND {column} IN "
        return list(
            map(Found._make, self._db.all(f"{query} (SELECT value FROM json_each(?))", json.dumps(list(values))))
        )

    def by_number(self, numbers: Iterable[int]) -> list[Found]:
        return self._found("id", map(_id_of, numbers))

    def by_digest(self, digests: Iterable[int]) -> list[Found]:
        return self._found("digest", digests)

    def hit(self, number: int) -> Hit | None:
        """An item is indexed once for each name that its project had. All but one of those give None."""
        [(key, field, text, track, place, added, left, last_seen, name, path, has_former_names)] = self._db.all(
            "SELECT items.key, field, text, track, place, added, left_at, last_seen, projects.name, path, "
            "EXISTS (SELECT 1 FROM aliases WHERE path = projects.path AND former) "
            "FROM items LEFT JOIN aliases USING (key) LEFT JOIN projects USING (path) WHERE id = ? "
            "ORDER BY former, status = 'deleted' LIMIT 1",
            _id_of(number),
        )
        if has_former_names and (family := self._projects.family(path)):
            digests = ",".join(str(item_digest(each, Item(field, text, track))) for each in {key, *family.keys})
            order = "place, left_rank DESC, key"
            twins = self._db.all(f"SELECT id, added FROM items WHERE digest IN ({digests}) ORDER BY {order}")
            if twins[0][0] != _id_of(number):
                return None
            added = min((time for _, time in twins if time is not None), default=None)
        if not name:
            name = gone.name if (gone := self._history.gone(key)) else key
        added = "" if added is None else format_time(added)
        if place == CURRENT:
            return Hit(name, field, text, True, added, "", "", track)
        version = short_id(last_seen.hex() if last_seen else self._projects.head())
        return Hit(name, field, text, False, added, "" if left is None else format_time(left), version, track)

    def added_as_it_left(self, number: int, fields: Sequence[str], *, only_current: bool = False) -> list[str]:
        """The texts that a past item's last save added."""
        current = f"AND new.place < {PAST}" if only_current else ""
        return self._neighbours(number, fields, f"BETWEEN old.first_successor AND old.last_successor {current}")

    def added_nearby(self, number: int, fields: Sequence[str]) -> list[str]:
        """The current texts that were added next after a past item left, and last before."""
        current = f"AND new.place < {PAST}"
        later = self._neighbours(number, fields, f"> old.last_successor {current} ORDER BY new.id")
        earlier = f"BETWEEN old.id AND old.first_successor - 1 {current} ORDER BY new.id DESC"
        return later + self._neighbours(number, fields, earlier)

    def _neighbours(self, number: int, fields: Sequence[str], ids: str) -> list[str]:
        query = (
            "SELECT new.text FROM items AS old, items AS new WHERE old.id = ? AND new.key = old.key "
            f"AND new.text != old.text AND new.field IN ({','.join('?' * len(fields))}) AND new.id {ids} LIMIT ?"
        )
        return self._db.column(query, _id_of(number), *fields, _MOST_SUCCESSORS)
