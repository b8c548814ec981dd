"""Finding the removed items that a save asks to reopen. The state keeps few of their texts, so this reads history."""

from collections.abc import Sequence

from gitstate.model.applying.matching import Candidates, check_fragments, no_match, several_matches
from gitstate.model.applying.reopening import reopened
from gitstate.model.patch import Unmatched
from gitstate.model.state import EMPTY, RECORDS, State
from gitstate.projects.versions import resolve, state_at
from gitstate.store.catalog import Family
from gitstate.store.vault import Vault
from gitstate.text.spelling import canonical


def _removed_items(state: State, past: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """One spelling of each. A text that is asked for counts if a digest shows that it was removed."""
    parts = state.parts().values()
    recent = [text for part in parts for record in RECORDS for text in record.of(part).texts()]
    known = [*past, *recent, *wanted]
    removed = {text for part in parts for text in part.removed_among(known)}
    in_a_backlog = [text for part in parts for text in part.track.backlog]
    by_form: dict[str, str] = {}
    for text in (*in_a_backlog, *filter(removed.__contains__, known)):
        by_form.setdefault(canonical(text), text)
    return list(by_form.values())


def reopen(vault: Vault, family: Family, state: State, wanted: Sequence[str], track: str) -> tuple[State, list[str]]:
    """The state with the items back, and a note on each text that names none or several."""
    last_seen = vault.catalog.items.last_seen(family.keys)
    removed = Candidates(_removed_items(state, list(last_seen), wanted))
    present = Candidates([*state.items_of(RECORDS[0]), *state.part(track).track.actions])
    check_fragments(sum(not removed.by_whole_text(text) for text in wanted), "reopen")
    notes: list[str] = []
    for text in wanted:
        if Candidates(state.part(track).track.actions).by_whole_text(text):
            continue
        found = removed.by_whole_text(text)
        if not found and not present.by_whole_text(text):
            # The present ones count too, so that a repeated call does not bring back a second item.
            found = [
                item for way in (Candidates.by_fragment,) for each in (removed, present) for item in way(each, text)
            ]
            found = list(dict.fromkeys(found or removed.by_words(text) + present.by_words(text)))
            if not found:
                notes.append(Unmatched(f"Not reopened: {no_match(text, 'removed', removed.items)}"))
        if len(found) > 1 and not set(found).isdisjoint(removed.items):
            notes.append(Unmatched(f"Not reopened: {several_matches(text, found)}"))
        elif len(found) == 1 and found[0] in removed.items:
            version = last_seen.get(found[0])
            former = state_at(vault, family, resolve(vault, family, version), family.name) if version else None
            state = reopened(state, found[0], former or EMPTY, track)
    return state, notes
