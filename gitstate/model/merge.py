"""The one three-way merge of states. Symmetric: every machine gets the same result, whichever side is its own."""

import json
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from gitstate.model.fields import Field, Record
from gitstate.model.items import Items
from gitstate.model.removals import short_digest
from gitstate.model.state import EMPTY, FIELDS, PROSE, RECORDS, KeyOrder, State
from gitstate.model.state_file import to_json
from gitstate.model.three_way import merge_by_key, merge_json, merge_lists, merge_value
from gitstate.text.times import just_after


def merge_states(base: State, one: State, other: State) -> State:
    """Merge two states. Pass `EMPTY` as the base where they have no common ancestor."""
    older, newer = sorted((one, other), key=lambda state: (state.updated, json.dumps(to_json(state), sort_keys=True)))
    merged = EMPTY.with_values({field: _merge_field(field, base, older, newer) for field in FIELDS})
    for record in RECORDS:
        removals = record.of(merged).keeping(_lasting_removals(record, base, older, newer, merged))
        gone = removals.among(merged.items_of(record))
        merged = merged.without_items(record, gone).with_values({record: removals})
    unknown, conflicts = _unknown_and_conflicts(base, older, newer, merged)
    key_order = KeyOrder(dict.fromkeys(older.key_order + newer.key_order))
    merged = merged._replace(updated=newer.updated, unknown=unknown, conflicts=conflicts, key_order=key_order).tidied()
    # `updated` tells which version an editor had open, so two different states must not share it.
    return merged if merged == newer else merged._replace(updated=just_after(newer.updated))


def combine(states: Iterable[State]) -> State:
    """One state holding everything in several unrelated ones."""
    return reduce(lambda one, other: merge_states(EMPTY, one, other), states, EMPTY)


def _merge_field(field: Field[Any], base: State, older: State, newer: State) -> Any:
    merge = field.shape.merge or partial(merge_value, absent=field.of(EMPTY))
    return merge(field.of(base), field.of(older), field.of(newer))


def _lasting_removals(record: Record, base: State, older: State, newer: State, merged: State) -> frozenset[str]:
    """The digests of the removals that neither side has undone, or that one side has made again.

    Digests are compared, because one side may have folded a removal that the other still has as text.
    """
    before, first, second = (record.of(state).digests() for state in (base, older, newer))
    earlier_times = record.of(base).recent
    made_again = {
        short_digest(key) for key, time in record.of(merged).recent.items() if earlier_times.get(key, time) != time
    }
    return (first & second) | ((first | second) - before) | made_again


def _unknown_and_conflicts(
    base: State, older: State, newer: State, merged: State
) -> tuple[dict[str, Any], dict[str, Items]]:
    """The merged unknown keys, and the conflicts: those that neither side has settled, and this merge's losers."""

    def unsettled(key: str) -> Items:
        return merge_lists(base.conflicts.get(key, ()), older.conflicts.get(key, ()), newer.conflicts.get(key, ()))

    conflicts = {}
    for field in PROSE:
        both_changed = field.of(base) not in (field.of(older), field.of(newer))
        losers = [field.of(older)] if both_changed else []
        conflicts[field.key] = unsettled(field.key).plus(losers).without([field.of(merged)])
    lost: dict[str, list[str]] = {key: [] for key in sorted({*older.unknown, *newer.unknown})}
    unknown = merge_by_key(
        base.unknown, older.unknown, newer.unknown, lambda key, was, old, new: merge_json(was, old, new, lost[key])
    )
    conflicts |= {key: unsettled(key).plus(texts) for key, texts in lost.items()}
    return unknown, {key: texts for key, texts in conflicts.items() if texts}
