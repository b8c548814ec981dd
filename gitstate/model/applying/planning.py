"""The step of a save that puts a new plan in place of the old."""

from collections.abc import Collection, Sequence

from gitstate.model.applying.edit import Edit
from gitstate.model.items import Items
from gitstate.model.state import ACTIONS, BACKLOG
from gitstate.text.wording import some

_MOST_NAMED = 20


def arrange(edit: Edit, plan: Items, sent: Items) -> None:
    """`sent` is the plan and then the added actions, as far as they were let in."""
    edit.is_plan_sent = bool(sent)
    unsent = edit.items(ACTIONS).without(sent)
    shown = {action for action in unsent if edit.was_shown(ACTIONS, action)} if sent else set()
    if plan:
        _replace(edit, sent, shown)
    if edit.patch.shelved:
        _replace(edit, (), edit.patch.shelved)
    if sent and not edit.caller.is_person and (unseen := unsent.without(shown)):
        edit.notes.insert(0, f"Kept actions that you had not seen: {some(unseen, _MOST_NAMED)}")
        edit.note_known(ACTIONS, Items(unseen[:_MOST_NAMED]))


def _replace(edit: Edit, plan: Sequence[str], left_out: Collection[str]) -> None:
    """Put `plan` first, and move `left_out` to the backlog. Other actions stay, after it."""
    current = edit.items(ACTIONS)
    present = set(current)
    actions = Items([*filter(present.__contains__, plan), *current]).without(left_out)
    edit.set(ACTIONS, actions)
    if shelved := current.without(actions):
        edit.set(BACKLOG, {**edit.part.track.backlog, **dict.fromkeys(shelved, edit.now)})
