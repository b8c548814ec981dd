"""Keeping the catalog's projects in step with HEAD, and with the working files that people edit."""

import os
from collections.abc import Container, Mapping
from contextlib import suppress
from math import inf

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import TREE, blob_id, object_id
from gitstate.git.trees import Entry
from gitstate.model.names import clean_name, folder_for, name_key
from gitstate.store.indexer.chores import for_a_while, update_backups
from gitstate.store.indexer.history import forget_what_was_dropped, index_commits, may_have_undone_saves, unindexed
from gitstate.store.indexer.recording import is_at_head, record_project
from gitstate.store.layout import STATE_FILE, folder_of, state_path
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, read_working
from gitstate.text.wording import well_formed

# Any call indexes this much itself. More is left to upkeep, so that load, list and save never wait long.
_INLINE_COMMITS = 300
_INLINE_SECONDS = 0.45


def follow_head(vault: Vault) -> bool:
    """Returns whether HEAD had moved and that left work for upkeep."""
    catalog = vault.catalog
    if is_at_head(vault):
        return False
    with vault.locked(), catalog.file.changing():
        followed, head = catalog.projects.head(), vault.repo.head()
        if followed == head:
            return False
        with suppress(DamagedStore):  # damage in the past must not stop today's work
            _index_a_little(vault, head)
            # Only history tells what an outdated editor's file overwrote, so this cannot be left to upkeep.
            if may_have_undone_saves(vault, head, _INLINE_COMMITS):
                _index_up_to(vault, head, most_commits=inf, seconds=inf)
        changed = _changed_states(vault, followed, head)
        if any(blob and not os.path.lexists(vault.layout.file(path)) for path, blob in changed.items()):
            for path in _new_folders(vault, catalog.projects.stamps() | changed):  # it may have been moved by hand
                record_project(vault, path, None)
        # Removed paths come last, so that a project's new place is known by the time its old one is cleared.
        for path, blob in sorted(changed.items(), key=lambda change: change[1] is None):
            record_project(vault, path, blob)
        catalog.projects.set_head(head)
        catalog.chores.add_loose_commit(map(vault.objects.loose_size, filter(None, changed.values())))
        update_backups(vault)
        return catalog.needs_upkeep()


def _index_a_little(vault: Vault, head: str | None) -> None:
    is_behind = not vault.read_only and not vault.catalog.history.is_complete()
    if is_behind and vault.layout.lock("indexing").is_taken():
        return
    _index_up_to(vault, head, _INLINE_COMMITS, _INLINE_SECONDS)


def _index_up_to(vault: Vault, head: str | None, most_commits: float, seconds: float) -> None:
    if work := unindexed(vault, head, most_commits):
        was_behind = not vault.catalog.history.is_complete()
        forget_what_was_dropped(vault, work)
        index_commits(vault, for_a_while(iter(work.commits), seconds))
        if (was_behind or work.starts_over) and vault.catalog.history.tips() == {head}:
            vault.catalog.chores.add_every_project()  # backups have been waiting for the whole of history


def _changed_states(vault: Vault, old: str | None, new: str | None) -> dict[str, str | None]:
    """By path, the new blob."""
    objects = vault.objects
    tree = tree_of(objects, new)
    changed: dict[str, Entry | None] | None = None
    with suppress(DamagedStore):  # the old commit may have been reset away and collected
        if old:
            changed = {path: entry for path, _, entry in trees.changed_files(objects, tree_of(objects, old), tree)}
    if changed is None:
        changed = dict.fromkeys(vault.catalog.projects.stamps()) | _all_files(vault, tree)
    return {
        path: entry.id if entry and entry.is_file else None
        for path, entry in changed.items()
        if folder_of(path) and well_formed(path) == path and (entry is None or is_inside(vault.layout, path))
    }


def _all_files(vault: Vault, tree: str | None) -> dict[str, Entry]:
    """Reading every folder from a pack is slow. Where the working file hashes to the folder's id, there is no need."""
    found = {}
    for folder, entry in trees.entries(vault.objects, tree).items():
        path = state_path(folder)
        if entry.mode == trees.FOLDER and is_inside(vault.layout, path):
            blob = blob_id(read_working(vault.layout, path))
            if blob and object_id(TREE, trees.single_file_tree(STATE_FILE, blob)) == entry.id:
                found[path] = Entry(trees.FILE, blob)
            else:
                found |= {f"{folder}/{name}": each for name, each in trees.files(vault.objects, entry.id).items()}
    return found


def _new_folders(vault: Vault, known: Container[str]) -> list[str]:
    unknown = (path for path in map(state_path, disk.names_in(vault.layout.home)) if path not in known)
    return [path for path in unknown if folder_of(path) and is_inside(vault.layout, path)]


def notice_all_edits(vault: Vault) -> None:
    stamps = vault.catalog.projects.stamps()
    notice_edits(vault, dict.fromkeys(_new_folders(vault, stamps), "") | stamps)


def notice_folder_of(vault: Vault, name: str) -> None:
    name = clean_name(name)
    row = vault.catalog.projects.named(name)
    if row and row.stamp and not disk.stamp(vault.layout.file(row.path)):  # it may have moved anywhere
        notice_all_edits(vault)
    elif row is None or row.key != name_key(name):
        notice_edits(vault, {state_path(folder_for(name)): ""})


def notice_edits(vault: Vault, known_stamps: Mapping[str, str | None]) -> None:
    edited = [path for path, stamp in known_stamps.items() if disk.stamp(vault.layout.file(path)) != stamp]
    if edited:
        with vault.locked(), vault.catalog.file.changing():
            follow_head(vault)  # another process's save also changes a file
            tree = tree_of(vault.objects, vault.catalog.projects.head())
            for path in edited:
                record_project(vault, path, trees.file_id(vault.objects, tree, path))
            update_backups(vault)
