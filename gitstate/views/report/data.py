"""What the report's script is given."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitstate.git.commits import short_id
from gitstate.model.fields import Prose
from gitstate.model.names import name_key
from gitstate.model.state import ACTIONS, BACKLOG, CHECKPOINTS, FILES, NOUNS, PROSE, READING_ORDER, State
from gitstate.projects.history import Version
from gitstate.projects.overview import Overview, ProjectOverview, overview
from gitstate.sync.overview import Status, status
from gitstate.sync.status import read_attempts, unpushed
from gitstate.text.times import format_time

if TYPE_CHECKING:
    from gitstate.store.vault import Vault

_MOST_ITEMS = 300
_MOST_CHANGES = 100
_LONGEST_TEXT = 4000
_LONGEST_CHANGE = 600


class Shown(NamedTuple):
    """One store."""

    name: str
    overview: Overview = Overview([], {})
    status: Status | None = None
    unpushed: Collection[str] = ()
    machine: str = ""
    last_attempt: float = 0  # to sync
    folders: Sequence[str] = ()
    problem: str = ""  # why it cannot be read

    @classmethod
    def of(cls, vault: Vault, name: str = "default", most_versions: int | None = None) -> Shown:
        waiting, attempted = set(map(short_id, unpushed(vault))), read_attempts(vault.layout).finished
        return cls(name, overview(vault, most_versions), status(vault), waiting, vault.settings.machine, attempted)


def _cut(text: str, length: int = _LONGEST_TEXT) -> str:
    """`commands.js` knows this ending."""
    return text if len(text) <= length else f"{text[:length]}… [{len(text) - length:,} more characters left out]"


def _list_card(title: str, noun: str, items: Sequence[str], *, is_a_plan: bool = False) -> dict[str, object]:
    shown = items[:_MOST_ITEMS] if is_a_plan else items[-_MOST_ITEMS:]
    return {"title": title, "noun": noun, "items": list(map(_cut, shown)), "total": len(items)}


def _cards(part: State) -> Iterator[dict[str, object]]:
    for field in READING_ORDER:
        if isinstance(field, Prose):
            yield _list_card(field.title, field.noun, [field.of(part)] if field.of(part) else []) | {"isProse": True}
        else:
            yield _list_card(field.title, field.noun, field.of(part), is_a_plan=field is ACTIONS)
    yield _list_card("Backlog", NOUNS[BACKLOG.key], list(part.track.backlog))
    yield _list_card("Checkpoints", NOUNS[CHECKPOINTS.key], part.track.checkpoints)


def _conflicts(track: str, part: State) -> Iterator[dict[str, object]]:
    """Their texts are whole, because the command that settles one repeats it."""
    for key, texts in part.conflicts.items():
        field = next((field for field in PROSE if field.key == key), None)
        origin = field.origin.of(part) if field else {}
        sides = [(field.of(part), origin.get("time", ""), origin.get("machine", ""))] if field else []
        for text in texts:
            time, _, machine = part.conflict_origins.get(text, "").partition(" ")
            sides.append((text, time, machine))
        yield {
            "noun": NOUNS.get(key, key),
            "flag": field and field.option.flag,
            "track": track,
            "sides": [{"text": text, "time": time, "machine": machine} for text, time, machine in sides],
        }


def _version(version: Version, project: ProjectOverview, waiting: Collection[str]) -> dict[str, object]:
    changes = sorted(version.changes, key=lambda change: change.field == FILES.key)[:_MOST_CHANGES]
    return {
        "id": version.version,
        "time": version.time,
        "machine": version.machine,
        "trigger": version.trigger,
        "tags": version.tags,
        "unpushed": version.version in waiting,
        "nameThen": "" if version.name == project.state.name else version.name,
        "wasMergedIn": bool(version.name) and name_key(version.name) not in project.own_keys,
        "changes": [[NOUNS[each.field], each.verb, _cut(each.text, _LONGEST_CHANGE), each.track] for each in changes],
        "totalChanges": len(version.changes),
    }


def _project(project: ProjectOverview, waiting: Collection[str]) -> dict[str, object]:
    state = project.state
    return {
        "name": state.name,
        "formerNames": state.former_names,
        "updated": state.last_saved,
        "focus": _cut(state.part(state.latest_track).track.focus, 120),
        "archived": state.is_archived or bool(state.moved_to),
        "movedTo": state.moved_to.get("store", ""),
        "warnings": project.warnings,
        "conflicts": [each for track, part in state.parts().items() for each in _conflicts(track, part)],
        "tracks": [
            {
                "name": track,
                "planSaved": part.track.work_saved or state.last_saved,
                "actions": len(part.track.actions),
                "cards": [card for card in _cards(part) if card["total"]],
            }
            for track, part in state.parts().items()
        ],
        "totalVersions": project.total_versions,
        "versions": [_version(version, project, waiting) for version in project.versions],
    }


def store_data(store: Shown) -> dict[str, object]:
    return {
        "name": store.name,
        "problem": store.problem,
        "folders": store.folders,
        "machine": store.machine,
        "status": store.status._asdict() if store.status else {},
        "lastAttempt": format_time(store.last_attempt),
        "savesByDay": store.overview.saves_by_day,
        "projects": [_project(project, store.unpushed) for project in store.overview.projects],
    }
