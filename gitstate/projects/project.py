"""A project as the Python API gives it."""

from typing import Any, NamedTuple

from gitstate.model.fields import Field
from gitstate.model.state import (
    ACTIONS,
    BACKLOG,
    DECISIONS,
    FACTS,
    FILES,
    FOCUS,
    ISSUES,
    MAIN,
    MAIN_NAME,
    RULES,
    SUMMARY,
    TRACKS_KEY,
)
from gitstate.model.state_file import to_json
from gitstate.model.tracks import track_label
from gitstate.projects.reading import Snapshot


class Project(NamedTuple):
    """A snapshot as the API gives it: `state` is the caller's own copy of the file's content.

    The focus, the summary, the files and the actions are those of `track`.
    """

    name: str
    version: str
    state: dict[str, Any]
    warnings: tuple[str, ...] = ()
    track: str = MAIN_NAME

    @classmethod
    def of(cls, snapshot: Snapshot, track: str = MAIN) -> Project:
        state = snapshot.state
        return cls(state.name, snapshot.version, to_json(state), snapshot.warnings, track_label(track))

    def _value(self, field: Field[Any]) -> Any:
        if self.track == MAIN_NAME or not field.is_of_a_track:
            return self.state.get(field.key, "")
        return self.state.get(TRACKS_KEY, {}).get(self.track, {}).get(field.key, "")

    @property
    def current_focus(self) -> str:
        return str(self._value(FOCUS))

    @property
    def conversation_summary(self) -> str:
        return str(self._value(SUMMARY))

    @property
    def rules(self) -> list[str]:
        return list(self._value(RULES))

    @property
    def technical_decisions(self) -> list[str]:
        return list(self._value(DECISIONS))

    @property
    def facts(self) -> list[str]:
        return list(self._value(FACTS))

    @property
    def open_issues(self) -> list[str]:
        return list(self._value(ISSUES))

    @property
    def files_modified(self) -> list[str]:
        return list(self._value(FILES))

    @property
    def next_actions(self) -> list[str]:
        return list(self._value(ACTIONS))

    @property
    def backlog(self) -> list[str]:
        return list(self._value(BACKLOG))
