"""Searching every project and its past. The ranking is the catalog's."""

from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.projects.versions import family_of
from gitstate.store.catalog.search import Hit
from gitstate.store.vault import Vault

PAGE_OF_RESULTS = 10
LONGEST_QUERY = 2000


class Results(NamedTuple):
    query: str
    hits: list[Hit]
    page: int
    has_more: bool
    is_complete: bool


def check_query(query: str) -> None:
    if len(query) > LONGEST_QUERY:
        raise BadInput(f"The query has {len(query):,} characters; the limit is {LONGEST_QUERY:,}.")
    if not query.strip():
        raise BadInput("The query is empty. Give a word or a question.")


def search(vault: Vault, query: str, name: str | None, page: int) -> Results:
    is_complete, end = not vault.catalog.is_behind(), page * PAGE_OF_RESULTS
    hits = vault.catalog.search.best(query, family_of(vault, name).keys if name else [], end + 1)
    return Results(query, hits[end - PAGE_OF_RESULTS : end], page, len(hits) > end, is_complete)
