"""Keeping a session's last words, where they are worth more than those kept already."""

from gitstate.errors import BadInput
from gitstate.model.redact import redact
from gitstate.model.state import MAIN, State
from gitstate.projects.reading import find_live
from gitstate.session import Session
from gitstate.store.handoffs import REMARK, REPLY, SUMMARY, UNSAVED, Handoff, write_handoff
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.text.last_words import is_a_pleasantry, trimmed_summary, without_its_middle
from gitstate.text.times import now
from gitstate.text.wording import quoted, well_formed
from gitstate.workspace.handoffs import Work, shown_handoffs
from gitstate.workspace.tracks import track_of_branch
from gitstate.workspace.whereabouts import own_folder, whereabouts

_LONGEST = {UNSAVED: 2500, SUMMARY: 2500, REPLY: 1000}
# A shorter reply, after a turn that changed nothing, may be a pleasantry in any language. It is kept beside the last.
_LONGEST_REMARK = 160


def fit_to_keep(part: str, text: str) -> str:
    # Redacted before it is trimmed: half a key no longer has the shape of one.
    text = redact(well_formed(text)).strip() if text else ""
    return (trimmed_summary if part == SUMMARY else without_its_middle)(text, _LONGEST[part])


def hand_off(
    vault: Vault, session: Session, name: str | None, part: str, text: str, work: Work
) -> tuple[State, str] | None:
    """Returns the project's state, and the track of the caller's branch even if that is not open yet."""
    if part not in (SUMMARY, REPLY):
        raise BadInput(f"A hand-off's part is {SUMMARY} or {REPLY}, not {quoted(part)}.")
    where = whereabouts(vault, session)
    if not (row := find_live(vault, name) if name is not None else where and where.row):
        return None
    state, folder = stored_or_empty(vault, row.path, row.blob).state, own_folder(vault, where, row)
    track, text = track_of_branch(state, folder) if folder else MAIN, fit_to_keep(part, text)
    if text and part == REPLY and work is not Work.IN_THIS_TURN:
        shown = shown_handoffs(vault.layout, state, track)
        if is_a_pleasantry(text) or (work is Work.NONE_AND_HEADLESS and shown):
            return state, track
        last = next((each for each in shown if each.part == REPLY), None)
        if last and (len(text) <= _LONGEST_REMARK or (last.has_worked and work is Work.NONE)):
            part = REMARK
    if text:
        has_worked = work in (Work.IN_THIS_TURN, Work.EARLIER)
        write_handoff(vault.layout, Handoff(row.name, part, now(), text, track, session.name, has_worked=has_worked))
    return state, track
