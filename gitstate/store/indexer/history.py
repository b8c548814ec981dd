"""Indexing commits, and the chores that they leave, in steps that can be interrupted. The caller holds the lock."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple, TypeVar

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, own_changes, read_commit, tree_of
from gitstate.git.objects import Objects
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, HANDOFF, NAME, TRACKS_KEY, Item, State
from gitstate.store.catalog import Catalog, Revision
from gitstate.store.catalog.history import Gone
from gitstate.store.handoffs import handoffs_of, written_since
from gitstate.store.layout import folder_of
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import placed_at, state_or_none
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault

T = TypeVar("T")


class Unindexed(NamedTuple):
    commits: list[Commit]  # parents first
    starts_over: bool  # an indexed commit is no longer in history: it was reset, amended or purged


def unindexed(vault: Vault, head: str | None, most: float) -> Unindexed | None:
    """None if there are more than `most`."""
    history = vault.catalog.history
    reached: set[str] = set()

    def is_indexed(commit: str) -> bool:
        if history.rank_of(commit) is not None:
            reached.add(commit)
        return commit in reached

    tips = history.tips()
    commits = _walk(vault.objects, head, is_indexed, most)
    starts_over = not tips <= reached
    if commits is not None and starts_over:
        commits = _walk(vault.objects, head, lambda _: False, most)
    return None if commits is None else Unindexed(commits, starts_over)


def _walk(objects: Objects, head: str | None, is_known: Callable[[str], bool], most: float) -> list[Commit] | None:
    steps = count(1)
    commits = parents_first(objects, [head], lambda commit: is_known(commit) or next(steps) > most + 1)
    return commits if len(commits) <= most else None


def may_have_undone_saves(vault: Vault, head: str | None, most: int) -> bool:
    """Whether one of the last `most` commits is the user's, is not indexed, and gave a state an earlier stamp."""

    def stamp(blob: str | None) -> str:
        return (state_or_none(vault.objects, blob) or EMPTY).updated

    oid = head
    for _ in range(most):
        if oid is None or vault.catalog.history.rank_of(oid) is not None:
            break
        commit = read_commit(vault.objects, oid)
        for path, old, new in own_changes(vault.objects, commit) if commit.is_the_users_edit else ():
            if old and new and old.is_file and new.is_file and folder_of(path):
                at_head = trees.file_id(vault.objects, tree_of(vault.objects, head), path)
                if stamp(new.id) and stamp(at_head) == stamp(new.id) < stamp(old.id):
                    return True
        oid = next(iter(commit.parents), None)
    return False


def clear_history(catalog: Catalog) -> None:
    catalog.history.clear()
    catalog.items.clear()
    catalog.chores.start_over()


def index_commits(vault: Vault, commits: Iterable[Commit], head: str | None) -> None:
    """Index commits on the way to `head`. One whose parents are missing, because history was cleared, is skipped."""
    history = vault.catalog.history
    was_behind = not history.is_complete()
    for commit in commits:
        if (rank := history.rank_for(commit)) and history.rank_of(commit.id) is None:
            _index_commit(vault, commit, rank)
    if was_behind and history.tips() == {head}:
        vault.catalog.chores.add_every_project()  # backups have been waiting for the whole of history


def _index_commit(vault: Vault, commit: Commit, rank: int) -> None:
    history = vault.catalog.history
    # By key, so that a project which moves to or from the deleted ones is one revision.
    before: dict[str, tuple[str, State]] = {}
    after: dict[str, tuple[str, State]] = {}
    for path, old_entry, new_entry in own_changes(vault.objects, commit):
        for side, entry in ((before, old_entry), (after, new_entry)):
            if entry and entry.is_file and folder_of(path):
                state = placed_at(path, state_or_none(vault.objects, entry.id) or EMPTY)
                side[name_key(state.name)] = entry.id, state
    history.add_commit(commit, rank)
    for key in before | after:
        old, old_state = before.get(key, (None, EMPTY))
        new, new_state = after.get(key, (None, EMPTY))
        revision = Revision(commit.id, rank, commit.time, old, new)
        history.add_revision(key, revision)
        vault.catalog.chores.add_revision(key, revision)
        if new is None:
            history.add_gone(key, Gone(old_state.name, commit.time))
        elif old and commit.is_the_users_edit and new_state.updated:
            # If the stamp is unchanged, one editor may have saved twice. Both its files overwrote the same version.
            is_same_stamp = new_state.updated == old_state.updated
            history.add_overwrite(new, (history.replaced_by(old) if is_same_stamp else None) or old)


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
            first_new = catalog.items.next_id()
            for item in sorted(has - had):
                catalog.items.note_added(key, item, commit)
            added = range(first_new, catalog.items.next_id())
            for item in had - has:
                catalog.items.note_left(key, item, commit, revision.rank, added)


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
