"""What hooks noted and have not committed yet: one small file a note, so that parallel hooks need no lock."""

import json
import os
import time

from gitstate import disk
from gitstate.store.layout import Layout

_STAMP_WIDTH = 18


def add(layout: Layout, session: str, note: dict[str, object]) -> None:
    disk.make_folder(layout.notes)
    content = json.dumps(note).encode()
    disk.replace(f"{layout.notes}/{time.time_ns()}-{os.getpid()}-{session}.json", content)


def pending(layout: Layout, session: str | None) -> dict[str, dict[str, object]]:
    """One session's notes or, with None, all; by path, oldest first. A damaged note is an empty one."""
    ending = f"-{session}.json" if session else ".json"
    paths = [f"{layout.notes}/{name}" for name in sorted(disk.names_in(layout.notes)) if name.endswith(ending)]
    return {path: disk.read_object(path) for path in paths}


def count_prompt(layout: Layout, session: str, every: int) -> float | None:
    """On every `every`th prompt, the time of the first since the last such; else None."""
    if not every or not layout.is_ready():
        return None
    disk.make_folder(folder := f"{layout.cache}/prompts")
    path = f"{folder}/{session}"
    disk.write(path, f"{time.time():{_STAMP_WIDTH}.3f}".encode(), flags=os.O_APPEND, durable=False)
    stamps = disk.read(path) or b""
    if len(stamps) < every * _STAMP_WIDTH:
        return None
    disk.remove(path)
    return float(stamps[:_STAMP_WIDTH])
