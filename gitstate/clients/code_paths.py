"""Where Claude Code keeps its settings, and whether gitstate is in them. Light enough for every hook to import."""

import json
import os

from gitstate import disk


def settings_path() -> str:
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")


def servers_path() -> str:
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")


def is_our_hook(hook: object) -> bool:
    arguments = hook.get("args") if isinstance(hook, dict) else None
    return isinstance(arguments, list) and arguments[-2:] == ["gitstate", "hook"]


def has_hooks() -> bool:
    try:
        groups = json.loads(disk.read(settings_path()) or b"{}")["hooks"]["SessionStart"]
        return any(is_our_hook(hook) and os.path.exists(hook["command"]) for group in groups for hook in group["hooks"])
    except (OSError, ValueError, LookupError, TypeError):
        return False


def has_server() -> bool:
    try:
        return os.path.exists(json.loads(disk.read(servers_path()) or b"{}")["mcpServers"]["gitstate"]["command"])
    except (OSError, ValueError, LookupError, TypeError):
        return False
