"""Telling the server whose call comes next. Only Claude Code's hooks know the session and its present folder.

A hook runs this before each call of a tool, so it imports little.
"""

import json
import time
from zlib import crc32

from gitstate import disk
from gitstate.store.layout import Layout, file_name_part

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from gitstate.session import Session

_FORGOTTEN_AFTER = 30 * 86400


def join_session(layout: Layout, session: Session, name: str) -> None:
    """Make a caller one with Claude Code's session of this id."""
    name = file_name_part(name)
    session.share(name, f"{layout.cache}/session-{name}.json")


def _checksum(arguments: object) -> str:
    return f"{crc32(json.dumps(arguments, sort_keys=True).encode()):08x}"


def announce_call(layout: Layout, call_id: str, arguments: object, session: str, present_folder: str) -> None:
    disk.make_folder(f"{layout.cache}/calls")
    path = f"{layout.cache}/calls/{_checksum(arguments)}-{file_name_part(call_id)}"
    disk.write_cache(path, {"session": session, "folder": present_folder})


def take_announcement(layout: Layout, call_id: str, arguments: object) -> tuple[str, str] | None:
    """The session and the folder of a call. One that comes without its id is known by its arguments."""
    names = disk.names_in(folder := f"{layout.cache}/calls")
    if call_id:
        found = [name for name in names if name.endswith(f"-{file_name_part(call_id)}")]
    else:
        found = [name for name in names if name.startswith(_checksum(arguments))]
    if not found:
        return None
    path = max((f"{folder}/{name}" for name in found), key=lambda path: disk.time_in(disk.stamp(path)))
    note = disk.read_cache(path)
    disk.remove(path)
    return (str(note["session"]), str(note["folder"])) if {"session", "folder"} <= note.keys() else None


def forget_old_sessions(layout: Layout) -> None:
    """And the announcements of calls that the user refused."""
    paths = [f"{layout.cache}/{name}" for name in disk.names_in(layout.cache) if name.startswith("session-")]
    for folder in (f"{layout.cache}/tallies", f"{layout.cache}/calls"):
        paths += [f"{folder}/{name}" for name in disk.names_in(folder)]
    for path in paths:
        if disk.time_in(disk.stamp(path)) < time.time() - _FORGOTTEN_AFTER:
            disk.remove(path)
