"""One save in progress."""

from typing import Any

from gitstate.model.fields import Field, Kind
from gitstate.model.items import Items
from gitstate.model.patch import Caller, Patch
from gitstate.model.state import MAIN, Item, State


class Edit:
    """Each step of a save makes a new `state`, and may add to the `notes`."""

    def __init__(self, before: State, patch: Patch, caller: Caller, now: str) -> None:
        self.before, self.patch, self.caller, self.now = before, patch, caller, now
        self.state = before
        self.notes: list[str] = []
        self.known: list[Item] = []
        self.had_own_work = before.has_own_work(caller.track)
        # What the steps so far have done, for the later ones.
        self.added: dict[Kind, list[str]] = {}
        self.removed: list[str] = []
        self.removed_by_part: list[str] = []  # those of them that were not named by their whole text
        self.plan = Items()  # as far as it was let in
        self.skipped: list[str] = []

    @property
    def part(self) -> State:
        """The state that holds the caller's track. Changing it opens the track."""
        return self.state.part(self.caller.track)

    @part.setter
    def part(self, part: State) -> None:
        if part != self.part:
            self.state = self.state.with_part(self.caller.track, part)

    def set_track(self, **values: Any) -> None:
        self.part = self.part.with_track(**values)

    def track_of(self, field: Field[Any]) -> str:
        return self.caller.track if field.is_of_a_track else MAIN

    def items(self, kind: Kind) -> Items:
        return kind.of(self.state.part(self.track_of(kind)))

    def set(self, field: Field[Any], value: object) -> None:
        if field.is_of_a_track:
            self.part = self.part.with_values({field: value})
        else:
            self.state = self.state.with_values({field: value})

    def was_shown(self, field: Field[Any], text: str) -> bool:
        return self.caller.was_shown(self.track_of(field), text)

    def note_known(self, field: Field[Any], texts: Items | list[str]) -> None:
        self.known += [Item(field.key, text, self.track_of(field)) for text in texts]
