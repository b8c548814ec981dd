"""Claude Code: the server for all projects, the hooks, and the permissions that let saving go unprompted."""

import os
import re
import shlex
import shutil
import subprocess
from typing import Any

from gitstate.clients import permissions
from gitstate.clients.code_paths import hook_command, servers_path, settings_path
from gitstate.clients.config_file import ConfigFile, add_server, keep_replaced, remove_server, servers_store
from gitstate.errors import BadInput
from gitstate.launcher import lasting_command
from gitstate.model.items import without_keys

# By event, the tools that it is limited to.
HOOK_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": "mcp__.*gitstate__.*",
    "PostToolUse": "Write|Edit|MultiEdit|NotebookEdit|TodoWrite|Bash|PowerShell",
    "TaskCompleted": "",
    "Stop": "",
    "PreCompact": "",
    "PostCompact": "",
    "SessionEnd": "",
}
_TIMEOUT = 10
_FIRST_WITH_ARGS = (2, 1, 139)
_FIRST_WITH_ALL_EVENTS = (2, 1, 76)


def hook_groups(settings: ConfigFile) -> dict[str, list[dict[str, Any]]]:
    events = settings.section("hooks")
    for event, groups in events.items():
        if not isinstance(groups, list) or not all(
            isinstance(each, dict) and isinstance(each.get("hooks", []), list) for each in groups
        ):
            raise settings.unreadable(f"hooks.{event} is not a list of hook groups")
    return events


def _without_ours(settings: ConfigFile) -> dict[str, list[dict[str, Any]]]:
    events = {}
    for event, groups in hook_groups(settings).items():
        kept = []
        for group in groups:
            others = [hook for hook in group.get("hooks", []) if not hook_command(hook)]
            if others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not groups:
            events[event] = kept
    return events


def _hook_entry(command: list[str]) -> dict[str, Any]:
    """One line for the shell where that is safe, because Claude Code before 2.1.139 ignores `args`."""
    entry: dict[str, Any] = {"command": shlex.join(command)}
    if os.name == "nt":
        # The shell is Git Bash or PowerShell, which agree only on what needs no quotes.
        line = " ".join(word.replace("\\", "/") for word in command)
        needs_quotes = any(re.search(r"[^\w:/\\.-]", word) for word in command)
        entry = {"command": command[0], "args": command[1:]} if needs_quotes else {"command": line}
    return {"type": "command"} | entry | {"timeout": _TIMEOUT}


def our_hooks(settings: ConfigFile) -> dict[str, dict[str, Any]]:
    """By event."""
    return {
        event: hook
        for event, groups in hook_groups(settings).items()
        for group in groups
        for hook in group.get("hooks", [])
        if hook_command(hook)
    }


def _take_back_variable(settings: ConfigFile, servers: ConfigFile) -> None:
    """Release 0.1.0 gave the hooks their store through the settings' `env`, and no `--home`."""
    home, variables = servers_store(servers), settings.section("env")
    is_from_then = any("--home" not in hook_command(hook) for hook in our_hooks(settings).values())
    if home and is_from_then and variables.get("GITSTATE_HOME") == home:
        settings.set_section("env", without_keys(variables, ["GITSTATE_HOME"]))


def version_problem(settings: ConfigFile) -> str:
    """Why the Claude Code on PATH cannot run gitstate's hooks; empty if it can, or if there is none to ask."""
    hooks, program = our_hooks(settings), shutil.which("claude")
    if not hooks or not program:
        return ""
    try:
        answer = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except OSError, subprocess.TimeoutExpired:
        return ""
    needed = _FIRST_WITH_ARGS if any("args" in hook for hook in hooks.values()) else _FIRST_WITH_ALL_EVENTS
    found = re.search(rb"(\d+)\.(\d+)\.(\d+)", answer.stdout)
    if not found or tuple(map(int, found.groups())) >= needed:
        return ""
    return f"these hooks need Claude Code {'.'.join(map(str, needed))} or later, and this is {found[0].decode()}"


def install() -> list[str]:
    settings, servers = ConfigFile(settings_path()), ConfigFile(servers_path())
    _take_back_variable(settings, servers)
    events = _without_ours(settings)
    replaced = add_server(servers)
    home = servers_store(servers)  # the hooks must use the same store as the server
    hook = _hook_entry([*lasting_command(), "hook", *(["--home", home] if home else [])])
    for event, matcher in HOOK_EVENTS.items():
        events[event] = [*events.get(event, []), ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}]
    settings.set_section("hooks", events)
    granted = permissions.grant(settings)
    if problem := version_problem(settings):
        raise BadInput(f"Nothing was installed: {problem}. Run `claude update` first.")
    messages = keep_replaced(servers, replaced)
    permissions.record(settings, granted)
    for what, config in (("hooks", settings), ("server", servers)):
        messages.append(f"{'Installed' if config.save() else 'Already installed'}: the {what}, in {config.path}.")
    if granted:
        messages.append(
            f"Allowed without a prompt, in permissions.allow: gitstate's {permissions.tools_of(granted)}. "
            "Restoring, managing and syncing still ask, and your own rules to deny or ask win."
        )
    return [*messages, "Start a new Claude Code session."]


def uninstall() -> list[str]:
    settings, servers = ConfigFile(settings_path()), ConfigFile(servers_path())
    _take_back_variable(settings, servers)
    settings.set_section("hooks", _without_ours(settings))
    taken = permissions.take_back(settings)
    remove_server(servers)
    messages = [
        f"{'Removed from' if config.save() else 'Not installed in'} {config.path}." for config in (settings, servers)
    ]
    permissions.forget(settings)
    return [*messages, f"Took back the permissions for {permissions.tools_of(taken)}."] if taken else messages
