"""One self-contained HTML page of the whole store."""

import json
from base64 import b64encode
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from string import Template

from gitstate.git.commits import short_id
from gitstate.model.fields import Prose
from gitstate.model.state import ACTIONS, BACKLOG, NOUNS, READING_ORDER, State
from gitstate.projects.overview import Overview, ProjectOverview
from gitstate.text.times import now

_MOST_ITEMS = 300
_MOST_CHANGES = 20
_LONGEST_TEXT = 4000
_LONGEST_CHANGE = 300


def _cut(text: str, length: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters left out]"


def _list_card(title: str, noun: str, items: Sequence[str], *, is_a_plan: bool = False) -> dict[str, object]:
    shown, others = (items[:_MOST_ITEMS], "later") if is_a_plan else (items[-_MOST_ITEMS:], "older")
    return {"title": title, "noun": noun, "items": list(map(_cut, shown)), "total": len(items), "others": others}


def _cards(track: str, part: State) -> Iterator[dict[str, object]]:
    whose = f" · track {track}" if track else ""
    for field in READING_ORDER:
        if isinstance(field, Prose):
            yield {"title": field.title + whose, "noun": field.noun, "text": _cut(field.of(part))}
        else:
            yield _list_card(field.title + whose, field.noun, field.of(part), is_a_plan=field is ACTIONS)
    yield _list_card(f"Backlog{whose}", NOUNS[BACKLOG.key], list(part.track.backlog))


def _project(project: ProjectOverview, unpushed: set[str]) -> dict[str, object]:
    state = project.state
    return {
        "name": state.name,
        "formerNames": state.former_names,
        "updated": state.last_saved,
        "focus": _cut(state.part(state.latest_track).track.focus, 120),
        "archived": state.is_archived,
        "warnings": project.warnings,
        "conflicts": [
            [noun + (f" on track {track}" if track else ""), _cut(text)]
            for track, part in state.parts().items()
            for noun, text in part.conflicting_texts()
        ],
        "cards": [card for track, part in state.parts().items() for card in _cards(track, part)],
        "totalVersions": project.total_versions,
        "versions": [
            {
                "id": version.version,
                "time": version.time,
                "machine": version.machine,
                "trigger": version.trigger,
                "tags": version.tags,
                "unpushed": version.version in unpushed,
                "changes": [
                    [NOUNS[change.field], change.verb, _cut(change.text, _LONGEST_CHANGE), change.track]
                    for change in version.changes[:_MOST_CHANGES]
                ],
                "totalChanges": len(version.changes),
            }
            for version in project.versions
        ],
    }


def report(overview: Overview, unpushed: Collection[str]) -> str:
    """Saved text reaches the page only as JSON, and the script puts it only in text nodes."""
    waiting = set(map(short_id, unpushed))
    data = {
        "written": now(),
        "unpushed": len(waiting),
        "savesByDay": overview.saves_by_day,
        "projects": [_project(project, waiting) for project in overview.projects],
    }
    page, style, script = (
        files(__name__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
