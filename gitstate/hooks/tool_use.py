"""What is worth noting of a tool's use: never a command or a file's content."""

import os
import time

from gitstate.hooks.event import Event
from gitstate.hooks.tally import COMMIT, EDIT, TASK, Tally

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
_COMMIT_SLACK = 10  # seconds


def note_for(event: Event, tally: Tally) -> tuple[str, dict[str, object]]:
    """What to count it as, and the note. Either may be empty."""
    tool = event.text("tool_name") if event.name == "PostToolUse" else ""
    path = event.text("tool_input", "file_path") or event.text("tool_input", "notebook_path")
    if tool in _EDIT_TOOLS and path:
        return EDIT, {"file": os.path.join(event.text("cwd") or event.folder, path)}
    if tasks := _finished_tasks(event, tool):
        from gitstate.model.redact import redact

        return TASK, {"tasks": [redact(task) for task in tasks]}
    if event.name == "GitCommit":
        return "", {"commits_since": time.time() - _COMMIT_SLACK}
    return _note_of_commits(event, tally) if tool in _SHELLS else ("", {})


def _finished_tasks(event: Event, tool: str) -> list[str]:
    if event.name == "TaskCompleted":
        return [subject] if (subject := event.text("task_subject")) else []
    if tool != "TodoWrite":
        return []
    before = _completed(event.value("tool_response", "oldTodos"))
    return [task for task in _completed(event.value("tool_input", "todos")) if task not in before]


def _completed(todos: object) -> list[str]:
    entries = (todo for todo in todos if isinstance(todo, dict)) if isinstance(todos, list) else ()
    return [str(todo["content"]) for todo in entries if todo.get("status") == "completed" and todo.get("content")]


def _note_of_commits(event: Event, tally: Tally) -> tuple[str, dict[str, object]]:
    """git's log of HEAD also shows a commit that a script or an alias made, and none for a command that failed."""
    from gitstate.git.checkouts import checkout_around

    duration = event.value("duration_ms")
    started = time.time() - (duration / 1000 if isinstance(duration, int | float) else 0) - _COMMIT_SLACK
    since = min(started, tally.last() or started)  # a command that fails after its commit gets no event
    checkout = checkout_around(event.present_folder)
    if checkout and checkout.has_just_committed(max(since, tally.last(COMMIT))):
        return COMMIT, {"commits_since": int(since)}
    # The command may have gone on to another branch or a rebase, and git's log can be turned off.
    command = event.text("tool_input", "command")
    return "", {"commits_since": started} if "git" in command and "commit" in command else {}
