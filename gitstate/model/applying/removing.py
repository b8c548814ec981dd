"""The step of a save that completes or retires items."""

from collections.abc import Sequence

from gitstate.model.applying.edit import Edit
from gitstate.model.applying.matching import Candidates, check_fragments, no_match, several_matches
from gitstate.model.fields import Record
from gitstate.model.items import Items
from gitstate.model.patch import Unmatched
from gitstate.model.removals import digest, removal_key
from gitstate.model.state import COMPLETED, KINDS, MAIN, RETIRED, State
from gitstate.text.wording import quoted

_KEPT_REMOVED_HERE = 20


def _removable(state: State, record: Record, track: str) -> list[str]:
    part = state.part(track)
    return [*part.items_of(record), *part.track.backlog]


class _Search:
    """Among the caller's track and the main one, whose plan it was shown before it had its own."""

    def __init__(self, edit: Edit, record: Record) -> None:
        self._edit, self._record = edit, record
        self.tracks = list(dict.fromkeys((edit.caller.track, MAIN)))
        self.present = Candidates(text for track in self.tracks for text in _removable(edit.state, record, track))

    def is_removed_already(self, text: str) -> bool:
        return any(self._record.of(self._edit.state.part(track)).among([text]) for track in self.tracks)

    def partly_matching(self, text: str) -> list[str] | None:
        """None if the text names only what is removed already, as it does when a call is repeated."""
        before, record = self._edit.before, self._record
        removed = Candidates(key for track in self.tracks for key in record.of(before.part(track)).recent)
        ways = [Candidates.by_words] if self._edit.patch.is_note else [Candidates.by_fragment, Candidates.by_words]
        # Not what the same save adds: "retire JWT, add 'Cookies instead of JWT'" is a usual call.
        for group in self._groups(before):
            for way in ways:
                present, repeated = way(group, text), way(removed, text)
                if present:
                    # A repeated call must not take a second item, so the removed ones count too.
                    return present if present[0].casefold() == text.casefold() else present + repeated
                if repeated:
                    return None
        return []

    def _groups(self, before: State) -> list[Candidates]:
        """The caller's own plan and the whole project's items; then, on another track, the main plan."""
        record, track = self._record, self._edit.caller.track
        of_the_main_plan = Items([*before.track.actions, *before.track.backlog] if track else ())
        own = [*_removable(before, record, track), *Items(before.items_of(record)).without(of_the_main_plan)]
        return [Candidates(own), Candidates(of_the_main_plan)]


def remove(edit: Edit, record: Record, wanted: Sequence[str]) -> None:
    if not wanted:
        return
    search = _Search(edit, record)
    gone = [item for text in wanted for item in search.present.by_whole_text(text)]
    others = [text for text in wanted if not search.present.by_whole_text(text) and not search.is_removed_already(text)]
    others = [text for text in others if not _remove_from_another_track(edit, record, text)]
    if not edit.patch.is_note:
        check_fragments(len(others), record.key)
    fragments = []
    for text in others:
        match search.partly_matching(text):
            case None:
                continue
            case [item] if item in edit.state.rules:
                edit.notes.append(
                    Unmatched(f"Not removed: a rule leaves only by its whole text, {quoted(item, 1000)}.")
                )
            case [item]:
                gone.append(item)
                if removal_key(item) != item:
                    # A long item is recorded only as a hash, which a repeat of this fragment would not match.
                    fragments.append(f"…{text}…")
            case []:
                edit.notes.append(Unmatched(f"Not removed: {_why_not(edit, record, text, search.present.items)}"))
            case several:
                edit.notes.append(Unmatched(f"Not removed: {several_matches(text, several)}"))
    for track in search.tracks:
        _take_out(edit, record, track, gone, fragments)


def _remove_from_another_track(edit: Edit, record: Record, text: str) -> bool:
    """By its whole text, from the one track that has it. Returns whether there is one."""
    if edit.patch.is_note:
        return False
    found = {
        track: items
        for track in edit.state.tracks
        if (items := Candidates(_removable(edit.state, record, track)).by_whole_text(text))
    }
    if len(found) == 1:
        [(track, items)] = found.items()
        _take_out(edit, record, track, items, [])
    return len(found) == 1


def _take_out(edit: Edit, record: Record, track: str, gone: list[str], fragments: list[str]) -> None:
    part, held = edit.state.part(track), set(_removable(edit.state, record, track))
    if not (gone := [item for item in gone if item in held]):
        return
    removals = record.of(part).plus(gone + fragments, edit.now)
    edit.state = edit.state.with_part(track, part.without_items(record, gone).with_values({record: removals}))
    edit.removed += gone
    if track == MAIN and edit.caller.track:
        # Until the branch is merged, the other tracks' code is still as the item describes it.
        of_the_project = Items(gone).without([*part.track.actions, *part.track.backlog])
        own = set(edit.part.track.added_here)
        from_before = [item[:300] for item in of_the_project if digest(item) not in own]
        edit.set_track(removed_here=Items(edit.part.track.removed_here.plus(from_before)[-_KEPT_REMOVED_HERE:]))


def _why_not(edit: Edit, record: Record, text: str, present: list[str]) -> str:
    if record is COMPLETED and Candidates(edit.state.items_of(RETIRED)).by_whole_text(text):
        return f"{quoted(text)} is no action or issue. Send it in {RETIRED.key} if it no longer holds."
    lists = ", ".join(kind.key for kind in KINDS if record in kind.records)
    elsewhere = [item for track in edit.state.tracks for item in _removable(edit.state, record, track)]
    return no_match(text, f"in {lists}", present + elsewhere)
