"""`gitstate hook`: one Claude Code event on standard input. It never blocks or fails the user's work.

Edits and prompts only leave a note, without importing the store; other events commit the notes.
"""

import json
import os
import sys
import time

from gitstate.hooks import notes
from gitstate.hooks.event import Event
from gitstate.store.layout import Layout

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_STORE_EVENTS = ("SessionStart", "Stop", "PreCompact", "PostCompact", "SessionEnd")
_COMMIT_SLACK = 10  # seconds


def main(arguments: list[str]) -> int:
    """Always 0: Claude Code takes other exit codes as a reason to block."""
    if "--home" in arguments[:-1]:
        os.environ["GITSTATE_HOME"] = arguments[arguments.index("--home") + 1]
    layout = Layout()
    try:
        event = Event.parse(sys.stdin.buffer.read())
        if event is None or ("--plugin" in arguments and _is_installed_in_settings()):
            return 0
        if context := _handle(layout, event):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}))
    except Exception as error:
        from gitstate.store.problems import log_problem

        log_problem(layout, f"A hook failed: {str(error) or repr(error)}")
    return 0


def _is_installed_in_settings() -> bool:
    from gitstate.clients.code_paths import has_hooks

    return has_hooks()


def _handle(layout: Layout, event: Event) -> str:
    from gitstate.store.settings import Settings

    settings = Settings(layout)
    if settings.excludes(event.folder):
        return ""
    if event.name == "UserPromptSubmit":
        every = int(settings.number("checkpointEvery"))
        if (since := notes.count_prompt(layout, event.session, every)) is None:
            return ""
        from gitstate.hooks.turns import remind

        return remind(layout, event, every, since)
    if event.name == "PreToolUse":
        _announce(layout, event)
    elif note := _note_for(event):
        _create_store_if_missing(layout)
        notes.add(layout, event.session, note | {"folder": event.folder, "cwd": event.present_folder})
    if event.name in _STORE_EVENTS or event.name == "GitCommit":
        from gitstate.hooks.turns import handle

        return handle(layout, event)
    return ""


def _create_store_if_missing(layout: Layout) -> None:
    if not layout.is_ready():
        from gitstate.hooks.turns import create_store

        create_store()


def _announce(layout: Layout, event: Event) -> None:
    """Tell the server which session its next call is from, and where that session now is."""
    from gitstate.workspace.calls import announce_call

    tool = event.text("tool_name")
    if "gitstate__" in tool and (layout.is_ready() or "save" in tool):
        _create_store_if_missing(layout)
        announce_call(
            layout, event.text("tool_use_id"), event.value("tool_input") or {}, event.session, event.present_folder
        )


def _note_for(event: Event) -> dict[str, object]:
    """What is worth keeping of an event: never a prompt, a command or a file's content."""
    tool = event.text("tool_name") if event.name == "PostToolUse" else ""
    path = event.text("tool_input", "file_path") or event.text("tool_input", "notebook_path")
    if tool in _EDIT_TOOLS and path:
        return {"file": os.path.join(event.text("cwd") or event.folder, path)}
    if event.name == "TaskCompleted" and (subject := event.text("task_subject")):
        return {"tasks": _redacted([subject])}
    if tool == "TodoWrite":
        before = _completed(event.value("tool_response", "oldTodos"))
        tasks = [task for task in _completed(event.value("tool_input", "todos")) if task not in before]
        return {"tasks": _redacted(tasks)} if tasks else {}
    command = event.text("tool_input", "command") if tool in ("Bash", "PowerShell") else ""
    if event.name == "GitCommit" or ("git" in command and "commit" in command):
        duration = event.value("duration_ms")
        seconds = duration / 1000 if isinstance(duration, int | float) else 0
        return {"commits_since": time.time() - seconds - _COMMIT_SLACK}
    return {}


def _completed(todos: object) -> list[str]:
    entries = (todo for todo in todos if isinstance(todo, dict)) if isinstance(todos, list) else ()
    return [str(todo["content"]) for todo in entries if todo.get("status") == "completed" and todo.get("content")]


def _redacted(texts: list[str]) -> list[str]:
    from gitstate.model.redact import redact

    return [redact(text) for text in texts]
