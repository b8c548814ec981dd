"""What a save means. Nothing leaves that it does not name, and nothing returns that it does not ask for."""

from typing import NamedTuple

from gitstate.model.applying import adding, lookalikes, planning, removing
from gitstate.model.applying.edit import Edit
from gitstate.model.items import Items
from gitstate.model.marks import with_days, without_stale_marks
from gitstate.model.patch import Caller, Patch
from gitstate.model.state import ACTIONS, DECISIONS, FILES, ISSUES, LADDER, PLAN_ORIGIN, RECORDS, Item, State
from gitstate.model.triggers import DECISION
from gitstate.text.times import parse_time

# Sending the same focus or plan again confirms it. That alone is worth a commit only after this many seconds.
_WORTH_CONFIRMING = 86400
_KEPT_BRANCHES = 10


class Applied(NamedTuple):
    state: State
    notes: list[str]  # what the caller should know beyond the changes themselves
    known: list[Item]  # what the caller has now sent, or is shown by the notes


def apply_patch(state: State, patch: Patch, caller: Caller, now: str, before: State | None = None) -> Applied:
    """`before` is the state before the patch's items were reopened, which needs history and so is done first."""
    edit = Edit(state, patch, caller, now)
    for field, text in patch.prose.items():
        if text:
            adding.replace(edit, field, text)
    sent = dict(patch.added)
    if patch.trigger == DECISION:
        sent[DECISIONS] = Items([*sent.get(DECISIONS, ()), patch.context])
    for kind in (*LADDER, ISSUES):
        adding.add(edit, kind, sent.get(kind, ()))
    adding.touch_files(edit, sent.get(FILES, ()))
    plan = adding.add(edit, ACTIONS, patch.plan)
    sent_actions = plan.plus(adding.add(edit, ACTIONS, sent.get(ACTIONS, ())))
    for record in RECORDS:
        removing.remove(edit, record, patch.removed.get(record, ()))
    planning.arrange(edit, plan, sent_actions)
    adding.mention_skipped(edit)
    lookalikes.mark_and_mention(edit)
    if patch.handoff:
        edit.set_track(handoff=patch.handoff)
    if patch.trigger:
        adding.add_checkpoint(edit, patch.trigger, patch.context)
    edit.part = edit.part.tidied()
    edit.state = without_stale_marks(with_days(edit.state, state, now))
    if not patch.is_note:
        _note_origins(edit, before or state)
    return Applied(edit.state, edit.notes, edit.known)


def _note_origins(edit: Edit, before: State) -> None:
    """Record when and where each field that the patch sets was saved."""
    patch, earlier = edit.patch, before.part(edit.caller.track).track
    fields = [field.origin for field, text in patch.prose.items() if text]
    if edit.is_plan_sent or edit.part.track.actions != earlier.actions:
        fields.append(PLAN_ORIGIN)
    times = [parse_time(field.of(edit.part).get("time", "")) for field in fields]
    is_stale = any(time and time < (parse_time(edit.now) or 0) - _WORTH_CONFIRMING for time in times)
    if edit.state == before and not is_stale:
        return
    place = edit.caller.place
    edit.part = edit.part.with_values({field: {"time": edit.now, **place} for field in fields})
    edit.set_track(last_saved=edit.now)
    if "branch" in place:
        left = dict(earlier.left_branches)
        if "branch" in earlier.code:
            left[earlier.code["branch"]] = earlier.last_saved or before.updated
        latest = [(branch, time) for branch, time in left.items() if branch != place["branch"]][-_KEPT_BRANCHES:]
        edit.set_track(code={"branch": place["branch"], "commit": place["commit"]}, left_branches=dict(latest))
