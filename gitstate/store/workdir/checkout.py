"""Bringing the working files and git's index in step with a commit."""

import os
import time
from contextlib import suppress

from gitstate import disk
from gitstate.disk.batch import Batch
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.lockfile import LockFile
from gitstate.git.objects import blob_id
from gitstate.git.repository import Repository
from gitstate.model.names import name_key
from gitstate.store.layout import Layout
from gitstate.store.workdir.files import is_inside, is_same_file, read_working, staging_path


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
        self._entries = {path: trees.non_folder(trees.lookup(repo.objects, tree, path)) for path in stale}
        # By path: the file's stamp when it was found stale, and its replacement, or None to remove it.
        self._moves: dict[str, tuple[str, str | None]] = {}
        self._respelled = self._find_respelled()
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

    def _find_respelled(self) -> dict[str, str]:
        """By new path, the removed path that is the same file, as it is where case or Unicode form is ignored."""
        removed = {name_key(path): path for path, entry in self._entries.items() if not entry}
        twins = {path: removed.get(name_key(path)) for path, entry in self._entries.items() if entry and removed}
        return {path: old for path, old in twins.items() if old and is_same_file(self._layout, path, old)}

    def _stage(self, path: str, blob: str, batch: Batch) -> str:
        batch.write(temporary := staging_path(self._layout, f"file-{len(self._moves)}"), self._repo.objects.read(blob))
        os.utime(temporary, self._times)
        self._statuses[path] = os.stat(temporary)
        return temporary

    def _fill_index(self, batch: Batch) -> None:
        changes = {path: (entry, self._statuses.get(path)) for path, entry in self._entries.items()}
        self._index.fill(self._repo.index.edited(changes, lambda: trees.files(self._repo.objects, self._tree)), batch)

    def publish(self, batch: Batch) -> None:
        folders, is_index_right = set(), True
        for path, old in self._respelled.items():
            old_name, new_name = (os.path.dirname(each) or each for each in (old, path))
            os.rename(self._layout.file(old_name), self._layout.file(new_name))
        removals_first = sorted(self._moves.items(), key=lambda move: self._entries[move[0]] is not None)
        for path, (stamp, temporary) in removals_first:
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
