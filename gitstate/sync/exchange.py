"""A conversation with the remote: fetching, taking in what came, and pushing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from gitstate.errors import SyncFailure
from gitstate.git import refs
from gitstate.git.ancestry import commits_between, is_ancestor, parents_first
from gitstate.git.commits import peel, read_commit
from gitstate.merging.incoming import integrate, summarize
from gitstate.model.names import is_portable
from gitstate.model.redact import redact
from gitstate.purge import erasing
from gitstate.purge.moved import commit_late_edits
from gitstate.purge.rewriting import Target
from gitstate.session import Session
from gitstate.store.partial import make_whole
from gitstate.store.vault import Vault
from gitstate.store.write import write
from gitstate.store.write.transaction import Transaction
from gitstate.sync import remote
from gitstate.sync.outgoing import check_for_secrets
from gitstate.sync.privacy import check_before_push
from gitstate.sync.route import Route
from gitstate.sync.status import ONCE_PUSHED, SYNCED, local_tags, note_attempt
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update
from gitstate.text.wording import counted, quoted

_OFFERED_ANCESTORS = 20
_HOSTS_OWN_REFS = ("refs/pull/", "refs/merge-requests/", "refs/pull-requests/", "refs/keep-around/", "refs/pipelines/")


class Options(NamedTuple):
    rejoin: bool = False  # accept a remote whose history was rewritten
    allow_secrets: bool = False
    is_purging: bool = False  # fetch every ref, and push rewritten history
    fetched: Sequence[str] = ()  # commits whose whole history is here already


class Exchange:
    def __init__(self, vault: Vault, session: Session, route: Route, transport: Transport, options: Options) -> None:
        self.vault, self.session, self.route, self.transport, self.options = vault, session, route, transport, options
        self.configured = remote.configured_branch(vault)
        self.advertised = Advertised({}, None)
        self.notes: list[str] = []
        self.received: dict[str, str] = {}
        self.purged: list[Target] = []  # by purges that came from the remote

    @property
    def branch(self) -> str:
        return remote.choose_branch(self.configured, self.advertised)

    @property
    def tip(self) -> str | None:
        return self.advertised.refs.get(self.branch)

    @property
    def pushes_where_it_fetches(self) -> bool:
        return self.route.fetch_url in self.route.push_urls

    def rewritable_refs(self) -> dict[str, str]:
        """The remote's refs that a push can move."""
        return {
            ref: oid
            for ref, oid in self.advertised.refs.items()
            if ref.startswith("refs/") and refs.is_valid_ref(ref) and not ref.startswith(_HOSTS_OWN_REFS)
        }

    def _tracking_ref(self) -> str:
        return self.branch.replace("refs/heads/", "refs/remotes/origin/", 1)

    def _last_seen(self) -> str | None:
        return self.vault.repo.ref(SYNCED) or self.vault.repo.ref(self._tracking_ref())

    def _commits_to_offer(self) -> list[str]:
        if self.vault.is_partial:  # the remote would take it that we have their history
            return []
        offered = [commit for commit in (self._last_seen(), self.vault.repo.head()) if commit]
        if not self._last_seen():  # histories may be related all the same, as after moving to another host
            while 0 < len(offered) < _OFFERED_ANCESTORS and (
                parents := read_commit(self.vault.objects, offered[-1]).parents
            ):
                offered.append(parents[0])
        return [*offered, *self.options.fetched]

    def fetch(self) -> None:
        """Download the remote's branch; for a purge or a partial clone, all its refs."""
        offered, wants_all = self._commits_to_offer(), self.options.is_purging or self.vault.is_partial

        def wanted(advertised: Advertised) -> list[str]:
            self.advertised = advertised
            tips = [self.tip, *self.rewritable_refs().values()] if wants_all else [self.tip]
            return [tip for tip in dict.fromkeys(tips) if tip and tip not in offered]

        self.advertised = self.transport.fetch(self.vault.objects, offered, wanted)

    def pull(self) -> None:
        vault = self.vault
        self.fetch()
        tip = self.tip
        if tip and not self.options.is_purging:
            erasing.check_not_undone(vault, tip)
        is_whole = make_whole(vault)
        if tip and (records := erasing.pending_records(vault, tip)):
            with suppress(SyncFailure, Raced):  # in case the purge was interrupted; this machine may only read there
                self.prune()
            if is_whole:
                purged, received = erasing.apply_records(vault, self.session, records, tip, self._last_seen())
            else:
                purged, received = erasing.graft_partial_history(vault, self.session, records, tip)
            self.received |= received
            if purged:
                self.purged += purged
                self.notes.append(f"Applied {counted(len(purged), 'purge')} from another machine.")
                self._fetch_again_what_was_pruned()
        self._check_continuity()
        if vault.is_partial:
            erasing.graft_partial_history(vault, self.session, [], tip)
            self._fetch_again_what_was_pruned()
            self.notes.append("This was a shallow or partial clone, and the remote lacks its earlier history too.")

        def take_in(transaction: Transaction) -> tuple[str | None, list[str]]:
            transaction.commit_hand_edits()
            before, notes = transaction.head, integrate(transaction, tip) if tip else []
            return before, notes + commit_late_edits(transaction)

        written = write(vault, self.session, take_in)
        before, notes = written.result
        self.notes += written.warnings + notes
        self.received |= summarize(vault, before, written.head)
        if tip:
            self.remember(tip)
        self._take_tags()
        note_attempt(vault.layout, fetched=time.time())

    def _fetch_again_what_was_pruned(self) -> None:
        """No ref here holds the remote's other branches, and a purge needs them."""
        objects = self.vault.objects
        if self.options.is_purging and not all(map(objects.find, self.rewritable_refs().values())):
            raise Raced("its other branches must be fetched again")

    def _check_continuity(self) -> None:
        objects, seen, tip, shown = self.vault.objects, self._last_seen(), self.tip, self.transport.shown
        if tip and (not seen or self.options.rejoin):
            remote.check_content(objects, tip, shown)
        if not seen or (tip and is_ancestor(objects, seen, tip)):
            return
        if self.options.rejoin:
            remote.remember_as_pushed(self.vault, seen)
            return
        # Where pushes go to another address, the one that is fetched from may be a copy that lags behind.
        if not self.pushes_where_it_fetches and (not tip or is_ancestor(objects, tip, seen)):
            return
        raise SyncFailure(
            f"The history of {shown} was {'rewritten' if tip else 'emptied'}, so sync has stopped; both sides are "
            "as they were. To keep everything and put it back there, run `gitstate sync --rejoin`. To use another "
            "remote, `gitstate remote URL`. To follow the rewrite and give up what it dropped, run `git fetch` and "
            "`git reset --hard @{upstream}` in the store, then `gitstate sync --rejoin`."
        )

    def remember(self, tip: str) -> None:
        with self.vault.locked():
            for ref in (SYNCED, self._tracking_ref()):
                self.vault.repo.set_ref(ref, tip)

    def _take_tags(self) -> None:
        vault = self.vault
        for ref, commit in self.rewritable_refs().items():
            fits_every_system = len(ref.encode()) < 240 and all(map(is_portable, ref.split("/")))
            if not ref.startswith("refs/tags/") or not fits_every_system:
                continue
            if (ours := vault.repo.ref(ref)) not in (None, commit):
                label = quoted(ref.removeprefix("refs/tags/"))
                self.notes.append(f"The tag {label} names another version on the remote. `git tag -d` gives up yours.")
            elif not ours and vault.catalog.history.rank_of(commit):
                with vault.locked(), suppress(NotADirectoryError, IsADirectoryError, FileExistsError):
                    vault.repo.swap(ref, None, commit)

    def new_tags(self) -> dict[str, Update]:
        updates = {}
        for ref, commit in local_tags(self.vault).items():
            if ref in self.advertised.refs or not self.vault.catalog.history.rank_of(commit):
                continue
            if redact(ref) == ref:
                updates[ref] = Update(None, commit)
            else:
                self.notes.append(f"The tag {quoted(redact(ref))} looks like a secret, so it stays on this machine.")
        return updates

    def _destinations(self) -> Iterator[Transport]:
        """The address that is fetched from comes last: once it has a push, other machines act on that."""
        for url in self.route.push_urls:
            if url != self.route.fetch_url:
                with closing(self.route.open(url)) as transport:
                    yield transport
        if self.pushes_where_it_fetches:
            yield self.transport

    def push(self, head: str, others: dict[str, Update]) -> int:
        """Move the remote's branch from the tip last fetched to `head`. Returns how many saves went."""
        saves = 0
        for transport in self._destinations():
            updates = {self.branch: Update(self.tip, head)} | others
            if transport is not self.transport:
                updates = self._for_another_address(transport, updates)
            saves = max(saves, self._push_to(transport, updates))
        return saves

    def _for_another_address(self, transport: Transport, updates: dict[str, Update]) -> dict[str, Update]:
        """It may be another way to the same repository, or a copy that is behind."""
        objects = self.vault.objects
        theirs = transport.fetch(objects, [], lambda _: []).refs
        tip, head = theirs.get(self.branch), updates[self.branch].new or ""
        if tip and not (objects.find(tip) and (self.options.is_purging or is_ancestor(objects, tip, head))):
            raise Raced(f"{transport.shown} has commits that {self.transport.shown} lacks")
        return {
            ref: Update(theirs.get(ref), new)
            for ref, (_, new) in updates.items()
            if ref == self.branch or ref not in theirs or self.options.is_purging
        }

    def _push_to(self, transport: Transport, updates: dict[str, Update]) -> int:
        vault, objects = self.vault, self.vault.objects
        old_tip, head = updates[self.branch]
        updates = {ref: update for ref, update in updates.items() if update.old != update.new}
        if not updates:
            return 0
        commits = commits_between(objects, [old_tip], head)
        if self.options.is_purging:  # it sends nothing that the remote lacks, but other branches too
            on_the_branch = {commit.id for commit in parents_first(objects, [head])}
            tips = (peel(objects, new) for _, new in updates.values() if new)
            commits += parents_first(objects, tips, on_the_branch.__contains__)
        elif not self.options.allow_secrets:
            check_for_secrets(vault, commits_between(objects, [old_tip, self.tip, vault.repo.ref(ONCE_PUSHED)], head))
        self.notes += check_before_push(vault, self.route, self.session.warn)
        transport.push(objects, commits, updates)
        return sum(len(commit.parents) < 2 for commit in commits)

    def prune(self) -> None:
        for transport in self._destinations():
            transport.prune()


@contextmanager
def connected(vault: Vault, session: Session, options: Options) -> Iterator[Exchange]:
    route = Route(vault)
    with closing(route.open()) as transport:
        yield Exchange(vault, session, route, transport, options)
