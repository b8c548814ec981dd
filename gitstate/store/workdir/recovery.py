"""Finishing the transaction that a crash interrupted."""

from gitstate.disk.batch import Batch
from gitstate.errors import StoreBusy
from gitstate.git.commits import read_commit
from gitstate.git.lockfile import release_dead_locks
from gitstate.git.repository import Repository
from gitstate.store.layout import Layout
from gitstate.store.workdir.checkout import Checkout
from gitstate.store.workdir.journal import clear_journal, read_journal, unfinished, write_journal


def recover(layout: Layout, repo: Repository) -> None:
    """The caller holds the store's lock. What cannot be finished, such as a file held open, stays in the journal."""
    release_dead_locks(repo.git_dir, repo.claims)
    remaining = []
    for entry in unfinished(layout, repo):
        try:
            with repo.lock("index", wait=False) as index_lock, Batch() as batch:
                tree = read_commit(repo.objects, repo.head() or entry.commit).tree
                checkout = Checkout(layout, repo, tree, entry.stale, index_lock, batch)
                batch.finish()
                checkout.publish(batch)
        except OSError, StoreBusy:
            remaining.append(entry)
    if not remaining:
        clear_journal(layout)
    elif remaining != read_journal(layout):
        with Batch() as batch:
            write_journal(layout, remaining, batch)
