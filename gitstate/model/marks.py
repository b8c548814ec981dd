"""What a state knows about its items beyond their text: the day each was added, and the marks in `State`."""

from collections.abc import Iterable, Sequence

from gitstate.model.fields import Kind
from gitstate.model.items import Items
from gitstate.model.removals import digest
from gitstate.model.state import MARKS, State

# Only the latest removals are kept as text, so no item is ever compared with more.
_MOST_COMPARED = 40


def all_items(state: State) -> set[str]:
    """Those of every track, without the files."""
    return {text for part in state.parts().values() for text in part.held_items()}


def day_of(state: State, item: str) -> str:
    """Empty for an item from format 2 whose day has not been taken from history yet."""
    return state.added_on.get(digest(item), "")


def oldest_first(state: State, kinds: Sequence[Kind]) -> list[tuple[Kind, int, str]]:
    """The items of these kinds, each with its place in its own list."""
    items = [(kind, number, text) for kind in kinds for number, text in enumerate(kind.of(state))]
    if sum(bool(kind.of(state)) for kind in kinds) > 1:  # each list is oldest first already
        items.sort(key=lambda item: (day_of(state, item[2]), (item[1] + 1) / len(item[0].of(state))))
    return items


def with_days(state: State, before: State, now: str) -> State:
    """The state with today's date on each item that is new since `before`."""
    new = sorted(map(digest, all_items(state) - all_items(before)))
    if undated := [each for each in new if each not in state.added_on]:
        return state._replace(added_on={**state.added_on, **dict.fromkeys(undated, now[:10])})
    return state


def with_kept_apart(state: State, kept: Iterable[str], removed: Sequence[str]) -> State:
    """A replacement resembles what it replaces, and an action its finished sibling. Neither is an echo of it."""
    from gitstate.text.likeness import resemblance

    apart = [digest(item) for item in kept if any(resemblance(item, old) for old in removed[-_MOST_COMPARED:])]
    return state._replace(kept_apart=state.kept_apart.plus(apart))


def without_stale_marks(state: State) -> State:
    present = set(map(digest, all_items(state)))
    if not present.issuperset(state.added_on):
        state = state._replace(added_on={each: day for each, day in state.added_on.items() if each in present})
    for mark in MARKS:
        if not present.issuperset(mark.of(state)):
            state = state.with_values({mark: Items(filter(present.__contains__, mark.of(state)))})
    if state.from_closed_tracks:
        lines = {
            name: " ".join(filter(present.__contains__, line.split()))
            for name, line in state.from_closed_tracks.items()
        }
        state = state._replace(from_closed_tracks={name: line for name, line in lines.items() if line})
    for name, part in state.tracks.items():
        added = Items(filter(present.__contains__, part.track.added_here))
        removed = Items(text for text in part.track.removed_here if digest(text) not in present)
        from_main = Items(filter(present.__contains__, part.track.from_main))
        state = state.with_part(name, part.with_track(from_main=from_main, added_here=added, removed_here=removed))
    return state
