"""`advance`, the one way to bring the catalog up to date, whoever changed the store.

A call says what it needs, advances the catalog that far, and then only looks things up.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitstate.session import Progress
from gitstate.store.indexer.catching_up import catch_up
from gitstate.store.indexer.edits import notice_all_edits, notice_folder_of
from gitstate.store.indexer.head import follow_head
from gitstate.store.vault import Vault


class Need(NamedTuple):
    """What a call needs beyond HEAD's projects."""

    projects: Sequence[str | None] = ()  # by name, those whose hand edits and moved folders must be noticed
    all_files: bool = False  # every hand edit in the store
    history: bool = False
    search: bool = False  # history, and the full-text indexes too
    most_commits: float = float("inf")  # if more are left to index, leave them to upkeep


def advance(vault: Vault, need: Need = Need(), progress: Progress | None = None) -> bool:
    """Takes the store's lock if there is anything to do. Returns whether it left work for upkeep."""
    is_work_left = follow_head(vault)
    if need.all_files:
        notice_all_edits(vault)
    for name in need.projects:
        if name:
            notice_folder_of(vault, name)
    if need.search or (need.history and not vault.catalog.history.is_complete()):
        is_work_left |= not catch_up(vault, need.most_commits, progress)
    return is_work_left
