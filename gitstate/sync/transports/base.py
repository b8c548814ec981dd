"""What every transport does, and the deadline that it does it under."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from gitstate.errors import GitstateError, SyncFailure
from gitstate.git.commits import Commit
from gitstate.git.config import Config
from gitstate.git.objects import Objects
from gitstate.model.redact import redact
from gitstate.text.addresses import parse_address, without_credentials
from gitstate.text.wording import one_line

LONGEST_TRANSFER = 90  # times the timeout, for a remote that keeps trickling
# Megabytes can wait in the buffers of ssh and the network, where their progress cannot be seen. So this much data earns
# one more timeout, which by default allows for 10 kB a second.
_BYTES_A_TIMEOUT = 200_000
_LONGEST_CAUSE = 1500


class Advertised(NamedTuple):
    refs: dict[str, str]
    default_branch: str | None


class Update(NamedTuple):
    old: str | None
    new: str | None


class Raced(Exception):
    """A ref on the remote is no longer what the push was built on."""


class Transport(ABC):
    def __init__(self, url: str, config: Config, timeout: float) -> None:
        self.url = url
        self.address = parse_address(url)
        self.shown = without_credentials(url)
        self.config = config
        self.folder = os.path.dirname(config.git_dir)  # relative paths start from the store, as they do for git
        self.timeout = timeout
        self.secrets = [self.address.user.partition(":")[2]]
        self._last_activity = self._last_moment = 0.0

    def fetch(self, objects: Objects, haves: list[str], choose: Callable[[Advertised], list[str]]) -> Advertised:
        """List the remote's refs, and durably store the commits that `choose` picks from them."""
        return self._within_deadline(objects, lambda own: self._fetch(own, haves, choose))

    def push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        """Move refs, only from the given old values. Returns once the remote has confirmed. Raises Raced."""
        self._within_deadline(objects, lambda own: self._push(own, commits, updates))

    @abstractmethod
    def _fetch(self, objects: Objects, haves: list[str], choose: Callable[[Advertised], list[str]]) -> Advertised: ...

    @abstractmethod
    def _push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None: ...

    def _explain(self, error: Exception) -> str:
        return str(getattr(error, "strerror", None) or error) or type(error).__name__

    def expect_push(self) -> None:  # noqa: B027
        """A hint that lets a transport connect for the push while it fetches."""

    def prune(self) -> None:  # noqa: B027
        """Destroy the remote's unreachable objects, where that is in our power."""

    def close(self) -> None:  # noqa: B027 (only some transports hold anything)
        """Also stops work that is past its deadline."""

    def alive(self, *_: object) -> None:
        self._last_activity = max(self._last_activity, time.monotonic())

    def receiving(self, size: int) -> None:
        self._last_moment += self.timeout * size / _BYTES_A_TIMEOUT
        self.alive()

    def sending(self, size: int) -> None:
        self.receiving(size)
        self._last_activity += self.timeout * size / _BYTES_A_TIMEOUT

    @contextmanager
    def busy_locally(self) -> Iterator[None]:
        """Time spent on this machine is not the remote's silence."""
        self._last_activity = self._last_moment = time.monotonic() + self.timeout * LONGEST_TRANSFER
        yield
        self._last_activity = time.monotonic()

    def failure(self, cause: str) -> SyncFailure:
        for secret in filter(None, self.secrets):
            cause = cause.replace(secret, "***")
        # Hosts draw rules and frames around what they say, which dulwich turns into question marks.
        words = [without_credentials(word) for word in cause.split() if word.strip("-—─=*#_?") and word != "remote:"]
        cause = one_line(redact(" ".join(words)), _LONGEST_CAUSE)
        return SyncFailure(f"Cannot sync with {self.shown}: {cause.rstrip('.')}.")

    def _within_deadline[T](self, objects: Objects, work: Callable[[Objects], T]) -> T:
        """Work runs on a thread that can be abandoned, with its own view of the objects: even a path can hang."""
        outcome: Future[T] = Future()

        def run() -> None:
            own = Objects(objects.folder)
            own.on_read = self.alive
            try:
                outcome.set_result(work(own))
            except Exception as error:
                outcome.set_exception(error)
            finally:
                own.close()

        self._last_activity = time.monotonic()
        self._last_moment = self._last_activity + self.timeout * LONGEST_TRANSFER
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                left = min(self._last_activity + self.timeout, self._last_moment) - time.monotonic()
                if left <= 0:
                    raise self.failure(f"timed out: no answer for {self.timeout:g} seconds")
                thread.join(min(left, self.timeout))
            return outcome.result()
        except GitstateError, Raced, KeyboardInterrupt:
            self.close()
            raise
        except Exception as error:  # dulwich, urllib3 and the system each have their own
            raise self.failure(self._explain(error)) from None
