"""The files that hold sessions' last words. Those can quote prompts and code, so they are kept outside history."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.model.names import name_key
from gitstate.model.state import MAIN
from gitstate.store.layout import Layout
from gitstate.text.times import minute

UNSAVED, SUMMARY, REPLY, REMARK = "unsaved", "summary", "reply", "remark"
_HEADINGS = {
    UNSAVED: "Unsaved at compaction",
    SUMMARY: "Summary at compaction",
    REPLY: "Last reply",
    REMARK: "A later reply",
}
# Of each track. A session has one of each part, but any number of unsaved items.
_KEPT, MOST_UNSAVED = 5, 30


class Handoff(NamedTuple):
    """One part of what one session left on one track."""

    project_name: str  # a purge of the project finds the file by this
    part: str
    time: str
    text: str
    track: str = MAIN
    session: str = ""
    # For an addition that a compaction did not save: the digests of its text, and of the item that it resembles.
    item: str = ""
    twin: str = ""
    has_worked: bool = False  # whether the session had changed or saved anything

    @property
    def with_heading(self) -> str:
        return f"{_HEADINGS[self.part]}, {minute(self.time)}: {self.text}"


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def _read(path: str, part: str) -> Handoff | None:
    """The part is in the file's name, because a file of format 2 does not hold it."""
    content = disk.read_cache(path) | {"part": part}
    values = {field: str(content[field]) for field in Handoff._fields[:-1] if field in content}
    if part not in _HEADINGS or not {"project_name", "time", "text"} <= values.keys():
        return None
    return Handoff(**values, has_worked=bool(content.get("has_worked")))


def _by_path(layout: Layout, names: Iterable[str]) -> dict[str, Handoff]:
    parts = {f"{layout.handoffs}/{name}": name[:-5].split("-")[1:2] for name in names if name.endswith(".json")}
    return {path: handoff for path, part in parts.items() if part and (handoff := _read(path, part[0]))}


def _of_project(layout: Layout, keys: Iterable[str]) -> dict[str, Handoff]:
    starts = tuple(map(_hash, keys))
    return _by_path(layout, (name for name in disk.names_in(layout.handoffs) if name.startswith(starts)))


def handoffs_of(layout: Layout, keys: Iterable[str]) -> list[Handoff]:
    """Under any of a project's names, the latest first."""
    return sorted(_of_project(layout, keys).values(), key=lambda handoff: handoff.time, reverse=True)


def written_since(layout: Layout, seconds: float) -> list[Handoff]:
    names = disk.names_in(layout.handoffs)
    recent = (name for name in names if disk.time_in(disk.stamp(f"{layout.handoffs}/{name}")) >= seconds)
    return list(_by_path(layout, recent).values())


def write_handoff(layout: Layout, handoff: Handoff) -> None:
    key, track = name_key(handoff.project_name), name_key(handoff.track)
    disk.make_folder(layout.handoffs)
    own, kept = (handoff.text, MOST_UNSAVED) if handoff.part == UNSAVED else (handoff.session, _KEPT)
    path = f"{layout.handoffs}/{_hash(key)}-{handoff.part}-{_hash(f'{own} {track}')}.json"
    disk.replace(path, json.dumps(handoff._asdict(), ensure_ascii=False).encode())
    alike = [
        (other.time, other_path)
        for other_path, other in _of_project(layout, [key]).items()
        if (other.part, name_key(other.track)) == (handoff.part, track)
    ]
    for _, old_path in sorted(alike)[:-kept]:
        disk.remove(old_path)


def forget_handoffs(layout: Layout, keys: Iterable[str]) -> None:
    for path in _of_project(layout, keys):
        disk.remove(path)
