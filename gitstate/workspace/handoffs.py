"""Which of the sessions' last words a briefing shows."""

from enum import Enum, auto

from gitstate.model.marks import all_items
from gitstate.model.names import name_key
from gitstate.model.removals import digest
from gitstate.model.state import State
from gitstate.session import Session
from gitstate.store.handoffs import REMARK, REPLY, UNSAVED, Handoff, handoffs_of
from gitstate.store.layout import Layout
from gitstate.workspace.calls import join_session

_UNSAVED_HEADING = "Unsaved at compaction. Save any that is new, and retire what it replaces:"
_OLDER = "(The plan or the summary was saved after this, and wins where they differ.) "


class Work(Enum):
    """What a session has changed or saved, by the time of a reply."""

    IN_THIS_TURN = auto()
    EARLIER = auto()
    NONE = auto()
    NONE_AND_HEADLESS = auto()


def _is_superseded(layout: Layout, state: State, handoff: Handoff) -> bool:
    """Whether another session has saved the summary or the plan since."""
    saved = state.part(handoff.track).track.standing_saved
    if saved <= handoff.time or not handoff.session:
        return saved > handoff.time
    join_session(layout, author := Session(""), handoff.session)
    return saved > author.seen(state).standing_saved


def _standing(layout: Layout, state: State, track: str) -> list[Handoff]:
    """A track's, the latest first."""
    found = (
        each._replace(track=track)
        for each in handoffs_of(layout, state.name_keys)
        if name_key(each.track) == name_key(track)
    )
    return [handoff for handoff in found if not _is_superseded(layout, state, handoff)]


def shown_handoffs(layout: Layout, state: State, track: str) -> list[Handoff]:
    """The latest of each part that still stands, the newest first; and all that is still unsaved."""
    shown: dict[str, Handoff] = {}
    standing = _standing(layout, state, track)
    for handoff in standing:
        has_moved_on = any(later.has_worked and later.session != handoff.session for later in shown.values())
        if handoff.part != UNSAVED and not has_moved_on and not (handoff.part == REMARK and REPLY in shown):
            shown.setdefault(handoff.part, handoff)
    unsaved = [handoff for handoff in standing if handoff.part == UNSAVED]
    held = set(map(digest, all_items(state))) if unsaved else set()
    # Saving the item settles it, and so does removing the one that it resembles.
    return [
        *(each for each in unsaved if not each.item or (each.twin in held and each.item not in held)),
        *shown.values(),
    ]


def read_handoff(layout: Layout, state: State, track: str) -> str:
    shown, saved = shown_handoffs(layout, state, track), state.part(track).track.standing_saved
    unsaved = [f"- {handoff.text}" for handoff in shown if handoff.part == UNSAVED]
    parts = ["\n".join([_UNSAVED_HEADING, *unsaved])] if unsaved else []
    for handoff in shown:
        if handoff.part != UNSAVED:
            parts.append(f"{_OLDER if saved > handoff.time else ''}{handoff.with_heading}")
    return "\n\n".join(parts)
