"""Reading working files without following links, and keeping bytes that would be overwritten."""

import os
from hashlib import sha256

from gitstate import disk
from gitstate.model.names import is_contained, is_portable
from gitstate.store.layout import Layout


def is_inside(layout: Layout, path: str) -> bool:
    """Whether a path stays in the store: no `..`, no `.git`, and no link among its folders."""
    parts = path.split("/")
    if not all(map(is_portable if os.name == "nt" else is_contained, parts)):
        return False
    folders = (layout.file("/".join(parts[:depth])) for depth in range(1, len(parts)))
    return not any(map(os.path.islink, folders))


def is_same_file(layout: Layout, one: str, other: str) -> bool:
    stamp = disk.stamp(layout.file(one))
    return bool(stamp) and stamp == disk.stamp(layout.file(other))


def read_working(layout: Layout, path: str) -> bytes | None:
    full = layout.file(path)
    return None if os.path.islink(full) or os.path.islink(os.path.dirname(full)) else disk.read(full)


def set_aside(layout: Layout, path: str, data: bytes) -> str:
    """Keep bytes that are about to be overwritten. Returns where."""
    folder, name = os.path.split(f"{layout.kept}/set-aside/{path}")
    disk.make_folder(folder)
    kept = f"{folder}/{sha256(data).hexdigest()[:8]}-{name[-100:]}"
    disk.replace(kept, data)
    return kept


def staging_path(layout: Layout, name: str) -> str:
    """Where the holder of the lock writes a file before it gets its name. What a crash left there is removed."""
    disk.remove(path := f"{layout.cache}/staged-{name}")
    return path
