"""Listing a project's tracks, and closing one."""

from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.model.removals import digest
from gitstate.model.state import State
from gitstate.model.tracks import find_track_as_typed, no_such_track, track_label, with_track_closed
from gitstate.model.triggers import Trigger
from gitstate.projects.loading import Loaded
from gitstate.projects.managing import commit_change
from gitstate.projects.reading import find_live
from gitstate.projects.saving import Saved
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import reopen_call, some
from gitstate.workspace.branches import Fate
from gitstate.workspace.surroundings import fates
from gitstate.workspace.tracks import clean_track_name
from gitstate.workspace.whereabouts import own_folder, whereabouts


class TrackListing(NamedTuple):
    name: str
    current_focus: str
    actions: int
    last_saved: str  # its plan, or else its focus
    branch: Fate  # what became of its branch, as far as the working folder shows
    is_current: bool  # a load would give this one


def list_tracks(loaded: Loaded) -> list[TrackListing]:
    state = loaded.snapshot.state
    known_fates = fates(state, loaded.own_folder)
    return [
        TrackListing(
            track_label(name),
            part.track.focus,
            len(part.track.actions),
            part.track.work_saved or state.updated,
            known_fates.get(name, Fate.OPEN),
            name == loaded.track,
        )
        for name, part in state.parts().items()
    ]


def close_track(transaction: Transaction, name: str, track_name: str) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    track = find_track_as_typed(before, track_name := clean_track_name(track_name))
    if track is None:
        raise no_such_track(before, track_name)
    if not track:
        raise BadInput("The main track cannot be closed. Archive the project instead.")
    folder = own_folder(transaction.vault, whereabouts(transaction.vault, transaction.session), row)
    is_merged = fates(before, folder).get(track) == Fate.MERGED
    after, closing = with_track_closed(before, track, now()), before.tracks[track].track
    if not is_merged and closing.added_here and closing.code.get("branch") == track:
        line = " ".join(closing.added_here.plus(after.from_closed_tracks.get(track, "").split()))
        after = after._replace(from_closed_tracks={**after.from_closed_tracks, track: line})
    notes = [] if is_merged else _about_its_items(before, track)
    return commit_change(transaction, Trigger.CLOSE_TRACK, before, after, {row.path: after}, notes=notes)


def _about_its_items(state: State, name: str) -> list[str]:
    """Its branch was not merged, as far as is known, so they may not be true of the main one."""
    track, notes = state.tracks[name].track, []
    marks = set(track.added_here)
    if added := [text for text in state.held_items() if digest(text) in marks]:
        notes.append(f"What it added still stands; retire any that went with its branch: {some(added, 20)}")
    if track.removed_here:
        notes.append(
            f"What it removed stays removed; if its branch was given up, save with {reopen_call(track.removed_here)}."
        )
    return notes
