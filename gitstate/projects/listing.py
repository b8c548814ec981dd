"""The list of projects."""

from math import ceil
from typing import NamedTuple

from gitstate.store.catalog import ACTIVE, ARCHIVED
from gitstate.store.catalog.projects import Listed
from gitstate.store.vault import Vault

PAGE_OF_PROJECTS = 40


class Listing(NamedTuple):
    projects: list[Listed]
    page: int
    pages: int
    total: int
    archived: int
    note: str = ""  # why it is incomplete


def list_projects(vault: Vault, page: int | None, archived: bool) -> Listing:
    """Latest first. With no page, all of them."""
    projects, status = vault.catalog.projects, ARCHIVED if archived else ACTIVE
    counts = projects.counts()
    total = counts[status]
    if page is None:
        rows, pages = projects.listed(status), 1
    else:
        rows = projects.listed(status, (page - 1) * PAGE_OF_PROJECTS, PAGE_OF_PROJECTS)
        pages = max(1, ceil(total / PAGE_OF_PROJECTS))
    return Listing(rows, page or 1, pages, total, counts[ARCHIVED])
