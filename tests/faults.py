"""Stopping or failing the write path at a chosen step, and power cuts."""

import os
import shutil
import signal
import stat
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

_STEPS = ("write", "fsync", "replace", "rename", "link", "unlink", "mkdir", "rmdir", "utime")


@contextmanager
def before_each_step(interfere):
    """Call `interfere(number, name, arguments)` before each system call that changes the disk.

    Threads take turns, so that the disk stands still while `interfere` looks at it.
    """
    count, turn = 0, threading.RLock()

    def wrapped(name, real):
        def call(*arguments, **options):
            nonlocal count
            with turn:
                count += 1
                interfere(count, name, arguments)
                return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in _STEPS:
            patch.setattr(os, name, wrapped(name, getattr(os, name)))
        yield


def killed_at(step, work):
    """Run `work` in a process that dies at a step. Returns whether it finished first."""
    if (child := os.fork()) == 0:
        try:
            with before_each_step(lambda number, *_: number == step and os.kill(os.getpid(), signal.SIGKILL)):
                work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return code == 0


class Disk:
    """What a power cut would leave: a file's content as of its last flush, and a folder's names as of its own."""

    def __init__(self, root):
        self.root = root
        self.contents, self.names, self._held = {}, {}, []
        for path in (root, *root.rglob("*")):
            self._flush(path)

    def _identity(self, path):
        self._held.append(os.open(path, os.O_RDONLY))  # an inode that is held open is not reused
        return os.stat(path).st_ino, Path(path).is_dir()

    def _listing(self, folder):
        return {path.name: self._identity(path) for path in Path(folder).iterdir() if path.name != "gitstate"}

    def _flush(self, path):
        if stat.S_ISDIR(os.stat(path).st_mode):
            self.names[os.stat(path).st_ino] = self._listing(path)
        else:
            self.contents[os.stat(path).st_ino] = Path(path).read_bytes()

    def flushed(self, descriptor):
        self._flush(f"/proc/self/fd/{descriptor}")

    def after_power_cut(self, target, *, names_survive):
        """With `names_survive`, every rename has reached the disk, though the data may not have."""

        def write(inode, live, folder):
            folder.mkdir()
            names = self.names.get(inode, {})
            if names_survive:
                names = {
                    path.name: (path.stat().st_ino, path.is_dir()) for path in live.iterdir() if path.name != "gitstate"
                }
            for name, (child, is_folder) in names.items():
                if is_folder:
                    write(child, live / name, folder / name)
                elif child in written:
                    _LINK(written[child], folder / name)
                else:
                    written[child] = folder / name
                    written[child].write_bytes(self.contents.get(child, b""))

        written = {}
        shutil.rmtree(target, ignore_errors=True)
        write(self.root.stat().st_ino, self.root, target)

    def close(self):
        for descriptor in self._held:
            os.close(descriptor)


_LINK = os.link
