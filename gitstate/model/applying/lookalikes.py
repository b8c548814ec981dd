"""The step of a save that deals with items which resemble each other. It marks and tells, and never merges."""

from collections.abc import Iterator

from gitstate.model.applying.edit import Edit
from gitstate.model.items import Items
from gitstate.model.marks import with_kept_apart
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, ISSUES, LADDER, RETIRED, State
from gitstate.text.likeness import WordIndex, rewords
from gitstate.text.wording import quoted

_MOST_NOTES = 5
# Comparing costs the product of two lists' lengths, so only this many of what a save brings are compared.
_MOST_COMPARED = 50


def mark_and_mention(edit: Edit) -> None:
    _mark_reworded(edit)
    if edit.removed:
        kept = Items([*(item.text for item in edit.known), *edit.items(ACTIONS), *edit.state.issues])
        edit.state = with_kept_apart(edit.state, kept, edit.removed)
    if not edit.patch.is_note:
        notes = [*_about_knowledge(edit), *_about_actions(edit)]
        edit.notes += notes[:_MOST_NOTES]


def _mark_reworded(edit: Edit) -> None:
    """The mark outlasts the new wording, so that the old one does not pass for unfinished once that is done."""
    track, earlier = edit.part.track, edit.before.part(edit.caller.track).track
    if not track.backlog:
        return
    shelved = [action for action in track.backlog if action not in earlier.backlog][:_MOST_COMPARED]
    planned_or_done = [*edit.added.get(ACTIONS, ()), *edit.removed][:_MOST_COMPARED]
    marked = set(edit.state.reworded)
    unmarked = [action for action in track.backlog if digest(action) not in marked][-10 * _MOST_COMPARED :]
    found = [old for old in shelved if any(rewords(old, new) for new in track.actions)]
    found += [old for old in unmarked if any(rewords(old, new) for new in planned_or_done)]
    taken_back = list(map(digest, track.actions))
    edit.state = edit.state._replace(reworded=edit.state.reworded.plus(list(map(digest, found))).without(taken_back))


def _removed_earlier(part: State, *, completed: bool) -> Items:
    return Items([*part.track.retired.texts(), *(part.track.completed.texts() if completed else ())])


def _about_knowledge(edit: Edit) -> Iterator[str]:
    for kinds in (LADDER, (ISSUES,)):
        new = Items(text for kind in kinds for text in edit.added.get(kind, ())).without(edit.removed)
        if not new:
            continue
        present = Items(text for kind in kinds for text in edit.items(kind)).without(new)
        removed = _removed_earlier(edit.before, completed=ISSUES in kinds).without(new)
        others = [*removed, *present]
        index = WordIndex(others)
        for text in new[:_MOST_COMPARED]:
            alike = index.resembling(text)
            if still_there := [others[position] for position in alike if position >= len(removed)]:
                yield _resembles_a_present_item(text, still_there[0])
            elif alike:
                yield _resembles_a_removed_item(text, others[alike[0]])


def _about_actions(edit: Edit) -> Iterator[str]:
    if not (new := Items(edit.added.get(ACTIONS, ())).without(edit.removed)):
        return
    unsent = edit.items(ACTIONS).without([*edit.plan, *new])
    removed = _removed_earlier(edit.before.part(edit.caller.track), completed=True).without(new)
    for text in new[:_MOST_COMPARED]:
        if twin := next((other for other in unsent if rewords(text, other)), None):
            yield _resembles_a_present_item(text, twin)
        elif twin := next((other for other in removed if rewords(text, other)), None):
            yield _resembles_a_removed_item(text, twin)


def _resembles_a_present_item(new: str, old: str) -> str:
    return (
        f"{quoted(new, 60)} resembles {quoted(old, 300)}. "
        f"Both are kept; if it replaces that one, send that one in {RETIRED.key}."
    )


def _resembles_a_removed_item(new: str, old: str) -> str:
    return (
        f"{quoted(new, 300)} resembles {quoted(old, 300)}, which was completed or retired. "
        f"It is kept; if it is the same thing, send it in {RETIRED.key}."
    )
