"""Claude Code: the server for all projects, and the hooks."""

from typing import Any

from gitstate.clients.code_paths import is_our_hook, servers_path, settings_path
from gitstate.clients.config_file import ConfigFile, add_server, remove_server, store_variable
from gitstate.store.background import own_command

# By event, the tools that it is limited to.
HOOK_EVENTS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PostToolUse": "Write|Edit|MultiEdit|NotebookEdit|TodoWrite|Bash|PowerShell",
    "TaskCompleted": "",
    "Stop": "",
    "PreCompact": "",
    "PostCompact": "",
    "SessionEnd": "",
}
_TIMEOUT = 10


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
            others = [hook for hook in group.get("hooks", []) if not is_our_hook(hook)]
            if others == group.get("hooks", []):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not groups:
            events[event] = kept
    return events


def install() -> list[str]:
    settings, servers = ConfigFile(settings_path()), ConfigFile(servers_path())
    events = _without_ours(settings)
    program, *arguments = own_command()
    # With `args` no shell is involved, so paths need no quoting.
    hook = {"type": "command", "command": program, "args": [*arguments, "hook"], "timeout": _TIMEOUT}
    for event, matcher in HOOK_EVENTS.items():
        events[event] = [*events.get(event, []), ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}]
    settings.set_section("hooks", events)
    if home := store_variable():  # the hooks must use the same store as the server
        settings.set_section("env", settings.section("env") | home)
    messages = add_server(servers)
    for what, config in (("hooks", settings), ("server", servers)):
        messages.append(f"{'Installed' if config.save() else 'Already installed'}: the {what}, in {config.path}.")
    return [*messages, "Start a new Claude Code session."]


def uninstall() -> list[str]:
    settings, servers = ConfigFile(settings_path()), ConfigFile(servers_path())
    settings.set_section("hooks", _without_ours(settings))
    remove_server(servers)
    return [
        f"{'Removed from' if config.save() else 'Not installed in'} {config.path}." for config in (settings, servers)
    ]
