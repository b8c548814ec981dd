"""What changed between two states, item by item."""

from typing import NamedTuple

from gitstate.model.checkpoints import checkpoint_without_time
from gitstate.model.fields import Kind, Verb
from gitstate.model.items import Items
from gitstate.model.state import (
    ACTIONS,
    BACKLOG,
    CHECKPOINTS,
    FOCUS,
    KINDS,
    LADDER,
    MAIN,
    NAME,
    NOUNS,
    PROSE,
    TRACKS_KEY,
    State,
)
from gitstate.text.wording import counted, one_line


class Change(NamedTuple):
    field: str  # its key; the name's key for what became of the whole project
    verb: Verb
    text: str
    was: str = ""
    track: str = MAIN


def changes_between(old: State, new: State) -> list[Change]:
    if new.moved_to and (new.is_deleted or old.is_deleted or not old.moved_to):
        return [] if old.moved_to else [Change(NAME.key, Verb.MOVED_AWAY, new.name)]
    if new.is_deleted:
        return [] if old.is_deleted else [Change(NAME.key, Verb.DELETED, new.name)]
    found = []
    if old.is_deleted:
        found.append(Change(NAME.key, Verb.BROUGHT_BACK, new.name))
    if old.name and new.name and old.name != new.name:
        found.append(Change(NAME.key, Verb.RENAMED, new.name, old.name))
    if old.is_archived != new.is_archived:
        found.append(Change(NAME.key, Verb.ARCHIVED if new.is_archived else Verb.UNARCHIVED, new.name))
    found += _changes_in_part(old, new)
    for name in (name for name in old.tracks if name not in new.tracks):
        gone = Items(old.tracks[name].held_items()).without(new.held_items())
        found += [Change(ACTIONS.key, verb, action) for action, verb in _fates(ACTIONS, gone, new).items()]
        found.append(Change(TRACKS_KEY, Verb.CLOSED, name))
    found += [Change(TRACKS_KEY, Verb.OPENED, name) for name in new.tracks if name not in old.tracks]
    for name, part in new.tracks.items():
        if part != old.part(name):
            found += [change._replace(track=name) for change in _changes_in_part(old.part(name), part)]
    return found


def _changes_in_part(old: State, new: State) -> list[Change]:
    found = []
    for field in PROSE:
        if field.of(old) != field.of(new):
            found.append(Change(field.key, Verb.SET, field.of(new), field.of(old)))
    for kind in KINDS:
        if kind.of(old) != kind.of(new):
            found += _changes_in(kind, old, new)
    if old.track.backlog != new.track.backlog:
        arrived = Items(new.track.backlog).without([*old.track.backlog, *old.track.actions])
        left = Items(old.track.backlog).without([*new.track.backlog, *new.track.actions])
        found += [Change(BACKLOG.key, Verb.ADDED, action) for action in arrived]
        found += [Change(ACTIONS.key, verb, action) for action, verb in _fates(ACTIONS, left, new).items()]
    if any(key not in new.conflicts for key in old.conflicts):
        found.append(Change(NAME.key, Verb.SETTLED, ""))
    checkpoints = new.track.checkpoints.without(old.track.checkpoints)
    return found + [Change(CHECKPOINTS.key, Verb.ADDED, entry) for entry in checkpoints]


def _fates(kind: Kind, left: Items, new: State) -> dict[str, Verb]:
    """What became of the items that left a list."""
    fates = dict.fromkeys(left, Verb.REMOVED)
    if kind is ACTIONS:
        fates |= {text: Verb.DROPPED for text in left if text in new.track.backlog}
    if kind in LADDER and left:
        on_the_ladder = {text for each in LADDER for text in each.of(new)}
        fates |= {text: Verb.MOVED for text in left if text in on_the_ladder}
    for record in kind.records:
        fates |= dict.fromkeys(record.of(new).among(left), record.verb)
    return fates


def _changes_in(kind: Kind, old: State, new: State) -> list[Change]:
    added, left = kind.of(new).without(kind.of(old)), kind.of(old).without(kind.of(new))
    if not added and not left:
        return [Change(kind.key, Verb.REORDERED, "")]
    verbs = dict.fromkeys(added, Verb.ADDED) | _fates(kind, left, new)
    return [Change(kind.key, verb, text) for text, verb in verbs.items()]


def headline(changes: list[Change]) -> str:
    """Such as `focus on login flow, +2 decisions, 1 action done`. Each other track's changes follow its name."""
    alike: dict[tuple[str, str, Verb], list[Change]] = {}
    for change in changes:
        alike.setdefault((change.track, change.field, change.verb), []).append(change)
    phrases, named = [], MAIN
    for (track, field, verb), group in alike.items():
        if field == TRACKS_KEY:
            phrases += [f"{verb} track {one_line(change.text, 60)}" for change in group]
            named = group[-1].text if verb == Verb.OPENED else named
            continue
        if track != named:
            phrases.append(f"on track {one_line(named := track, 60)}")
        phrases.append(_phrase(group[0], len(group)))
    return ", ".join(phrases)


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
