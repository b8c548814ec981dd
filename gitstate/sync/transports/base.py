"""What every transport does, and the deadline that it does it under."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from gitstate.errors import GitstateError, SyncFailure
from gitstate.git.commits import Commit
from gitstate.git.objects import Objects
from gitstate.model.addresses import parse_address, without_credentials
from gitstate.model.redact import redact
from gitstate.model.text import one_line

T = TypeVar("T")

_LONGEST_TRANSFER = 90  # times the timeout, for a remote that keeps trickling


class Advertised(NamedTuple):
    refs: dict[str, str]
    default_branch: str | None


class Update(NamedTuple):
    old: str | None
    new: str | None


class Raced(Exception):
    """A ref on the remote is no longer what the push was built on."""


class Transport(ABC):
    def __init__(self, url: str, config_path: str, timeout: float) -> None:
        self.url = url
        self.address = parse_address(url)
        self.shown = without_credentials(url)
        self.config_path = config_path
        self.timeout = timeout
        self.secrets = [self.address.user.partition(":")[2]]
        self._last_activity = 0.0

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

    def close(self) -> None:  # noqa: B027 (only some transports hold anything)
        """Also stops work that is past its deadline."""

    def alive(self, *_: object) -> None:
        self._last_activity = time.monotonic()

    @contextmanager
    def busy_locally(self) -> Iterator[None]:
        """Time spent on this machine is not the remote's silence."""
        self._last_activity = time.monotonic() + self.timeout * _LONGEST_TRANSFER
        yield
        self.alive()

    def failure(self, cause: str) -> SyncFailure:
        for secret in filter(None, self.secrets):
            cause = cause.replace(secret, "***")
        cause = one_line(redact(" ".join(map(without_credentials, cause.split()))), 400)
        return SyncFailure(f"Cannot sync with {self.shown}: {cause.rstrip('.')}.")

    def _within_deadline(self, objects: Objects, work: Callable[[Objects], T]) -> T:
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

        self.alive()
        last_moment = time.monotonic() + self.timeout * _LONGEST_TRANSFER
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                left = min(self._last_activity + self.timeout, last_moment) - time.monotonic()
                if left <= 0:
                    raise self.failure(f"timed out: no answer for {self.timeout:g} seconds")
                thread.join(min(left, self.timeout))
            return outcome.result()
        except (GitstateError, Raced):
            self.close()
            raise
        except Exception as error:  # dulwich, urllib3 and the system each have their own
            raise self.failure(self._explain(error)) from None
        except KeyboardInterrupt:
            self.close()
            raise


def without_prompts() -> dict[str, str]:
    """The environment for ssh and credential helpers."""
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    return {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_INDEX_FILE")} | quiet
