"""git's `.lock` files, taken so that one left by our own crash can be told from a running git's.

A lock is a hard link to a claim file of ours. If the two are the same file and we hold the store's lock, its
owner is dead.
"""

import os
import time
from contextlib import suppress
from typing import Self

from gitstate import disk
from gitstate.disk.batch import Batch
from gitstate.errors import StoreBusy


class LockFile:
    """Holds `name.lock` from entry until `publish` or exit. Callers that share `claims` must exclude each other."""

    def __init__(self, git_dir: str, name: str, claims: str, patience: float = 0) -> None:
        self._target = f"{git_dir}/{name}"
        self._lock = f"{self._target}.lock"
        self._claim = f"{claims}/{name.replace('/', '~')}"  # no ref has a tilde in its name
        self._patience = patience

    def __enter__(self) -> Self:
        deadline = time.monotonic() + self._patience
        try:
            disk.write(self._claim, b"", flags=os.O_EXCL, durable=False)
        except (FileExistsError, FileNotFoundError):  # left by a dead process, or the first ever
            self.release()
            disk.make_folder(os.path.dirname(self._claim))
            disk.write(self._claim, b"", durable=False)
        while True:
            try:
                os.link(self._claim, self._lock)
                return self
            except FileNotFoundError:  # not made yet, or `git gc` removed the empty folder
                if time.monotonic() >= deadline + 1:
                    raise
                disk.make_folder(os.path.dirname(self._lock))
            except FileExistsError:
                if time.monotonic() >= deadline:
                    self.release()
                    raise StoreBusy(
                        f"git is working in the store. Finish there and try again; if no git is running, "
                        f"delete {self._lock}."
                    ) from None
                time.sleep(0.01)

    def fill(self, data: bytes, batch: Batch) -> None:
        """The batch must be flushed before `publish`."""
        batch.write(self._claim, data, flags=0)

    def publish(self, batch: Batch) -> None:
        batch.rename(self._lock, self._target)
        batch.add_folder(os.path.dirname(self._target))

    def replace(self, data: bytes) -> None:
        """Fill and publish, durably."""
        with Batch() as batch:
            self.fill(data, batch)
            batch.finish()
            self.publish(batch)

    def release(self) -> None:
        """Remove the lock if it is ours, whether this process or a dead one took it."""
        with suppress(FileNotFoundError):
            if os.path.samefile(self._claim, self._lock):
                os.unlink(self._lock)
        disk.remove(self._claim)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # the next holder clears what is left
            self.release()


def release_dead_locks(git_dir: str, claims: str) -> None:
    for claim in disk.names_in(claims):
        LockFile(git_dir, claim.replace("~", "/"), claims).release()
