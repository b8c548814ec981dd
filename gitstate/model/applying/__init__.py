"""What a save means. Nothing leaves that it does not name, and nothing returns that it does not ask for."""

from typing import NamedTuple

from gitstate.model.applying import adding, lookalikes, origins, planning, removing, unlabelling, withholding
from gitstate.model.applying.edit import Edit
from gitstate.model.checkpoints import DECISION
from gitstate.model.items import Items
from gitstate.model.marks import with_days, without_stale_marks
from gitstate.model.patch import Caller, Patch
from gitstate.model.state import ACTIONS, DECISIONS, FILES, ISSUES, LADDER, RECORDS, Item, State


class Applied(NamedTuple):
    state: State
    notes: list[str]  # what the caller should know beyond the changes themselves
    known: list[Item]  # what the caller has now sent, or is shown by the notes


def apply_patch(state: State, patch: Patch, caller: Caller, now: str, before: State | None = None) -> Applied:
    """`before` is the state before the patch's items were reopened, which needs history and so is done first."""
    patch = unlabelling.without_labels(patch, state)
    edit = Edit(state, patch, caller, now)
    if patch.is_compaction:
        withholding.withhold_lookalikes(edit)
        patch = edit.patch
    for field, text in patch.prose.items():
        if text:
            adding.replace(edit, field, text)
    sent = dict(patch.added)
    if patch.trigger == DECISION:
        sent[DECISIONS] = Items([*sent.get(DECISIONS, ()), patch.context])
    for kind in (*LADDER, ISSUES):
        adding.add(edit, kind, sent.get(kind, ()))
    adding.touch_files(edit, sent.get(FILES, ()))
    edit.plan = adding.add(edit, ACTIONS, patch.plan)
    sent_actions = edit.plan.plus(adding.add(edit, ACTIONS, sent.get(ACTIONS, ())))
    planning.note_taken_from_main(edit, sent_actions)
    for record in RECORDS:
        removing.remove(edit, record, patch.removed.get(record, ()))
    planning.arrange(edit, sent_actions)
    adding.mention_skipped(edit)
    lookalikes.mark_and_mention(edit)
    if patch.handoff:
        edit.set_track(handoff=patch.handoff)
    if patch.trigger:
        adding.add_checkpoint(edit, patch.trigger, patch.context)
    edit.state = edit.state.tidied_throughout()
    edit.state = without_stale_marks(with_days(edit.state, state, now))
    if not patch.is_note:
        origins.note(edit, before or state)
    return Applied(edit.state, edit.notes, edit.known)
