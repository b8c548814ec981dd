"""Indexing commits into the catalog's history, in steps that can be interrupted and resumed."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, own_changes
from gitstate.git.objects import Objects
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, State
from gitstate.store.catalog import Catalog, Revision
from gitstate.store.catalog.history import Gone
from gitstate.store.layout import folder_of
from gitstate.store.states.blobs import placed_at, state_or_none
from gitstate.store.vault import Vault


class Unindexed(NamedTuple):
    commits: list[Commit]  # parents first
    starts_over: bool  # an indexed commit is no longer in history: it was reset, amended or purged


class _TooMany(Exception):
    pass


def unindexed(vault: Vault, head: str | None, most: float) -> Unindexed | None:
    """None if there are more than `most`."""
    history = vault.catalog.history
    reached: set[str] = set()

    def is_indexed(commit: str) -> bool:
        if history.rank_of(commit) is not None:
            reached.add(commit)
        return commit in reached

    tips = history.tips()
    try:
        commits = _walk(vault.objects, head, is_indexed, most)
        if tips <= reached:
            return Unindexed(commits, starts_over=False)
        return Unindexed(_walk(vault.objects, head, lambda _: False, most), starts_over=True)
    except _TooMany:
        return None


def _walk(objects: Objects, head: str | None, is_known: Callable[[str], bool], most: float) -> list[Commit]:
    steps = count(1)

    def stops_at(commit: str) -> bool:
        if is_known(commit):
            return True
        if next(steps) > most:
            raise _TooMany
        return False

    return parents_first(objects, [head], stops_at)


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
    is_the_users = len(commit.parents) == 1 and not commit.trigger
    for key in before | after:
        old, old_state = before.get(key, (None, EMPTY))
        new, new_state = after.get(key, (None, EMPTY))
        revision = Revision(commit.id, rank, commit.time, old, new)
        history.add_revision(key, revision)
        vault.catalog.chores.add_revision(key, revision)
        if new is None:
            history.add_gone(key, Gone(old_state.name, commit.time))
        elif old and is_the_users and new_state.updated:
            # With the same stamp it is a further edit of one buffer, and overwrote whatever the first did.
            replaced = history.replaced_by(old) if new_state.updated == old_state.updated else old
            if replaced:
                history.add_overwrite(new, replaced)
