"""One self-contained HTML page of the whole store."""

import json
from base64 import b64encode
from collections.abc import Collection
from hashlib import sha256
from importlib.resources import files
from string import Template

from gitstate.model import state as model
from gitstate.model.changes import NOUNS
from gitstate.model.times import now
from gitstate.store.overview import Overview, ProjectOverview
from gitstate.store.revisions import VERSION_LENGTH

_MOST_ITEMS = 300
_MOST_CHANGES = 20
_LONGEST_TEXT = 4000
_LONGEST_CHANGE = 300


def _cut(text: str, length: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters left out]"


def _project(project: ProjectOverview, unpushed: set[str]) -> dict[str, object]:
    state = project.state
    lists = {
        field: state[field][:_MOST_ITEMS] if field == model.ACTIONS else state[field][-_MOST_ITEMS:]
        for field in model.LISTS
    }
    return {
        "name": state[model.NAME],
        "formerNames": state.get(model.FORMER_NAMES, []),
        "updated": state[model.UPDATED],
        "archived": bool(state.get(model.ARCHIVED)),
        "focus": _cut(state[model.FOCUS]),
        "summary": _cut(state[model.SUMMARY]),
        "warnings": project.warnings,
        "conflicts": [
            [NOUNS.get(field, field), _cut(text)]
            for field, texts in state.get(model.CONFLICTS, {}).items()
            for text in texts
        ],
        **{
            NOUNS[field]: {"items": list(map(_cut, items)), "total": len(state[field])}
            for field, items in lists.items()
        },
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
                    [NOUNS[change.field], change.verb, _cut(change.text, _LONGEST_CHANGE)]
                    for change in version.changes[:_MOST_CHANGES]
                ],
                "totalChanges": len(version.changes),
            }
            for version in project.versions
        ],
    }


def report(overview: Overview, unpushed: Collection[str]) -> str:
    """Saved text reaches the page only as JSON, and the script puts it only in text nodes."""
    waiting = {commit[:VERSION_LENGTH] for commit in unpushed}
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
