"""Tool arguments: flat schemas, and reading values in the forms that clients really send."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gitstate.errors import BadInput
from gitstate.model.items import Items
from gitstate.model.json_values import as_items, as_text
from gitstate.text.wording import one_line, some


class Parameter(NamedTuple):
    type: str
    description: str = ""
    required: bool = False
    choices: tuple[str, ...] = ()
    # Some clients parse text that looks like JSON before they send it.
    is_prose: bool = False

    def schema(self) -> dict[str, Any]:
        items = {"type": "string"} if self.type == "array" else None
        schema = {"type": self.type, "items": items, "enum": list(self.choices), "description": self.description}
        return {key: value for key, value in schema.items() if value}


def _string(value: object) -> str:
    if isinstance(value, list | dict | bool):
        raise ValueError
    return as_text(value)


def _prose(value: object) -> str:
    if value in ([], {}):
        return ""
    return as_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _array(value: object) -> Items:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):  # "[WIP] tidy up" is one item
            value = json.loads(value, strict=False)
    if not isinstance(value, list | str):
        raise ValueError
    return as_items(value)


def _boolean(value: object) -> bool:
    text = str(value).lower()
    if text not in ("true", "1", "false", "0"):
        raise ValueError
    return text in ("true", "1")


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(float(value)):
        raise ValueError
    return float(value)


def _integer(value: object) -> int:
    if not _number(value).is_integer():
        raise ValueError
    return int(_number(value))


_READERS: dict[str, tuple[Callable[[Any], object], str]] = {
    "string": (_string, "text"),
    "array": (_array, "a list of texts"),
    "boolean": (_boolean, "true or false"),
    "number": (_number, "a number"),
    "integer": (_integer, "a whole number"),
}


def read_arguments(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that have a value, in their declared types. Raises BadInput, naming the argument."""
    if unknown := [name for name in given if name not in parameters]:
        raise BadInput(f"Unknown argument {some(unknown)}. This tool takes {', '.join(parameters) or 'none'}.")
    arguments = {}
    for name, parameter in parameters.items():
        value = given.get(name)
        if value is None or value == "" or (value == "null" and not parameter.required):
            if parameter.required:
                raise BadInput(f"The argument {name} is required.")
            continue
        reader, expected = _READERS[parameter.type]
        try:
            arguments[name] = _prose(value) if parameter.is_prose else reader(value)
            if parameter.choices and arguments[name] not in parameter.choices:
                expected = f"one of {', '.join(parameter.choices)}"
                raise ValueError
        except ValueError, TypeError, OverflowError:
            raise BadInput(f"The argument {name} must be {expected}, not {one_line(json.dumps(value), 60)}.") from None
    return arguments
