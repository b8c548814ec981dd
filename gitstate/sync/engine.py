"""One sync: fetch, merge, push, and again if another machine pushed in between. It never forces."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gitstate.errors import BadInput, GitstateError, StoreBusy, SyncFailure
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import short_id
from gitstate.merging.incoming import summarize
from gitstate.purge.erasing import finish_purge
from gitstate.session import Session
from gitstate.store.partial import make_whole
from gitstate.store.vault import Vault
from gitstate.sync import remote
from gitstate.sync.exchange import Exchange, Options, connected
from gitstate.sync.status import note_attempt, read_attempts, tags_digest, unpushed
from gitstate.sync.transports.base import Raced

_ATTEMPTS = 8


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
    with vault.layout.lock("sync") as turn:
        if not turn.acquire(vault.settings.number("timeout") * 2 + 5):
            raise StoreBusy("Another sync is still running. Try again in a moment.")
        finish_purge(vault)
        yield


def with_remote[T](vault: Vault, session: Session, work: Callable[[Exchange], T], options: Options) -> T:
    """Pull, then run `work`, and both again for as long as the remote moves in between. Records the outcome."""
    if not vault.settings.has_remote:
        raise SyncFailure("No remote is set, so nothing leaves this machine. Set one with `gitstate remote URL`.")
    note_attempt(vault.layout, started=time.time())
    try:
        with connected(vault, session, options) as exchange:
            attempts = read_attempts(vault.layout)
            # Only where the last sync worked: a host may count failed logins.
            if attempts.succeeded and not attempts.failures and unpushed(vault) and exchange.pushes_where_it_fetches:
                exchange.transport.expect_push()
            for attempt in range(_ATTEMPTS):
                try:
                    exchange.pull()
                    result = work(exchange)
                    break
                except Raced as race:
                    if attempt == _ATTEMPTS - 1:
                        raise exchange.transport.failure(f"its branch kept moving, or is locked. {race}") from race
                    time.sleep(random.uniform(0, 0.02 * 2**attempt))
    except BadInput:  # a purge that was refused says nothing about the remote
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
    # Both before the head is read, so that the head holds the tags.
    tags_now, tags = tags_digest(vault), exchange.new_tags()
    tip, head = exchange.tip, vault.repo.head()
    if tip and not (head and is_ancestor(vault.objects, tip, head)):
        raise Raced("The store was reset meanwhile")
    count = exchange.push(head, tags) if head else 0
    if head:
        exchange.remember(head)
    if tags_now != read_attempts(vault.layout).tags_sent:
        note_attempt(vault.layout, tags_sent=tags_now)
    sent, conflicts = summarize(vault, tip, head), vault.catalog.projects.conflicted()
    return Synced(exchange.transport.shown, short_id(head), exchange.received, sent, count, conflicts, exchange.notes)


def sync(vault: Vault, session: Session, options: Options) -> Synced:
    with sync_turn(vault):
        return with_remote(vault, session, send, options)


def join(vault: Vault, session: Session, url: str, *, allow_public: bool, confirm: remote.Confirm | None) -> Synced:
    """Check a remote, make it the store's, and sync."""
    with sync_turn(vault):
        if vault.is_partial and vault.settings.has_remote:
            _fetch_earlier_history(vault, session)
        notes, fetched = remote.set_remote(vault, url, allow_public=allow_public, warn=session.warn, confirm=confirm)
        synced = with_remote(vault, session, send, Options(fetched=fetched))
    return synced._replace(notes=notes + synced.notes)


def _fetch_earlier_history(vault: Vault, session: Session) -> None:
    """Only the remote that a shallow or partial clone came from has the rest."""
    try:
        with connected(vault, session, Options()) as exchange:
            exchange.fetch()
    except SyncFailure as error:
        raise SyncFailure(
            f"The store is a shallow or partial clone, and its earlier history must be fetched first. {error} "
            "To go on without it, run `gitstate remote --remove` first."
        ) from error
    make_whole(vault)
