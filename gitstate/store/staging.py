"""The files that the holder of the store's lock writes in, before they get their names."""

import os
from contextlib import suppress

from gitstate import disk
from gitstate.disk.batch import create_ahead
from gitstate.store.layout import Layout

_USED_BY_A_SAVE = {"object": 4, "file": 1, "backup": 1}


def _path(layout: Layout, kind: str, number: int) -> str:
    return f"{layout.cache}/staged-{kind}-{number}"


def staged(layout: Layout, kind: str, number: int) -> str:
    """A path that holds nothing, or an empty file with no other name: `cp -al` and power cuts can give it one."""
    path = _path(layout, kind, number)
    with suppress(FileNotFoundError):
        if (status := os.lstat(path)).st_size or status.st_nlink > 1:
            disk.remove(path)
    return path


def prepare_for_a_save(layout: Layout) -> None:
    create_ahead([_path(layout, kind, number) for kind, count in _USED_BY_A_SAVE.items() for number in range(count)])
