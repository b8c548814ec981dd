"""Which of the sessions' last words a briefing shows."""

from enum import Enum, auto

from gitstate.model.names import name_key
from gitstate.model.state import State
from gitstate.session import Session
from gitstate.store.handoffs import REMARK, REPLY, UNSAVED, Handoff, handoffs_of
from gitstate.store.layout import Layout
from gitstate.workspace.calls import join_session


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


def shown_handoffs(layout: Layout, state: State, track: str) -> list[Handoff]:
    """The latest of each part that still stands: what is unsaved first, and then the newest."""
    shown: dict[str, Handoff] = {}
    for handoff in handoffs_of(layout, state.name_keys):
        if name_key(handoff.track) != name_key(track) or handoff.part in shown:
            continue
        has_moved_on = any(later.has_worked and later.session != handoff.session for later in shown.values())
        is_outdated = (handoff.part == REMARK and REPLY in shown) or (handoff.part != UNSAVED and has_moved_on)
        if not is_outdated and not _is_superseded(layout, state, handoff._replace(track=track)):
            shown[handoff.part] = handoff
    return sorted(shown.values(), key=lambda handoff: handoff.part != UNSAVED)


def read_handoff(layout: Layout, state: State, track: str) -> str:
    return "\n\n".join(handoff.with_heading for handoff in shown_handoffs(layout, state, track))
