"""The building blocks of the table in `state`: the shapes that a value can have, and the sorts of field."""

import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from itertools import batched
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from gitstate.model.checkpoints import CHECKPOINT_HEAD, CHECKPOINT_TRIGGERS
from gitstate.model.items import Dated, Items
from gitstate.model.json_values import TextChange, as_items, as_text, as_texts, map_values
from gitstate.model.removals import DIGESTS_A_LINE, Removals
from gitstate.model.three_way import merge_by_key, merge_newest_first, merge_oldest_first
from gitstate.text.times import format_time, parse_time

if TYPE_CHECKING:
    from gitstate.model.state import State


# When and where a field was saved: its `time`, `machine`, `branch` and `commit`, as far as they are known.
type Origin = Mapping[str, str]

_DAY = r"\d{4}-\d\d-\d\d"


def _as_time(value: object) -> str:
    seconds = parse_time(as_text(value))
    return "" if seconds is None else format_time(seconds)


def _as_text_by_text(value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return dict(zip(as_texts(value), as_texts(value.values()), strict=True))
    return dict.fromkeys(as_items(value), "")


def _as_move(value: object) -> dict[str, str]:
    """A move hides its project, so nothing else may pass for one."""
    parts = _as_text_by_text(value)
    return parts if parts.get("store") and _as_time(parts.get("time")) else {}


def _as_items_by_text(value: object) -> dict[str, Items]:
    return {as_text(key): as_items(texts) for key, texts in value.items()} if isinstance(value, dict) else {}


def _as_digests(value: object) -> Items:
    return Items(" ".join(as_items(value)).split())


def _digest_lines(digests: Items) -> list[str]:
    return [" ".join(line) for line in batched(digests, DIGESTS_A_LINE, strict=False)]


def _as_day_by_digest(value: object) -> dict[str, str]:
    by_day = _as_text_by_text(value)
    return {
        each: day for day in sorted(by_day, reverse=True) if re.fullmatch(_DAY, day) for each in by_day[day].split()
    }


def _digests_by_day(days: Dated) -> dict[str, str]:
    by_day: dict[str, list[str]] = {}
    for each, day in days.items():
        by_day.setdefault(day, []).append(each)
    return {day: " ".join(sorted(by_day[day])) for day in sorted(by_day)}


def _merge_days(_base: Dated, older: Dated, newer: Dated) -> Dated:
    return {each: min(day, older.get(each, day)) for each, day in {**older, **newer}.items()}


def _as_json(value: object) -> object:
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, dict):
        return {key: list(entry) if isinstance(entry, tuple) else entry for key, entry in value.items()}
    return value


def _unchanged(value: Any, _: TextChange) -> Any:
    return value


def _map_trigger(value: Any, change: TextChange) -> Any:
    return value if value in CHECKPOINT_TRIGGERS else map_values(value, change)


def _map_checkpoints(value: Any, change: TextChange) -> Any:
    def map_entry(entry: Any) -> Any:
        if isinstance(entry, str) and (head := re.match(CHECKPOINT_HEAD, entry)):
            return head[0] + change(entry[head.end() :], "")
        return map_values(entry, change)

    return list(map(map_entry, value)) if isinstance(value, list) else map_values(value, change)


def _map_dated(value: Any, change: TextChange) -> Any:
    if not isinstance(value, dict):
        return map_values(value, change)

    def changed(text: str) -> str:
        if digest := re.match(r"(?:sha256|local):[0-9a-f]+(?://|\Z)", text):  # a link's subfolder may follow
            return digest[0] + (change(text[digest.end() :], "") if text != digest[0] else "")
        return change(text, "")

    return {changed(text): time for text, time in value.items()}


def _map_origin(value: Any, change: TextChange) -> Any:
    if not isinstance(value, dict):
        return map_values(value, change)
    own_parts = ("commit", "time", "machine")
    return {part: text if part in own_parts else map_values(text, change) for part, text in value.items()}


