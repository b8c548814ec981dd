"""Dates for what format 2 saved without any. They come from history, and the next save writes them down."""

from gitstate.git.commits import read_commit
from gitstate.model.fields import Origin
from gitstate.model.marks import all_items
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, EMPTY, ORIGINS, State
from gitstate.store.catalog import Row
from gitstate.store.states.blobs import state_or_none
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.text.times import format_time


def lacks_dates(state: State) -> bool:
    lacks_an_origin = any(field.of(state) and not origin.of(state) for field, origin in ORIGINS.items())
    return lacks_an_origin or len(state.added_on) < len(all_items(state))


def with_dates_from_history(vault: Vault, row: Row, state: State) -> State:
    """Unchanged until the catalog has listed the items of all of history."""
    catalog = vault.catalog
    if not lacks_dates(state) or not catalog.has_listed_all_items():
        return state
    keys = family_at(vault, row.path).keys
    added = catalog.items.added_times(keys)
    held = all_items(state)
    latest_first = sorted(added, key=added.__getitem__, reverse=True)  # so that a text's first time is the one kept
    days = {digest(text): format_time(added[field, text])[:10] for field, text in latest_first if text in held}
    state = state._replace(added_on={**days, **state.added_on})
    for field, origin in ORIGINS.items():
        texts = state.track.actions if field is ACTIONS else [str(field.of(state))]
        times = [added[field.key, text] for text in texts if (field.key, text) in added]
        if times and not origin.of(state):
            state = state.with_values({origin: _origin_at(vault, keys, max(times))})
    return state


def _origin_at(vault: Vault, keys: list[str], time: int) -> Origin:
    """The code's position is taken from that version too, because format 2's hooks moved the later ones."""
    origin = {"time": format_time(time)}
    if commits := vault.catalog.history.versions_from(keys, time, 1):
        commit, blob = commits[0]
        machine = read_commit(vault.objects, commit).trailer("Machine")
        origin |= {"machine": machine} if machine else {}
        origin |= (state_or_none(vault.objects, blob) or EMPTY).track.code
    return origin
