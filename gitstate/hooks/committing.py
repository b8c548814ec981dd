"""Committing what hooks have noted."""

from collections import defaultdict
from typing import Any

from gitstate import disk
from gitstate.api import Store
from gitstate.errors import BadInput, GitstateError, StoreBusy
from gitstate.hooks import notes
from gitstate.hooks.stores import open_store
from gitstate.store.layout import Layout
from gitstate.store.problems import log_problem


def commit_notes(layout: Layout, session: str | None) -> None:
    """Those of one folder make one commit. Each compaction is a save of its own, after them."""
    batches: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)
    for path, note in notes.pending(layout, session).items():
        own_batch = path if "compaction" in note else ""
        batches[own_batch, str(note.get("folder", "")), str(note.get("cwd", ""))][path] = note
    for (compaction, folder, present_folder), noted in sorted(batches.items(), key=lambda batch: batch[0][0]):
        try:
            with open_store(
                folder, present_folder or None, noted[compaction]["session"] if compaction else ""
            ) as store:
                if compaction:
                    _save_compaction(store, noted[compaction])
                else:
                    _record(store, list(noted.values()))
        except BadInput as error:  # these notes can never be saved, and must not hold up the others
            log_problem(layout, f"A hook's notes were dropped: {error}")
        except GitstateError as error:
            log_problem(layout, f"A hook could not save, and will try again: {error}")
            if isinstance(error, StoreBusy):
                return
            continue
        for path in noted:
            disk.remove(path)


def _save_compaction(store: Store, note: dict[str, Any]) -> None:
    from gitstate.projects.compacting import Compaction

    store.save_compaction(Compaction._make(note[field] for field in Compaction._fields))


def _record(store: Store, noted: list[dict[str, Any]]) -> None:
    files = [note["file"] for note in noted if "file" in note]
    tasks = [task for note in noted for task in note.get("tasks", ())]
    commit_times = [note["commits_since"] for note in noted if "commits_since" in note]
    store.record_activity(files, tasks, min(commit_times, default=None))
