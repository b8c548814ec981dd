"""The one three-way merge. Symmetric: every machine gets the same result, whichever side is its own."""

import json
from collections import Counter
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
    KEYS,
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


def _numbered(entries: list[Any]) -> list[str]:
    """Each entry as text. One that is there twice gets two texts, so that lists can be merged as sets."""
    seen: Counter[str] = Counter()
    texts = []
    for entry in entries:
        seen[text := json.dumps(entry, sort_keys=True)] += 1
        texts.append(f"{seen[text]} {text}")
    return texts


def _merge_unknown(base: Any, older: Any, newer: Any, losers: list[str], place: str = "") -> Any:
    """Objects merge by key and lists by entry. Any other value that both changed goes to `losers` if it loses."""
    if base in (older, newer) or older == newer or _ABSENT in (older, newer):
        return _merge_value(base, older, newer)
    if isinstance(older, dict) and isinstance(newer, dict):
        sides = (base if isinstance(base, dict) else {}, older, newer)
        merged = {}
        for key in older | newer:
            was, first, second = (side.get(key, _ABSENT) for side in sides)
            merged[key] = _merge_unknown(was, first, second, losers, f"{place}{key}: ")
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if isinstance(older, list) and isinstance(newer, list):
        was, first, second = map(_numbered, (base if isinstance(base, list) else [], older, newer))
        entries = dict(zip(first + second, older + newer, strict=True))
        return [entries[text] for text in merge_lists(was, first, second)]
    losers.append(place + (older if isinstance(older, str) else json.dumps(older, ensure_ascii=False)))
    return newer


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
    for key in sorted((older | newer).keys() - KEYS):
        losers = merge_lists(*(side.get(CONFLICTS, {}).get(key, []) for side in sides))
        was, first, second = (side.get(key, _ABSENT) for side in sides)
        if (value := _merge_unknown(was, first, second, losers)) is not _ABSENT:
            merged[key] = value
        if losers := unique(losers):
            merged[CONFLICTS][key] = losers
    merged = tidy(merged)
    # Different content gets a different stamp: that is how a file from an editor left open is dated.
    return merged if merged == newer else merged | {UPDATED: just_after(newer[UPDATED])}


def combine(states: Iterable[State]) -> State:
    """One state holding everything in several unrelated ones."""
    return reduce(lambda one, other: merge_states(EMPTY, one, other), states, EMPTY)
