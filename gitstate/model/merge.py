"""The one three-way merge of states. Symmetric: every machine gets the same result, whichever side is its own."""

import json
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from gitstate.model.fields import Field, Origin, Record
from gitstate.model.items import Items, without_keys
from gitstate.model.marks import without_stale_marks
from gitstate.model.names import name_key
from gitstate.model.removals import entry_digest
from gitstate.model.state import ACTIONS, EMPTY, FIELDS, ISSUES, LADDER, PLAN_ORIGIN, PROSE, RECORDS, KeyOrder, State
from gitstate.model.state_file import to_json
from gitstate.model.three_way import merge_by_key, merge_json, merge_lists, merge_value
from gitstate.model.tracks import has_only_notes_since, with_track_closed
from gitstate.text.spelling import canonical
from gitstate.text.times import just_after


def merge_states(base: State, one: State, other: State) -> State:
    """Merge two states. Pass `EMPTY` as the base where they have no common ancestor."""
    older, newer = sorted((one, other), key=lambda state: (state.updated, json.dumps(to_json(state), sort_keys=True)))
    merged = _with_tracks(base, older, newer, _merge_part(base, older, newer))
    for side in (older, newer):
        # Format 2 records no saves, so the time of its last change stands in.
        is_of_format_2 = not side.tracks and not side.track.last_saved
        if is_of_format_2 and base.updated and not has_only_notes_since(base, side):
            merged = merged.with_track(last_saved=max(merged.track.last_saved, side.updated))
    merged = without_stale_marks(merged)._replace(updated=newer.updated)
    # `updated` tells which version an editor had open, so two different states must not share it.
    return merged if merged == newer else merged._replace(updated=just_after(newer.updated))


def combine(states: Iterable[State]) -> State:
    """One state holding everything in several unrelated ones."""
    return reduce(lambda one, other: merge_states(EMPTY, one, other), states, EMPTY)


def with_removals_of_stub(state: State, stub: State) -> State:
    """For a deleted project's last version. If two machines deleted it, its stub has the other one's removals too."""
    for record in RECORDS:
        known = {each for part in state.parts().values() for each in record.of(part).digests()}
        others = record.of(stub).keeping(record.of(stub).digests() - known)
        for name in state.parts():
            part = state.part(name)
            if gone := others.among([*part.items_of(record), *part.track.backlog]):
                state = state.with_part(name, part.with_removed(record, sorted(gone), stub.updated))
    return state


def _merge_part(base: State, older: State, newer: State) -> State:
    """Everything but the other tracks."""
    merged = EMPTY.with_values({field: _merge_field(field, base, older, newer) for field in FIELDS})
    merged = _with_plan(base, older, newer, merged)
    for record in RECORDS:
        removals = record.of(merged).keeping(_lasting_removals(record, base, older, newer, merged))
        gone = removals.among(merged.items_of(record))
        merged = merged.without_items(record, gone).with_values({record: removals})
    merged = _with_unknown_keys(base, older, newer, _with_prose(base, older, newer, merged))
    key_order = KeyOrder(dict.fromkeys(older.key_order + newer.key_order))
    return _without_twins(merged, older, newer)._replace(key_order=key_order).tidied()


def _merge_field(field: Field[Any], base: State, older: State, newer: State) -> Any:
    merge = field.shape.merge or partial(merge_value, absent=field.of(EMPTY))
    return merge(field.of(base), field.of(older), field.of(newer))


def _in_order_saved(origin: Field[Origin], older: State, newer: State) -> list[State]:
    """By when one field was saved. A hook's note makes a state the newer, and must not decide."""
    return sorted((older, newer), key=lambda state: origin.of(state).get("time") or state.last_saved)


def _with_plan(base: State, older: State, newer: State, merged: State) -> State:
    first, last = _in_order_saved(PLAN_ORIGIN, older, newer)
    origin = PLAN_ORIGIN.of(last) or PLAN_ORIGIN.of(first)
    if not all(side.track.last_saved for side in (older, newer)):  # format 2 let actions expire from the backlog
        merged = merged.with_track(backlog={**older.track.backlog, **newer.track.backlog})
    return merged.with_values({ACTIONS: _merge_field(ACTIONS, base, first, last), PLAN_ORIGIN: origin})


def _unsettled(key: str, base: State, older: State, newer: State) -> Items:
    """The conflicts that neither side has settled."""
    return merge_lists(*(side.conflicts.get(key, ()) for side in (base, older, newer)))


def _with_prose(base: State, older: State, newer: State, merged: State) -> State:
    """Where both sides replaced a text, the one saved later wins, and the other is kept as a conflict."""
    conflicts, origins = {}, dict(merged.conflict_origins)
    for field in PROSE:
        first, last = _in_order_saved(field.origin, older, newer)
        text = _merge_field(field, base, first, last)
        winner = last if field.of(last) == text else first
        merged = merged.with_values({field: text, field.origin: field.origin.of(winner)})
        texts = _unsettled(field.key, base, older, newer)
        if field.of(base) not in (field.of(first), field.of(last)):
            texts, origin = texts.plus([field.of(first)]), field.origin.of(first)
            origins[field.of(first)] = f"{origin.get('time') or first.last_saved} {origin.get('machine', '')}".strip()
        if texts := texts.without([text]):
            conflicts[field.key] = texts
    origins = {text: origins[text] for texts in conflicts.values() for text in texts if origins.get(text)}
    return merged._replace(conflicts=conflicts, conflict_origins=origins)


