"""What is known about the remote without asking it, and when to ask again."""

import json
import time
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.git import refs
from gitstate.git.objects import Objects
from gitstate.store.layout import Layout
from gitstate.store.vault import Vault
from gitstate.text.wording import counted

# The remote's tip when it was last merged. Unlike `origin/main`, the user's `git fetch` cannot force it elsewhere.
SYNCED = "refs/gitstate/synced"
# The same for a remote that has since been replaced or rewritten.
ONCE_PUSHED = "refs/gitstate/once-pushed"
_LONGEST_BACKOFF = 600
_FETCH_WAIT = 1.9


class Attempts(NamedTuple):
    started: float = 0
    fetched: float = 0
    finished: float = 0
    succeeded: float = 0
    privacy_checked: float = 0
    tags_sent: str = ""  # their `tags_digest`
    failures: int = 0
    error: str = ""
    notes: list[str] = []  # noqa: RUF012 (never changed in place)

    @property
    def retry_in(self) -> float:
        backoff = min(2 ** min(self.failures, 20), _LONGEST_BACKOFF) if self.failures else 0
        waited = time.time() - self.finished
        return max(0, backoff - waited) if waited >= 0 else 0

    @property
    def is_fetching(self) -> bool:
        return self.started > max(self.fetched, self.finished)

    def is_fetch_due(self, interval: float) -> bool:
        return not self.retry_in and (bool(self.failures) or not 0 <= time.time() - self.started < interval)


def read_attempts(layout: Layout) -> Attempts:
    known = disk.read_cache(f"{layout.cache}/sync.json")
    return Attempts(**{field: known[field] for field in Attempts._fields if field in known})


def note_attempt(layout: Layout, **changes: object) -> None:
    disk.write_cache(f"{layout.cache}/sync.json", read_attempts(layout)._asdict() | changes)


def is_fetch_expected(vault: Vault) -> bool:
    """Whether `fetch_if_due` would wait."""
    if not vault.settings.syncs_itself:
        return False
    attempts = read_attempts(vault.layout)
    return attempts.is_fetch_due(vault.settings.number("fetchInterval")) or attempts.is_fetching


def fetch_if_due(vault: Vault, start_worker: Callable[[], None]) -> list[str]:
    """Have the background fetch, and wait a moment for it. Returns a warning if that was not long enough."""
    if not vault.settings.syncs_itself or vault.read_only:
        return []
    asked, attempts = time.time(), read_attempts(vault.layout)
    if attempts.is_fetch_due(vault.settings.number("fetchInterval")):
        start_worker()
    elif attempts.is_fetching:
        asked = attempts.started
    else:
        return []
    waited_already = max(0, time.time() - asked)
    deadline = time.monotonic() + _FETCH_WAIT - waited_already
    while max((attempts := read_attempts(vault.layout)).fetched, attempts.finished) < asked:
        if time.monotonic() > deadline:
            return ["The remote did not answer within two seconds, so other machines' latest work may be missing."]
        time.sleep(0.01)
    return []


@lru_cache(1)
def _unpushed(objects: Objects, head: str | None, pushed: tuple[str | None, ...]) -> frozenset[str]:
    if head in pushed:
        return frozenset()
    from gitstate.git.ancestry import commits_between

    commits = commits_between(objects, pushed, head)
    return frozenset(commit.id for commit in commits if len(commit.parents) < 2)


def unpushed(vault: Vault) -> frozenset[str]:
    """The saves that the remote is not known to have."""
    if not vault.settings.has_remote:
        return frozenset()
    known = (SYNCED, "refs/remotes/origin/main", "refs/remotes/origin/master")
    return _unpushed(vault.objects, vault.repo.head(), tuple(map(vault.repo.ref, known)))


def local_tags(vault: Vault) -> dict[str, str]:
    names = refs.ref_names(vault.layout.git_dir, "refs/tags/")
    return {ref: oid for ref in names if (oid := vault.repo.ref(ref))}


def tags_digest(vault: Vault) -> str:
    tags = local_tags(vault)
    return sha256(json.dumps(tags).encode()).hexdigest()[:16] if tags else ""


def has_something_to_push(vault: Vault) -> bool:
    return bool(unpushed(vault)) or tags_digest(vault) != read_attempts(vault.layout).tags_sent


def is_push_due(vault: Vault) -> bool:
    return vault.settings.syncs_itself and not read_attempts(vault.layout).retry_in and has_something_to_push(vault)


def sync_warnings(vault: Vault) -> list[str]:
    if not vault.settings.has_remote:
        return []
    attempts, waiting = read_attempts(vault.layout), len(unpushed(vault))
    if waiting:
        pending = "yet." if vault.settings.syncs_itself else "(automatic sync is off)."
        return [f"{counted(waiting, 'save')} not pushed" + (f". {attempts.error}" if attempts.error else f" {pending}")]
    return [f"Other machines' work may be missing. {attempts.error}"] if attempts.error else []


def remote_url(vault: Vault) -> str:
    """git fetches from the first of several."""
    from gitstate.git.config import values_in

    return next(iter(values_in(f"{vault.layout.git_dir}/config", "remote.origin.url")), "")
