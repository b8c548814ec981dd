"""The list of added stores. It lies beside them and outside the default store, so that no store's damage loses it.

~/.claude_states.stores/NAME/              the store
~/.claude_states.stores/NAME.json          its folders, and whether it was removed
~/.claude_states.stores/.known/NAME.json   digests of its projects' names and links, for when it cannot be read
"""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BadInput
from gitstate.store.layout import Layout
from gitstate.text.wording import quoted

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,29}")
_RESERVED_BY_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class Registered(NamedTuple):
    name: str
    folders: tuple[str, ...] = ()  # new projects that are saved from these go to it
    is_removed: bool = False
    is_unreadable: bool = False  # so its folders are not known


def could_name_a_store(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def check_store_name(name: str) -> None:
    if not could_name_a_store(name) or _RESERVED_BY_WINDOWS.fullmatch(name):
        raise BadInput(
            f"{quoted(name, 60)} cannot name a store. Use a small letter, then up to 29 more, digits or hyphens."
        )


def home_of(default: Layout, name: str) -> str:
    return os.path.join(default.other_stores, name)


def record_path(default: Layout, name: str) -> str:
    return f"{home_of(default, name)}.json"


def known_path(default: Layout, name: str) -> str:
    return os.path.join(default.other_stores, ".known", f"{name}.json")


def _read(default: Layout, name: str) -> Registered:
    content = disk.read_cache(record_path(default, name))
    folders = content.get("folders")
    if not isinstance(folders, list) or not all(isinstance(folder, str) for folder in folders):
        return Registered(name, is_unreadable=True)
    return Registered(name, tuple(folders), bool(content.get("removed")))


def registered(default: Layout) -> list[Registered]:
    names = sorted(name.removesuffix(".json") for name in disk.names_in(default.other_stores) if name.endswith(".json"))
    return [_read(default, name) for name in names if could_name_a_store(name)]


def register(default: Layout, store: Registered) -> None:
    disk.make_folder(os.path.dirname(known_path(default, store.name)))
    with suppress(PermissionError):  # FAT and some network drives have no modes
        os.chmod(default.other_stores, 0o700)
    content = {"folders": store.folders, "removed": store.is_removed}
    disk.replace(record_path(default, store.name), json.dumps(content, indent=2).encode())
