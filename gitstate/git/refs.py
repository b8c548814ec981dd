"""Reading and moving refs."""

import os
import re
import time
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.errors import DamagedStore

if TYPE_CHECKING:
    from gitstate.git.lockfile import LockFile

_ID = re.compile("[0-9a-f]{40}")
_NO_COMMIT = "0" * 40
_OWN_MOVE = "gitstate"
_RECENT_MOVES = 50


def _packed(git_dir: str) -> dict[str, str]:
    lines = (disk.read(f"{git_dir}/packed-refs") or b"").decode(errors="replace").splitlines()
    return {line[41:]: line[:40] for line in lines if _ID.match(line)}


def read_ref(git_dir: str, ref: str) -> str | None:
    # Loose first: `git pack-refs` writes the packed copy before it removes the loose one.
    loose = disk.read(f"{git_dir}/{ref}")
    if loose is None:
        return _packed(git_dir).get(ref)
    value = loose.decode(errors="replace").strip()
    if not _ID.fullmatch(value):
        raise DamagedStore(f"{ref} holds no commit id")
    return value


def head_ref(git_dir: str) -> str:
    """The branch that HEAD names, or `HEAD` itself when it is detached."""
    return symbolic_target(git_dir, "HEAD") or "HEAD"


def ref_names(git_dir: str, prefix: str = "refs/") -> list[str]:
    names = {ref for ref in _packed(git_dir) if ref.startswith(prefix)}
    for folder, _, files in os.walk(f"{git_dir}/{prefix}"):
        relative = os.path.relpath(folder, git_dir).replace(os.sep, "/")
        names |= {f"{relative}/{name}" for name in files if not name.endswith(".lock")}
    return sorted(ref for ref in names if symbolic_target(git_dir, ref) is None)


def symbolic_target(git_dir: str, ref: str) -> str | None:
    content = disk.read(f"{git_dir}/{ref}") or b""
    return content[5:].decode(errors="replace").strip() if content.startswith(b"ref: ") else None


def is_valid_ref(ref: str) -> bool:
    from dulwich.refs import Ref, check_ref_format

    return check_ref_format(Ref(ref.encode(errors="replace")))


def ref_content(commit: str) -> bytes:
    return f"{commit}\n".encode()


def swap_ref(git_dir: str, ref: str, old: str | None, new: str, lock: LockFile) -> bool:
    """Move a ref, durably, unless it no longer is `old`."""
    with lock:
        if read_ref(git_dir, ref) != old:
            return False
        lock.replace(ref_content(new))
    return True


def delete_ref(git_dir: str, ref: str) -> None:
    from dulwich.refs import DiskRefsContainer, Ref

    DiskRefsContainer(git_dir).remove_if_equals(Ref(ref.encode()), None)


def log_move(git_dir: str, ref: str, old: str | None, new: str, author: str) -> None:
    path = f"{git_dir}/logs/{ref}"
    disk.make_folder(os.path.dirname(path))
    line = f"{old or _NO_COMMIT} {new} {author} {int(time.time())} +0000\t{_OWN_MOVE}\n"
    disk.write(path, line.encode(), flags=os.O_APPEND, durable=False)


def logged_commits(git_dir: str, ref: str) -> list[str]:
    """Where a ref has been, newest first."""
    lines = (disk.read(f"{git_dir}/logs/{ref}") or b"").decode(errors="replace").splitlines()
    return [line[41:81] for line in reversed(lines) if _ID.fullmatch(line[41:81])]


def shorten_log_of_head(git_dir: str, lock: LockFile) -> None:
    """Drop the older of gitstate's own moves. The branch's own log has each of them too."""
    with lock:
        lines = (disk.read(path := f"{git_dir}/logs/HEAD") or b"").splitlines(keepends=True)
        if len(lines) > 2 * _RECENT_MOVES:
            others = [line for line in lines[:-_RECENT_MOVES] if not line.endswith(f"\t{_OWN_MOVE}\n".encode())]
            disk.replace(path, b"".join(others + lines[-_RECENT_MOVES:]), durable=False)
