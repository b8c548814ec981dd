"""What hooks noted and have not committed yet: one small file a note, so that parallel hooks need no lock."""

import json
import os
import time

from gitstate import disk
from gitstate.hooks.event import Event
from gitstate.store.layout import Layout


def add(layout: Layout, event: Event, note: dict[str, object]) -> None:
    disk.make_folder(layout.notes)
    content = json.dumps(
        note | {"folder": event.folder, "cwd": event.present_folder, "session": event.session}
    ).encode()
    disk.replace(f"{layout.notes}/{time.time_ns()}-{os.getpid()}-{event.session}.json", content)


def pending(layout: Layout, session: str | None) -> dict[str, dict[str, object]]:
    """One session's notes or, with None, all; by path, oldest first. A damaged note is an empty one."""
    ending = f"-{session}.json" if session else ".json"
    paths = [f"{layout.notes}/{name}" for name in sorted(disk.names_in(layout.notes)) if name.endswith(ending)]
    return {path: disk.read_object(path) for path in paths}
