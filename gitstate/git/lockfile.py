"""git's `.lock` files, taken so that one left by our own crash can be told from a running git's.

A lock is a hard link to a claim file of ours. If the two are the same file and we hold the store's lock, its owner is
dead. Where there are no hard links, as on exFAT, the lock is a file that holds our signature instead.
"""

import os
import time
from contextlib import suppress
from typing import Self

from gitstate import disk
from gitstate.disk.batch import Batch
from gitstate.errors import StoreBusy

_SIGNATURE = b"gitstate\n"


class LockFile:
    """Holds `name.lock` from entry until `publish` or exit. Callers that share `claims` must exclude each other."""

    def __init__(self, git_dir: str, name: str, claims: str, patience: float = 0) -> None:
        self._target = f"{git_dir}/{name}"
        self._lock = f"{self._target}.lock"
        self._claim = f"{claims}/{name.replace('/', '~')}"  # no ref has a tilde in its name
        self._content = f"{self._claim}.lock"  # nor does one end so
        self._patience = patience
        self._is_linked = True

    def __enter__(self) -> Self:
        deadline = time.monotonic() + self._patience
        try:
            disk.write(self._claim, b"", flags=os.O_EXCL, durable=False)
        except FileExistsError, FileNotFoundError:  # left by a dead process, or the first ever
            self.release()
            disk.make_folder(os.path.dirname(self._claim))
            disk.write(self._claim, b"", durable=False)
        while True:
            try:
                self._take()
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

    def _take(self) -> None:
        try:
            os.link(self._claim, self._lock)
        except FileExistsError, FileNotFoundError:
            raise
        except OSError:  # each file system has its own error for this
            self._is_linked = False
            self._take_by_signing()

    def _take_by_signing(self) -> None:
        """While the claim is signed, an empty lock is one that we have made and not signed yet."""
        if os.path.lexists(self._lock):
            raise FileExistsError(self._lock)
        disk.write(self._claim, _SIGNATURE, durable=False)
        try:
            disk.write(self._lock, _SIGNATURE, flags=os.O_EXCL)
        except FileExistsError, FileNotFoundError:
            disk.write(self._claim, b"", durable=False)
            raise
        disk.write(self._claim, b"", durable=False)

    def fill(self, data: bytes, batch: Batch) -> None:
        """The batch must be flushed before `publish`."""
        batch.write(self._claim if self._is_linked else self._content, data, flags=0 if self._is_linked else os.O_TRUNC)

    def publish(self, batch: Batch) -> None:
        if self._is_linked:
            batch.rename(self._lock, self._target)
        else:
            # The claim stays until the lock is gone: it is what tells recovery to look.
            batch.rename(self._content, self._target)
            disk.remove(self._lock)
        batch.add_folder(os.path.dirname(self._target))

    def replace(self, data: bytes) -> None:
        """Fill and publish, durably."""
        with Batch() as batch:
            self.fill(data, batch)
            batch.finish()
            self.publish(batch)

    def _is_ours(self) -> bool:
        if not os.access(self._lock, os.F_OK):
            return False
        content = disk.read(self._lock)
        if content == _SIGNATURE or (content == b"" and disk.read(self._claim) == _SIGNATURE):
            return True
        return os.path.samefile(self._claim, self._lock)

    def release(self) -> None:
        """Remove the lock if it is ours, whether this process or a dead one took it."""
        with suppress(FileNotFoundError):
            if self._is_ours():
                os.unlink(self._lock)
        disk.remove(self._claim)

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # the next holder clears what is left
            self.release()


def release_dead_locks(git_dir: str, claims: str) -> None:
    for claim in disk.names_in(claims):
        LockFile(git_dir, claim.replace("~", "/"), claims).release()
