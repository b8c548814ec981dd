"""Working files: reading them, and bringing them and git's index in step with a commit."""

import os
import time
from contextlib import suppress
from hashlib import sha256

from gitstate import disk
from gitstate.disk.batch import Batch
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.lockfile import LockFile
from gitstate.git.objects import blob_id
from gitstate.git.repository import Repository
from gitstate.model.names import is_contained, is_portable, name_key
from gitstate.store.layout import Layout
from gitstate.store.staging import staged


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


def rebuild_index(repo: Repository) -> None:
    """Make git's index that of HEAD, as `git reset` does."""
    with repo.lock("index") as index_lock:
        index_lock.replace(repo.index.rebuilt(trees.files(repo.objects, tree_of(repo.objects, repo.head()))))


class Checkout:
    """Writes the new files and index beside the store first, so that a full disk shows before the commit lands."""

    def __init__(
        self, layout: Layout, repo: Repository, tree: str, stale: dict[str, list[str]], index: LockFile, batch: Batch
    ) -> None:
        """`index` is the held lock of git's index. The batch must be flushed before `publish`."""
        self._layout, self._repo, self._tree, self._index = layout, repo, tree, index
        entries = {path: trees.lookup(repo.objects, tree, path) for path in stale}
        self._entries = {
            path: entry if entry and entry.mode != trees.FOLDER else None for path, entry in entries.items()
        }
        # By path: the file's stamp when it was found stale, and its replacement.
        self._moves: dict[str, tuple[str, str | None]] = {}
        # Where case or Unicode form is ignored, a removed path and a new one can be one file. By new path, the old.
        removed = {name_key(path): path for path, entry in self._entries.items() if not entry}
        twins = ((path, removed.get(name_key(path))) for path, entry in self._entries.items() if entry and removed)
        self._respelled = {path: old for path, old in twins if old and is_same_file(layout, path, old)}
        # Dated a moment back, so that an edit within the same clock tick still changes a file's stamp.
        self._times = (time.time() - 1,) * 2
        self._statuses: dict[str, os.stat_result] = {}
        for path, entry in self._entries.items():
            if not is_inside(layout, path) or (entry and not entry.is_file) or path in self._respelled.values():
                continue
            stamp = disk.stamp(layout.file(path))
            current = blob_id(read_working(layout, path))
            if current is None or current in stale[path] + stale.get(self._respelled.get(path, ""), []):
                self._moves[path] = stamp, self._stage(path, entry.id, batch) if entry else None
        self._fill_index(batch)

    def _stage(self, path: str, blob: str, batch: Batch) -> str:
        batch.write(temporary := staged(self._layout, "file", len(self._moves)), self._repo.objects.read(blob))
        os.utime(temporary, self._times)
        self._statuses[path] = os.stat(temporary)
        return temporary

    def _fill_index(self, batch: Batch) -> None:
        changes = {path: (entry, self._statuses.get(path)) for path, entry in self._entries.items()}
        self._index.fill(self._repo.index.edited(changes, lambda: trees.files(self._repo.objects, self._tree)), batch)

    def publish(self, batch: Batch) -> None:
        folders, is_index_right = set(), True
        for path, old in self._respelled.items():
            os.rename(
                *(
                    os.path.dirname(self._layout.file(each)) if "/" in each else self._layout.file(each)
                    for each in (old, path)
                )
            )
        for path, (stamp, temporary) in sorted(self._moves.items(), key=lambda move: move[1][1] is not None):
            target = self._layout.file(path)
            folder = os.path.dirname(target)
            if disk.stamp(target) != stamp and os.path.lexists(target):
                continue  # edited by hand this very moment
            folders.add(folder)
            if temporary:
                disk.make_folder(folder)
                os.utime(temporary, self._times)  # on Windows and NFS, closing the file may have dated it anew
                batch.rename(temporary, target)
                # A rename sets the change time, which git compares to the second.
                if int((status := os.stat(target)).st_ctime) != int(self._statuses[path].st_ctime):
                    self._statuses[path], is_index_right = status, False
            elif not os.path.isdir(target):
                disk.remove(target)
                with suppress(OSError):
                    os.removedirs(folder)
        for folder in folders:
            batch.add_folder(folder if os.path.isdir(folder) else self._layout.home)
        if not is_index_right:
            self._fill_index(batch)
            batch.finish()
        self._index.publish(batch)
