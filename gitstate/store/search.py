"""Searching every project and its past."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import log
from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.model.terms import query_terms
from gitstate.model.times import format_time
from gitstate.store.catalog import DELETED, Catalog
from gitstate.store.catching_up import Progress, catch_up
from gitstate.store.following import sweep
from gitstate.store.items import CURRENT, INDEXES, digest, project_term
from gitstate.store.revisions import VERSION_LENGTH
from gitstate.store.vault import Vault
from gitstate.store.versions import family_of

PAGE_OF_RESULTS = 10
LONGEST_QUERY = 2000
# Each word brings only its newest matches, this many beyond the page asked for, so that a search costs the same
# however long history grows.
_LOOKAHEAD = 40
_SHARE_OF_BEST = 0.45


class Hit(NamedTuple):
    project: str
    field: str
    text: str
    is_current: bool
    added: str  # empty while unknown
    left: str
    version: str  # of a past item: one that still holds it


class Results(NamedTuple):
    query: str
    hits: list[Hit]
    page: int
    has_more: bool
    is_complete: bool


def _phrase(term: str) -> str:
    return f'"{term}"'  # terms hold only letters and digits, so none is ever syntax


def _scores(catalog: Catalog, words: list[list[str]], keys: list[str], window: int) -> list[dict[int, float]]:
    """For the present, then the past: by item, the summed rarity of the query's words that it holds."""
    scope = f" AND ({' OR '.join(_phrase(project_term(key)) for key in keys)})" if keys else ""
    newest = catalog.value("SELECT max(id) FROM items") or 0
    total = max(newest, 100)

    def matching(terms: list[str]) -> list[list[int]]:
        expression = " AND ".join(map(_phrase, terms)) + scope
        query = "SELECT rowid FROM {0} WHERE {0} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [[n for (n,) in catalog.all(query.format(table), expression, window)] for table in INDEXES.values()]

    scores: list[dict[int, float]] = [defaultdict(float) for _ in INDEXES]
    found: list[tuple[float, list[str]]] = []
    is_capped = False
    for terms in words:
        windows = matching(terms)
        # A full window gives the word's density among recent items, and from that its count.
        count = sum(
            len(ids) if len(ids) < window else window * max(1, total / max(1, newest - ids[-1])) for ids in windows
        )
        if count:
            found.append((weight := log(1 + total / count), terms))
            is_capped |= max(map(len, windows)) == window
            for of_place, ids in zip(scores, windows, strict=True):
                for number in ids:
                    of_place[number] += weight
    if is_capped and len(found) > 1:
        # An old item with several of the words is outside the windows of the common ones.
        found.sort(key=lambda word: -word[0])
        for size in sorted({2, len(found)}):
            together = sum(weight for weight, _ in found[:size])
            if not any(windows := matching([term for _, terms in found[:size] for term in terms])):
                break
            for of_place, ids in zip(scores, windows, strict=True):
                for number in ids:
                    of_place[number] = max(of_place[number], together)
    return scores


def _ranked(catalog: Catalog, query: str, scores: list[dict[int, float]]) -> Iterator[int]:
    """Lazily, so that the past's items are not read if the present's fill the page."""
    cutoff = max(max(of_place.values(), default=0) for of_place in scores) * _SHARE_OF_BEST
    for of_place in scores:
        numbers = ",".join(str(number) for number, score in of_place.items() if score >= cutoff)
        rows = catalog.all(
            f"SELECT id, instr(lower(text), ?) > 0, coalesce(added, 1e12) FROM items WHERE id IN ({numbers})",
            query.strip().lower(),
        )
        ranks = [(has_phrase, round(of_place[number], 6), added, number) for number, has_phrase, added in rows]
        yield from (rank[-1] for rank in sorted(ranks, reverse=True))


def search(
    vault: Vault, query: str, name: str | None, page: int, most_to_index: float, progress: Progress | None
) -> Results:
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"The query has {len(query):,} characters; the limit is {LONGEST_QUERY:,}.")
    if not query.strip():
        raise BadInput("The query is empty. Give a word or a question.")
    sweep(vault)
    is_complete = catch_up(vault, most_to_index, progress)
    catalog, end = vault.catalog, page * PAGE_OF_RESULTS
    keys = family_of(vault, name).keys if name else []
    with catalog.reading():
        scores = _scores(catalog, query_terms(query), keys, end + _LOOKAHEAD)
        found = filter(None, (_hit(catalog, number) for number in _ranked(catalog, query, scores)))
        hits = list(islice(found, end + 1))
        return Results(query, hits[end - PAGE_OF_RESULTS : end], page, len(hits) > end, is_complete)


def _hit(catalog: Catalog, number: int) -> Hit | None:
    """None if the same item stands for itself under a later name of its project."""
    [(key, field, text, place, added, left, last_seen, name, path, has_formers)] = catalog.all(
        "SELECT items.key, field, text, place, added, left_at, last_seen, projects.name, path, "
        "EXISTS (SELECT 1 FROM aliases WHERE path = projects.path AND former) "
        "FROM items LEFT JOIN aliases USING (key) LEFT JOIN projects USING (path) WHERE id = ? "
        "ORDER BY former, status = ? LIMIT 1",
        number,
        DELETED,
    )
    if has_formers:
        digests = ",".join(str(digest(each, (field, text))) for each in {key, *catalog.family(path)})
        twins = catalog.all(
            f"SELECT id, added FROM items WHERE digest IN ({digests}) ORDER BY place, left_rank DESC, key"
        )
        if twins[0][0] != number:
            return None
        added = min((when for _, when in twins if when is not None), default=None)
    is_current = place == CURRENT
    return Hit(
        name or catalog.value("SELECT name FROM gone WHERE key = ?", key) or key,
        field,
        text,
        is_current,
        "" if added is None else format_time(added),
        "" if is_current or left is None else format_time(left),
        "" if is_current else (last_seen.hex() if last_seen else catalog.get("head") or "")[:VERSION_LENGTH],
    )
