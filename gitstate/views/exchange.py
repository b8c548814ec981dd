"""Other tools' formats: exports, and reading them back."""

import csv
import io
import json
import re
import uuid
from collections.abc import Callable
from typing import Any

from gitstate.errors import BadInput, BrokenState
from gitstate.model import state as model
from gitstate.model.names import name_key
from gitstate.model.state import ACTIONS, FORMER_NAMES, NAME, State
from gitstate.model.text import harmless, one_line

_EXPORT_KEY = "gitstate_export"
_EXPORT_FORMAT = 1
_TASK_NAMESPACE = uuid.UUID("6f1d7c5e-52b0-4c0a-9d53-7b1f3a9e8c24")
_LONGEST_TITLE = 255  # Jira's limit for a summary


def _plain_markdown(text: str) -> str:
    """Text that stays text: no HTML, image, link, heading or fence."""
    text = re.sub(r"<(?=[A-Za-z/!?])|(?<=\])[(\[:]|\\(?=[^\w\s])", r"\\\g<0>", harmless(text))
    return re.sub(r"(?m)^([ \t]*)(#|```|~~~|=+$|-+$)", r"\1\\\2", text)


def _markdown_project(state: State) -> str:
    parts = [f"# {_plain_markdown(one_line(state[NAME]))}", f"Last updated {state[model.UPDATED][:10]}."]
    others = [text for texts in state.get(model.CONFLICTS, {}).values() for text in texts]
    for title, marker, items in (
        ("Focus", "", [state[model.FOCUS]]),
        ("Next actions", "- [ ] ", state[ACTIONS]),
        ("Summary", "", [state[model.SUMMARY]]),
        ("Decisions", "- ", state[model.DECISIONS]),
        ("Files", "- ", state[model.FILES]),
        ("Conflicting texts", "- ", others),
    ):
        if any(items):
            entries = (marker + _plain_markdown(item).replace("\n", "\n  " if marker else "\n") for item in items)
            parts += [f"## {title}", "\n".join(entries)]
    return "\n\n".join(parts) + "\n"


def _markdown(states: list[State]) -> str:
    return "\n".join(map(_markdown_project, states))


def _json(states: list[State]) -> str:
    return model.dump({_EXPORT_KEY: _EXPORT_FORMAT, "projects": states}).decode()


def _cell(text: str) -> str:
    # Spreadsheets in some regions split at semicolons and tabs, so what follows one is guarded too.
    return re.sub(r"(^|[;\t\n])(\s*[=+\-@＝＋－＠])", r"\1'\2", harmless(text))


def _csv(states: list[State]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(["Summary", "Title", "Description", "Issue Type", "Status", "Labels"])
    for state in states:
        for action in state[ACTIONS]:
            title = one_line(action, _LONGEST_TITLE - 1)
            description = f"{action}\n\nProject: {state[NAME]}"
            label = re.sub(r"[\s,]+", "-", state[NAME])
            writer.writerow(map(_cell, [title, title, description, "Task", "To Do", label]))
    return output.getvalue()


def task_ids(state: State, action: str) -> list[str]:
    """An action's id under each name that its project has had, the first name first."""
    names = [*state.get(FORMER_NAMES, []), state[NAME]]
    return [str(uuid.uuid5(_TASK_NAMESPACE, f"{name_key(name)}\n{action}")) for name in names]


def _taskwarrior(states: list[State]) -> str:
    tasks = [
        {
            "uuid": task_ids(state, action)[0],
            "description": one_line(action, 100_000),
            "project": one_line(state[NAME]),
            "status": "pending",
            "tags": ["gitstate"],
        }
        for state in states
        for action in state[ACTIONS]
    ]
    return "[\n" + ",\n".join(json.dumps(task, ensure_ascii=False) for task in tasks) + "\n]\n"


FORMATS: dict[str, Callable[[list[State]], str]] = {
    "markdown": _markdown,
    "json": _json,
    "csv": _csv,
    "taskwarrior": _taskwarrior,
}


def export(states: list[State], format: str) -> str:
    if format not in FORMATS:
        raise BadInput(f"There is no format {format!r}. The formats are {', '.join(FORMATS)}.")
    return FORMATS[format](states)


def read_import(data: bytes, source: str) -> tuple[list[State], set[str]]:
    """The states in a file, and the ids of the tasks that it reports finished. Raises BadInput."""
    try:
        content: Any = model.parse_json(data)
        if isinstance(content, list) and all(isinstance(task, dict) and "uuid" in task for task in content):
            return [], {str(task["uuid"]) for task in content if task.get("status") == "completed"}
        if isinstance(content, dict) and _EXPORT_KEY in content:
            if content[_EXPORT_KEY] != _EXPORT_FORMAT or not isinstance(content.get("projects"), list):
                raise BrokenState("it is damaged, or from a later gitstate")
            states = list(map(model.from_json, content["projects"]))
        else:
            states = [model.from_json(content)]
        if not all(state[NAME] for state in states):
            raise BrokenState(f"it has no {NAME}")
    except BrokenState as error:
        raise BadInput(
            f"{source} is not a gitstate export, a current_state.json or a Taskwarrior export ({error})."
        ) from error
    return states, set()
