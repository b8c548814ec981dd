"""What changed between two states, item by item."""

from collections import Counter
from typing import NamedTuple

from gitstate.model.removals import Removals
from gitstate.model.state import (
    ACTIONS,
    ARCHIVED,
    CHECKPOINTS,
    CONFLICTS,
    DECISIONS,
    DELETED,
    DROPPED,
    FILES,
    FOCUS,
    LISTS,
    NAME,
    REMOVALS,
    SUMMARY,
    TEXTS,
    State,
)
from gitstate.model.text import counted, one_line

NOUNS = {
    NAME: "name",
    FOCUS: "focus",
    SUMMARY: "summary",
    DECISIONS: "decision",
    FILES: "file",
    ACTIONS: "action",
    CHECKPOINTS: "checkpoint",
}


class Change(NamedTuple):
    field: str
    verb: str  # set, added, done, retired, dropped, removed, reordered, or what became of the project
    text: str
    was: str = ""


def changes_between(old: State, new: State) -> list[Change]:
    if new.get(DELETED):
        return [] if old.get(DELETED) else [Change(NAME, "deleted", new[NAME])]
    found = []
    if old.get(DELETED):
        found.append(Change(NAME, "brought back", new[NAME]))
    if old[NAME] and new[NAME] and old[NAME] != new[NAME]:
        found.append(Change(NAME, "renamed", new[NAME], old[NAME]))
    if bool(old.get(ARCHIVED)) != bool(new.get(ARCHIVED)):
        found.append(Change(NAME, "archived" if new.get(ARCHIVED) else "unarchived", new[NAME]))
    found += [Change(field, "set", new[field], old[field]) for field in TEXTS if old[field] != new[field]]
    for field in LISTS:
        if old[field] != new[field]:
            before, after = set(old[field]), set(new[field])
            found += [Change(field, "added", item) for item in new[field] if item not in before]
            found += _departures(new, field, [item for item in old[field] if item not in after])
            if before == after:
                found.append(Change(field, "reordered", ""))
    undropped = [action for action in old.get(DROPPED, ()) if action not in new.get(DROPPED, ())]
    found += [change for change in _departures(new, ACTIONS, undropped) if change.verb == "done"]
    if not set(old.get(CONFLICTS, ())) <= set(new.get(CONFLICTS, ())):
        found.append(Change(NAME, "conflict settled", ""))
    earlier = old.get(CHECKPOINTS, [])
    return found + [Change(CHECKPOINTS, "added", entry) for entry in new.get(CHECKPOINTS, []) if entry not in earlier]


def _departures(state: State, field: str, items: list[str]) -> list[Change]:
    recorded = Removals.of(state, REMOVALS[field]).among(items) if field in REMOVALS else set()
    deliberate, other = ("done", "dropped") if field == ACTIONS else ("retired", "removed")
    return [Change(field, deliberate if item in recorded else other, item) for item in items]


def headline(changes: list[Change]) -> str:
    """Such as `focus on login flow, +2 decisions, 1 action done`."""
    parts = []
    for (field, verb), count in Counter((change.field, change.verb) for change in changes).items():
        first = next(change for change in changes if (change.field, change.verb) == (field, verb))
        if field == FOCUS:
            parts.append(f"focus on {one_line(first.text, 50)}" if first.text else "focus cleared")
        elif field == SUMMARY:
            parts.append("new summary")
        elif field == NAME:
            parts.append(f"renamed from {one_line(first.was)}" if first.was else verb)
        elif field == CHECKPOINTS:
            parts.append(f"checkpoint, {one_line(first.text.split('Z ', 1)[-1], 60)}")
        elif verb == "added":
            parts.append(f"+{counted(count, NOUNS[field])}")
        elif verb == "reordered":
            parts.append(f"{NOUNS[field]}s reordered")
        else:
            parts.append(f"{counted(count, NOUNS[field])} {verb}")
    return ", ".join(parts)


def searchable_items(state: State) -> set[tuple[str, str]]:
    """Each (field, text) that a search should find."""
    items = {(field, item) for field in (*LISTS, CHECKPOINTS) for item in state.get(field, [])}
    return items | {(field, state[field]) for field in TEXTS if state[field]}
