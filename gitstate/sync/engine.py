"""One sync: fetch, merge, push, and again if another machine pushed in between. It never forces."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, TypeVar

from gitstate import disk
from gitstate.errors import GitstateError, NotFound, StoreBusy, SyncFailure
from gitstate.git import refs, trees
from gitstate.git.ancestry import commits_between, is_ancestor
from gitstate.git.commits import read_commit, tree_of
from gitstate.model.changes import changes_between, headline
from gitstate.model.names import is_portable, name_key
from gitstate.model.state import EMPTY, FORMER_NAMES, NAME, State
from gitstate.model.text import quoted
from gitstate.store.layout import folder_of
from gitstate.store.projects import conflicted
from gitstate.store.revisions import VERSION_LENGTH, rank_of
from gitstate.store.states import named, state_or_none
from gitstate.store.transaction import Transaction, write
from gitstate.store.vault import Vault
from gitstate.sync import remote
from gitstate.sync.erasing import apply_purges, check_not_undone, finish_purge
from gitstate.sync.incoming import commit_hand_edits, integrate
from gitstate.sync.outgoing import check_for_secrets
from gitstate.sync.status import SYNCED, note_attempt, read_attempts, remote_url, unpushed
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update

T = TypeVar("T")

_ATTEMPTS = 8
_OFFERED_ANCESTORS = 20


class Synced(NamedTuple):
    remote: str
    version: str  # the commit that both sides now have
    received: dict[str, str]  # by project, what changed here
    sent: dict[str, str]
    saves_sent: int
    conflicts: list[str]  # the projects that have any
    notes: list[str]


@contextmanager
def sync_turn(vault: Vault) -> Iterator[None]:
    """One sync or purge at a time. This is not the store's lock: saves go on meanwhile."""
    lock = disk.Lock(f"{vault.layout.cache}/sync.lock")
    if not lock.acquire(vault.settings.number("timeout") * 2 + 5):
        raise StoreBusy("Another sync is still running. Try again in a moment.")
    try:
        finish_purge(vault)
        yield
    finally:
        lock.release()


class Exchange:
    """A conversation with the remote."""

    def __init__(self, vault: Vault, url: str, transport: Transport, *, rejoin: bool, fetched: Sequence[str]) -> None:
        self.vault, self.url, self.transport, self.rejoin = vault, url, transport, rejoin
        self._fetched = fetched
        self.configured = remote.configured_branch(vault)
        self.advertised = Advertised({}, None)
        self.notes: list[str] = []
        self.received: dict[str, str] = {}

    @property
    def branch(self) -> str:
        return remote.choose_branch(self.configured, self.advertised)

    @property
    def tip(self) -> str | None:
        return self.advertised.refs.get(self.branch)

    def _tracking_ref(self) -> str:
        return self.branch.replace("refs/heads/", "refs/remotes/origin/", 1)

    def _last_seen(self) -> str | None:
        return self.vault.repo.ref(SYNCED) or self.vault.repo.ref(self._tracking_ref())

    def pull(self, *, is_purging: bool) -> None:
        vault = self.vault
        offered = [commit for commit in (self._last_seen(), vault.repo.head()) if commit]
        if not self._last_seen():  # histories may be related all the same, as after moving to another host
            while (
                offered
                and len(offered) < _OFFERED_ANCESTORS
                and (parents := read_commit(vault.objects, offered[-1]).parents)
            ):
                offered.append(parents[0])
        offered += self._fetched

        def wanted(advertised: Advertised) -> list[str]:
            tip = advertised.refs.get(remote.choose_branch(self.configured, advertised))
            return [tip] if tip and tip not in offered else []

        self.advertised = self.transport.fetch(vault.objects, offered, wanted)
        tip = self.tip
        if tip:
            if not is_purging:
                check_not_undone(vault, tip)
            self.notes += apply_purges(vault, tip)
        self._check_continuity()

        def take_in(transaction: Transaction) -> tuple[str | None, list[str]]:
            commit_hand_edits(transaction)
            return transaction.head, integrate(transaction, tip) if tip else []

        (before, notes), transaction = write(vault, take_in)
        self.notes += transaction.warnings + notes
        self.received |= summarize(vault, before, transaction.head)
        if tip:
            self.remember(tip)
        self._take_tags()
        note_attempt(vault.layout, fetched=time.time())

    def _check_continuity(self) -> None:
        objects, seen, tip, shown = self.vault.objects, self._last_seen(), self.tip, self.transport.shown
        if tip and (not seen or self.rejoin):
            remote.check_content(objects, tip, shown)
        if seen and not self.rejoin and not (tip and is_ancestor(objects, seen, tip)):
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
        for ref, commit in self.advertised.refs.items():
            if ref.startswith("refs/tags/") and refs.is_valid_ref(ref) and vault.repo.ref(ref) not in (None, commit):
                self.notes.append(
                    f"The tag {quoted(ref[10:])} names another version on the remote. `git tag -d` gives up yours."
                )
            is_sound = ref.startswith("refs/tags/") and refs.is_valid_ref(ref) and all(map(is_portable, ref.split("/")))
            if is_sound and len(ref.encode()) < 240 and not vault.repo.ref(ref) and rank_of(vault.catalog, commit):
                with vault.locked(), suppress(NotADirectoryError, IsADirectoryError, FileExistsError):
                    vault.repo.swap(ref, None, commit)

    def new_tags(self) -> dict[str, Update]:
        vault = self.vault
        tags = {ref: vault.repo.ref(ref) for ref in refs.ref_names(vault.layout.git_dir, "refs/tags/")}
        return {
            ref: Update(None, commit)
            for ref, commit in tags.items()
            if commit and ref not in self.advertised.refs and rank_of(vault.catalog, commit)
        }

    def push(self, head: str, others: dict[str, Update], *, is_rewrite: bool = False) -> int:
        """Move the remote's branch from the tip last fetched to `head`. Returns how many saves went."""
        objects = self.vault.objects
        commits = commits_between(objects, [self.tip], head)
        updates = ({self.branch: Update(self.tip, head)} if head != self.tip else {}) | others
        if updates:
            if not is_rewrite:  # which holds nothing that the remote lacks
                check_for_secrets(objects, commits)
            self.notes += remote.ensure_private(self.vault, self.url)
            self.transport.push(objects, commits, updates)
        return sum(len(commit.parents) < 2 for commit in commits)


