"""Writes that survive a power cut, and the operating system's lock."""

import json
import os
import sys
import time
from io import FileIO

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


_BINARY = getattr(os, "O_BINARY", 0)
_SMALL_FILE = 16384
_FULL_FLUSH, _BARRIER = 51, 85  # macOS's F_FULLFSYNC and F_BARRIERFSYNC; Python names only the first

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def patiently[T](call: Callable[..., T], *arguments: Any) -> T:
    """Windows refuses to delete or replace a file that is open, or to open one meanwhile. So there it has a second."""
    for _ in range(100 if sys.platform == "win32" else 0):
        try:
            return call(*arguments)
        except PermissionError:
            if os.path.isdir(arguments[0]):
                break
            time.sleep(0.01)
    return call(*arguments)


def _ask_the_drive(descriptor: int, request: int) -> bool:
    """Returns whether the file system has such a request. Network volumes do not."""
    if sys.platform == "darwin":
        import errno

        try:
            fcntl.fcntl(descriptor, request)
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
            return False
    return True


def empty_drive_cache(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. This makes all that was flushed to the drive durable."""
    _ask_the_drive(descriptor, _FULL_FLUSH)


def order_writes(descriptor: int) -> None:
    """What was flushed then becomes durable before any later write does. On macOS that is far quicker."""
    if not _ask_the_drive(descriptor, _BARRIER):
        empty_drive_cache(descriptor)


def flush(descriptor: int) -> None:
    os.fsync(descriptor)
    empty_drive_cache(descriptor)


def flush_folder(path: str) -> None:
    """Make the names in a folder durable. Windows has no such call; NTFS logs renames itself."""
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def make_folder(path: str) -> None:
    """Create a folder and its parents durably, for the owner only."""
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        make_folder(parent)
        os.makedirs(path, 0o700, exist_ok=True)
        flush_folder(parent)


def open_and_write(path: str, data: bytes, flags: int, mode: int) -> int:
    """Returns the descriptor, for the caller to flush and close."""
    descriptor = patiently(os.open, path, os.O_WRONLY | os.O_CREAT | _BINARY | flags, mode)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def write(path: str, data: bytes, *, flags: int = os.O_TRUNC, durable: bool = True, mode: int = 0o600) -> None:
    descriptor = open_and_write(path, data, flags, mode)
    try:
        if durable:
            flush(descriptor)
    finally:
        os.close(descriptor)


def rename(source: str, target: str) -> None:
    patiently(os.replace, source, target)


def replace(path: str, data: bytes, *, durable: bool = True, mode: int = 0o600) -> None:
    """Give a file new content, whole or not at all."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        write(temporary, data, durable=durable, mode=mode)
        rename(temporary, path)
    except OSError:
        remove(temporary)
        raise
    if durable:
        flush_folder(os.path.dirname(path))


def read(path: str) -> bytes | None:
    """A file's bytes, or None if there is no such file."""
    try:
        with patiently(FileIO, path) as file:
            return file.readall()
    except FileNotFoundError, NotADirectoryError:
        return None
    except IsADirectoryError, PermissionError:  # Windows raises the second for a folder
        if os.path.isdir(path):
            return None
        raise


def holds_any(path: str, needles: list[bytes]) -> bool:
    """False for a file that cannot be read. Over many small files, this takes a quarter less time than `read`."""
    try:
        descriptor = os.open(path, os.O_RDONLY | _BINARY)
        try:
            data = os.read(descriptor, _SMALL_FILE)
        finally:
            os.close(descriptor)
        return any(map((data if len(data) < _SMALL_FILE else read(path) or b"").__contains__, needles))
    except OSError:
        return False


def remove(path: str) -> None:
    try:
        if sys.platform == "win32":
            patiently(os.chmod, path, 0o600)  # git's objects are read-only, which stops deletion there
        patiently(os.unlink, path)
    except FileNotFoundError, NotADirectoryError:
        pass


def remove_tree(folder: str) -> None:
    for parent, _, names in os.walk(folder, topdown=False):
        for name in names:
            remove(f"{parent}/{name}")
        os.rmdir(parent)


def is_within(path: str, folder: str) -> bool:
    """Whether a path is the folder, or inside it."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def with_parents(path: str) -> list[str]:
    """Nearest first, up to the drive's root."""
    folders = [path]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError, NotADirectoryError:
        return []


def stamp(path: str) -> str:
    """A value that changes when the file does; empty if there is no file."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def time_in(stamp: str) -> float:
    """When the stamp's file was last changed; 0 if there was no file."""
    return int(stamp.partition(" ")[0] or 0) / 1e9


def read_object(path: str) -> dict[str, Any]:
    """A JSON file's object; empty if the file is missing or damaged. Raises OSError if it cannot be read."""
    try:
        return dict(json.loads(read(path) or b"{}"))
    except ValueError, TypeError:
        return {}


def read_cache(path: str) -> dict[str, Any]:
    """Like `read_object`, for a file that can be done without even if it cannot be read."""
    try:
        return read_object(path)
    except OSError:
        return {}


def write_cache(path: str, content: object) -> None:
    try:  # noqa: SIM105 (importing contextlib would cost a hook a millisecond)
        replace(path, json.dumps(content).encode(), durable=False)
    except OSError:
        pass


class Lock:
    """An exclusive lock that dies with its process. A `with` block releases it, if it was acquired there."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = -1

    def acquire(self, patience: float = 0) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + patience
        while True:
            try:
                _try_lock(descriptor)
            except BlockingIOError, PermissionError:
                if time.monotonic() >= deadline:
                    os.close(descriptor)
                    return False
                time.sleep(0.002)
            else:
                self._descriptor = descriptor
                return True

    def release(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def __enter__(self) -> Lock:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def is_taken(self) -> bool:
        """Whether someone else holds the lock."""
        with self:
            return not self.acquire()
