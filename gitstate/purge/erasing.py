"""Applying purges on this machine, whether they were made here or arrived from the remote."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import StoreBusy, SyncFailure
from gitstate.git import refs
from gitstate.git.packing import store_pending
from gitstate.merging.incoming import integrate, summarize
from gitstate.purge.grafting import Graft
from gitstate.purge.loose_files import scrub_files
from gitstate.purge.moved import keep_late_edits
from gitstate.purge.records import is_undone, target_at, with_later_names
from gitstate.purge.rewriting import Rewriter, Target, Tips, rewriter_for
from gitstate.session import Session
from gitstate.store.indexer import advance
from gitstate.store.partial import make_whole
from gitstate.store.pruning import keep_reachable, keep_stashes
from gitstate.store.purges import places_in, purge_records
from gitstate.store.states.backups import remove_backups
from gitstate.store.vault import Vault
from gitstate.store.workdir.journal import unfinished
from gitstate.store.write import write
from gitstate.store.write.transaction import Transaction


def check_not_undone(vault: Vault, tip: str) -> None:
    objects = vault.objects
    records = purge_records(objects, vault.repo.head()) | purge_records(objects, tip)
    if any(is_undone(objects, record, tip) for record in records.values()):
        raise SyncFailure(
            "The remote holds content that was purged, so sync has stopped. Run the same `gitstate purge` again."
        )


def pending_records(vault: Vault, tip: str) -> list[str]:
    """The purges in a commit that this machine has yet to apply."""
    objects, head = vault.objects, vault.repo.head()
    ours = purge_records(objects, head)
    # One that HEAD already has may have come by `git pull`, which merges it with the old history.
    return [
        blob for name, blob in purge_records(objects, tip).items() if name not in ours or is_undone(objects, blob, head)
    ]


def _marker(vault: Vault) -> str:
    return f"{vault.layout.kept}/purge-unfinished"


def is_unfinished(vault: Vault) -> bool:
    return os.path.exists(_marker(vault))


class _Dropped(NamedTuple):
    target: Target
    rewriter: Rewriter
    head: str | None  # as the rewriter was given it


class Applied(NamedTuple):
    """Purges from the remote."""

    targets: list[Target]  # those that removed anything here
    received: dict[str, str]  # by project, what came in with them


class _Erasure:
    """New history for every ref. Saves may go on while it is made: only `land` holds the store's lock for long.

    The branch moves last and the old objects go only after that, so an interrupted run can be repeated.
    """

    def __init__(self, vault: Vault, session: Session) -> None:
        self._vault, self._session = vault, session
        self._take_tips()
        self.dropped: list[_Dropped] = []

    def _take_tips(self) -> None:
        with self._vault.locked():
            write(self._vault, self._session, Transaction.commit_hand_edits)
            keep_stashes(self._vault)
            self._branch, self._old = self._vault.repo.branch(), self._vault.repo.tips()
        self.tips: Tips = dict(self._old)

    def drop(self, target: Target, rewriter: Rewriter | None = None, since: str | None = None) -> None:
        """A `rewriter` that has already been through the history up to `since` has only the rest to do."""
        objects, head = self._vault.objects, self.tips.get(self._branch)
        widened = with_later_names(objects, target, head, since)
        if not rewriter or set(widened.names) != set(target.names):
            rewriter = rewriter_for(objects, widened, self._session.progress)
        self.tips = rewriter.tips(self.tips)
        if head and (new_head := rewriter.rewritten(head)):  # the branch that is checked out keeps its name
            self.tips.pop(rewriter.ref(self._branch) or "", None)
            self.tips[self._branch] = new_head
        store_pending(objects)
        self.dropped.append(_Dropped(widened, rewriter, head))

    def catch_up(self) -> None:
        """Take in what was saved meanwhile. The caller holds the store's lock, until it has landed."""
        done, self.dropped = self.dropped, []
        self._take_tips()
        for target, rewriter, head in done:
            self.drop(target, rewriter, head)

    def land(self, remote_tip: str | None) -> Applied:
        vault = self._vault
        vault.objects.flush()
        for each in self.dropped:
            scrub_files(vault, each.rewriter)
        disk.replace(_marker(vault), b"")
        for ref in sorted((self._old.keys() | self.tips.keys()) - {self._branch}, key=lambda ref: ref not in self.tips):
            if ref in self.tips:
                vault.repo.set_ref(ref, self.tips[ref])
            else:
                refs.delete_ref(vault.layout.git_dir, ref)

        def switch(transaction: Transaction) -> None:
            if transaction.head != self._old.get(self._branch):
                raise StoreBusy("git moved the store's branch during the purge. Run it again.")
            transaction.head = self.tips.get(self._branch)
            if remote_tip:
                integrate(transaction, remote_tip)

        head = write(vault, self._session, switch).head
        return Applied([each.target for each in self.dropped], summarize(vault, self.tips.get(self._branch), head))


def apply_own_purge(vault: Vault, session: Session, target: Target, rewriter: Rewriter, tip: str) -> None:
    """Drop the content from every ref, and join `tip`, the history that `rewriter` made. Unpushed saves are kept."""
    erasure = _Erasure(vault, session)
    erasure.drop(target, rewriter)
    with vault.locked():
        erasure.catch_up()
        erasure.land(tip)
    finish_purge(vault)


def apply_records(vault: Vault, session: Session, records: Iterable[str], tip: str, pushed: str | None) -> Applied:
    """Like `apply_own_purge`, for purges from the remote. `pushed` is its tip when it was last merged."""
    erasure = _Erasure(vault, session)
    for record in records:
        try:
            target = target_at(vault.objects, places_in(vault.objects, record))
        except (LookupError, TypeError) as error:
            raise SyncFailure("The remote holds a purge record that makes no sense, so sync has stopped.") from error
        if target.text or target.names:
            erasure.drop(target)
    if not erasure.dropped:
        return Applied([], {})
    with vault.locked():
        erasure.catch_up()
        if pushed:
            keep_late_edits(vault, [name for each in erasure.dropped for name in each.target.names], pushed, tip)
        applied = erasure.land(tip)
    finish_purge(vault)
    return applied


def graft_partial_history(vault: Vault, session: Session, records: list[str], tip: str | None) -> Applied:
    """Like `apply_records`, for a store that cannot be made whole. It ends up whole, without what nobody has."""
    with vault.locked():
        erasure = _Erasure(vault, session)
        with vault.objects.without_shallow_marks():
            graft = Graft(vault, erasure.tips, tip)
            erasure.tips = graft.tips
            for target in graft.targets(records):
                erasure.drop(target)
            erasure.tips = graft.attached(erasure.tips, [each.rewriter for each in erasure.dropped])
        applied = erasure.land(tip)
        finish_purge(vault)
        return applied


def finish_purge(vault: Vault) -> None:
    """Destroy the old objects and everything derived from them."""
    if not is_unfinished(vault):
        return
    layout = vault.layout
    with vault.locked():
        if not make_whole(vault):  # the branch has not moved yet, so the next sync starts over
            disk.remove(_marker(vault))
            return
    keep_reachable(vault)
    with vault.locked():
        disk.remove_tree(f"{layout.kept}/damaged")
        remove_backups(layout)
        vault.discard_catalog()
        for name in disk.names_in(layout.cache):
            if os.path.isdir(path := f"{layout.cache}/{name}"):
                disk.remove_tree(path)
            elif not name.endswith(("lock", ".request")):
                disk.remove(path)
        if not unfinished(layout, vault.repo):
            disk.replace(layout.journal, b"\n")
        disk.remove(_marker(vault))
        advance(vault)