def _with_unknown_keys(base: State, older: State, newer: State, merged: State) -> State:
    lost: dict[str, list[str]] = {key: [] for key in sorted({*older.unknown, *newer.unknown})}
    unknown = merge_by_key(
        base.unknown, older.unknown, newer.unknown, lambda key, was, old, new: merge_json(was, old, new, lost[key])
    )
    conflicts = {key: _unsettled(key, base, older, newer).plus(texts) for key, texts in lost.items()}
    conflicts = {**merged.conflicts, **{key: texts for key, texts in conflicts.items() if texts}}
    return merged._replace(unknown=unknown, conflicts=conflicts)


def _lasting_removals(record: Record, base: State, older: State, newer: State, merged: State) -> frozenset[str]:
    """The digests of the removals that neither side has undone, or that one side has made again.

    Digests are compared, because one side may have folded a removal that the other still has as text.
    """
    before, first, second = (record.of(state).digests() for state in (base, older, newer))
    earlier_times = record.of(base).recent
    made_again = {
        entry_digest(key) for key, time in record.of(merged).recent.items() if earlier_times.get(key, time) != time
    }
    return (first & second) | ((first | second) - before) | made_again


def _without_twins(merged: State, older: State, newer: State) -> State:
    """Both sides may have added one item, in two spellings or as two kinds. The stronger kind keeps it."""
    for kinds in (LADDER[::-1], (ISSUES,), (ACTIONS,)):
        first_place: dict[str, tuple[Field[Items], str]] = {}
        for kind in kinds:
            twins = []
            for text in kind.of(merged):
                other_kind, other = first_place.setdefault(canonical(text), (kind, text))
                is_twin = (other_kind, other) != (kind, text)
                # Format 2 kept spellings apart, and what one side holds twice it keeps.
                if is_twin and not any(
                    text in kind.of(side) and other in other_kind.of(side) for side in (older, newer)
                ):
                    twins.append(text)
            if twins:
                merged = merged.with_values({kind: kind.of(merged).without(twins)})
    return merged


def _with_tracks(base: State, older: State, newer: State, merged: State) -> State:
    """A track that one side has closed or removed stays so, unless the other has saved to it since."""
    names = {name_key(name): name for side in (newer, older) for name in side.tracks}
    for name in sorted(names.values()):
        was, first, second = (side.tracks.get(side.track_named(name) or "") for side in (base, older, newer))
        if first and second:
            merged = merged.with_part(name, part := _merge_part(was or EMPTY, first, second))
            merged = _without_copies_in_the_backlog(base, merged, was or EMPTY, part)
        elif only := first or second:
            merged = _with_one_sides_track(base, merged, name, was, only)
    reopened = [name for name in merged.closed_tracks if merged.track_named(name)]
    return merged._replace(closed_tracks=without_keys(merged.closed_tracks, reopened)) if reopened else merged


def _without_copies_in_the_backlog(base: State, merged: State, was: State, part: State) -> State:
    """Closing a track moved its actions to the main backlog. Those that it still has, or has finished, are its own."""
    moved = Items(was.held_items()).without(base.held_items())
    for record in RECORDS:
        finished = record.of(part).among(moved)
        if planned := [action for action in merged.track.actions if action in finished]:  # the main plan has taken them
            removals = record.of(merged).plus(planned, part.track.last_saved)
            merged = merged.with_values({record: removals, ACTIONS: merged.track.actions.without(planned)})
    its_own = {*part.held_items(), *part.removed_among(moved)}
    return merged.with_track(backlog=without_keys(merged.track.backlog, its_own.intersection(moved)))


def _with_one_sides_track(base: State, merged: State, name: str, was: State | None, part: State) -> State:
    closed = max(merged.closings_of(name).values(), default="")
    if not was and not closed:
        return merged.with_part(name, part)
    # The main track has the record of what the other side removed with this track, or finished after closing it.
    for record in RECORDS:
        finished = record.of(merged).among((was or part).held_items())
        earlier = record.of(base).among(finished)  # those were the main track's own
        if finished := (finished - earlier).intersection(part.held_items()):
            part = part.with_removed(record, sorted(finished), closed or merged.last_saved)
    is_saved_since = not has_only_notes_since(was, part) if was else part.track.last_saved > closed
    if not is_saved_since and not closed:  # it was deleted by hand, or restored away
        return merged
    merged = _without_copies_in_the_backlog(base, merged, was or part, part).with_part(name, part)
    return merged if is_saved_since else with_track_closed(merged, name, closed)
