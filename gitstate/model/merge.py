"""The one three-way merge. Symmetric: every machine gets the same result, whichever side is its own."""

import json
from collections.abc import Iterable
from functools import reduce
from typing import Any

from gitstate.model.removals import Removals, short_digest
from gitstate.model.state import (
    ACTIONS,
    ALL_LISTS,
    CONFLICTS,
    DATED,
    EMPTY,
    REMOVALS,
    TEXTS,
    UPDATED,
    State,
    tidy,
    unique,
)
from gitstate.model.times import just_after

_ABSENT: Any = object()


def merge_lists(base: Iterable[str], first: list[str], second: list[str]) -> list[str]:
    """Ordered sets: additions from both sides stay, removals stay removed, `first` sets the order."""
    removed = set(base) - (set(first) & set(second))
    return [item for item in unique(first + second) if item not in removed]


def _merge_value(base: Any, older: Any, newer: Any) -> Any:
    """The side that changed; if both did, the newer, unless that would lose a value."""
    if newer == base:
        return older
    return older if newer is _ABSENT and older != base else newer


def _merge_objects(base: dict[str, Any], older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    merged = {key: _merge_value(*(side.get(key, _ABSENT) for side in (base, older, newer))) for key in older | newer}
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def merge_states(base: State, one: State, other: State) -> State:
    """Merge two states. Pass `EMPTY` as the base where they have no common ancestor."""
    older, newer = sorted((one, other), key=lambda state: (state[UPDATED], json.dumps(state, sort_keys=True)))
    sides = (base, older, newer)
    merged = _merge_objects(*sides) | {UPDATED: newer[UPDATED]}
    for field in DATED:
        merged[field] = _merge_objects(*(side.get(field, {}) for side in sides))
    for field in ALL_LISTS:
        was, first, second = (side.get(field, []) for side in sides)
        # The newest plan leads; other lists run from old to new.
        if first == was or (field == ACTIONS and second != was):
            first, second = second, first
        merged[field] = merge_lists(was, first, second)
    for field, record in REMOVALS.items():
        # By digest, because one side may have folded a removal that the other has undone.
        before, ours, theirs = (Removals.of(side, record).digests() for side in sides)
        again = (key for key, when in merged[record].items() if base.get(record, {}).get(key, when) != when)
        removals = Removals.of(merged, record).keeping(
            (ours & theirs) | ((ours | theirs) - before) | set(map(short_digest, again))
        )
        gone = removals.among(merged[field])
        merged |= removals.as_fields(record) | {field: [item for item in merged[field] if item not in gone]}
    merged[CONFLICTS] = {}
    for field in TEXTS:
        losers = merge_lists(*(side.get(CONFLICTS, {}).get(field, []) for side in sides))
        if base[field] not in (older[field], newer[field]):
            merged[field] = newer[field] or older[field]
            losers.append(older[field])
        if losers := unique(text for text in losers if text != merged[field]):
            merged[CONFLICTS][field] = losers
    merged = tidy(merged)
    # Different content gets a different stamp: that is how a file from an editor left open is dated.
    return merged if merged == newer else merged | {UPDATED: just_after(newer[UPDATED])}


def combine(states: Iterable[State]) -> State:
    """One state holding everything in several unrelated ones."""
    return reduce(lambda one, other: merge_states(EMPTY, one, other), states, EMPTY)
