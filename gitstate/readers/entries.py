"""What a reader makes of a file."""

from enum import StrEnum
from typing import NamedTuple

from gitstate.model.state import MAIN


class Role(StrEnum):
    """What a text becomes in a project."""

    FOCUS = "focus"
    SUMMARY = "summary"
    RULE = "rule"
    ACTION = "action"
    ISSUE = "issue"
    DECISION = "decision"
    FACT = "fact"
    FILE = "file"
    BACKLOG = "backlog"
    DONE = "done"


class Entry(NamedTuple):
    role: Role
    text: str
    track: str = MAIN
    # A tracker's id, which ends the text in brackets. It finds the item again after a change of title.
    ticket: str = ""


class Notes(NamedTuple):
    """All that is meant for one project."""

    entries: list[Entry]
    left_out: list[str]  # a sentence on each thing that is in no entry
    project: str = ""  # if the file names it
    written: float | None = None  # seconds since 1970, if known
