"""What follows from replacing a whole state, as a hand edit or a restore does. A save does the same as it goes."""

from gitstate.model.marks import all_items, with_days, with_kept_apart, without_stale_marks
from gitstate.model.state import MAIN, ORIGINS, RETIRED, State
from gitstate.model.tracks import with_records_of
from gitstate.text.spelling import canonical


def with_removals_recorded(before: State, after: State, time: str) -> State:
    """Whatever `after` lacks is recorded as retired, so that only a request brings it back."""
    after = after.tidied_throughout()  # and whatever it has been given back is no longer recorded as removed
    held_now = {canonical(text) for part in after.parts().values() for text in part.held_items()}
    for name, earlier in before.parts().items():
        track = after.track_named(name) or MAIN
        if name and not track:
            after = with_records_of(after, earlier)
        part = after.part(track)
        gone = [text for text in earlier.held_items() if canonical(text) not in held_now]
        recorded = part.removed_among(gone)
        if unrecorded := [text for text in gone if text not in recorded]:
            after = after.with_part(track, part.with_values({RETIRED: RETIRED.of(part).plus(unrecorded, time)}))
            after = with_kept_apart(after, sorted(all_items(after)), unrecorded)  # such as a corrected typo
    return without_stale_marks(after)


def with_origins(before: State, after: State, time: str) -> State:
    """A hand edit counts as a save of what it changes."""
    for name, part in after.parts().items():
        earlier = before.part(name)
        # If the origin has changed too, the text was copied from another version, and keeps its age.
        changed = [
            its_origin
            for field, its_origin in ORIGINS.items()
            if field.of(part) != field.of(earlier) and its_origin.of(part) == its_origin.of(earlier)
        ]
        if changed or part.held_items() != earlier.held_items():
            part = part.with_values({field: {"time": time} for field in changed}).with_track(last_saved=time)
            after = after.with_part(name, part)
    return after


def with_edit_recorded(before: State, after: State, time: str) -> State:
    after = with_days(with_removals_recorded(before, after, time), before, time)
    return with_origins(before, after, time)
