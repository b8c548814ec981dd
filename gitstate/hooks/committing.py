"""Committing what hooks have noted."""

import os
from collections import defaultdict
from typing import Any

from gitstate import disk
from gitstate.errors import BadInput, GitstateError, StoreBusy
from gitstate.hooks import notes
from gitstate.hooks.stores import open_stores
from gitstate.store.layout import Layout
from gitstate.store.problems import log_problem
from gitstate.stores import Stores


def commit_notes(layout: Layout, session: str | None) -> None:
    """Those of one folder make one commit. Each compaction is a save of its own, after them."""
    batches: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)
    for path, note in notes.pending(layout, session).items():
        own_batch = path if "compaction" in note else ""
        batches[own_batch, str(note.get("folder", "")), str(note.get("cwd", ""))][path] = note
    for (compaction, folder, present_folder), noted in sorted(batches.items(), key=lambda batch: batch[0][0]):
        try:
            if compaction and not _save_compaction(noted[compaction]):
                continue
            if not compaction:
                with open_stores(folder, present_folder or None) as stores:
                    _record(stores, list(noted.values()))
        except (BadInput, LookupError, TypeError) as error:  # these can never be saved, and must not hold up the others
            log_problem(layout, f"A hook's notes were dropped: {error}")
        except GitstateError as error:
            log_problem(layout, f"A hook could not save, and will try again: {error}")
            if isinstance(error, StoreBusy):
                return
            continue
        for path in noted:
            disk.remove(path)


def _save_compaction(note: dict[str, Any]) -> bool:
    """False if it must wait for its folder's store."""
    from gitstate.projects.compacting import Compaction

    folder, present_folder, track = note["folder"], note["cwd"], ""
    if "worktree" in note and not os.path.lexists(f"{note['worktree']}/.git"):
        folder, present_folder, track = note["repository"], None, note["branch"]
    with open_stores(folder, present_folder, note["session"]) as stores:
        if store := stores.here(to_start_a_project=True):
            store.save_compaction(Compaction._make(note[field] for field in Compaction._fields), track=track)
        return store is not None


def _record(stores: Stores, noted: list[dict[str, Any]]) -> None:
    files = [note["file"] for note in noted if "file" in note]
    tasks = [task for note in noted for task in note.get("tasks", ())]
    commit_times = [note["commits_since"] for note in noted if "commits_since" in note]
    stores.record_activity(files, tasks, min(commit_times, default=None))
