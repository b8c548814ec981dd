"""Merging one value that two sides may have changed. Each function takes the base, the older side and the newer."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gitstate.model.items import Items

# Stands for a key that a side does not have.
ABSENT: Any = object()


def merge_value(base: Any, older: Any, newer: Any, absent: Any = ABSENT) -> Any:
    """The side that changed. If both did, the newer wins, unless it would wipe the other's change."""
    if newer == base or (newer == absent and older != base):
        return older
    return newer


def merge_lists(base: Iterable[str], first: Sequence[str], second: Sequence[str]) -> Items:
    """What either side added stays, and what either removed goes. `first` sets the order."""
    removed = set(base) - (set(first) & set(second))
    return Items((*first, *second)).without(removed)


def merge_oldest_first(base: Items, older: Items, newer: Items) -> Items:
    return merge_lists(base, newer, older) if older == base else merge_lists(base, older, newer)


def merge_newest_first(base: Items, older: Items, newer: Items) -> Items:
    return merge_lists(base, older, newer) if newer == base else merge_lists(base, newer, older)


def merge_by_key(
    base: Mapping[str, Any],
    older: Mapping[str, Any],
    newer: Mapping[str, Any],
    merge_entry: Callable[..., Any] = lambda _key, *sides: merge_value(*sides),
) -> dict[str, Any]:
    merged = {}
    for key in {**older, **newer}:
        value = merge_entry(key, base.get(key, ABSENT), older.get(key, ABSENT), newer.get(key, ABSENT))
        if value is not ABSENT:
            merged[key] = value
    return merged


def _by_text(entries: list[Any]) -> dict[str, Any]:
    """Each entry under a text of its own, so that lists with repeats can be merged as sets."""
    times_seen: Counter[str] = Counter()
    by_text = {}
    for entry in entries:
        text = json.dumps(entry, sort_keys=True)
        times_seen[text] += 1
        by_text[f"{times_seen[text]} {text}"] = entry
    return by_text


def merge_json(base: Any, older: Any, newer: Any, losers: list[str], place: str = "") -> Any:
    """Objects merge by key and lists by entry. Of any other value that both changed, the older goes to `losers`."""
    if base in (older, newer) or older == newer or ABSENT in (older, newer):
        return merge_value(base, older, newer)
    if isinstance(older, dict) and isinstance(newer, dict):

        def merge_entry(key: str, *sides: Any) -> Any:
            return merge_json(sides[0], sides[1], sides[2], losers, f"{place}{key}: ")

        return merge_by_key(base if isinstance(base, dict) else {}, older, newer, merge_entry)
    if isinstance(older, list) and isinstance(newer, list):
        was, first, second = map(_by_text, (base if isinstance(base, list) else [], older, newer))
        entries = first | second
        return [entries[text] for text in merge_lists(was, list(first), list(second))]
    losers.append(place + (older if isinstance(older, str) else json.dumps(older, ensure_ascii=False)))
    return newer
