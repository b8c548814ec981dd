"""Saved text as a briefing prints it: unable to pass for the briefing's words, and labelled if it may mislead."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from gitstate.model.removals import digest
from gitstate.model.state import State
from gitstate.projects.loading import Loaded
from gitstate.text.wording import harmless, one_line, quoted
from gitstate.workspace.branches import Fate

if TYPE_CHECKING:
    from gitstate.text.likeness import WordIndex

# A heading, a line that makes the one above it a heading, and the openings of the briefing's own lines.
_LOOKS_LIKE_OURS = re.compile(
    r"(?m)^((?:[^\S\n]|[>*_])*+)"
    r"(#++(?=\s|$)|[=-]++(?=[ \t]*$)|(?:Warning|Left out|Track|gitstate):|Version [0-9a-f]{10}\b)"
)


def as_plain_text(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        mark = found[2]
        return found[1] + ("".join(f"\\{char}" for char in mark) if mark[0] in "#=-" else f'"{mark}"')

    if text.isprintable() and not _LOOKS_LIKE_OURS.match(text):  # one ordinary line, as nearly all are
        return text
    return _LOOKS_LIKE_OURS.sub(escaped, harmless(text).replace("\u2028", "\n").replace("\u2029", "\n"))


def unmerged_tracks(loaded: Loaded) -> dict[str, State]:
    """The other tracks whose work may not be in this one's code."""
    tracks = loaded.snapshot.state.tracks.items()
    return {name: part for name, part in tracks if name != loaded.track and loaded.local.fates.get(name) != Fate.MERGED}


@lru_cache(8)
def _index_of(retired: tuple[str, ...]) -> WordIndex:
    from gitstate.text.likeness import WordIndex

    return WordIndex(retired)


class Labels:
    """`model/applying/unlabelling.py` knows how each starts, because callers copy them back."""

    def __init__(self, loaded: Loaded) -> None:
        state = loaded.snapshot.state
        self._from = {
            each: f"the closed track {name}" for name, line in state.from_closed_tracks.items() for each in line.split()
        }
        for name, part in unmerged_tracks(loaded).items():
            self._from |= dict.fromkeys(part.track.added_here, f"track {name}")
        self._kept_apart, self._disputed = set(state.kept_apart), set(state.disputed)
        self._rules = state.rules
        self._retired = tuple(state.track.retired.texts())
        own = state.part(state.leader_of(loaded.track)).track
        self._finished = [*own.completed.texts(), *own.retired.texts()]

    def of_knowledge(self, item: str) -> str:
        """For a rule, a decision, a fact or an issue."""
        label = f" [from {one_line(source, 80)}]" if (source := self._from.get(digest(item))) else ""
        label += self.of_a_failed_removal(item)
        if self._retired and digest(item) not in self._kept_apart:
            alike = _index_of(self._retired).resembling(item)
            label += f" [resembles the retired {quoted(self._retired[alike[0]], 80)}]" if alike else ""
        return label

    def of_a_failed_removal(self, item: str) -> str:
        if not self._disputed or digest(item) not in self._disputed:
            return ""
        if item in self._rules:
            return " [a save meant to replace this with a later rule; if so, retire it by its whole text]"
        return " [may be over: a save tried to remove it. Check, then remove or resend]"

    def of_action(self, action: str) -> str:
        if label := self.of_a_failed_removal(action):
            return label
        if not self._finished or digest(action) in self._kept_apart:
            return ""
        from gitstate.text.likeness import rewords

        twin = next((old for old in reversed(self._finished) if rewords(action, old)), None)
        return f" [resembles {quoted(twin, 80)}, which is done or given up]" if twin else ""
