"""`current_state.json`: reading it, writing it, and telling the user's text in it from the format's own."""

from typing import Any

from gitstate.errors import BrokenState, NewerFormat
from gitstate.model.json_values import TextChange, as_text, copied, dump_json, map_values, parse_json
from gitstate.model.state import CONFLICTS, EMPTY, FIELDS, KeyOrder, State

FORMAT = 2
VERSION_KEY = "version"

_BY_KEY = {field.key: field for field in FIELDS}
KEYS = frozenset((VERSION_KEY, *_BY_KEY))
# These come first, and are written even when empty.
_REQUIRED = (
    *("project_name", "current_focus", "technical_decisions", "files_modified", "next_actions"),
    *("conversation_summary", "last_updated", VERSION_KEY, "validation_bypassed"),
)
_EMPTY_VALUES = {field: field.of(EMPTY) for field in FIELDS}


def from_json(content: object, fallback: State = EMPTY) -> State:
    """A state from parsed JSON. Keys that it lacks come from `fallback`.

    Raises:
        BrokenState: it is not an object, or is nested too deep.
        NewerFormat: a later release wrote it.
    """
    if not isinstance(content, dict):
        raise BrokenState("line 1: a state must be a JSON object")
    major = as_text(content.get(VERSION_KEY)).partition(".")[0]
    if major.isdecimal() and float(major) > FORMAT:
        raise NewerFormat(f"it is in format {major}, and this gitstate reads up to {FORMAT}. Upgrade gitstate")
    known = {field: field.shape.read(value) for key, value in content.items() if (field := _BY_KEY.get(key))}
    unknown = {key: copied(value) for key, value in content.items() if key not in KEYS}
    state = fallback._replace(
        unknown={**fallback.unknown, **unknown}, key_order=KeyOrder(dict.fromkeys((*fallback.key_order, *content)))
    )
    return state.with_values(known).tidied()


def _as_json(value: object) -> object:
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, dict):
        return {key: list(entry) if isinstance(entry, tuple) else entry for key, entry in value.items()}
    return value


def to_json(state: State) -> dict[str, Any]:
    """The file's content, as a copy that shares nothing with the state."""
    content: dict[str, Any] = {VERSION_KEY: f"{FORMAT}.0"}
    for field, empty in _EMPTY_VALUES.items():
        value = field.of(state)
        if value != empty or field.key in _REQUIRED:
            content[field.key] = _as_json(value)
    content |= {key: copied(value) for key, value in state.unknown.items()}
    return {key: content[key] for key in (*_REQUIRED, *state.key_order, *content) if key in content}


def parse(data: bytes, fallback: State = EMPTY) -> State:
    return from_json(parse_json(data), fallback)


def dump(state: State) -> bytes:
    return dump_json(to_json(state))


def map_user_text(content: Any, change: TextChange) -> Any:
    """A copy of a JSON file's content with the user's text changed. It need not be a valid state."""
    if not isinstance(content, dict):
        return map_values(content, change)
    changed = {}
    for key, value in content.items():
        if key == VERSION_KEY:
            changed[key] = value
        elif key == CONFLICTS.key and isinstance(value, dict):
            # Conflicts are filed by key, and an unknown key is the user's text.
            changed[key] = {
                name if name in KEYS else change(name, ""): map_values(texts, change) for name, texts in value.items()
            }
        elif key in KEYS:
            changed[key] = _BY_KEY[key].shape.map_text(value, change)
        else:
            changed[change(key, "")] = map_values(value, change, key)
    return changed


def user_texts(content: Any) -> list[tuple[str, str]]:
    """Each text of the user's in a JSON file's content, with its key if that is the user's too."""
    found = []

    def collect(text: str, label: str) -> str:
        found.append((text, label))
        return text

    map_user_text(content, collect)
    return found


def distinct_texts(content: Any) -> set[str]:
    return {text for text, _ in user_texts(content)}