def with_remote(
    vault: Vault,
    work: Callable[[Exchange], T],
    *,
    rejoin: bool = False,
    is_purging: bool = False,
    fetched: Sequence[str] = (),
) -> T:
    """Pull, then run `work`, and both again for as long as the remote moves in between. Records the outcome."""
    if not (url := remote_url(vault)):
        raise SyncFailure("No remote is set, so nothing leaves this machine. Set one with `gitstate remote URL`.")
    note_attempt(vault.layout, started=time.time())
    try:
        with closing(remote.connect(vault, url)) as transport:
            exchange = Exchange(vault, url, transport, rejoin=rejoin, fetched=fetched)
            attempts = read_attempts(vault.layout)
            # Only where the last sync worked: a host may count failed logins.
            if attempts.succeeded and not attempts.failures and unpushed(vault):
                transport.expect_push()
            for attempt in range(_ATTEMPTS):
                exchange.pull(is_purging=is_purging)
                try:
                    result = work(exchange)
                    break
                except Raced as race:
                    if attempt == _ATTEMPTS - 1:
                        raise transport.failure(f"its branch kept moving, or is locked. {race}") from race
                    time.sleep(random.uniform(0, 0.02 * 2**attempt))
    except NotFound:
        raise
    except (GitstateError, OSError) as error:
        note_attempt(
            vault.layout, finished=time.time(), error=str(error), failures=read_attempts(vault.layout).failures + 1
        )
        raise
    notes = {"notes": exchange.notes} if exchange.notes else {}
    note_attempt(vault.layout, finished=time.time(), succeeded=time.time(), error="", failures=0, **notes)
    return result


def send(exchange: Exchange) -> Synced:
    vault = exchange.vault
    tags = exchange.new_tags()  # before the head is read, so that the head holds them
    tip, head = exchange.tip, vault.repo.head()
    if tip and not (head and is_ancestor(vault.objects, tip, head)):
        raise Raced("The store was reset meanwhile")
    count = exchange.push(head, tags) if head else 0
    if head:
        exchange.remember(head)
    version, sent = (head or "")[:VERSION_LENGTH], summarize(vault, tip, head)
    return Synced(exchange.transport.shown, version, exchange.received, sent, count, conflicted(vault), exchange.notes)


def sync(vault: Vault, *, rejoin: bool = False) -> Synced:
    with sync_turn(vault):
        return with_remote(vault, send, rejoin=rejoin)


def join(vault: Vault, url: str, *, allow_public: bool) -> Synced:
    """Check a remote, make it the store's, and sync."""
    with sync_turn(vault):
        notes, fetched = remote.set_remote(vault, url, allow_public=allow_public)
        synced = with_remote(vault, send, fetched=fetched)
    return synced._replace(notes=notes + synced.notes)


def summarize(vault: Vault, old: str | None, new: str | None) -> dict[str, str]:
    """By project, what changed between two commits."""
    objects = vault.objects
    sides: tuple[dict[str, State], dict[str, State]] = {}, {}
    for path, *entries in trees.changed_files(objects, tree_of(objects, old), tree_of(objects, new)):
        for side, entry in zip(sides, entries, strict=True):
            if folder_of(path) and entry and entry.is_file and (state := state_or_none(objects, entry.id)):
                side[name_key((state := named(path, state))[NAME])] = state
    summary = {}
    for after in sides[1].values():
        keys = map(name_key, [after[NAME], *reversed(after.get(FORMER_NAMES, []))])
        before = next((sides[0][key] for key in keys if key in sides[0]), EMPTY)
        summary[after[NAME]] = headline(changes_between(before, after)) or "updated"
    return summary
