"""Other tools' formats: exports, and reading them back."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from gitstate.errors import BadInput, BrokenState
from gitstate.model import state as model
from gitstate.model.patch import recently_dropped
from gitstate.model.redact import redact_state
from gitstate.model.removals import Removals
from gitstate.model.state import ACTIONS, NAME, State
from gitstate.model.text import harmless, one_line
from gitstate.model.times import now
from gitstate.views.taskwarrior import Tasks, export_tasks

_EXPORT_KEY = "gitstate_export"
_EXPORT_FORMAT = 1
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


def _without_removed_text(state: State) -> State:
    """An export is for giving away, and its sender has not seen these texts for a while. Digests keep them removed."""
    shared = state | {model.DROPPED: recently_dropped(state, now())}
    for record in model.REMOVALS.values():
        shared |= Removals.of(state, record).folded(0).as_fields(record)
    # A decision that came as a checkpoint is there a second time.
    retired = Removals.of(state, model.RETIRED)
    checkpoints = state.get(model.CHECKPOINTS, [])
    shared[model.CHECKPOINTS] = [entry for entry in checkpoints if not retired.among([entry.partition(": ")[2]])]
    if retired.among([model.as_text(state.get("auto_save_context"))]):
        shared["auto_save_context"] = ""
    return model.tidy(shared)


def _json(states: list[State]) -> str:
    return model.dump({_EXPORT_KEY: _EXPORT_FORMAT, "projects": list(map(_without_removed_text, states))}).decode()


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


_FORMATS: dict[str, Callable[[list[State]], str]] = {"markdown": _markdown, "json": _json, "csv": _csv}


def export(states: list[State], format: str, known_tasks: Tasks) -> str:
    if format == "taskwarrior":
        return export_tasks(states, known_tasks)
    if format not in _FORMATS:
        raise BadInput(f"There is no format {format!r}. The formats are {', '.join(_FORMATS)}, taskwarrior.")
    return _FORMATS[format]([redact_state(state) for state in states])  # an older save may still hold a secret


def read_import(data: bytes, source: str) -> tuple[list[State], Tasks | None]:
    """The states in a file, or its tasks if it is Taskwarrior's. Raises BadInput."""
    try:
        content: Any = model.parse_json(data)
        if isinstance(content, list) and all(isinstance(task, dict) and "uuid" in task for task in content):
            return [], {str(task["uuid"]): task for task in content}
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
    return states, None
