"""The journal: which working files a commit makes stale, written before the commit lands.

It is how a file left behind by a crash is told from a hand edit, and how the next process finishes the work.
"""

import json
from typing import TYPE_CHECKING, NamedTuple

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git.commits import read_commit, tree_of
from gitstate.git.objects import Objects
from gitstate.git.repository import Repository
from gitstate.store.layout import Layout

if TYPE_CHECKING:
    from gitstate.disk.batch import Batch


class JournalEntry(NamedTuple):
    commit: str
    # By path, the blob ids of contents that are safe to overwrite once the commit has landed.
    stale: dict[str, list[str]]

    @classmethod
    def between(cls, objects: Objects, old: str | None, new: str) -> JournalEntry:
        from gitstate.git.trees import changed_files

        changed = changed_files(objects, tree_of(objects, old), tree_of(objects, new))
        return cls(new, {path: [before.id] if before else [] for path, before, _ in changed})


def read_journal(layout: Layout) -> list[JournalEntry] | None:
    """None if the journal is missing or damaged."""
    line, newline, _ = (disk.read(layout.journal) or b"").partition(b"\n")
    if not newline:
        return None
    try:
        return [JournalEntry(str(commit), dict(stale)) for commit, stale in json.loads(line)] if line else []
    except ValueError, TypeError:
        return None


def write_journal(layout: Layout, entries: list[JournalEntry], batch: Batch) -> None:
    """Overwrites in place, which takes one flush; only the first line counts."""
    batch.write(layout.journal, json.dumps(entries).encode() + b"\n", flags=0)


def clear_journal(layout: Layout) -> None:
    """Needs no flush: replaying a finished entry changes nothing."""
    disk.write(layout.journal, b"\n", flags=0, durable=False)


def unfinished(layout: Layout, repo: Repository) -> list[JournalEntry]:
    """The entries whose commits landed."""
    from gitstate.git.ancestry import is_ancestor

    entries, objects = read_journal(layout), repo.objects
    if entries == [] or (head := repo.head()) is None:
        return []
    if entries is not None:
        return [entry for entry in entries if objects.find(entry.commit) and is_ancestor(objects, entry.commit, head)]
    # With the journal lost, assume the worst: the latest commit's files were never written.
    try:
        return [JournalEntry.between(objects, parent, head) for parent in read_commit(objects, head).parents or [None]]
    except DamagedStore:  # a partial clone lacks the parent's tree, and git has just written its files
        return []


def needs_recovery(layout: Layout, repo: Repository) -> bool:
    return read_journal(layout) != [] or bool(disk.names_in(repo.claims))
