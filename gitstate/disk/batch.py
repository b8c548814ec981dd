"""Flushing many files side by side. A flush is mostly waiting for the drive, and a save needs sixteen."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Self

from gitstate import disk

_HELPERS = 4
_MOST_OPEN = 64

_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_helpers: list[threading.Thread] = []


def _help() -> None:
    while True:
        with suppress(OSError):
            _jobs.get()()


def _start_helpers() -> None:
    if _helpers and not _helpers[0].is_alive():  # after a fork
        _helpers.clear()
    with suppress(RuntimeError):  # none can start while Python exits; a batch then does its own work
        while len(_helpers) < _HELPERS:
            (helper := threading.Thread(target=_help, name="gitstate-flush", daemon=True)).start()
            _helpers.append(helper)


def when_idle(job: Callable[[], None]) -> None:
    """Have a helper do something that may fail, or never happen."""
    _jobs.put(job)


class Batch:
    """Each write starts on its way to the drive at once. All are durable after `finish`, or the end of the block."""

    def __init__(self, *, only_orders: bool = False) -> None:
        """With `only_orders`, it is enough that no later write becomes durable before these."""
        self._only_orders = only_orders
        self._open: list[int] = []
        self._waiting: deque[int] = deque()
        self._outcomes: SimpleQueue[Exception | None] = SimpleQueue()
        _start_helpers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def write(self, path: str, data: bytes, *, flags: int = os.O_TRUNC, mode: int = 0o600) -> None:
        self._add(disk.open_and_write(path, data, flags, mode))

    def add_folder(self, path: str) -> None:
        """Make the names in a folder durable too. Windows has no such call; NTFS logs renames itself."""
        if sys.platform != "win32":
            self._add(os.open(path, os.O_RDONLY))

    def rename(self, source: str, target: str) -> None:
        """Freeing the replaced file's blocks can wait for the drive, so a helper holds it open and closes it."""
        replaced = None
        if sys.platform != "win32" and _helpers and _jobs.qsize() < _MOST_OPEN // 4:
            with suppress(OSError):
                replaced = os.open(target, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            disk.rename(source, target)
        finally:
            if replaced is not None:
                _jobs.put(partial(os.close, replaced))

    def _add(self, descriptor: int) -> None:
        self._waiting.append(descriptor)
        self._open.append(descriptor)
        _jobs.put(self._flush_next)
        if len(self._open) >= _MOST_OPEN:
            self.finish()

    def _flush_next(self) -> None:
        try:
            descriptor = self._waiting.popleft()
        except IndexError:  # another thread took it
            return
        try:
            os.fsync(descriptor)
        except Exception as error:
            self._outcomes.put(error)
        else:
            self._outcomes.put(None)

    def finish(self) -> None:
        descriptors, self._open = self._open, []
        try:
            while self._waiting:
                self._flush_next()
            for error in [self._outcomes.get() for _ in descriptors]:
                if error:
                    raise error
            if descriptors and self._only_orders:
                disk.order_writes(descriptors[0])
            elif descriptors:
                disk.empty_drive_cache(descriptors[0])
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
