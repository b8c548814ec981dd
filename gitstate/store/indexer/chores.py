"""The backups and search entries that commits leave for later, in steps that can be interrupted."""

import time
from collections.abc import Iterator
from contextlib import suppress

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git.commits import read_commit
from gitstate.model.state import HANDOFF, NAME, TRACKS_KEY, Item, State
from gitstate.store.handoffs import handoffs_of, written_since
from gitstate.store.indexer.items import ItemReader, list_revision
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault


def for_a_while[T](work: Iterator[T], seconds: float) -> Iterator[T]:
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
    reader = ItemReader(vault.objects)
    for key, revision in for_a_while(vault.catalog.chores.take_revisions(), seconds):
        with suppress(DamagedStore):  # reset away and collected since
            list_revision(vault, reader, key, revision, read_commit(vault.objects, revision.commit))


def update_search(vault: Vault, seconds: float) -> None:
    """Left to the next search or upkeep: it would be a fifth of every save."""
    catalog = vault.catalog
    list_items(vault, seconds)
    for key in for_a_while(catalog.chores.take_search_entries(), seconds):
        items: set[Item] = set()
        for row in catalog.projects.with_key(key):
            state = stored_or_empty(vault, row.path, row.blob).redacted
            handoffs = [] if state.is_deleted else handoffs_of(vault.layout, state.name_keys)
            items |= state.searchable_items() | {Item(HANDOFF.key, each.with_heading, each.track) for each in handoffs}
            items |= set() if state.is_deleted else _names_of(state)
        catalog.items.place(key, items)


def _names_of(state: State) -> set[Item]:
    tracks = [*state.tracks, *(f"{name} (closed)" for name in state.closed_tracks)]
    return {*(Item(NAME.key, name) for name in state.names), *(Item(TRACKS_KEY, name) for name in tracks)}


def notice_handoffs(vault: Vault) -> None:
    """They are written without the lock, and no commit says so. This takes the lock if there are new ones."""
    catalog, stamp = vault.catalog, disk.stamp(vault.layout.handoffs)
    if stamp != (last := catalog.chores.handoffs_stamp()):
        with vault.locked(), catalog.file.changing():
            for name in {each.project_name for each in written_since(vault.layout, disk.time_in(last) - 1)}:
                if row := catalog.projects.named(name):
                    catalog.chores.add_project(row.key)
            catalog.chores.note_handoffs(stamp)
