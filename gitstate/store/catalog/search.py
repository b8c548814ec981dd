"""Ranking the items that match a query."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import log
from typing import NamedTuple

from gitstate.git.commits import short_id
from gitstate.model.state import MAIN, Item
from gitstate.store.catalog.database import Database
from gitstate.store.catalog.history import HistoryTable
from gitstate.store.catalog.items import CURRENT, INDEXES, item_digest, project_term
from gitstate.store.catalog.projects import ProjectTable
from gitstate.text.terms import query_terms
from gitstate.text.times import format_time

# Each word brings only its newest matches, this many more than were asked for, so that a search costs the same however
# long history grows.
_LOOKAHEAD = 39
_SHARE_OF_BEST = 0.45


class Hit(NamedTuple):
    project: str
    field: str
    text: str
    is_current: bool
    added: str  # empty while unknown
    left: str
    version: str  # of a past item: one that still holds it
    track: str = MAIN


def _phrase(term: str) -> str:
    return f'"{term}"'  # terms hold only letters and digits, so none is ever syntax


def _without_moves(hits: Iterator[Hit]) -> Iterator[Hit]:
    """A decision that is a rule now, or an action that is in the backlog, has not left."""
    present = set()
    for hit in hits:
        if hit.is_current:
            present.add((hit.project, hit.text))
        if hit.is_current or (hit.project, hit.text) not in present:
            yield hit


class Search:
    def __init__(self, database: Database, projects: ProjectTable, history: HistoryTable) -> None:
        self._db, self._projects, self._history = database, projects, history

    def best(self, query: str, keys: list[str], most: int) -> list[Hit]:
        """Present items first, then past ones. With `keys`, only those of that project."""
        with self._db.reading():
            scores = self._scores(query_terms(query), keys, most + _LOOKAHEAD)
            return list(islice(_without_moves(filter(None, map(self._hit, self._ranked(query, scores)))), most))

    def _scores(self, words: list[list[str]], keys: list[str], window: int) -> list[dict[int, float]]:
        """For the present, then the past: by item, the summed rarity of the query's words that it holds."""
        scope = f" AND ({' OR '.join(_phrase(project_term(key)) for key in keys)})" if keys else ""
        newest = self._db.value("SELECT max(id) FROM items") or 0
        total = max(newest, 100)

        def matching(terms: list[str]) -> list[list[int]]:
            expression = " AND ".join(map(_phrase, terms)) + scope
            query = "SELECT rowid FROM {0} WHERE {0} MATCH ? ORDER BY rowid DESC LIMIT ?"
            return [self._db.column(query.format(table), expression, window) for table in INDEXES.values()]

        def estimated_count(ids: list[int]) -> float:
            """A full window gives the word's density among recent items, and from that its count."""
            return len(ids) if len(ids) < window else window * max(1, total / max(1, newest - ids[-1]))

        scores: list[dict[int, float]] = [defaultdict(float) for _ in INDEXES]
        found: list[tuple[float, list[str]]] = []
        is_capped = False
        for terms in words:
            windows = matching(terms)
            if count := sum(map(estimated_count, windows)):
                weight = log(1 + total / count)
                found.append((weight, terms))
                is_capped |= max(map(len, windows)) == window
                for of_place, ids in zip(scores, windows, strict=True):
                    for number in ids:
                        of_place[number] += weight
        if is_capped and len(found) > 1:
            # An old item with several of the words lies outside the common ones' windows. So also look for the two
            # rarest words together, and for all of them.
            found.sort(key=lambda word: -word[0])
            for size in sorted({2, len(found)}):
                together = sum(weight for weight, _ in found[:size])
                windows = matching([term for _, terms in found[:size] for term in terms])
                if not any(windows):
                    break
                for of_place, ids in zip(scores, windows, strict=True):
                    for number in ids:
                        of_place[number] = max(of_place[number], together)
        return scores

    def _ranked(self, query: str, scores: list[dict[int, float]]) -> Iterator[int]:
        """Lazily, so that the past's items are not read if the present's fill the page."""
        cutoff = max(max(of_place.values(), default=0) for of_place in scores) * _SHARE_OF_BEST
        for of_place in scores:
            numbers = ",".join(str(number) for number, score in of_place.items() if score >= cutoff)
            rows = self._db.all(
                f"SELECT id, instr(lower(text), ?) > 0, coalesce(added, 1e12) FROM items WHERE id IN ({numbers})",
                query.strip().lower(),
            )
            ranks = [(has_phrase, round(of_place[number], 6), added, number) for number, has_phrase, added in rows]
            yield from (rank[-1] for rank in sorted(ranks, reverse=True))

    def _hit(self, number: int) -> Hit | None:
        """An item is indexed once for each name that its project had. All but one of those give None."""
        [(key, field, text, track, place, added, left, last_seen, name, path, has_former_names)] = self._db.all(
            "SELECT items.key, field, text, track, place, added, left_at, last_seen, projects.name, path, "
            "EXISTS (SELECT 1 FROM aliases WHERE path = projects.path AND former) "
            "FROM items LEFT JOIN aliases USING (key) LEFT JOIN projects USING (path) WHERE id = ? "
            "ORDER BY former, status = 'deleted' LIMIT 1",
            number,
        )
        if has_former_names and (family := self._projects.family(path)):
            digests = ",".join(str(item_digest(each, Item(field, text, track))) for each in {key, *family.keys})
            order = "place, left_rank DESC, key"
            twins = self._db.all(f"SELECT id, added FROM items WHERE digest IN ({digests}) ORDER BY {order}")
            if twins[0][0] != number:
                return None
            added = min((time for _, time in twins if time is not None), default=None)
        if not name:
            name = gone.name if (gone := self._history.gone(key)) else key
        added = "" if added is None else format_time(added)
        if place == CURRENT:
            return Hit(name, field, text, True, added, "", "", track)
        version = short_id(last_seen.hex() if last_seen else self._projects.head())
        return Hit(name, field, text, False, added, "" if left is None else format_time(left), version, track)
