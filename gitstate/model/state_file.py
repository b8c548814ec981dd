"""`current_state.json`: reading it, writing it, and telling the user's text in it from the format's own."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain, count, repeat
from typing import Any

from gitstate.errors import BrokenState, NewerFormat
from gitstate.model.fields import Field
from gitstate.model.items import without_keys
from gitstate.model.json_values import TextChange, as_items, as_text, copied, dump_json, map_values, parse_json
from gitstate.model.marks import all_items
from gitstate.model.names import name_key
from gitstate.model.state import (
    BACKLOG,
    CHECKPOINTS,
    CONFLICTS,
    EMPTY,
    FIELDS,
    KINDS,
    MAIN,
    MAIN_NAME,
    PROSE,
    TRACK_FIELDS,
    TRACKS_KEY,
    KeyOrder,
    State,
)

FORMAT = 3
VERSION_KEY = "version"

_BY_KEY = {field.key: field for field in FIELDS}
_TRACK_BY_KEY = {field.key: field for field in TRACK_FIELDS}
KEYS = frozenset((VERSION_KEY, TRACKS_KEY, *_BY_KEY))
# These come first, and are written even when empty.
_REQUIRED = (
    *("project_name", "current_focus", "rules", "technical_decisions", "facts", "open_issues", "files_modified"),
    *("next_actions", "conversation_summary", "last_updated", VERSION_KEY, "validation_bypassed"),
)
_REQUIRED_OF_A_TRACK = tuple(key for key in _REQUIRED if key in _TRACK_BY_KEY)
_NEW_IN_FORMAT_3 = frozenset(
    """tracks closed_tracks conflicts_saved skipped last_saved focus_saved summary_saved plan_saved left_branches
    forked_at added_here removed_here added_on sent_again reworded kept_apart checked_links disputed
    from_main from_closed_tracks unlinked moved_to_store store_arrivals""".split()  # noqa: SIM905
)
_EMPTY_VALUES = {field: field.of(EMPTY) for field in FIELDS}


def format_of(content: Mapping[str, Any]) -> float:
    major = as_text(content.get(VERSION_KEY)).partition(".")[0]
    return float(major) if major.isdecimal() else 0


def from_json(content: object, fallback: State = EMPTY, *, is_committed: bool = False) -> State:
    """A state from parsed JSON. Keys that it lacks come from `fallback`.

    Raises:
        BrokenState: it is not an object, its tracks are not, or it is nested too deep.
        NewerFormat: a later release wrote it.
    """
    if not isinstance(content, dict):
        raise BrokenState("line 1: a state must be a JSON object")
    if (major := format_of(content)) > FORMAT:
        raise NewerFormat(f"it is in format {major:.0f}, and this gitstate reads up to {FORMAT}. Upgrade gitstate")
    content = _with_users_keys_moved(content) if 0 < major < 3 else content
    state = _read_part(content, _BY_KEY, KEYS, fallback)
    if TRACKS_KEY in content:
        state = _with_items_moved_up(state._replace(tracks=_read_tracks(content[TRACKS_KEY], fallback)))
    # gitstate commits only tidy states, with a day for each item, and checking is most of the work of reading one.
    is_as_written = is_committed and state.added_on and len(state.added_on) == len(all_items(state))
    return state if is_as_written else state.tidied_throughout()


def _with_items_moved_up(state: State) -> State:
    """A rule that is typed into a track belongs to the whole project all the same."""
    for name, part in state.tracks.items():
        if misplaced := [kind for kind in KINDS if kind.key in part.unknown]:
            state = state.with_values(
                {kind: kind.of(state).plus(as_items(part.unknown[kind.key])) for kind in misplaced}
            )
            unknown = without_keys(part.unknown, [kind.key for kind in misplaced])
            state = state.with_part(name, part._replace(unknown=unknown))
    return state


def _with_users_keys_moved(content: dict[str, Any]) -> dict[str, Any]:
    """Before format 3, a key such as `tracks` was the user's. It survives under another name, unless it fits."""

    def fits(key: str, value: object) -> bool:
        if key in ("rules", "facts", "open_issues"):
            return isinstance(value, list) and all(isinstance(entry, str) for entry in value)
        return key not in _NEW_IN_FORMAT_3

    return {key if fits(key, value) else f"my_{key}": value for key, value in content.items()}


def _read_part(
    content: dict[str, Any], fields: dict[str, Field[Any]], own_keys: Collection[str], fallback: State
) -> State:
    known = {field: field.shape.read(value) for key, value in content.items() if (field := fields.get(key))}
    unknown = {key: copied(value) for key, value in content.items() if key not in own_keys}
    state = fallback._replace(
        unknown={**fallback.unknown, **unknown}, key_order=KeyOrder(dict.fromkeys((*fallback.key_order, *content)))
    )
    return state.with_values(known)


