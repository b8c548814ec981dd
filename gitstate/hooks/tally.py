"""What a session has done, and when: the count behind reminders. It holds no text of the session's."""

import os
import time

from gitstate import disk
from gitstate.store.layout import Layout

PROMPT, EDIT, COMMIT, TASK, SAVE, TURN_END, REMINDER = "p", "e", "c", "d", "s", "t", "r"
OTHERS_SAVE = "o"  # from the command line, a compaction or another session
_CHANGES = (EDIT, COMMIT, TASK, SAVE)
_MOST_DOUBLINGS = 3


class Tally:
    """A line is appended for each event, so that parallel hooks need no lock."""

    def __init__(self, layout: Layout, session: str) -> None:
        self._layout, self._path = layout, f"{layout.cache}/tallies/{session}"
        lines = (disk.read(self._path) or b"").decode(errors="replace").split()
        self._events = [(line[0], int(line[1:]) / 1e6) for line in lines if line[1:].isdecimal()]

    def add(self, kind: str, when: float | None = None) -> None:
        if self._layout.is_ready():
            self._events.append((kind, when := when or time.time()))
            disk.make_folder(os.path.dirname(self._path))
            disk.write(self._path, f"{kind}{int(when * 1e6)}\n".encode(), flags=os.O_APPEND, durable=False)

    def last(self, *kinds: str) -> float:
        """The time of the latest event of these kinds, or of any; 0 if there is none."""
        return max((when for kind, when in self._events if kind in kinds or not kinds), default=0)

    def count(self, kind: str, since: float = 0) -> int:
        return sum(each == kind and when > since for each, when in self._events)

    def unsaved(self, kind: str) -> int:
        return self.count(kind, self.last(SAVE, OTHERS_SAVE))

    def has_changed_something(self, since: float = 0) -> bool:
        return self.last(*_CHANGES) > since

    def is_reminder_due(self, every: int) -> bool:
        """A commit counts as `every` edits. Each reminder that is ignored doubles the wait for the next."""
        since, wait = self.last(SAVE, OTHERS_SAVE, REMINDER), every * 2 ** min(self.unsaved(REMINDER), _MOST_DOUBLINGS)
        work = self.count(EDIT, since) + every * self.count(COMMIT, since)
        return bool(every) and max(work, self.count(PROMPT, since)) >= wait
