"""gitstate's own Markdown export. Its texts are taken as they were typed, so that they come back exactly."""

import re
from collections.abc import Iterator

from gitstate.model.state import MAIN
from gitstate.readers.entries import Entry, Notes, Role
from gitstate.text.times import parse_time
from gitstate.text.wording import quoted

_START = re.compile(r"^# (.+)\n\nLast updated (\d{4}-\d\d-\d\d)?\.$", re.MULTILINE)
_HEADING = re.compile(r"^(#{1,6}) (.+)$", re.MULTILINE)
_TRACK = "Track: "
_ROLES = {
    "Rules": Role.RULE,
    "Focus": Role.FOCUS,
    "Next actions": Role.ACTION,
    "Open issues": Role.ISSUE,
    "Summary": Role.SUMMARY,
    "Decisions": Role.DECISION,
    "Facts": Role.FACT,
    "Files": Role.FILE,
    "Backlog": Role.BACKLOG,
}


def is_own_export(text: str) -> bool:
    return bool(_START.match(text))


def _unescaped(text: str) -> str:
    return re.sub(r"\\([^\w\s])", r"\1", text).strip()


def read_own_export(text: str) -> Iterator[tuple[Notes, str]]:
    """Each project, with the Markdown that a person has added to it and that is no part of an export."""
    _, *parts = _START.split(text)
    for name, day, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        notes = Notes([], [], _unescaped(name), parse_time(f"{day}T12:00Z"))
        added, *sections = _HEADING.split(body)
        track = MAIN
        for marks, title, content in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
            if marks == "##":
                track = _unescaped(title.removeprefix(_TRACK)) if title.startswith(_TRACK) else MAIN
            if title in _ROLES:
                notes.entries.extend(_entries(_ROLES[title], content, track))
            elif title == "Conflicting texts":
                notes.left_out.extend(f"the conflicting text {quoted(each)}" for each in _items(content))
            elif not title.startswith(_TRACK) or content.strip():
                added += f"\n{marks} {title}{content}"
        yield notes, added


def _items(content: str) -> list[str]:
    items = re.split(r"\n[-*+] ", content)
    return [_unescaped(item.replace("\n  ", "\n")) for item in items if item.strip()]


def _entries(role: Role, content: str, track: str) -> list[Entry]:
    if role in (Role.FOCUS, Role.SUMMARY):
        return [Entry(role, _unescaped(content), track)]
    entries = []
    for item in _items(content):
        box = re.match(r"\[([ xX])\] ", item) if role is Role.ACTION else None
        entries.append(Entry(Role.DONE if box and box[1] != " " else role, item[box.end() :] if box else item, track))
    return entries
