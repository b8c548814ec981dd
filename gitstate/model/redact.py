"""Replacing credentials with a marker such as `[REDACTED password]`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from gitstate.model.json_values import TextChange
from gitstate.model.state import EMPTY, NAME, State
from gitstate.model.state_file import from_json, map_user_text, to_json, user_texts

if TYPE_CHECKING:
    from gitstate.text.secrets.values import Secret

ALL_PRIVATE = "[REDACTED private text]"
# No pattern reads across this, so many texts can be searched as one.
_BETWEEN_TEXTS = "\n\0\n"
_MOST_REMEMBERED = 60_000
# The hashes of texts that are known to hold no secret. Every save sends and stores mostly the same ones again.
_clean: set[int] = set()


def _find(text: str) -> list[Secret]:
    from gitstate.text.secrets import find_secrets  # a plain load needs none of its tables

    return find_secrets(text)


def _labelled(text: str, label: str) -> str:
    """A value with its key, because `"password"` is what marks it as one."""
    return f'"{label}": "{text}"' if label else text


def _secrets(text: str, label: str) -> list[Secret]:
    """With their positions in `text`."""
    if (plain := _find(text)) or not label:
        return plain
    offset = len(_labelled("", label)) - 1
    return [
        secret._replace(start=secret.start - offset, end=min(secret.end - offset, len(text)))
        for secret in _find(_labelled(text, label))
        if offset <= secret.start < offset + len(text)
    ]


def holds_secrets(texts: Iterable[str]) -> bool:
    unknown = [text for text in texts if hash(text) not in _clean]
    if unknown and _find(_BETWEEN_TEXTS.join(unknown)):
        return True
    if len(_clean) > _MOST_REMEMBERED:
        _clean.clear()
    _clean.update(map(hash, unknown))
    return False


def redact(text: str, found: list[str] | None = None, label: str = "") -> str:
    """The text with a marker in place of each secret. The secrets' kinds are appended to `found`."""
    if not label and not holds_secrets([text]):  # every save asks again about the same names
        return text
    # A marker can be shorter than its secret, which brings a label nearer to the next one.
    while secrets := _secrets(text, label):
        parts, position = [], 0
        for start, end, kind in secrets:
            parts += [text[position:start], f"[REDACTED {kind}]"]
            position = end
            if found is not None:
                found.append(kind)
        text = "".join([*parts, text[position:]])
    return text


def _unnamed(content: Any) -> Any:
    """A project's name is checked when it is chosen. After that it must match its folder, so it is left alone."""
    return content | {NAME.key: ""} if isinstance(content, dict) and NAME.key in content else content


def _changed(state: State, change: TextChange) -> State:
    return from_json(map_user_text(_unnamed(to_json(state)), change))._replace(name=state.name)


def _new_texts(content: Any, earlier: Any) -> set[tuple[str, str]]:
    if isinstance(content, dict) and isinstance(earlier, dict):
        content = {key: value for key, value in content.items() if key not in earlier or earlier[key] != value}
        earlier = {key: value for key, value in earlier.items() if key in content}
    return set(user_texts(_unnamed(content))).difference(user_texts(_unnamed(earlier)))


def _might_hold_secrets(texts: set[tuple[str, str]]) -> bool:
    return holds_secrets([text for text, _ in texts] + [_labelled(text, label) for text, label in texts if label])


def secrets_in(content: Any, earlier: Any = None) -> dict[str, str]:
    """The secrets in a text or a JSON file's content, each with its kind. Texts that `earlier` has are not read."""
    texts = _new_texts(content, earlier)
    if not _might_hold_secrets(texts):
        return {}
    return {
        text[secret.start : secret.end]: secret.kind
        for text, label in sorted(texts)
        for secret in _secrets(text, label)
    }


def redact_state(state: State, committed: State = EMPTY) -> State:
    """Texts that are `committed` already stay: they are in history, from where only a purge takes them."""
    texts = set() if state is committed else _new_texts(to_json(state), to_json(committed))
    if not _might_hold_secrets(texts):
        return state
    return _changed(state, lambda text, label: redact(text, label=label) if (text, label) in texts else text)


def redact_resent(state: State, sent: Iterable[str]) -> State:
    """An item may have been saved before its secret was known as one. Redacted, it matches its resent form."""
    with_markers = [text for text in sent if "[REDACTED " in text]

    def change(text: str, label: str) -> str:
        redacted = redact(text, label=label)
        return redacted if any(each in redacted for each in with_markers) else text

    return _changed(state, change)
