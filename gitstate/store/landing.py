"""Getting a transaction's commits onto the disk, in an order that a kill or a power cut can interrupt anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from gitstate.disk.batch import Batch
from gitstate.git import refs
from gitstate.git.commits import read_commit
from gitstate.git.lockfile import LockFile
from gitstate.git.objects import BLOB
from gitstate.store.aftermath import update_derived
from gitstate.store.journal import Record, clear_journal, write_journal
from gitstate.store.recovery import made_stale
from gitstate.store.staging import staged
from gitstate.store.vault import Vault
from gitstate.store.worktree import Checkout


class Landing(NamedTuple):
    """The caller holds the store's lock."""

    vault: Vault
    branch: str
    start: str | None
    warnings: list[str]

    def publish(self, head: str, superseded: dict[str, list[str]]) -> bool:
        """Move the branch from `start` to `head`. Returns False, having changed nothing, if git moved it first."""
        vault, layout, repo = self.vault, self.vault.layout, self.vault.repo
        record = Record(head, made_stale(vault.objects, self.start, head))
        for path, ids in superseded.items():
            record.stale[path] = record.stale.get(path, []) + ids
        if head == self.start and not record.stale:
            return True
        commit = read_commit(vault.objects, head)
        written = sum(len(data) for kind, data in vault.objects.pending.values() if kind == BLOB)
        # The index is held throughout: a `git commit` from an index that lacks this save would revert it.
        with repo.lock("index") as index_lock, repo.lock(self.branch) as branch_lock:
            if repo.idle_branch() != self.branch or repo.ref(self.branch) != self.start:
                return False
            with Batch() as batch, vault.objects.flushing(batch, partial(staged, layout, "object")):
                write_journal(layout.journal, [*vault.unfinished, record], batch)
                branch_lock.fill(refs.ref_content(head), batch)
                checkout = Checkout(layout, repo, commit.tree, record.stale, index_lock, batch)
            self._move_branch(head, commit.author, branch_lock)
            # The save is safe. Nothing below may fail it.
            with self._or_later(record), Batch() as batch:
                with self._or_later(record):  # caught here too, so that the catalog still follows
                    checkout.publish(batch)
                update_derived(vault, self.start, commit, list(superseded), written)
                batch.finish()
                if not vault.unfinished:
                    clear_journal(layout.journal)
        return True

    def _move_branch(self, head: str, author: str, lock: LockFile) -> None:
        repo = self.vault.repo
        try:
            with Batch() as batch:
                lock.publish(batch)
                with suppress(OSError):
                    for ref in (self.branch, "HEAD") if head != self.start else ():
                        refs.log_move(repo.git_dir, ref, self.start, head, author, "gitstate")
        except OSError as error:
            if head == self.start or repo.ref(self.branch) != head:
                raise
            self.warnings.append(f"The commit was made, but a power cut now could undo it: {error}.")

    @contextmanager
    def _or_later(self, record: Record) -> Iterator[None]:
        """On failure, leave the record in the journal for recovery to finish."""
        try:
            yield
        except OSError as error:
            if record not in self.vault.unfinished:
                self.vault.unfinished.append(record)
                self.warnings.append(f"The commit is safe, but its working file will be written later: {error}.")
