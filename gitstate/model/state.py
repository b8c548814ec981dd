"""The content of `current_state.json`: its keys, and how it is read and written."""

import json
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

from gitstate.errors import BrokenState, NewerFormat
from gitstate.model.removals import Removals, older_key
from gitstate.model.text import well_formed
from gitstate.model.times import format_time, parse_time

# A dict, so that keys this release does not know survive. States are shared by caches: never change one in place.
State = dict[str, Any]

FORMAT = 2
_DEEPEST = 50

NAME = "project_name"
FOCUS = "current_focus"
DECISIONS = "technical_decisions"
FILES = "files_modified"
ACTIONS = "next_actions"
SUMMARY = "conversation_summary"
UPDATED = "last_updated"
BYPASSED = "validation_bypassed"
CHECKPOINTS = "checkpoints"
HANDOFF = "handoff"
COMPLETED = "completed_actions"
RETIRED = "retired_decisions"
DROPPED = "dropped_actions"
CONFLICTS = "conflicts"
FORMER_NAMES = "former_names"
ARCHIVED = "archived"
DELETED = "deleted"
SAVED_FROM = "saved_from"
LINKED = "linked_to"
CODE = "code"

TEXTS = (FOCUS, SUMMARY)
LISTS = (DECISIONS, FILES, ACTIONS)
REMOVALS = {ACTIONS: COMPLETED, DECISIONS: RETIRED}
OLDER_REMOVALS = tuple(map(older_key, REMOVALS.values()))
REMOVAL_KEYS = (*REMOVALS.values(), *OLDER_REMOVALS)
ALL_LISTS = (*LISTS, CHECKPOINTS, FORMER_NAMES, *OLDER_REMOVALS)
# Objects from a text to the time when something happened to it.
DATED = (DROPPED, COMPLETED, RETIRED, SAVED_FROM, LINKED)

_REQUIRED: State = {NAME: "", FOCUS: "", DECISIONS: [], FILES: [], ACTIONS: [], SUMMARY: "", UPDATED: ""}
_OPTIONAL = (CHECKPOINTS, HANDOFF, CONFLICTS, FORMER_NAMES, ARCHIVED, DELETED, CODE, *DATED, *OLDER_REMOVALS)
KEYS = frozenset(
    (*_REQUIRED, *_OPTIONAL, "version", BYPASSED, "auto_save_trigger", "auto_save_context", "checkpoint_time")
)


def as_text(value: object) -> str:
    if isinstance(value, str):
        return well_formed(value).strip()
    if isinstance(value, list):
        return "\n".join(as_items(value))
    return "" if value is None else well_formed(json.dumps(value, ensure_ascii=False))


def _as_texts(values: Collection[Any]) -> Iterable[str]:
    """One look at all of them joined spares a call for each, which is most of the cost of reading a state."""
    with suppress(TypeError):
        if well_formed(joined := "".join(values)) == joined:
            return map(str.strip, values)
    return map(as_text, values)


def as_items(value: object) -> list[str]:
    return unique(_as_texts(value if isinstance(value, list | tuple) else [value]))


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, items)))


def _as_time(value: object) -> str:
    seconds = parse_time(as_text(value))
    return "" if seconds is None else format_time(seconds)


def _as_texts_by_text(value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return dict(zip(_as_texts(value), _as_texts(value.values()), strict=True))
    return dict.fromkeys(as_items(value), "")


def _as_conflicts(value: object) -> dict[str, list[str]]:
    return {as_text(field): as_items(texts) for field, texts in value.items()} if isinstance(value, dict) else {}


_READERS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys((NAME, HANDOFF, *TEXTS), as_text),
    **dict.fromkeys(ALL_LISTS, as_items),
    **dict.fromkeys((CODE, *DATED), _as_texts_by_text),
    UPDATED: _as_time,
    "checkpoint_time": lambda value: _as_time(value) or as_text(value),
    CONFLICTS: _as_conflicts,
}


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at") if error.doc.strip() else "the file is empty"
        if error.doc.startswith("<<<<<<<", error.pos):
            cause = "git conflict markers"
        raise BrokenState(f"line {error.lineno}: {cause}") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BrokenState(f"line {line}: the text is not UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise BrokenState(f"line 1: {error}") from error


def _is_too_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(_DEEPEST):
        children = chain.from_iterable(each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [child for child in children if type(child) in (list, dict)]):
            return False
    return True


def from_json(fields: object, fallback: State | None = None) -> State:
    """A state from parsed JSON. Keys that it lacks come from `fallback`.

    Raises:
        BrokenState: it is not an object.
        NewerFormat: a later release wrote it.
    """
    if not isinstance(fields, dict):
        raise BrokenState("line 1: a state must be a JSON object")
    major = as_text(fields.get("version")).partition(".")[0]
    if major.isdecimal() and float(major) > FORMAT:
        raise NewerFormat(f"it is in format {major}, and this gitstate reads up to {FORMAT}. Upgrade gitstate")
    if _is_too_deep(fields):
        raise BrokenState(f"line 1: values are nested more than {_DEEPEST} deep")
    known = {key: _READERS[key](value) if key in _READERS else value for key, value in fields.items()}
    return tidy((fallback or {}) | known)


def parse(data: bytes, fallback: State | None = None) -> State:
    return from_json(parse_json(data), fallback)


def tidy(state: State) -> State:
    """Every required key, first and in order; no empty optional key; no removal of an item that is present."""
    tidied: State = _REQUIRED | {"version": "", BYPASSED: False} | state | {"version": f"{FORMAT}.0"}
    for field, record in REMOVALS.items():
        removals = Removals.of(tidied, record)
        if present := removals.among(tidied[field]):
            tidied |= removals.without(present).as_fields(record)
    if DROPPED in tidied:
        tidied[DROPPED] = without(tidied[DROPPED], *set(tidied[DROPPED]).intersection(tidied[ACTIONS]))
    for key in _OPTIONAL:
        if not tidied.get(key, True):
            del tidied[key]
    return tidied


def dump(state: State) -> bytes:
    return (json.dumps(state, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def without(state: State, *keys: str) -> State:
    unwanted = set(keys)
    return {key: value for key, value in state.items() if key not in unwanted}


def same_content(one: State, other: State) -> bool:
    return without(one, UPDATED) == without(other, UPDATED)


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with every string changed, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): map_texts(item, change) for key, item in value.items()}
    return value


EMPTY = tidy({})


def texts_in(value: Any) -> list[str]:
    """Every string in a JSON value, keys too."""
    texts, left = [], [value]
    for item in left:  # grows as it is read
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, list | dict):
            left += [*item, *item.values()] if isinstance(item, dict) else item
    return texts
