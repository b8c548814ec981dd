"""Reading working files without following links, and keeping bytes that would be overwritten."""

import os
from contextlib import suppress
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
    """Where the holder of the lock writes a file before it gets its name. Nothing is there, or an empty spare file."""
    path = f"{layout.cache}/staged-{name}"
    with suppress(FileNotFoundError):
        status = os.lstat(path)
        if status.st_size or status.st_nlink > 1:  # left by a crash, or shared with a copy made by `cp -al`
            disk.remove(path)
    return path


def create_spare_files(layout: Layout) -> None:
    """Those that a plain save stages. On a busy file system, creating a file costs far more than writing it."""
    for name in ("object-0", "object-1", "object-2", "object-3", "file-0", "backup"):
        os.close(os.open(f"{layout.cache}/staged-{name}", os.O_RDONLY | os.O_CREAT, 0o600))
