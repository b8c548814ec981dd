"""The journal: which working files a commit has made stale, written before the commit lands.

It is how a file left behind by a crash is told from a hand edit.
"""

import json
from typing import NamedTuple

from gitstate import disk
from gitstate.disk.batch import Batch


class Record(NamedTuple):
    commit: str
    # By path, the blob ids of contents that are safe to overwrite once the commit has landed.
    stale: dict[str, list[str]]


def read_journal(path: str) -> list[Record] | None:
    """The unfinished records; None if the journal is missing or damaged."""
    line, newline, _ = (disk.read(path) or b"").partition(b"\n")
    if not newline:
        return None
    try:
        return [Record(str(commit), dict(stale)) for commit, stale in json.loads(line)] if line else []
    except (ValueError, TypeError):
        return None


def write_journal(path: str, records: list[Record], batch: Batch) -> None:
    """Overwrites in place, which takes one flush; only the first line counts."""
    batch.write(path, json.dumps(records).encode() + b"\n", flags=0)


def clear_journal(path: str) -> None:
    """Needs no flush: replaying a finished record changes nothing."""
    disk.write(path, b"\n", flags=0, durable=False)
