"""`advance`, the one way to bring the catalog up to date, whoever changed the store.

A call says what it needs, advances the catalog that far, and then only looks things up.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitstate.session import Progress
from gitstate.store.catalog import Row
from gitstate.store.indexer.recording import is_at_head, record_only_those_holding
from gitstate.store.vault import Vault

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
        return any((*self.projects, self.edited, self.all_files, self.history, self.dates, self.search))


HEAD_ONLY = Need()


def advance(vault: Vault, need: Need = HEAD_ONLY, progress: Progress | None = None) -> bool:
    """Takes the store's lock if there is anything to do. Returns whether it left work for upkeep."""
    if need.only:
        record_only_those_holding(vault, need.only)
        return True
    if not need.goes_beyond_head and is_at_head(vault):
        return False
    from gitstate.store.indexer.advancing import do_what_is_needed

    return do_what_is_needed(vault, need, progress)
