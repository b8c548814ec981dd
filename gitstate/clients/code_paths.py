"""Where Claude Code keeps its settings, and whether gitstate is in them. Light enough for every hook to import."""

import json
import os
import shlex

from gitstate import disk

# Those that only read, or only add a version. Restoring, managing and syncing are for the user to approve.
UNPROMPTED_TOOLS = (
    "save_project_state",
    "auto_save_checkpoint",
    "load_project_state",
    "list_active_projects",
    "get_project_summary",
    "get_project_history",
    "search_project_states",
    "validate_project_name",
)


def settings_path() -> str:
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")


def servers_path() -> str:
    return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"), ".claude.json")


def hook_command(hook: object) -> list[str]:
    """The program and the arguments of one of gitstate's hooks; empty for anyone else's."""
    if not isinstance(hook, dict) or not isinstance(line := hook.get("command"), str):
        return []
    try:
        words = [line, *hook["args"]] if "args" in hook else shlex.split(line)
    except ValueError, TypeError:
        return []
    own = words[:-2] if words[-2:-1] == ["--home"] else words
    is_ours = len(own) > 1 and own[-1] == "hook" and os.path.basename(own[-2]).lower() in ("gitstate", "gitstate.exe")
    return words if is_ours and (len(own) == 2 or own[-3] == "-m") else []


def has_hooks() -> bool:
    try:
        groups = json.loads(disk.read(settings_path()) or b"{}")["hooks"]["SessionStart"]
        commands = (hook_command(hook) for group in groups for hook in group["hooks"])
        return any(command and os.path.exists(command[0]) for command in commands)
    except OSError, ValueError, LookupError, TypeError:
        return False


def has_server() -> bool:
    try:
        return os.path.exists(json.loads(disk.read(servers_path()) or b"{}")["mcpServers"]["gitstate"]["command"])
    except OSError, ValueError, LookupError, TypeError:
        return False
