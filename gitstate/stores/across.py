"""The list and the log over several stores, as if they were one."""

from collections.abc import Callable, Sequence
from heapq import merge
from itertools import islice, repeat
from math import ceil
from typing import TYPE_CHECKING

from gitstate.projects.listing import PAGE_OF_PROJECTS, Listing
from gitstate.store.catalog import ACTIVE, ARCHIVED
from gitstate.store.catalog.projects import Listed
from gitstate.store.indexer import HEAD_ONLY, Need
from gitstate.store.vault import Vault
from gitstate.stores.members import Member

if TYPE_CHECKING:
    from gitstate.projects.history import History


def with_vaults[T](members: Sequence[Member], work: Callable[[dict[Member, Vault]], T], need: Need = HEAD_ONLY) -> T:
    """Open all that can be read, each inside the one before, so that each deals with its own faults."""

    def open_next(position: int, vaults: dict[Member, Vault]) -> T:
        if position == len(members):
            return work(vaults)
        member = members[position]

        def inside(vault: Vault) -> T:
            member.remember(vault)
            return open_next(position + 1, {**vaults, member: vault})

        if not member.absence:
            with member.noting_failure():
                return member.store.runner.run_over_all(inside, need)
        return open_next(position + 1, vaults)

    return open_next(0, {})


def list_projects(vaults: dict[Member, Vault], page: int | None, archived: bool) -> Listing:
    status = ARCHIVED if archived else ACTIVE
    start, end = ((page - 1) * PAGE_OF_PROJECTS, page * PAGE_OF_PROJECTS) if page else (0, None)
    tables = {member: vault.catalog.projects for member, vault in vaults.items()}
    listings = {member: table.listing(status) for member, table in tables.items()}
    try:  # only as many rows are read as the page needs
        lists = [zip(listing, repeat(member)) for member, listing in listings.items()]
        rows = list(islice(merge(*lists, key=lambda each: each[0].last_updated, reverse=True), start, end))
    finally:
        for listing in listings.values():
            listing.close()
    in_other_stores = {row.name.casefold() for row, member in rows if member.suffix}
    labelled = [
        Listed._make((f"{row.name}@{member.name}", *row[1:]))
        if member.suffix or row.name.casefold() in in_other_stores
        else row
        for row, member in rows
    ]
    counts = [table.counts() for table in tables.values()]
    total, in_the_archive = (sum(count[each] for count in counts) for each in (status, ARCHIVED))
    pages = max(1, ceil(total / PAGE_OF_PROJECTS)) if page else 1
    return Listing(labelled, page or 1, pages, total, in_the_archive)


def joint_history(histories: dict[Member, History], page: int, size: int) -> History:
    """Each history holds its store's versions up to the end of the page."""
    versions = [
        version._replace(
            name=version.name + member.suffix,
            subject=version.subject.replace(f"{version.name}:", f"{version.name}{member.suffix}:", 1),
        )
        for member, history in histories.items()
        for version in history.versions
    ]
    versions.sort(key=lambda version: version.time, reverse=True)
    has_more = len(versions) > page * size or any(history.has_more for history in histories.values())
    is_complete = all(history.is_complete for history in histories.values())
    shown = versions[(page - 1) * size : page * size]
    return next(iter(histories.values()))._replace(
        versions=shown, page=page, has_more=has_more, is_complete=is_complete
    )
