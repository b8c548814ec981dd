"""Searching every project and its past."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from gitstate.errors import BadInput, NoMeaning
from gitstate.model.state import LADDER
from gitstate.projects.ranking import Near, Ranking, Searchable
from gitstate.projects.versions import family_of
from gitstate.store.catalog.search import Hit
from gitstate.store.vault import Vault
from gitstate.text.likeness import nearest, resemblance

if TYPE_CHECKING:
    from gitstate.meaning.nearness import Nearness

PAGE_OF_RESULTS = 10
LONGEST_QUERY = 2000
_KNOWLEDGE = [kind.key for kind in LADDER]


class Results(NamedTuple):
    query: str
    hits: list[Hit]
    page: int
    has_more: bool
    is_complete: bool
    is_weak: bool = False  # no item has much of what was asked for
    note: str = ""  # why search by meaning, which is on, did not cover everything
    lacks_vectors: bool = False


def check_query(query: str) -> None:
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"The query has {len(query):,} characters; the limit is {LONGEST_QUERY:,}.")
    if not query.strip():
        raise BadInput("The query is empty. Give a word or a question.")


def search(vault: Vault, query: str, name: str | None, page: int) -> Results:
    is_complete = not vault.catalog.is_behind()
    keys = family_of(vault, name).keys if name else []
    nearness, note = nearness_in(vault, query, keys)
    with vault.catalog.file.reading():
        hits, has_more, is_weak = page_of_hits(vault.catalog.search(keys), query, nearness, page)
    lacks_vectors = bool(nearness and nearness.missing)
    return Results(query, list(hits.values()), page, has_more, is_complete, is_weak, note, lacks_vectors)


def page_of_hits(index: Searchable, query: str, nearness: Near | None, page: int) -> tuple[dict[int, Hit], bool, bool]:
    """The hits by their numbers, whether there are more, and whether they are weak."""
    ranking, end = Ranking(index, query, nearness), page * PAGE_OF_RESULTS
    found = list(islice(_distinct(index, ranking), end + 1))
    hits = {number: _with_replacement(index, number, hit) for number, hit in found[end - PAGE_OF_RESULTS : end]}
    return hits, len(found) > end, ranking.is_weak


def nearness_in(vault: Vault, query: str, keys: list[str]) -> tuple[Nearness | None, str]:
    if not vault.settings.is_on("meaning"):
        return None, ""
    try:
        from gitstate.meaning import nearness_to

        nearness = nearness_to(vault, query, keys)
    except NoMeaning as error:
        return None, f"This search went by words alone. {error}"
    missing = f"{nearness.missing:,} items have no vector yet, and were searched by words alone; upkeep makes them."
    return nearness, missing if nearness.missing else ""


def _distinct(index: Searchable, numbers: Iterable[int]) -> Iterator[tuple[int, Hit]]:
    """A decision that is a rule now, or an action that is in the backlog, has not left."""
    present = set()
    for number in numbers:
        if (hit := index.hit(number)) and hit.is_current:
            present.add((hit.project, hit.text))
        if hit and (hit.is_current or (hit.project, hit.text) not in present):
            yield number, hit


def _with_replacement(index: Searchable, number: int, hit: Hit) -> Hit:
    """No save says what replaces what, so this goes by likeness, and by when the items came and went."""
    if hit.is_current or hit.field not in _KNOWLEDGE:
        return hit

    def most_alike(texts: list[str]) -> str:
        likeness = {text: score for text in texts if (score := resemblance(hit.text, text))}
        return max(likeness, key=likeness.__getitem__, default="")

    at_once = index.added_as_it_left(number, _KNOWLEDGE)
    still_current = index.added_as_it_left(number, _KNOWLEDGE, only_current=True) if at_once else []
    if alike := most_alike(still_current) or most_alike(index.added_nearby(number, _KNOWLEDGE)):
        return hit._replace(replaced_by=alike)
    return hit._replace(added_then=tuple(nearest(hit.text, at_once, 1) or at_once[:2]))
