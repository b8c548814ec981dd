"""What of a state may be given to others: by an export, or by a move to another store."""

from typing import Any

from gitstate.model.checkpoints import checkpoint_context
from gitstate.model.fields import Field
from gitstate.model.items import NOTHING, Items, without_keys
from gitstate.model.state import BACKLOG, KINDS, PROSE, RECORDS, State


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


def only_what_is_new(base: State, state: State) -> State:
    """The texts and removals that `state` has gained since `base`."""
    new = State(state.name, updated=state.updated)
    for name, part in state.parts().items():
        was = base.part(name)
        values: dict[Field[Any], object] = {kind: kind.of(part).without(kind.of(was)) for kind in KINDS}
        for field in (field for field in PROSE if field.of(part) != field.of(was)):
            values |= {field: field.of(part), field.origin: field.origin.of(part)}
        for record in RECORDS:
            values[record] = record.of(part).keeping(record.of(part).digests() - record.of(was).digests())
        values[BACKLOG] = without_keys(part.track.backlog, was.track.backlog)
        if part != was:
            new = new.with_part(name, new.part(name).with_values(values).with_track(last_saved=part.track.last_saved))
    return new
