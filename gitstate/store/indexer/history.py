"""Indexing commits, and the chores that they leave, in steps that can be interrupted. The caller holds the lock."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple, TypeVar

from gitstate import disk
from gitstate.errors import BrokenState, DamagedStore, NewerFormat
from gitstate.git import trees
from gitstate.git.ancestry import is_ancestor, parents_first
from gitstate.git.commits import Commit, own_changes, read_commit, tree_of
from gitstate.git.objects import Objects
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, HANDOFF, NAME, TRACKS_KEY, Item, State
from gitstate.model.state_file import items_in_file
from gitstate.store.catalog import Revision
from gitstate.store.catalog.history import Gone
from gitstate.store.handoffs import handoffs_of, written_since
from gitstate.store.layout import folder_of
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import name_at, state_or_none
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault

T = TypeVar("T")

_MOST_TAKEN_BACK = 3000
_MOST_KEPT_ITEMS = 50_000


class Unindexed(NamedTuple):
    commits: list[Commit]  # parents first
    dropped: Sequence[Commit] = ()  # indexed, but reset or amended away since; children first
    starts_over: bool = False  # too much was dropped, or it cannot be read any more


def unindexed(vault: Vault, head: str | None, most: float) -> Unindexed | None:
    """None if there are more than `most`."""
    history = vault.catalog.history
    reached: set[str] = set()

    def is_indexed(commit: str) -> bool:
        if history.rank_of(commit) is not None:
            reached.add(commit)
        return commit in reached

    if (commits := _walk(vault.objects, head, is_indexed, most)) is None:
        return None
    if history.tips() <= reached:
        return Unindexed(commits)
    with suppress(DamagedStore):
        if reached and (dropped := _dropped(vault, reached)) is not None:
            return Unindexed(commits, dropped) if len(dropped) <= most else None
    commits = _walk(vault.objects, head, lambda _: False, most)
    return None if commits is None else Unindexed(commits, starts_over=True)


def _dropped(vault: Vault, kept: set[str]) -> list[Commit] | None:
    """The indexed commits that `kept` do not reach. By falling rank, a commit comes after all its children."""
    history, dropped, kept = vault.catalog.history, [], set(kept)
    waiting = {commit: history.rank_of(commit) or 0 for commit in history.tips() | kept}
    while not kept.issuperset(waiting):
        del waiting[oid := max(waiting, key=waiting.__getitem__)]
        commit = read_commit(vault.objects, oid)
        waiting |= {parent: history.rank_of(parent) or 0 for parent in commit.parents}
        if oid in kept:
            kept.update(commit.parents)
            continue
        dropped.append(commit)
        _sides(vault.objects, commit)  # raises if git has pruned its files
        if len(dropped) > _MOST_TAKEN_BACK:
            return None
    return dropped


def _walk(objects: Objects, head: str | None, is_known: Callable[[str], bool], most: float) -> list[Commit] | None:
    steps = count(1)
    commits = parents_first(objects, [head], lambda commit: is_known(commit) or next(steps) > most + 1)
    return commits if len(commits) <= most else None


def may_have_undone_saves(vault: Vault, head: str | None, most: int) -> bool:
    """Whether one of the last `most` commits is the user's, is not indexed, and gave a state an earlier stamp."""

    def stamp(blob: str | None) -> str:
        return _stamp(vault.objects, blob)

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


def forget_what_was_dropped(vault: Vault, work: Unindexed) -> None:
    catalog, history = vault.catalog, vault.catalog.history
    if work.starts_over:
        history.clear()
        catalog.items.clear()
        catalog.chores.start_over()
    tips, to_list_again = history.tips(), set()
    for commit in work.dropped:
        if (rank := history.rank_of(commit.id)) is None:  # another process has just done it
            continue
        for key, (old, new) in _sides(vault.objects, commit).items():
            history.remove_revision(key, Revision(commit.id, rank, commit.time, old.blob, new.blob))
            if new.blob and commit.is_the_users_edit:
                history.remove_overwrite(new.blob)
            added, left = ItemReader(vault.objects).added_and_left(old.blob, new.blob)
            was_listed = not catalog.chores.remove_revision(key, commit.id)
            if was_listed and key not in to_list_again and not catalog.items.take_back(key, set(added), set(left)):
                to_list_again.add(key)
            catalog.chores.add_project(key)
        history.remove_commit(commit.id)
        tips = tips.difference([commit.id]).union(commit.parents)
    for key in to_list_again:
        catalog.items.forget_project(key)
        catalog.chores.list_again(key, reversed(history.revisions([key], sys.maxsize)))
    if work.dropped:
        history.set_tips(_without_ancestors(vault.objects, tips))


