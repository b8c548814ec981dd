"""The step of a save that puts a new plan in place of the old."""

from collections.abc import Collection, Sequence

from gitstate.model.applying.edit import Edit
from gitstate.model.items import Items
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, BACKLOG
from gitstate.text.wording import some

_MOST_NAMED = 20


def arrange(edit: Edit, sent: Items) -> None:
    """`sent` is the plan and then the added actions, as far as they were let in."""
    unsent = edit.items(ACTIONS).without(sent)
    shown = {action for action in unsent if edit.was_shown(ACTIONS, action)} if sent else set()
    if edit.plan:
        _replace(edit, sent, shown)
    elif edit.patch.is_compaction and edit.part.track.focus != edit.before.part(edit.caller.track).track.focus:
        _replace(edit, sent[:1], ())  # the thread was cut off in mid-work, and this is its very next step
    if edit.patch.shelved:
        _replace(edit, (), edit.patch.shelved)
    if sent and not edit.caller.is_person and (unseen := unsent.without(shown)):
        edit.notes.insert(0, f"Kept actions that you had not seen: {some(unseen, _MOST_NAMED)}")
        edit.note_known(ACTIONS, Items(unseen[:_MOST_NAMED]))


def note_taken_from_main(edit: Edit, sent: Items) -> None:
    """A track's first plan is made in sight of the main plan, so an action that both have is one piece of work."""
    if not edit.part.track.plan_origin and edit.caller.track:
        of_main = set(edit.state.track.actions)
        edit.set_track(from_main=Items(digest(action) for action in sent if action in of_main))


def _replace(edit: Edit, plan: Sequence[str], left_out: Collection[str]) -> None:
    """Put `plan` first, and move `left_out` to the backlog. Other actions stay, after it."""
    current = edit.items(ACTIONS)
    present = set(current)
    actions = Items([*filter(present.__contains__, plan), *current]).without(left_out)
    edit.set(ACTIONS, actions)
    if shelved := current.without(actions):
        edit.set(BACKLOG, {**edit.part.track.backlog, **dict.fromkeys(shelved, edit.now)})
