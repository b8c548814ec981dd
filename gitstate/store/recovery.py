"""Finishing what a dead process left undone. The caller holds the store's lock."""

from contextlib import suppress

from gitstate import disk
from gitstate.disk.batch import Batch
from gitstate.errors import DamagedStore, StoreBusy
from gitstate.git import trees
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import read_commit, tree_of
from gitstate.git.lockfile import release_dead_locks
from gitstate.git.objects import Objects
from gitstate.git.repository import Repository
from gitstate.store.journal import Record, clear_journal, read_journal
from gitstate.store.layout import Layout
from gitstate.store.worktree import Checkout


def needs_recovery(layout: Layout, repo: Repository) -> bool:
    return read_journal(layout.journal) != [] or bool(disk.names_in(repo.claims))


def made_stale(objects: Objects, old: str | None, new: str | None) -> dict[str, list[str]]:
    changed = trees.changed_files(objects, tree_of(objects, old), tree_of(objects, new))
    return {path: [before.id] if before else [] for path, before, _ in changed}


def unfinished(layout: Layout, repo: Repository) -> list[Record]:
    """The records whose commits landed."""
    head, objects = repo.head(), repo.objects
    if head is None:
        return []
    records = read_journal(layout.journal)
    if records is None:
        # With the journal lost, assume the worst: the latest commit's files were never written.
        with suppress(DamagedStore):  # a partial clone lacks the parent's tree, and git has just written its files
            parents = read_commit(objects, head).parents or [None]
            return [Record(head, made_stale(objects, parent, head)) for parent in parents]
        return []
    return [record for record in records if objects.find(record.commit) and is_ancestor(objects, record.commit, head)]


def recover(layout: Layout, repo: Repository) -> list[Record]:
    """Returns the records that cannot be finished yet, such as for a file that Windows holds open."""
    if not needs_recovery(layout, repo):
        return []
    release_dead_locks(repo.git_dir, repo.claims)
    remaining = []
    for record in unfinished(layout, repo):
        try:
            with repo.lock("index", wait=False) as index_lock:
                tree = read_commit(repo.objects, repo.head() or record.commit).tree
                with Batch() as batch:
                    checkout = Checkout(layout, repo, tree, record.stale, index_lock, batch)
                    batch.finish()
                    checkout.publish(batch)
        except (OSError, StoreBusy):
            remaining.append(record)
    if not remaining:
        clear_journal(layout.journal)
    return remaining
