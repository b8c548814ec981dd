"""Doing the catalog's chores, for a limited time at a go. The caller holds the store's lock."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from gitstate.errors import DamagedStore
from gitstate.git.commits import read_commit
from gitstate.model.state import EMPTY
from gitstate.store.indexer.rows import stored_or_empty
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import state_or_none
from gitstate.store.vault import Vault

T = TypeVar("T")


def for_a_while(work: Iterator[T], seconds: float) -> Iterator[T]:
    deadline = time.monotonic() + seconds
    for step in work:
        yield step
        if time.monotonic() > deadline:
            return


def update_backups(vault: Vault, seconds: float = 0.15) -> None:
    """While history is incomplete there is nothing to make them from. Completing it adds these chores again."""
    catalog = vault.catalog
    for key in for_a_while(catalog.chores.take_backups(), seconds):
        if catalog.history.is_complete():
            for row in catalog.projects.with_key(key):
                refresh_backups(vault, row.path)


def list_items(vault: Vault, seconds: float) -> None:
    """Note the items that indexed commits added and removed. Only search needs them."""
    catalog, objects = vault.catalog, vault.objects
    for key, revision in for_a_while(catalog.chores.take_revisions(), seconds):
        with suppress(DamagedStore):  # reset away and collected since
            commit = read_commit(objects, revision.commit)
            had = (state_or_none(objects, revision.old) or EMPTY).searchable_items()
            has = (state_or_none(objects, revision.new) or EMPTY).searchable_items()
            for item in sorted(has - had):
                catalog.items.note_added(key, item, commit)
            for item in had - has:
                catalog.items.note_left(key, item, commit, revision.rank)


def update_search(vault: Vault, seconds: float) -> None:
    """Left to the next search or upkeep: it would be a fifth of every save."""
    catalog = vault.catalog
    list_items(vault, seconds)
    for key in for_a_while(catalog.chores.take_search_entries(), seconds):
        states = (stored_or_empty(vault, row.path, row.blob).redacted for row in catalog.projects.with_key(key))
        catalog.items.place(key, {item for state in states for item in state.searchable_items()})