class Shape(NamedTuple):
    """How one sort of value is read, searched for the user's text, and merged."""

    # From JSON as people type it: a single text does for a list, a number for a text.
    read: Callable[[object], Any]
    # Changes the user's text in the JSON value, and leaves times, ids and digests. Redaction and purges use this.
    map_text: Callable[[Any, TextChange], Any] = map_values
    # With None, one side's whole value wins.
    merge: Callable[[Any, Any, Any], Any] | None = None
    write: Callable[[Any], object] = _as_json


TEXT = Shape(as_text)
FLAG = Shape(bool, _unchanged)
TIME = Shape(_as_time, _unchanged)
LATEST_TIME = Shape(_as_time, _unchanged, lambda _base, older, newer: max(older, newer))
COMMIT = Shape(as_text, _unchanged)
TIME_OR_TEXT = Shape(lambda value: _as_time(value) or as_text(value), _unchanged)
TRIGGER = Shape(as_text, _map_trigger)
LIST = Shape(as_items, merge=merge_oldest_first)
PLAN = Shape(as_items, merge=merge_newest_first)
CHECKPOINT_LIST = Shape(as_items, _map_checkpoints, merge_oldest_first)
DIGESTS = Shape(as_items, _unchanged, merge_oldest_first)
DATED = Shape(_as_text_by_text, _map_dated, merge_by_key)
MARKS = Shape(_as_digests, _unchanged, merge_oldest_first, _digest_lines)
DAYS = Shape(_as_day_by_digest, _unchanged, _merge_days, _digests_by_day)
ORIGIN = Shape(_as_text_by_text, _map_origin)
MOVE = Shape(_as_move, _map_origin)
LISTS_BY_KEY = Shape(_as_items_by_text)


class Field[T]:
    """One key of the file. `path` is where a `State` holds its value, such as `track.focus`."""

    def __init__(self, key: str, path: str, shape: Shape) -> None:
        self.key, self.path, self.shape = key, path, shape
        self.of: Callable[[State], T] = attrgetter(path)
        self.is_of_a_track = path.startswith("track.")


class Record(Field[Removals]):
    """Where the items that were removed on purpose are recorded. The file gives it two keys."""

    def __init__(self, key: str, path: str, verb: Verb, option: Option) -> None:
        super().__init__(key, path, DATED)
        self.verb, self.option = verb, option
        self.recent = Field[Dated](key, f"{path}.recent", DATED)
        self.older = Field[Items](f"older_{key}", f"{path}.older", DIGESTS)


class Option(NamedTuple):
    """How `gitstate save` and the save tool offer a field."""

    flag: str
    help: str
    tool_help: str


class Prose(Field[str]):
    """A text that each save replaces. Where two machines both replaced it, the older is kept as a conflict."""

    def __init__(self, key: str, path: str, noun: str, title: str, option: Option, origin: Field[Origin]) -> None:
        super().__init__(key, path, TEXT)
        self.noun, self.title, self.option, self.origin = noun, title, option, origin


class Kind(Field[Items]):
    """A kind of item, such as decisions. Saves add to its list, and remove from it to one of its `records`."""

    def __init__(self, key: str, path: str, noun: str, title: str, option: Option, records: tuple[Record, ...]) -> None:
        super().__init__(key, path, LIST)
        self.noun, self.title, self.option, self.records = noun, title, option, records
        self.adding_argument = key


class Plan(Kind):
    """The next actions. Their order matters, and the argument named like their key replaces them."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.shape, self.adding_argument = PLAN, "added_actions"


class Verb(StrEnum):
    """What happened to an item, a text or a whole project between two versions."""

    SET = "set"
    ADDED = "added"
    DONE = "done"
    RETIRED = "retired"
    DROPPED = "dropped"
    REMOVED = "removed"
    MOVED = "moved"
    OPENED = "opened"
    CLOSED = "closed"
    REORDERED = "reordered"
    RENAMED = "renamed"
    ARCHIVED = "archived"
    UNARCHIVED = "unarchived"
    DELETED = "deleted"
    MOVED_AWAY = "moved to another store"
    BROUGHT_BACK = "brought back"
    SETTLED = "conflict settled"
    UNREADABLE = "unreadable"
