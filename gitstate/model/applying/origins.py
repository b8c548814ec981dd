"""The step of a save that records when and where it was made. A hook's note skips it."""

from gitstate.model.applying.edit import Edit
from gitstate.model.fields import Field, Origin
from gitstate.model.items import without_keys
from gitstate.model.state import ACTIONS, EMPTY, FOCUS_ORIGIN, PLAN_ORIGIN, State
from gitstate.text.times import parse_time

# Sending the same focus or plan again confirms it. That alone is worth a commit only after this many seconds.
_WORTH_CONFIRMING = 86400
_KEPT_BRANCHES = 10


def note(edit: Edit, before: State) -> None:
    """Only a field that the patch sends gets a new origin. Finishing one action does not make the others fresh."""
    earlier, place = before.part(edit.caller.track), edit.caller.place
    origins = _new_origins(edit, earlier)
    times = [parse_time(field.of(earlier).get("time", "")) for field in origins]
    is_stale = any(time and time < (parse_time(edit.now) or 0) - _WORTH_CONFIRMING for time in times)
    if edit.state == before and not is_stale:
        return
    if edit.part == EMPTY and edit.patch.only_names_items:  # that is no reason to open a track
        edit.state = edit.state.with_track(last_saved=edit.now)
        return
    edit.part = edit.part.with_values(origins).with_track(last_saved=edit.now)
    if edit.part.track.standing_saved == edit.now:
        edit.set_track(handoff="")  # a committed one is older than this, and its session commits it again as it ends
    if "branch" in place:
        edit.set_track(code={"branch": place["branch"], "commit": place["commit"]})
        _note_branches_left(edit, earlier, origins)


def _new_origins(edit: Edit, earlier: State) -> dict[Field[Origin], Origin]:
    here = {"time": edit.now, **edit.caller.place}
    origins: dict[Field[Origin], Origin] = {field.origin: here for field, text in edit.patch.prose.items() if text}
    actions, old = edit.items(ACTIONS), PLAN_ORIGIN.of(earlier)
    if edit.plan or (actions and set(actions).isdisjoint(earlier.track.actions)):
        origins[PLAN_ORIGIN] = here
    elif actions.without(earlier.track.actions):
        # The rest of the plan is still from the branch and the commit where it was made.
        origins[PLAN_ORIGIN] = {**(old or here), "time": edit.now}
    return origins


def _note_branches_left(edit: Edit, earlier: State, origins: dict[Field[Origin], Origin]) -> None:
    """When a branch's focus or plan is replaced from another, remember when it was last saved there."""
    left, branch = dict(earlier.track.left_branches), edit.caller.place["branch"]
    olds = [field.of(earlier) for field in (FOCUS_ORIGIN, PLAN_ORIGIN)]
    for field in (FOCUS_ORIGIN, PLAN_ORIGIN):
        was = field.of(earlier).get("branch", branch)
        if field in origins and origins[field].get("branch") != was:
            times = [old.get("time", "") for old in olds if old.get("branch") == was]
            left[was] = max([left.get(was, ""), *times])
    if FOCUS_ORIGIN in origins:
        left = without_keys(left, [branch])
    edit.set_track(left_branches=dict([entry for entry in left.items() if entry[1]][-_KEPT_BRANCHES:]))
