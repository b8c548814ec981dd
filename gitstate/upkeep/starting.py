"""Starting `gitstate upkeep`, which packs, indexes and syncs off the caller's path, then exits."""

import os
import sys
import time
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.store.layout import Layout

if TYPE_CHECKING:
    from subprocess import Popen


_STARTUP_SECONDS = 5


def request_path(layout: Layout) -> str:
    return f"{layout.cache}/upkeep.request"


class Background:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._children: list[Popen[bytes]] = []
        self._started = float("-inf")

    def request(self) -> None:
        """The request is left first: a worker looks for one after releasing its lock, so none is missed."""
        import subprocess

        from gitstate.launcher import own_command

        self._children = [child for child in self._children if child.poll() is None]
        is_pending = os.path.exists(request_path(self._layout))
        disk.write(request_path(self._layout), b"", durable=False)
        is_starting = is_pending and self._children and time.monotonic() - self._started < _STARTUP_SECONDS
        if is_starting or self._layout.lock("upkeep").is_taken():
            return
        self._started = time.monotonic()
        detached = 0
        if sys.platform == "win32":
            detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(
            [*own_command(), "upkeep", "--background"],
            env=os.environ | {"GITSTATE_HOME": self._layout.home},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=detached,
        )
        self._children.append(child)
