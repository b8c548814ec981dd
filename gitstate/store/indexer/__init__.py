"""`advance`, the one way to bring the catalog up to date, whoever changed the store.

A call says what it needs, advances the catalog that far, and then only looks things up.
"""

from gitstate.session import Progress
from gitstate.store.indexer.needs import HEAD_ONLY, LET_OTHERS_IN, Need
from gitstate.store.indexer.recording import is_at_head, record_only_those_holding
from gitstate.store.vault import Vault

__all__ = ["HEAD_ONLY", "LET_OTHERS_IN", "Need", "advance"]


def advance(vault: Vault, need: Need = HEAD_ONLY, progress: Progress | None = None) -> bool:
    """Takes the store's lock if there is anything to do. Returns whether it left work for upkeep."""
    if need.only:
        record_only_those_holding(vault, need.only)
        return True
    if not need.goes_beyond_head and is_at_head(vault):
        return False
    from gitstate.store.indexer.advancing import do_what_is_needed

    return do_what_is_needed(vault, need, progress)
