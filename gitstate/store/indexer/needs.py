"""How far a call needs the catalog advanced."""

from collections.abc import Sequence
from typing import NamedTuple

from gitstate.store.catalog import Row

LET_OTHERS_IN = 0.003  # the pause between two slices of work under the lock


class Need(NamedTuple):
    """What a call needs beyond HEAD's projects."""

    # For a catalog in memory that serves one call: only the projects that hold one of these texts.
    only: Sequence[str] = ()
    projects: Sequence[str | None] = ()  # names whose folders may have been made, moved or removed by hand
    edited: Row | None = None  # a project whose working file may have been edited
    all_files: bool = False  # every hand edit in the store
    history: bool = False
    dates: bool = False  # the times of items, as far as a moment's work gives them
    search: bool = False  # history, and the full-text indexes too
    most_commits: float = float("inf")  # if more are left to index, leave them to upkeep

    @property
    def goes_beyond_head(self) -> bool:
        return bool(self.edited or self.all_files or self.history or self.dates or self.search or any(self.projects))


HEAD_ONLY = Need()
