"""The building blocks of the table in `state`: the shapes that a value can have, and the sorts of field."""

import re
from collections.abc import Callable
from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from gitstate.model.items import Dated, Items
from gitstate.model.json_values import TextChange, as_items, as_text, as_texts, map_values
from gitstate.model.removals import Removals
from gitstate.model.three_way import merge_by_key, merge_newest_first, merge_oldest_first
from gitstate.model.triggers import CHECKPOINT_HEAD, CHECKPOINT_TRIGGERS
from gitstate.text.times import format_time, parse_time

if TYPE_CHECKING:
    from gitstate.model.state import State

T = TypeVar("T")


def _as_time(value: object) -> str:
    seconds = parse_time(as_text(value))
    return "" if seconds is None else format_time(seconds)


def _as_text_by_text(value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return dict(zip(as_texts(value), as_texts(value.values()), strict=True))
    return dict.fromkeys(as_items(value), "")


def _as_items_by_text(value: object) -> dict[str, Items]:
    return {as_text(key): as_items(texts) for key, texts in value.items()} if isinstance(value, dict) else {}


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
    is_digest = re.compile("(?:sha256|local):[0-9a-f]+").fullmatch
    return {text if is_digest(text) else change(text, ""): time for text, time in value.items()}


def _map_code(value: Any, change: TextChange) -> Any:
    if not isinstance(value, dict):
        return map_values(value, change)
    return {part: text if part == "commit" else map_values(text, change) for part, text in value.items()}


class Shape(NamedTuple):
    """How one sort of value is read, searched for the user's text, and merged."""

    # From JSON as people type it: a single text does for a list, a number for a text.
    read: Callable[[object], Any]
    # Changes the user's text in the JSON value, and leaves times, ids and digests. Redaction and purges use this.
    map_text: Callable[[Any, TextChange], Any] = map_values
    # With None, one side's whole value wins.
    merge: Callable[[Any, Any, Any], Any] | None = None


TEXT = Shape(as_text)
FLAG = Shape(bool, _unchanged)
TIME = Shape(_as_time, _unchanged)
TIME_OR_TEXT = Shape(lambda value: _as_time(value) or as_text(value), _unchanged)
TRIGGER = Shape(as_text, _map_trigger)
LIST = Shape(as_items, merge=merge_oldest_first)
PLAN = Shape(as_items, merge=merge_newest_first)
CHECKPOINT_LIST = Shape(as_items, _map_checkpoints, merge_oldest_first)
DIGESTS = Shape(as_items, _unchanged, merge_oldest_first)
DATED = Shape(_as_text_by_text, _map_dated, merge_by_key)
CODE_POSITION = Shape(_as_text_by_text, _map_code)
LISTS_BY_KEY = Shape(_as_items_by_text)


class Field(Generic[T]):
    """One key of the file. `path` is where a `State` holds its value, such as `track.focus`."""

    def __init__(self, key: str, path: str, shape: Shape) -> None:
        self.key, self.path, self.shape = key, path, shape
        self.of: Callable[[State], T] = attrgetter(path)


class Record(Field[Removals]):
    """Where the items that were removed on purpose are recorded. The file gives it two keys."""

    def __init__(self, key: str, path: str, verb: "Verb", option: "Option") -> None:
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

    def __init__(self, key: str, path: str, noun: str, title: str, option: Option) -> None:
        super().__init__(key, path, TEXT)
        self.noun, self.title, self.option = noun, title, option


class Kind(Field[Items]):
    """A kind of item, such as decisions. Saves add to its list, and with a `record` they can remove from it."""

    def __init__(self, key: str, path: str, noun: str, title: str, option: Option, record: Record | None) -> None:
        super().__init__(key, path, LIST)
        self.noun, self.title, self.option, self.record = noun, title, option, record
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
    REORDERED = "reordered"
    RENAMED = "renamed"
    ARCHIVED = "archived"
    UNARCHIVED = "unarchived"
    DELETED = "deleted"
    BROUGHT_BACK = "brought back"
    SETTLED = "conflict settled"
    UNREADABLE = "unreadable"