def _without_ancestors(objects: Objects, commits: set[str]) -> list[str]:
    return [each for each in commits if not any(is_ancestor(objects, each, other) for other in commits - {each})]


def index_commits(vault: Vault, commits: Iterable[Commit], reader: "ItemReader | None" = None) -> None:
    """With a `reader`, their items are listed at once; else that is left as a chore.

    A commit whose parents are missing, because history was cleared, is skipped.
    """
    history = vault.catalog.history
    for commit in commits:
        if (rank := history.rank_for(commit)) and history.rank_of(commit.id) is None:
            _index_commit(vault, commit, rank, reader)


class _Side(NamedTuple):
    blob: str | None = None
    name: str = ""


def _sides(objects: Objects, commit: Commit) -> dict[str, tuple[_Side, _Side]]:
    """Each changed project before and after. By key, so that one which joins the deleted ones is one revision."""
    before: dict[str, _Side] = {}
    after: dict[str, _Side] = {}
    for path, old_entry, new_entry in own_changes(objects, commit):
        for side, entry in ((before, old_entry), (after, new_entry)):
            if entry and entry.is_file and folder_of(path):
                name = name_at(objects, path, entry.id)
                side[name_key(name)] = _Side(entry.id, name)
    return {key: (before.get(key, _Side()), after.get(key, _Side())) for key in before | after}


def _index_commit(vault: Vault, commit: Commit, rank: int, reader: "ItemReader | None") -> None:
    history, sides = vault.catalog.history, _sides(vault.objects, commit)
    history.add_commit(commit, rank)
    for key, ((old, old_name), (new, _)) in sides.items():
        revision = Revision(commit.id, rank, commit.time, old, new)
        history.add_revision(key, revision)
        if reader:
            _list(vault, reader, key, revision, commit)
            vault.catalog.chores.add_project(key)
        else:
            vault.catalog.chores.add_revision(key, revision)
        if new is None:
            history.add_gone(key, Gone(old_name, commit.time))
        elif old and commit.is_the_users_edit and (stamp := _stamp(vault.objects, new)):
            # If the stamp is unchanged, one editor may have saved twice. Both its files overwrote the same version.
            is_same_stamp = stamp == _stamp(vault.objects, old)
            history.add_overwrite(new, (history.replaced_by(old) if is_same_stamp else None) or old)


def _stamp(objects: Objects, blob: str | None) -> str:
    return (state_or_none(objects, blob) or EMPTY).updated


class ItemReader:
    """It keeps what it read last of each project, because each version is read again as the next one's start."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._latest: dict[str | None, set[tuple[str, str, str]]] = {}
        self._kept_items = 0

    def _read(self, blob: str | None) -> set[tuple[str, str, str]]:
        try:
            return items_in_file(self._objects.read(blob)) if blob else set()
        except (BrokenState, NewerFormat):
            return set()

    def added_and_left(self, old: str | None, new: str | None) -> tuple[list[Item], list[Item]]:
        had = self._latest.pop(old, None)
        self._kept_items -= len(had or ())
        had, has = had or self._read(old), self._read(new)
        if self._kept_items > _MOST_KEPT_ITEMS:
            self._latest, self._kept_items = {}, 0
        self._latest[new] = has
        self._kept_items += len(has)
        return list(map(Item._make, sorted(has - had))), list(map(Item._make, had - has))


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


def _list(vault: Vault, reader: ItemReader, key: str, revision: Revision, commit: Commit) -> None:
    added, left = reader.added_and_left(revision.old, revision.new)
    ids = vault.catalog.items.note_added(key, added, commit)
    vault.catalog.items.note_left(key, left, commit, revision.rank, ids)


def list_items(vault: Vault, seconds: float) -> None:
    """Note the items that indexed commits added and removed. Only search needs them."""
    reader = ItemReader(vault.objects)
    for key, revision in for_a_while(vault.catalog.chores.take_revisions(), seconds):
        with suppress(DamagedStore):  # reset away and collected since
            _list(vault, reader, key, revision, read_commit(vault.objects, revision.commit))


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
