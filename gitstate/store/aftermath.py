"""What follows a commit that is already safe: the backups, the catalog, and asking for upkeep."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from gitstate.errors import GitstateError
from gitstate.git import trees
from gitstate.git.commits import Commit, tree_of
from gitstate.store.background import is_packing_due, note_unpacked
from gitstate.store.backups import refresh_backups
from gitstate.store.following import follow_to, notice_edits
from gitstate.store.layout import folder_of
from gitstate.store.revisions import Revision, history_is_complete, rank_for
from gitstate.store.staging import prepare_for_a_save
from gitstate.store.vault import Vault


def update_derived(vault: Vault, start: str | None, commit: Commit, touched: list[str], written: int) -> None:
    """Never fails. Only the catalog can be postponed: whoever uses it follows HEAD first, so nobody can tell."""
    if not vault.is_ready:
        return
    with _or_by_the_next_call(vault):
        vault.wants_upkeep |= vault.settings.syncs_itself
        if vault.postpones and not touched and _back_up_plain_save(vault, start, commit):
            vault.postponed_bytes += written
        else:
            _update_catalog(vault, commit.id, touched, written)


def _back_up_plain_save(vault: Vault, start: str | None, commit: Commit) -> bool:
    """Returns False, having done nothing, unless one commit rewrote one project's file."""
    with vault.catalog.reading():
        if commit.parents != (start,) or not history_is_complete(vault.catalog):
            return False
        match trees.changed_files(vault.objects, tree_of(vault.objects, start), commit.tree):
            case [(path, old, new)] if old and new and folder_of(path) and (rank := rank_for(vault.catalog, commit)):
                refresh_backups(vault, path, Revision(commit.id, rank, commit.time, old.id, new.id))
                return True
    return False


def finish_postponed(vault: Vault) -> None:
    written, vault.postponed_bytes = vault.postponed_bytes, 0
    with _or_by_the_next_call(vault), vault.locked():
        _update_catalog(vault, vault.repo.head(), [], written)
    prepare_for_a_save(vault.layout)


def _update_catalog(vault: Vault, head: str | None, touched: list[str], written: int) -> None:
    with vault.catalog.changing():
        follow_to(vault, head)
        notice_edits(vault, [(path, None) for path in touched if folder_of(path)])
        note_unpacked(vault.catalog, written)
        vault.wants_upkeep |= is_packing_due(vault.catalog)


@contextmanager
def _or_by_the_next_call(vault: Vault) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, GitstateError):
        vault.close()  # the next call follows HEAD, or rebuilds the catalog
        vault.wants_upkeep = True
