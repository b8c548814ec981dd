"""Projects in other tools' formats."""

import csv
import io
import re
from collections.abc import Callable, Sequence

from gitstate.errors import BadInput
from gitstate.model.fields import Prose
from gitstate.model.handing_on import without_removed_text
from gitstate.model.json_values import dump_json
from gitstate.model.redact import redact_state
from gitstate.model.state import ACTIONS, READING_ORDER, State
from gitstate.model.state_file import to_json
from gitstate.projects.importing import EXPORT_FORMAT, EXPORT_KEY
from gitstate.projects.taskwarrior import Tasks, export_tasks
from gitstate.text.wording import harmless, one_line

_LONGEST_TITLE = 255  # Jira's limit for a summary


def _plain_markdown(text: str) -> str:
    """Text that stays text: no HTML, image, link, heading or fence."""
    text = re.sub(r"<(?=[A-Za-z/!?])|(?<=\])[(\[:]|\\(?=[^\w\s])", r"\\\g<0>", harmless(text))
    return re.sub(r"(?m)^([ \t]*)(#|```|~~~|=+$|-+$)", r"\1\\\2", text)


def _markdown_sections(part: State, heading: str) -> list[str]:
    sections: list[tuple[str, str, Sequence[str]]] = []
    for field in READING_ORDER:
        if isinstance(field, Prose):
            sections.append((field.title, "", [field.of(part)]))
        else:
            sections.append((field.title, "- [ ] " if field is ACTIONS else "- ", field.of(part)))
    sections.append(("Backlog", "- ", list(part.track.backlog)))
    sections.append(("Conflicting texts", "- ", [text for _, text in part.conflicting_texts()]))
    blocks = []
    for title, marker, items in sections:
        if any(items):
            entries = (marker + _plain_markdown(item).replace("\n", "\n  " if marker else "\n") for item in items)
            blocks += [f"{heading} {title}", "\n".join(entries)]
    return blocks


def _markdown_project(state: State) -> str:
    blocks = [f"# {_plain_markdown(one_line(state.name))}", f"Last updated {state.last_saved[:10]}."]
    blocks += _markdown_sections(state, "##")
    for name, part in state.tracks.items():
        blocks += [f"## Track: {_plain_markdown(one_line(name))}", *_markdown_sections(part, "###")]
    return "\n\n".join(blocks) + "\n"


def _markdown(states: list[State]) -> str:
    return "\n".join(map(_markdown_project, states))


def _json(states: list[State]) -> str:
    projects = [to_json(without_removed_text(state)) for state in states]
    return dump_json({EXPORT_KEY: EXPORT_FORMAT, "projects": projects}).decode()


def _cell(text: str) -> str:
    # Spreadsheets in some regions split at semicolons and tabs, so what follows one is guarded too.
    return re.sub(r"(^|[;\t\n])(\s*[=+\-@＝＋－＠])", r"\1'\2", harmless(text))


def _csv(states: list[State]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(["Summary", "Title", "Description", "Issue Type", "Status", "Labels"])
    tracks = [(state, track, part) for state in states for track, part in state.parts().items()]
    for state, track, part in tracks:
        for action in part.track.actions:
            title = one_line(action, _LONGEST_TITLE - 1)
            description = f"{action}\n\nProject: {state.name}" + (f"\nTrack: {track}" if track else "")
            label = re.sub(r"[\s,]+", "-", state.name)
            writer.writerow(map(_cell, [title, title, description, "Task", "To Do", label]))
    return output.getvalue()


_FORMATS: dict[str, Callable[[list[State]], str]] = {"markdown": _markdown, "json": _json, "csv": _csv}


def export(states: list[State], format: str, known_tasks: Tasks) -> str:
    if format == "taskwarrior":
        return export_tasks(states, known_tasks)
    if format not in _FORMATS:
        raise BadInput(f"There is no format {format!r}. The formats are {', '.join(_FORMATS)}, taskwarrior.")
    return _FORMATS[format]([redact_state(state) for state in states])  # an older save may still hold a secret
