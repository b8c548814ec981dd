"""What of a state may be given to others: by an export, or by a move to another store."""

from gitstate.model.items import NOTHING, Items
from gitstate.model.state import RECORDS, State
from gitstate.model.triggers import checkpoint_context


def without_removed_text(state: State) -> State:
    """Removed items go as digests, which still keep them removed."""
    retired = state.track.retired
    for name in state.parts():
        part = state.part(name)
        # A decision that came as a checkpoint is there a second time.
        track, last = part.track, part.track.last_checkpoint
        checkpoints = Items(entry for entry in track.checkpoints if not retired.among([checkpoint_context(entry)]))
        if last.context and retired.among([last.context]):
            last = last._replace(context="")
        part = part.with_track(checkpoints=checkpoints, last_checkpoint=last, skipped=Items(), removed_here=Items())
        state = state.with_part(name, part.with_values({record: record.of(part).folded(0) for record in RECORDS}))
    return state


def as_carried(state: State) -> State:
    """What a move takes along: the present, without removed text, conflicts or hand-offs."""
    state = without_removed_text(state)._replace(moved_to=NOTHING)
    for name in state.parts():
        part = state.part(name)._replace(conflicts=NOTHING, conflict_origins=NOTHING)
        state = state.with_part(name, part.with_track(handoff=""))
    return state
