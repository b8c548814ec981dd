"""The one write path. Everything that moves the store's branch goes through `write`."""

from collections.abc import Callable
from typing import NamedTuple

from gitstate.errors import GitstateError, StoreBusy
from gitstate.session import Session
from gitstate.store.catalog import CatalogFailure
from gitstate.store.indexer import HEAD_ONLY, Need, advance
from gitstate.store.vault import Vault
from gitstate.store.write.publishing import publish
from gitstate.store.write.transaction import Transaction

_ATTEMPTS = 5


class Written[T](NamedTuple):
    """What a transaction changed, and what that has made due."""

    result: T
    head: str | None
    warnings: list[str]
    is_advance_due: bool  # the catalog was left behind HEAD
    is_upkeep_due: bool  # a push, packing or indexing


def write[T](
    vault: Vault,
    session: Session,
    change: Callable[[Transaction], T],
    need: Need = HEAD_ONLY,
    *,
    postpone: bool = False,
) -> Written[T]:
    """Run `change` and publish its commits. It runs again if the user's own git moved the branch meanwhile.

    With `postpone`, the catalog is left behind where nobody can tell: whoever uses it advances it first.
    """
    with vault.locked():
        has_catalog = vault.layout.is_ready()  # not during adoption: making one replaces the backups being adopted
        for _ in range(_ATTEMPTS):
            transaction = Transaction(vault, session)
            is_upkeep_due = has_catalog and advance(vault, need)
            try:
                result = change(transaction)
                published = publish(transaction)
            finally:
                vault.objects.pending.clear()
            if published is None:
                continue
            for step in transaction.afterwards:
                step()
            is_advance_due = False
            if published.paths and has_catalog:
                is_upkeep_due |= vault.settings.syncs_itself
                is_advance_due = postpone and published.are_backups_done
                if not is_advance_due:
                    is_upkeep_due |= advance_after_a_commit(vault, Need(all_files=bool(transaction.superseded)))
            warnings = transaction.warnings + published.warnings
            return Written(result, transaction.head, warnings, is_advance_due, is_upkeep_due)
    raise StoreBusy("git keeps moving the store's branch, so nothing was written. Try again.")


def rehearse[T](vault: Vault, session: Session, change: Callable[[Transaction], T]) -> T:
    """What `change` would return. Nothing is written."""
    try:
        return change(Transaction(vault, session, is_rehearsal=True))
    finally:
        vault.objects.pending.clear()


def advance_after_a_commit(vault: Vault, need: Need = HEAD_ONLY) -> bool:
    """Like `advance`, but it never fails: the commit is safe, and the next call advances or rebuilds the catalog."""
    try:
        return advance(vault, need)
    except OSError, CatalogFailure, GitstateError:
        vault.close()
        return True
