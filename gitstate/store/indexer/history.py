"""Indexing commits, and taking back those that were reset away. The caller holds the lock."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.ancestry import is_ancestor, parents_first
from gitstate.git.changes import own_changes
from gitstate.git.commits import Commit, read_commit, tree_of
from gitstate.git.objects import Objects
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY
from gitstate.store.catalog import Revision
from gitstate.store.catalog.history import Gone
from gitstate.store.indexer.items import ItemReader, list_revision
from gitstate.store.layout import folder_of
from gitstate.store.states.blobs import name_at, state_or_none
from gitstate.store.vault import Vault

_MOST_TAKEN_BACK = 3000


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
        if reached and (dropped := _dropped(vault, reached, min(most, _MOST_TAKEN_BACK))) is not None:
            return Unindexed(commits, dropped)
    commits = _walk(vault.objects, head, lambda _: False, most)
    return None if commits is None else Unindexed(commits, starts_over=True)


def _dropped(vault: Vault, kept: set[str], most: float) -> list[Commit] | None:
    """The indexed commits that `kept` do not reach; None if there are more than `most`.

    By falling rank, a commit comes after all its children.
    """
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
        if len(dropped) > most:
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
            if (
                was_listed
                and key not in to_list_again
                and not catalog.items.take_back(key, set(added), set(left), rank)
            ):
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


def index_commits(vault: Vault, commits: Iterable[Commit], reader: ItemReader | None = None) -> None:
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


def _index_commit(vault: Vault, commit: Commit, rank: int, reader: ItemReader | None) -> None:
    history, sides = vault.catalog.history, _sides(vault.objects, commit)
    history.add_commit(commit, rank)
    for key, ((old, old_name), (new, _)) in sides.items():
        revision = Revision(commit.id, rank, commit.time, old, new)
        history.add_revision(key, revision)
        if reader:
            list_revision(vault, reader, key, revision, commit)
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
