"""Putting a removed item back where it was."""

from typing import Any

from gitstate.model.fields import Field, Kind
from gitstate.model.items import Items, without_keys
from gitstate.model.marks import day_of
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, COMPLETED, DECISIONS, KINDS, MAIN, RECORDS, State
from gitstate.text.spelling import canonical


def _former_kind(state: State, former: State, track: str, text: str) -> Kind:
    for kind in KINDS:
        if kind.records and text in kind.of(former.part(track)):
            return kind
    was_an_action = any(text in part.held_items() for part in former.parts().values())
    # Without history, the record is all that is known.
    return ACTIONS if was_an_action or track or COMPLETED.of(state).among([text]) else DECISIONS


def _at_its_old_place(items: Items, earlier: Items, text: str) -> Items:
    """After the nearest item that came before it and is still there."""
    if text not in earlier:
        return items.plus([text])
    present = set(items)
    previous = next((item for item in reversed(earlier[: earlier.index(text)]) if item in present), None)
    place = items.index(previous) + 1 if previous else 0
    return Items([*items[:place], text, *items[place:]])


def reopened(state: State, text: str, former: State, own_track: str) -> State:
    """`former` is the last state that held the item; empty if history has none."""
    parts = state.parts()
    removers = [name for name, part in parts.items() if part.removed_among([text]) or text in part.track.backlog]
    tracks = [track for track in dict.fromkeys((own_track, MAIN)) if track in removers] or removers[:1]
    was_skipped_here = canonical(text) in map(canonical, state.part(own_track).track.skipped)
    for track in tracks:
        kind = ACTIONS if text in parts[track].track.backlog else _former_kind(state, former, track, text)
        if kind is ACTIONS and was_skipped_here and own_track not in removers:
            track = own_track  # another track finished it, and this one wants to do the same
        part = state.part(track)
        values: dict[Field[Any], object] = {
            kind: _at_its_old_place(kind.of(part), kind.of(former.part(track)), text),
            **{record: record.of(part).without([text]) for record in RECORDS},
        }
        part = part.with_values(values).with_track(backlog=without_keys(part.track.backlog, [text]))
        state = state.with_part(track, part)
    for name, part in state.parts().items():
        waiting = Items(each for each in part.track.skipped if canonical(each) != canonical(text))
        state = state.with_part(name, state.part(name).with_track(skipped=waiting))
    day = day_of(former, text)
    return state._replace(added_on={**state.added_on, digest(text): day}) if day else state
