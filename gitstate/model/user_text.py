"""Which parts of a state file are the user's own text, and which are the format's: keys, times, ids and digests.

Redaction, the check before a push and a purge all look at the first kind only.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from gitstate.model import state as model

# Given a text and the user's own key that it stands under, if any, returns the text to keep.
Change = Callable[[str, str], str]

OWN_TRIGGERS = ("file_change", "decision", "milestone", "message_count")

_FORMATS_OWN = frozenset(
    ("version", model.UPDATED, "checkpoint_time", model.BYPASSED, model.ARCHIVED, model.DELETED, *model.OLDER_REMOVALS)
)
_CHECKPOINT_HEAD = re.compile(rf"\d{{4}}-\d\d-\d\d \d\d:\d\dZ (?:(?:{'|'.join(OWN_TRIGGERS)}): )?")
_DIGEST = re.compile("(?:sha256|local):[0-9a-f]+")


def map_values(value: Any, change: Change, label: str = "") -> Any:
    """A copy of a JSON value that is the user's throughout, keys and numbers too."""
    if isinstance(value, str):
        return change(value, label)
    if isinstance(value, list):
        return [map_values(item, change, label) for item in value]
    if isinstance(value, dict):
        return {change(key, ""): map_values(item, change, key) for key, item in value.items()}
    if isinstance(value, bool) or value is None:
        return value
    digits = json.dumps(value)
    changed = change(digits, label)
    return value if changed == digits else changed


def _map_checkpoint(entry: Any, change: Change) -> Any:
    if isinstance(entry, str) and (head := _CHECKPOINT_HEAD.match(entry)):
        return head[0] + change(entry[head.end() :], "")
    return map_values(entry, change)


def _map_field(key: str, value: Any, change: Change) -> Any:
    if key in _FORMATS_OWN or (key == "auto_save_trigger" and value in OWN_TRIGGERS):
        return value
    if key == model.CHECKPOINTS and isinstance(value, list):
        return [_map_checkpoint(entry, change) for entry in value]
    if key in model.DATED and isinstance(value, dict):
        return {text if _DIGEST.fullmatch(text) else change(text, ""): when for text, when in value.items()}
    if key == model.CODE and isinstance(value, dict):
        return {part: text if part == "commit" else map_values(text, change) for part, text in value.items()}
    if key == model.CONFLICTS and isinstance(value, dict):
        return {
            field if field in model.KEYS else change(field, ""): map_values(texts, change)
            for field, texts in value.items()
        }
    return map_values(value, change)


def map_user_text(content: Any, change: Change) -> Any:
    """A copy of a JSON file's content with the user's text changed. It need not be a valid state."""
    if not isinstance(content, dict):
        return map_values(content, change)
    changed = {}
    for key, value in content.items():
        if key in model.KEYS:
            changed[key] = _map_field(key, value, change)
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
