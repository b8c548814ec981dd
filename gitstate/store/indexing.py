"""Indexing history into the catalog, in steps that can be interrupted and resumed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, read_commit, tree_of
from gitstate.model.changes import searchable_items
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, NAME, UPDATED, State
from gitstate.store.blobs import state_or_none
from gitstate.store.items import clear_items, note_added, note_left
from gitstate.store.layout import folder_of
from gitstate.store.revisions import history_is_complete, rank_for, rank_of, replaced_by
from gitstate.store.states import named
from gitstate.store.vault import Vault


class _TooMany(Exception):
    pass


def indexed_tips(vault: Vault) -> set[str]:
    return set((vault.catalog.get("tips") or "").split())


def unindexed(vault: Vault, head: str | None, most: float) -> tuple[list[Commit], bool] | None:
    """The commits to index, parents first, and whether the index must be cleared first. None if more than `most`."""
    tips = indexed_tips(vault)
    reached: set[str] = set()
    walked = 0

    def is_indexed(oid: str, *, cleared: bool = False) -> bool:
        nonlocal walked
        if not cleared and rank_of(vault.catalog, oid) is not None:
            reached.add(oid)
            return True
        if (walked := walked + 1) > most:
            raise _TooMany
        return False

    start = [head] if head else []
    try:
        commits = parents_first(vault.objects, start, is_indexed)
        if tips <= reached:
            return commits, False
        # An indexed commit is no longer in history: it was reset, amended or purged.
        walked = 0
        return parents_first(vault.objects, start, lambda oid: is_indexed(oid, cleared=True)), True
    except _TooMany:
        return None


def clear_history(vault: Vault) -> None:
    catalog = vault.catalog
    for table in ("commits", "revisions", "overwrites", "gone", "unlisted"):
        catalog.run(f"DELETE FROM {table}")
    clear_items(catalog)
    _unsettle_all(vault)
    catalog.put("tips", None)
    catalog.names_changed()


def index_commits(vault: Vault, commits: Iterable[Commit], head: str | None) -> None:
    """Index commits on the way to `head`. One whose parents are missing, because the index was cleared, is skipped."""
    tips = indexed_tips(vault)
    was_behind = not history_is_complete(vault.catalog)
    for commit in commits:
        if (rank := rank_for(vault.catalog, commit)) and rank_of(vault.catalog, commit.id) is None:
            _index_commit(vault, commit, rank)
            tips = (tips | {commit.id}).difference(commit.parents)
    vault.catalog.put("tips", " ".join(sorted(tips)) or None)
    if was_behind and tips == {head}:
        _unsettle_all(vault)  # backups wait for the whole of history


def _unsettle_all(vault: Vault) -> None:
    vault.catalog.run("REPLACE INTO unsettled (key) SELECT key FROM projects ORDER BY updated")


def _index_commit(vault: Vault, commit: Commit, rank: int) -> None:
    catalog, objects = vault.catalog, vault.objects
    catalog.run("INSERT INTO commits VALUES (?, ?)", bytes.fromhex(commit.id), rank)
    parent_trees = [tree_of(objects, parent) for parent in commit.parents]
    # By key, so that a project which moves to or from the deleted ones is one revision. Index 0 is before, 1 after.
    changed: dict[str, list[tuple[str | None, State]]] = {}
    for path, *entries in trees.changed_files(objects, parent_trees[0] if parent_trees else None, commit.tree):
        blobs = [entry.id if entry and entry.is_file else None for entry in entries]
        if folder_of(path) is None or any(trees.file_id(objects, tree, path) == blobs[1] for tree in parent_trees[1:]):
            continue
        for side, blob in enumerate(blobs):
            if blob:
                state = named(path, state_or_none(objects, blob) or EMPTY)
                changed.setdefault(name_key(state[NAME]), [(None, EMPTY)] * 2)[side] = blob, state
    for key, ((old, before), (new, after)) in changed.items():
        ids = (oid and bytes.fromhex(oid) for oid in (old, new))
        catalog.run(
            "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)", key, rank, bytes.fromhex(commit.id), commit.time, *ids
        )
        if new is None:
            catalog.run("REPLACE INTO gone VALUES (?, ?, ?)", key, before[NAME], commit.time)
            catalog.names_changed()
        if old and new and after[UPDATED] and len(commit.parents) == 1 and not commit.trailer("Trigger"):
            earlier = replaced_by(catalog, old)
            if earlier or after[UPDATED] != before[UPDATED]:
                catalog.run(
                    "REPLACE INTO overwrites VALUES (?, ?)", new, earlier if after[UPDATED] == before[UPDATED] else old
                )
        catalog.run("INSERT INTO unlisted VALUES (?, ?, ?, ?, ?)", key, rank, commit.id, old, new)
        catalog.unsettle(key)


def list_items(vault: Vault) -> Iterator[None]:
    """Note the items that indexed commits added and removed, a revision at a step. Only search needs them."""
    catalog, objects = vault.catalog, vault.objects
    while first := catalog.all("SELECT rowid, * FROM unlisted ORDER BY rowid LIMIT 1"):
        [(number, key, rank, oid, *blobs)] = first
        with suppress(DamagedStore):  # reset away and collected since
            commit = read_commit(objects, oid)
            had, has = (searchable_items(state_or_none(objects, blob) or EMPTY) for blob in blobs)
            for item in sorted(has - had):
                note_added(catalog, key, item, commit)
            for item in had - has:
                note_left(catalog, key, item, commit, rank, commit.parents[0])
        catalog.run("DELETE FROM unlisted WHERE rowid = ?", number)
        yield
