"""Adding what a reader found in other tools' notes to a project. Nothing is overwritten, and removals are honoured."""

import re
import time
from collections import defaultdict
from typing import Any

from gitstate.model.changes import Change, changes_between
from gitstate.model.fields import Field, Kind, Prose, Record, Verb
from gitstate.model.marks import with_days, without_stale_marks
from gitstate.model.redact import ALL_PRIVATE, redact
from gitstate.model.state import (
    ACTIONS,
    BACKLOG,
    COMPLETED,
    DECISIONS,
    FACTS,
    FILES,
    FOCUS,
    ISSUES,
    LADDER,
    MAIN,
    ORIGINS,
    RETIRED,
    RULES,
    SUMMARY,
    State,
)
from gitstate.readers.entries import Entry, Notes, Role
from gitstate.text.spelling import canonical
from gitstate.text.times import format_time
from gitstate.text.wording import counted, quoted, some

_PROSE = {Role.FOCUS: FOCUS, Role.SUMMARY: SUMMARY}
_KINDS = {
    Role.RULE: RULES,
    Role.ACTION: ACTIONS,
    Role.ISSUE: ISSUES,
    Role.DECISION: DECISIONS,
    Role.FACT: FACTS,
    Role.FILE: FILES,
}
_TICKET = re.compile(r"\(([^()]{1,100})\)\Z")
_MOST_NAMED = 20


def with_notes(state: State, notes: Notes, track: str) -> tuple[State, list[Change], list[str]]:
    """The new state, the changes, and what to tell the user. `track` stands in for the main one."""
    adding = _Adding(state, format_time(min(notes.written or time.time(), time.time())))
    by_place: dict[tuple[str, Role], list[Entry]] = defaultdict(list)
    for entry in notes.entries:
        if (text := redact(entry.text).strip()) not in ("", ALL_PRIVATE):
            own_track = (state.track_named(entry.track) or entry.track) if entry.track else track
            by_place[own_track, entry.role].append(entry._replace(text=text, track=own_track))
    # What is done comes first, so that a task which one file lists as open and another as done is not added.
    for (own_track, role), entries in sorted(by_place.items(), key=lambda pair: pair[0][1] is not Role.DONE):
        if role is Role.DONE:
            adding.finish(own_track, entries)
        elif role in _PROSE:
            adding.set_if_empty(own_track, _PROSE[role], entries[0])
        else:
            adding.add(own_track, _KINDS.get(role), entries)
    remarks = [f"Left out: {sentence}." for sentence in notes.left_out]
    after = adding.result()
    return after, list(dict.fromkeys([*changes_between(state, after), *adding.done])), adding.remarks() + remarks


def _tickets(texts: list[str]) -> dict[str, str]:
    return {found[1]: text for text in texts if (found := _TICKET.search(text))}


class _Adding:
    def __init__(self, before: State, written: str) -> None:
        self._before = self._state = before
        self._written = written  # so that old notes are not briefed as saved just now
        self.done: list[Change] = []  # a comparison shows only those that were open
        self._removed: list[str] = []
        self._remarks: list[str] = []

    def _set(self, track: str, field: Field[Any], value: object) -> None:
        self._state = self._state.with_part(track, self._state.part(track).with_values({field: value}))

    def set_if_empty(self, track: str, field: Prose, entry: Entry) -> None:
        present = field.of(self._state.part(track))
        if not present:
            self._set(track, field, entry.text)
        elif canonical(present) != canonical(entry.text):
            self._remarks.append(
                f"Left out, because the project has a {field.noun} (`gitstate save {field.option.flag}` replaces it): "
                f"{quoted(entry.text, 2000)}"
            )

    def add(self, track: str, kind: Kind | None, entries: list[Entry]) -> None:
        """With no `kind`, to the backlog."""
        state, track = self._state, track if not kind or kind.is_of_a_track else MAIN
        part = state.part(track)
        if kind in LADDER:
            held = [text for each in LADDER for text in each.of(part)]
        else:
            held = list(kind.of(part)) if kind in (ISSUES, FILES) else [*part.track.actions, *part.track.backlog]
        spellings = set(map(canonical, held))
        removed = set() if kind is FILES else part.removed_among([entry.text for entry in entries])
        tickets = _tickets(held)
        new = []
        for entry in entries:
            if canonical(entry.text) in spellings or entry.ticket in tickets:
                continue
            spellings.add(canonical(entry.text))
            if entry.text in removed:
                self._removed.append(entry.text)
            else:
                new.append(entry.text)
        if new and kind:
            self._set(track, kind, kind.of(part).plus(new))
        elif new:
            self._set(track, BACKLOG, {**part.track.backlog, **dict.fromkeys(new, self._written)})

    def finish(self, track: str, entries: list[Entry]) -> None:
        """Only by whole text or by ticket: a guess could complete the wrong action."""
        part = self._state.part(track)
        open_items = [*part.items_of(COMPLETED), *part.track.backlog]
        by_spelling, by_ticket = {canonical(text): text for text in open_items}, _tickets(open_items)
        known = part.removed_among([entry.text for entry in entries])
        finished: list[str] = []
        for entry in entries:
            is_open = by_spelling.get(canonical(entry.text)) or by_ticket.get(entry.ticket)
            if is_open or entry.text not in known:
                finished.append(is_open or entry.text)
        for text in finished:
            field = ISSUES if text in part.issues else ACTIONS
            self.done.append(Change(field.key, Verb.DONE, text, track=track))
        self._remove(track, COMPLETED, finished)
        descriptions = _tickets(list(self._state.facts))
        self._remove(MAIN, RETIRED, [descriptions[each.ticket] for each in entries if each.ticket in descriptions])
        if unreadable := len(set(finished) - COMPLETED.of(self._state.part(track)).recent.keys()):
            self._remarks.append(
                f"The text of {counted(unreadable, 'done item')} is left out: gitstate keeps only the latest, and "
                "knows the others just well enough to keep them from coming back."
            )

    def _remove(self, track: str, record: Record, texts: list[str]) -> None:
        if texts:
            self._state = self._state.with_part(
                track, self._state.part(track).with_removed(record, texts, self._written)
            )

    def remarks(self) -> list[str]:
        if not self._removed:
            return self._remarks
        removed = some(self._removed, _MOST_NAMED)
        return [
            *self._remarks,
            f"Left out, because completed or retired here (`gitstate save --reopen` undoes that): {removed}",
        ]

    def result(self) -> State:
        state = self._state
        for track, part in state.parts().items():
            earlier = self._before.part(track)
            if part != earlier:
                first = {
                    origin: {"time": self._written}
                    for field, origin in ORIGINS.items()
                    if field.of(part) and not field.of(earlier)
                }
                part = state.part(track).with_values(first)
                state = state.with_part(track, part.with_track(last_saved=max(part.track.last_saved, self._written)))
        return without_stale_marks(with_days(state, self._before, self._written))
