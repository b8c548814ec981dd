"""Starting `gitstate upkeep`, which packs, indexes and syncs off the caller's path, then exits."""

import os
import sys
import time
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.store.catalog import Catalog
from gitstate.store.layout import Layout

if TYPE_CHECKING:
    from subprocess import Popen


_STARTUP_SECONDS = 5
_BYTES_A_COMMIT = 4 * 4096  # four loose objects, a block each
_FEWEST_COMMITS_TO_PACK = 40


def own_command() -> list[str]:
    """How another program starts this gitstate, whatever its PATH and working folder."""
    return [sys.executable, "-P", "-m", "gitstate"]


def note_unpacked(catalog: Catalog, state_bytes: int) -> None:
    catalog.put("unpacked", (catalog.get("unpacked") or 0) + _BYTES_A_COMMIT + state_bytes // 2)


def is_packing_due(catalog: Catalog) -> bool:
    """A store with many projects can carry more loose objects, and costs more to pack."""
    commits = (catalog.get("unpacked") or 0) / _BYTES_A_COMMIT
    return commits >= _FEWEST_COMMITS_TO_PACK and commits >= _FEWEST_COMMITS_TO_PACK + catalog.project_count() / 5


def upkeep_lock(layout: Layout) -> disk.Lock:
    return disk.Lock(f"{layout.cache}/upkeep.lock")


def packing_lock(layout: Layout) -> disk.Lock:
    return disk.Lock(f"{layout.cache}/packing.lock")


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

        self._children = [child for child in self._children if child.poll() is None]
        is_pending = os.path.exists(request_path(self._layout))
        disk.write(request_path(self._layout), b"", durable=False)
        is_starting = is_pending and self._children and time.monotonic() - self._started < _STARTUP_SECONDS
        if is_starting or upkeep_lock(self._layout).is_taken():
            return
        self._started = time.monotonic()
        detached = 0
        if sys.platform == "win32":
            detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        self._children.append(
            subprocess.Popen(
                [*own_command(), "upkeep", "--background"],
                env=os.environ | {"GITSTATE_HOME": self._layout.home},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=detached,
            )
        )
