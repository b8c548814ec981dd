"""A client's JSON settings file, changed without disturbing anything else in it."""

import json
import os
import re
import stat
import time
from copy import deepcopy
from typing import Any

from gitstate import disk
from gitstate.errors import BadInput, BrokenState
from gitstate.launcher import lasting_command
from gitstate.model.json_values import parse_json
from gitstate.store.layout import Layout

SERVER_NAME = "gitstate"
_OLD_SERVER = re.compile(r"claude[-_]continuity|thread[-_]continuity", re.I)


class ConfigFile:
    def __init__(self, path: str) -> None:
        """Raises BadInput if the file cannot be understood."""
        self.path = os.path.realpath(path)  # a dotfiles link stays a link
        try:
            self._bytes = disk.read(self.path)
            self.content: dict[str, Any] = parse_json(self._bytes) if self._bytes and self._bytes.strip() else {}
        except (OSError, BrokenState) as error:
            raise self.unreadable(str(error)) from error
        if not isinstance(self.content, dict):
            raise self.unreadable("it is not a JSON object")
        self._original = deepcopy(self.content)

    def unreadable(self, cause: str) -> BadInput:
        return BadInput(f"Cannot read {self.path} ({cause}), so it was left untouched. Correct it and try again.")

    def section(self, key: str) -> dict[str, Any]:
        section = self.content.get(key) or {}
        if not isinstance(section, dict):
            raise self.unreadable(f"{key} is not an object")
        return section

    def set_section(self, key: str, section: dict[str, Any]) -> None:
        if section:
            self.content[key] = section
        elif self._original.get(key):
            del self.content[key]

    def keep_copy(self) -> str:
        copy = f"{self.path}.before-gitstate-{time.strftime('%Y%m%d-%H%M%S')}"
        disk.replace(copy, self._bytes or b"")
        return copy

    @property
    def is_changed(self) -> bool:
        return self.content != self._original

    def make_folder(self) -> None:
        disk.make_folder(os.path.dirname(self.path))

    def save(self) -> bool:
        """Returns whether anything had changed."""
        if not self.is_changed:
            return False
        self.make_folder()
        mode = 0o600 if self._bytes is None else stat.S_IMODE(os.stat(self.path).st_mode)
        text = json.dumps(self.content, indent=2, ensure_ascii=False) + "\n"
        disk.replace(self.path, text.encode(errors="backslashreplace"), mode=mode)
        return True


def old_servers(config: ConfigFile) -> list[str]:
    """The entries for claude-thread-continuity, known by their names or their commands."""
    return [
        name
        for name, entry in config.section("mcpServers").items()
        if name != SERVER_NAME
        and isinstance(entry, dict)
        and _OLD_SERVER.search(f"{name} {entry.get('command')} {entry.get('args')}")
    ]


def servers_store(config: ConfigFile) -> str:
    """The store that gitstate's entry names; empty for the default one."""
    entry = config.section("mcpServers").get(SERVER_NAME)
    variables = entry.get("env") if isinstance(entry, dict) else None
    return str(variables.get("GITSTATE_HOME") or "") if isinstance(variables, dict) else ""


def add_server(config: ConfigFile) -> list[str]:
    """Returns the names of the old servers that it replaces."""
    servers, old = config.section("mcpServers"), old_servers(config)
    program, *arguments = lasting_command()
    entry = servers.get(SERVER_NAME) if isinstance(servers.get(SERVER_NAME), dict) else {}
    entry = (entry or {}) | {"command": program, "args": [*arguments, "serve"]}
    if os.environ.get("GITSTATE_HOME"):  # clients start servers with a bare environment
        entry["env"] = (entry.get("env") or {}) | {"GITSTATE_HOME": Layout().home}
    config.set_section(
        "mcpServers", {name: each for name, each in servers.items() if name not in old} | {SERVER_NAME: entry}
    )
    return old


def keep_replaced(config: ConfigFile, old: list[str]) -> list[str]:
    """Keep a copy of the file if old servers are leaving it. Returns what the user should be told."""
    if not old:
        return []
    return [
        f"Removed the claude-thread-continuity server ({', '.join(old)}): it has the same tool names and wipes fields. "
        f"The file as it was is kept as {config.keep_copy()}."
    ]


def remove_server(config: ConfigFile) -> None:
    config.set_section(
        "mcpServers", {name: each for name, each in config.section("mcpServers").items() if name != SERVER_NAME}
    )
