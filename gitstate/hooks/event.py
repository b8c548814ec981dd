"""A hook's input, in which any field may be missing or of the wrong type."""

import json
import os

from gitstate.store.layout import file_name_part


class Event:
    def __init__(self, fields: object) -> None:
        self._fields = fields
        self.name = self.text("hook_event_name")
        self.session = file_name_part(self.text("session_id")) or "none"

    @classmethod
    def parse(cls, data: bytes) -> Event | None:
        try:
            event = cls(json.loads(data))
        except ValueError, RecursionError:
            return None
        return event if event.name else None

    def value(self, *path: str) -> object:
        found = self._fields
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def text(self, *path: str) -> str:
        found = self.value(*path)
        # No path or UTF-8 file can hold a NUL or a lone surrogate.
        return found.replace("\0", "").encode(errors="replace").decode() if isinstance(found, str) else ""

    @property
    def is_from_a_subagent(self) -> bool:
        return bool(self.text("agent_id"))

    @property
    def folder(self) -> str:
        """Where the session was started. `cwd` follows the model's `cd`, so it comes second."""
        if self.name == "GitCommit":
            return os.getcwd()
        return os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd") or os.getcwd()

    @property
    def present_folder(self) -> str:
        return self.folder if self.name == "GitCommit" else self.text("cwd") or self.folder
