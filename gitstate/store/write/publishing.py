"""Getting a transaction's commits onto the disk, in an order that a kill or a power cut can interrupt anywhere."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gitstate.disk.batch import Batch
from gitstate.git import refs
from gitstate.git.changes import changed_by
from gitstate.git.commits import Commit, read_commit
from gitstate.git.lockfile import LockFile
from gitstate.git.trees import Entry
from gitstate.store.catalog import CatalogFailure, Revision
from gitstate.store.layout import folder_of
from gitstate.store.states.backups import refresh_backups
from gitstate.store.workdir.checkout import Checkout
from gitstate.store.workdir.files import staging_path
from gitstate.store.workdir.journal import JournalEntry, clear_journal, unfinished, write_journal
from gitstate.store.write.transaction import Transaction


class Published(NamedTuple):
    paths: list[str]  # that changed
    warnings: list[str]
    are_backups_done: bool = False


def publish(transaction: Transaction) -> Published | None:
    """Move the branch to the transaction's head. Returns None, having changed nothing, if git moved it first."""
    vault, branch, start, head = transaction.vault, transaction.branch, transaction.start, transaction.head
    layout, repo = vault.layout, vault.repo
    if head is None or (head == start and not transaction.superseded):
        return Published([], [])
    commit = read_commit(vault.objects, head)
    entry = JournalEntry.between(vault.objects, start, head)
    for path, blobs in transaction.superseded.items():
        entry.stale[path] = entry.stale.get(path, []) + blobs
    still_unfinished = unfinished(layout, repo)
    # The index is held throughout: a `git commit` from an index that lacks this save would revert it.
    with repo.lock("index") as index_lock, repo.lock(branch) as branch_lock:
        if repo.idle_branch() != branch or repo.ref(branch) != start:
            return None
        # 1. Write and flush everything under temporary names, so that a full disk shows now. Then name the objects.
        with Batch(only_orders=True) as batch, vault.objects.flushing(batch, partial(staging_path, layout)):
            write_journal(layout, [*still_unfinished, entry], batch)
            branch_lock.fill(refs.ref_content(head), batch)
            checkout = Checkout(layout, repo, commit.tree, entry.stale, index_lock, batch)
        # 2. Move the branch. From here on the save is safe, and nothing may fail it.
        warnings = _move_branch(transaction, commit, branch_lock)
        # 3. Put the working files and the index in place. If that fails, the journal leaves it to recovery.
        try:
            with Batch(only_orders=True) as batch:
                checkout.publish(batch)
                are_backups_done = _back_up(transaction, commit)  # while the drive is busy with the flushes
            if not still_unfinished:
                clear_journal(layout)
        except OSError as error:
            warnings.append(f"The commit is safe, but its working file will be written later: {error}.")
            are_backups_done = False
    return Published(list(entry.stale), warnings, are_backups_done)


def _move_branch(transaction: Transaction, commit: Commit, lock: LockFile) -> list[str]:
    """Returns warnings."""
    repo, branch, start = transaction.vault.repo, transaction.branch, transaction.start
    try:
        with Batch() as batch:
            lock.publish(batch)
            if commit.id != start:
                with suppress(OSError):
                    for ref in (branch, "HEAD"):
                        refs.log_move(repo.git_dir, ref, start, commit.id, commit.author)
    except OSError as error:
        if commit.id == start or repo.ref(branch) != commit.id:
            raise
        return [f"The commit was made, but a power cut now could undo it: {error}."]
    return []


def _back_up(transaction: Transaction, commit: Commit) -> bool:
    """Write the backup if one commit rewrote one state, and return True. Anything else must wait for the catalog."""
    vault = transaction.vault
    if commit.parents != (transaction.start,) or transaction.superseded or not vault.layout.is_ready():
        return False
    history = vault.catalog.history
    with suppress(CatalogFailure), vault.catalog.file.reading():
        match changed_by(vault.objects, commit):
            case [(path, Entry() as old, Entry() as new)] if folder_of(path) and history.is_complete():
                if rank := history.rank_for(commit):
                    refresh_backups(vault, path, Revision(commit.id, rank, commit.time, old.id, new.id))
                    return True
    return False
