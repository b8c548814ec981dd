"""Finding the removed items that a save asks to reopen. The state keeps few of their texts, so this reads history."""

from collections.abc import Sequence

from gitstate.errors import BadInput
from gitstate.model.applying.matching import MOST_FRAGMENTS, Candidates, no_match, several_matches
from gitstate.model.applying.reopening import reopened
from gitstate.model.patch import Unmatched
from gitstate.model.state import EMPTY, RECORDS, RETIRED, State
from gitstate.projects.news import state_of_version
from gitstate.store.catalog import Family
from gitstate.store.vault import Vault
from gitstate.text.spelling import canonical, one_spelling_each


def _removed_items(state: State, past: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """One spelling of each. A text that is asked for counts if a digest shows that it was removed."""
    parts = state.parts().values()
    recent = [text for part in parts for record in RECORDS for text in record.of(part).texts()]
    known = [*past, *recent, *wanted]
    removed = {text for part in parts for text in part.removed_among(known)}
    in_a_backlog = [text for part in parts for text in part.track.backlog]
    return one_spelling_each([*in_a_backlog, *filter(removed.__contains__, known)])


def _match(text: str, removed: Candidates, present: Candidates) -> str | Unmatched | None:
    """The removed item that a text names; or a note on why there is none; or None if it names a present item."""
    for way in (Candidates.by_whole_text, Candidates.by_fragment, Candidates.by_words):
        # The present ones count too, so that a repeated call does not bring back a second item.
        gone, there = way(removed, text), way(present, text)
        if len(gone) == 1 and (not there or way is Candidates.by_whole_text):
            return gone[0]
        if gone:
            return Unmatched(f"Not reopened: {several_matches(text, there, gone)}")
        if there:
            return None
    return Unmatched(f"Not reopened: {no_match(text, 'removed', removed.items)}")


def reopen(vault: Vault, family: Family, state: State, wanted: Sequence[str], track: str) -> tuple[State, list[str]]:
    """The state with the items back, and a note on each text that names none or several. Raises BadInput."""
    if len(wanted) > MOST_FRAGMENTS:
        raise BadInput(f"reopen has {len(wanted):,} texts; the limit is {MOST_FRAGMENTS}. Restore a version instead.")
    last_seen, plan = vault.catalog.items.last_seen(family.keys), state.part(track).track.actions
    planned = set(map(canonical, plan))
    removed = Candidates(
        text for text in _removed_items(state, list(last_seen), wanted) if canonical(text) not in planned
    )
    present = Candidates([*state.items_of(RETIRED), *plan])
    notes: list[str] = []
    for text in wanted:
        found = _match(text, removed, present)
        if isinstance(found, Unmatched):
            notes.append(found)
        elif found:
            former = state_of_version(vault, family.name, last_seen[found]) if found in last_seen else None
            state = reopened(state, found, former or EMPTY, track)
    return state, notes
