"""JSON values of any shape: parsing them, reading them as text, and the one walk over them."""

import json
from collections.abc import Callable, Collection, Iterable
from typing import Any

from gitstate.errors import BrokenState
from gitstate.model.items import Items
from gitstate.text.wording import well_formed

_DEEPEST = 50

# Given a text and the user's own key that it stands under, if any, returns the text to keep.
type TextChange = Callable[[str, str], str]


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


def dump_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "replace")


def map_values(value: Any, change: TextChange, label: str = "", depth: int = 1) -> Any:
    """A copy of a value with each text, key and number changed. Raises BrokenState if it is nested too deep."""
    if isinstance(value, str):
        return change(value, label)
    if isinstance(value, bool) or value is None:
        return value
    if not isinstance(value, list | dict):
        digits = json.dumps(value)
        changed = change(digits, label)
        return value if changed == digits else changed
    if depth >= _DEEPEST:
        raise BrokenState(f"line 1: values are nested more than {_DEEPEST} deep")
    if isinstance(value, list):
        return [
            change(item, label) if isinstance(item, str) else map_values(item, change, label, depth + 1)
            for item in value
        ]
    return {change(key, ""): map_values(item, change, key, depth + 1) for key, item in value.items()}


def copied(value: Any, depth: int = 1) -> Any:
    """Raises BrokenState if the value is nested too deep."""
    return map_values(value, lambda text, _: text, depth=depth)


def file_content(data: bytes) -> Any:
    """A JSON file's value, or the whole text of any other file."""
    try:
        return copied(parse_json(data), depth=0)
    except BrokenState:
        return data.decode(json.detect_encoding(data), errors="replace")


def as_text(value: object) -> str:
    if isinstance(value, str):
        return well_formed(value).strip()
    if value is None:
        return ""
    if isinstance(value, list):
        return "\n".join(as_items(copied(value)))
    return well_formed(json.dumps(copied(value) if isinstance(value, dict) else value, ensure_ascii=False))


def as_texts(values: Collection[Any]) -> Iterable[str]:
    # Nearly always all are sound text, and checking them joined is far quicker than checking each.
    try:
        joined = "".join(values)
    except TypeError:
        return map(as_text, values)
    return map(str.strip if well_formed(joined) == joined else as_text, values)


def as_items(value: object) -> Items:
    """A single value counts as a list of one."""
    return Items(as_texts(value if isinstance(value, list | tuple) else [value]))
