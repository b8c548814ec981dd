"""What changed between two states, item by item."""

from typing import NamedTuple

from gitstate.model.fields import Kind, Verb
from gitstate.model.state import ACTIONS, CHECKPOINTS, FOCUS, KINDS, NAME, NOUNS, PROSE, State
from gitstate.model.triggers import checkpoint_without_time
from gitstate.text.wording import counted, one_line


class Change(NamedTuple):
    field: str  # its key; the name's key for what became of the whole project
    verb: Verb
    text: str
    was: str = ""


def changes_between(old: State, new: State) -> list[Change]:
    if new.is_deleted:
        return [] if old.is_deleted else [Change(NAME.key, Verb.DELETED, new.name)]
    found = []
    if old.is_deleted:
        found.append(Change(NAME.key, Verb.BROUGHT_BACK, new.name))
    if old.name and new.name and old.name != new.name:
        found.append(Change(NAME.key, Verb.RENAMED, new.name, old.name))
    if old.is_archived != new.is_archived:
        found.append(Change(NAME.key, Verb.ARCHIVED if new.is_archived else Verb.UNARCHIVED, new.name))
    for field in PROSE:
        if field.of(old) != field.of(new):
            found.append(Change(field.key, Verb.SET, field.of(new), field.of(old)))
    for kind in KINDS:
        if kind.of(old) != kind.of(new):
            found += _changes_in(kind, old, new)
    no_longer_dropped = [action for action in old.track.dropped if action not in new.track.dropped]
    done = new.track.completed.among(no_longer_dropped)
    found += [Change(ACTIONS.key, Verb.DONE, action) for action in no_longer_dropped if action in done]
    if any(key not in new.conflicts for key in old.conflicts):
        found.append(Change(NAME.key, Verb.SETTLED, ""))
    checkpoints = new.track.checkpoints.without(old.track.checkpoints)
    return found + [Change(CHECKPOINTS.key, Verb.ADDED, entry) for entry in checkpoints]


def _changes_in(kind: Kind, old: State, new: State) -> list[Change]:
    added, left = kind.of(new).without(kind.of(old)), kind.of(old).without(kind.of(new))
    if not added and not left:
        return [Change(kind.key, Verb.REORDERED, "")]
    verbs = dict.fromkeys(left, Verb.DROPPED if kind is ACTIONS else Verb.REMOVED)
    if kind.record:
        verbs |= dict.fromkeys(kind.record.of(new).among(left), kind.record.verb)
    return [Change(kind.key, verb, text) for text, verb in (dict.fromkeys(added, Verb.ADDED) | verbs).items()]


def headline(changes: list[Change]) -> str:
    """Such as `focus on login flow, +2 decisions, 1 action done`."""
    alike: dict[tuple[str, Verb], list[Change]] = {}
    for change in changes:
        alike.setdefault((change.field, change.verb), []).append(change)
    return ", ".join(_phrase(group[0], len(group)) for group in alike.values())


def _phrase(change: Change, count: int) -> str:
    """A purge must know these words for gitstate's own: see `purge.scrubbing`."""
    noun = NOUNS[change.field]
    if change.field == FOCUS.key:
        return f"focus on {one_line(change.text, 50)}" if change.text else "focus cleared"
    if change.field == NAME.key:
        return f"renamed from {one_line(change.was)}" if change.was else change.verb
    if change.field == CHECKPOINTS.key:
        return f"checkpoint, {one_line(checkpoint_without_time(change.text), 60)}"
    if change.verb == Verb.SET:
        return f"new {noun}"
    if change.verb == Verb.ADDED:
        return f"+{counted(count, noun)}"
    if change.verb == Verb.REORDERED:
        return f"{noun}s reordered"
    return f"{counted(count, noun)} {change.verb}"


def commit_subject(name: str, action: str, changes: list[Change]) -> str:
    """Such as `shop: edited by hand, +1 decision`. The action may be empty."""
    return f"{name}: {', '.join(filter(None, (action, headline(changes))))}"