def _read_tracks(content: object, fallback: State) -> dict[str, State]:
    content = content or {}
    if not isinstance(content, dict) or not all(isinstance(track, dict) for track in content.values()):
        raise BrokenState(f"line 1: {TRACKS_KEY} must hold one JSON object for each track, under its name")
    tracks: dict[str, State] = {}
    for key, track in content.items():
        name = _free_name(as_text(key) or "unnamed", tracks)
        tracks[name] = _read_part(track, _TRACK_BY_KEY, _TRACK_BY_KEY, fallback.tracks.get(name, EMPTY))
    return tracks


def _free_name(name: str, taken: Collection[str]) -> str:
    """A hand edit, a redaction or a purge can give two tracks one name, and neither may be lost."""
    keys = {MAIN_NAME, *map(name_key, taken)}
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if name_key(candidate) not in keys)


def _write_part(
    state: State, fields: Iterable[Field[Any]], required: tuple[str, ...], own: dict[str, Any]
) -> dict[str, Any]:
    content = {}
    for field in fields:
        value = field.of(state)
        if value != _EMPTY_VALUES[field] or field.key in required:
            content[field.key] = field.shape.write(value)
    content |= own | {key: copied(value) for key, value in state.unknown.items()}
    return {key: content[key] for key in (*required, *state.key_order, *content) if key in content}


def to_json(state: State) -> dict[str, Any]:
    """The file's content, as a copy that shares nothing with the state."""
    own: dict[str, Any] = {VERSION_KEY: f"{FORMAT}.0"}
    if state.tracks:
        own[TRACKS_KEY] = {
            name: _write_part(part, TRACK_FIELDS, _REQUIRED_OF_A_TRACK, {}) for name, part in state.tracks.items()
        }
    return _write_part(state, FIELDS, _REQUIRED, own)


def parse(data: bytes, fallback: State = EMPTY) -> State:
    return from_json(parse_json(data), fallback)


def parse_committed(data: bytes) -> State:
    return from_json(parse_json(data), is_committed=True)


def items_in_file(data: bytes) -> set[tuple[str, str, str]]:
    """`searchable_items` of a committed file, without the work of reading all the rest. Raises as `parse` does."""
    content = parse_json(data)
    is_as_written = isinstance(content, dict) and content.get(VERSION_KEY) == f"{FORMAT}.0"
    if not is_as_written or TRACKS_KEY in content:
        return set(from_json(content, is_committed=True).searchable_items())
    found = {(field.key, text, MAIN) for field in PROSE if (text := as_text(content.get(field.key)))}
    for field in (*KINDS, CHECKPOINTS, BACKLOG):
        if value := content.get(field.key):
            found.update(zip(repeat(field.key), field.shape.read(value), repeat(MAIN)))
    return found


def dump(state: State) -> bytes:
    return dump_json(to_json(state))


def map_user_text(content: Any, change: TextChange) -> Any:
    """A copy of a JSON file's content with the user's text changed. It need not be a valid state."""
    if not isinstance(content, dict):
        return map_values(content, change)
    return _map_part(content, change, KEYS - _NEW_IN_FORMAT_3 if 0 < format_of(content) < 3 else KEYS)


def _map_part(content: dict[str, Any], change: TextChange, own_keys: Collection[str]) -> dict[str, Any]:
    changed = {}
    for key, value in content.items():
        if key not in own_keys:
            changed[change(key, "")] = map_values(value, change, key)
        elif key == VERSION_KEY:
            changed[key] = value
        elif key == TRACKS_KEY:
            changed[key] = _map_tracks(value, change)
        elif key == CONFLICTS.key and isinstance(value, dict):
            # Conflicts are filed by key, and an unknown key is the user's text.
            changed[key] = {
                name if name in KEYS else change(name, ""): map_values(texts, change) for name, texts in value.items()
            }
        else:
            changed[key] = _BY_KEY[key].shape.map_text(value, change)
    return changed


def _map_tracks(content: Any, change: TextChange) -> Any:
    if not isinstance(content, dict):
        return map_values(content, change)
    tracks: dict[str, Any] = {}
    for name, track in content.items():
        mapped = _map_part(track, change, _TRACK_BY_KEY) if isinstance(track, dict) else map_values(track, change)
        tracks[_free_name(change(name, ""), tracks)] = mapped
    return tracks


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
