"""Naming and closing tracks, and telling a hook's notes from a save."""

import re

from gitstate.errors import NotFound
from gitstate.model.items import without_keys
from gitstate.model.marks import without_stale_marks
from gitstate.model.names import name_key
from gitstate.model.state import MAIN, MAIN_NAME, RECORDS, State
from gitstate.text.spelling import canonical
from gitstate.text.wording import quoted, some


def track_label(track: str) -> str:
    return track or MAIN_NAME


def find_track(state: State, name: str) -> str | None:
    """None if no such track is open."""
    found = state.track_named(name)
    return MAIN if found is None and name_key(name) == MAIN_NAME else found


def find_track_as_typed(state: State, name: str) -> str | None:
    """A caller's `mobile redesign` means `mobile-redesign`, unless several tracks differ only so."""
    if (found := find_track(state, name)) is not None:
        return found
    alike = [track for track in state.tracks if _words(track) and _words(track) == _words(name)]
    return alike[0] if len(alike) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s_/-]+", name_key(name))


def no_such_track(state: State, name: str) -> NotFound:
    closed = list(state.closings_of(name).values())
    fate = f" It was closed on {closed[0][:10]}, and its plan went to the main track's backlog." if closed else ""
    names = some([MAIN_NAME, *state.tracks], 30)
    return NotFound(f"{quoted(state.name)} has no open track {quoted(name)}.{fate} Its tracks: {names}.")


def with_records_of(state: State, part: State) -> State:
    """The state takes over another's removals, so that they still hold. It loses no item by that."""
    held = state.held_items()
    return state.with_values({record: record.of(state).joined(record.of(part).without(held)) for record in RECORDS})


def with_track_closed(state: State, name: str, time: str) -> State:
    """Its unfinished actions go to the main backlog, even if the main track once finished one with the same text."""
    part = state.tracks[name]
    unfinished = {**part.track.backlog, **dict.fromkeys(part.track.actions, time)}
    known = set(map(canonical, state.track.backlog))
    new = {action: when for action, when in unfinished.items() if canonical(action) not in known}
    state = state.with_values({record: record.of(state).without(unfinished) for record in RECORDS})
    state = state._replace(tracks=without_keys(state.tracks, [name]), closed_tracks={**state.closed_tracks, name: time})
    state = state.with_track(backlog={**state.track.backlog, **new}).tidied()
    return without_stale_marks(with_records_of(state, part))


def has_only_notes_since(base: State, state: State) -> bool:
    """Whether all that has changed is what hooks note: files, checkpoints, finished actions and a first link."""

    def saved_content(whole: State) -> list[object]:
        lists = [
            whole.name,
            whole.rules,
            whole.decisions,
            whole.facts,
            whole.linked_to,
            whole.unlinked,
            whole.is_archived,
        ]
        return lists + [
            (name, part.track.focus, part.track.summary, part.track.retired, part.unknown)
            for name, part in whole.parts().items()
        ]

    for name, part in state.parts().items():
        earlier = base.part(name)
        # A note on a state of format 2 records the time of the change before it.
        was_saved = part.track.last_saved not in (earlier.track.last_saved, earlier.updated)
        if was_saved or not set(part.held_items()) <= set(earlier.held_items()):
            return False
    return saved_content(base) == saved_content(state)
