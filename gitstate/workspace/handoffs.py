"""A session's last words. They can quote prompts and code, so they are kept outside history."""

import json
from hashlib import sha256

from gitstate import disk
from gitstate.errors import BadInput
from gitstate.model.names import name_key
from gitstate.model.redact import redact
from gitstate.model.state import NAME
from gitstate.store.layout import Layout
from gitstate.text.times import minute, now
from gitstate.text.wording import quoted, well_formed

# By part: its heading, and how many characters are kept.
_PARTS = {"summary": ("Summary at compaction", 2500), "reply": ("Last reply", 1000)}


def _path(layout: Layout, key: str, track: str, part: str) -> str:
    key += f"\0{name_key(track)}" if track else ""
    return f"{layout.kept}/handoffs/{sha256(key.encode()).hexdigest()[:16]}-{part}.json"


def keep_handoff(layout: Layout, name: str, track: str, part: str, text: str) -> None:
    if part not in _PARTS:
        raise BadInput(f"A hand-off's part is {' or '.join(_PARTS)}, not {quoted(part)}.")
    # Redacted before it is trimmed: half a key no longer has the shape of one.
    text, length = redact(well_formed(text)).strip(), _PARTS[part][1]
    if len(text) > length:
        text = f"{text[: length // 2]} […] {text[-length // 2 :]}"
    disk.make_folder(f"{layout.kept}/handoffs")
    content = json.dumps({NAME.key: name, "time": now(), "text": text}, ensure_ascii=False)
    disk.replace(_path(layout, name_key(name), track, part), content.encode())


def read_handoff(layout: Layout, keys: list[str], track: str) -> str:
    """A track's latest hand-off, under any of the project's names."""
    parts = []
    for part, (heading, _) in _PARTS.items():
        kept = (disk.read_cache(_path(layout, key, track, part)) for key in keys)
        if found := [(str(each["time"]), each["text"]) for each in kept if {"time", "text"} <= each.keys()]:
            time, text = max(found, key=lambda entry: entry[0])
            parts.append(f"{heading}, {minute(time)}: {text}")
    return "\n\n".join(parts)
