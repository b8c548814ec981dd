"""Keeping the catalog's projects in step with HEAD, and with the working files that people edit."""

import json
import os
import time
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from math import inf

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import TREE, blob_id, object_id
from gitstate.git.trees import Entry
from gitstate.model.names import clean_name, folder_for, name_key
from gitstate.model.state import State
from gitstate.store.catalog import ACTIVE, ARCHIVED, DELETED, Row
from gitstate.store.indexer.chores import for_a_while, update_backups
from gitstate.store.indexer.history import forget_what_was_dropped, index_commits, may_have_undone_saves, unindexed
from gitstate.store.layout import STATE_FILE, folder_of, state_path
from gitstate.store.states.backups import refresh_backups
from gitstate.store.states.blobs import placed_at
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, is_same_file, read_working
from gitstate.text.wording import one_line, well_formed

# Any call indexes this much itself. More is left to upkeep, so that load, list and save never wait long.
_INLINE_COMMITS = 300
_INLINE_SECONDS = 0.45
_CLOCK_TICK = 0.05


def follow_head(vault: Vault) -> bool:
    """Returns whether HEAD had moved and that left work for upkeep."""
    catalog = vault.catalog
    if catalog.projects.head() == vault.repo.head() and not vault.needs_recovery():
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


def follow_head_in_part(vault: Vault, texts: Sequence[str]) -> None:
    """Fill an empty catalog with only the projects whose working files hold one of these texts, and no history."""
    needles = [json.dumps(text, ensure_ascii=False).encode() for text in texts]
    for path in map(state_path, disk.names_in(vault.layout.home)):
        if disk.holds_any(vault.layout.file(path), needles) and folder_of(path) and is_inside(vault.layout, path):
            # git's index stands in for HEAD's tree, which may be packed, and opening a pack takes a while.
            record_project(vault, path, vault.repo.index.blob_of(path))
    vault.catalog.projects.set_head(vault.repo.head())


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


def record_project(vault: Vault, path: str, blob: str | None) -> None:
    catalog = vault.catalog
    stamp = disk.stamp(vault.layout.file(path))  # first, so that an edit made during the reading changes it
    if _is_absent(vault, path, blob):
        keys = catalog.projects.remove(path)
        refresh_backups(vault, path)
    else:
        stored = stored_or_empty(vault, path, blob)
        state = stored.redacted
        latest = state.part(state.latest_track).track
        row = Row(
            path,
            name_key(state.name),
            state.name,
            blob,
            _status(state),
            state.last_saved,
            "(its file needs attention: load it)" if stored.problem else one_line(latest.focus, 90),
            sum(len(part.track.actions) for part in state.parts().values()),
            sum(len(part.conflicts) for part in state.parts().values()),
            None if stored.problem or stored.copy_of or _is_too_fresh(stamp) else stamp,
            stored.working_file is not None or stored.state != stored.committed or bool(stored.problem),
            state.is_the_hooks_own,
        )
        keys = catalog.projects.put(row, state)
    for key in dict.fromkeys(keys):
        catalog.chores.add_project(key)


def _status(state: State) -> str:
    if state.is_deleted or state.moved_to:
        return DELETED
    return ARCHIVED if state.is_archived else ACTIVE


def _is_too_fresh(stamp: str) -> bool:
    """A second edit within the same tick of the clock would leave the stamp as it is."""
    return abs(time.time() - disk.time_in(stamp)) <= _CLOCK_TICK


def _is_absent(vault: Vault, path: str, blob: str | None) -> bool:
    if blob and os.path.lexists(vault.layout.file(path)):
        return False
    projects, key = vault.catalog.projects, name_key(placed_at(path).name)
    if blob:  # HEAD has it, so a missing file counts only if the folder has turned up elsewhere
        return projects.was_moved_by_hand(key)
    if read_working(vault.layout, path) is None:
        return True
    # On macOS and Windows, `api/` reaches the file of the project in `API/`.
    if any(row.path != path and is_same_file(vault.layout, path, row.path) for row in projects.with_key(key)):
        return True
    return bool(stored_or_empty(vault, path, None).copy_of)  # an editor saved it where the project was
