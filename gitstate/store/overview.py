"""Everything that the report shows, within bounds that keep it quick to write and to open."""

from typing import NamedTuple

from gitstate.errors import NewerFormat
from gitstate.model.state import EMPTY, NAME, State
from gitstate.store.catalog import DELETED
from gitstate.store.following import sweep
from gitstate.store.history import Version, describe, tags_by_commit
from gitstate.store.projects import read_project
from gitstate.store.revisions import revisions
from gitstate.store.vault import Vault
from gitstate.store.versions import family_of

MOST_VERSIONS = 5000
_FEWEST_VERSIONS_EACH = 3


class ProjectOverview(NamedTuple):
    state: State
    warnings: tuple[str, ...]
    versions: list[Version]
    total_versions: int


class Overview(NamedTuple):
    projects: list[ProjectOverview]
    saves_by_day: dict[str, int]


def overview(vault: Vault) -> Overview:
    sweep(vault, force=True)
    catalog = vault.catalog
    rows = catalog.projects("WHERE status != ? ORDER BY updated DESC, path", DELETED)
    by_key = dict(catalog.all("SELECT key, count(DISTINCT id) FROM revisions WHERE new IS NOT NULL GROUP BY key"))
    totals = [sum(by_key.get(key, 0) for key in catalog.family(row.path)) for row in rows]
    each = _fair_share(totals)
    projects = []
    for row, total in zip(rows, totals, strict=True):
        try:
            _, _, state, warnings = read_project(vault, row)
        except NewerFormat as error:
            state, warnings = EMPTY | {NAME: row.name}, (str(error),)
        family = family_of(vault, row.name)
        tags = tags_by_commit(vault, family)
        versions = [
            describe(vault, found, tags.get(found.commit, [])) for found in revisions(catalog, family.keys, each)
        ]
        projects.append(ProjectOverview(state, warnings, versions, max(total, len(versions))))
    days = catalog.all("SELECT date(time, 'unixepoch', 'localtime'), count(DISTINCT id) FROM revisions GROUP BY 1")
    return Overview(projects, dict(days))


def _fair_share(totals: list[int]) -> int:
    """How many versions each project may show, so that all together stay within the bound."""
    left = MOST_VERSIONS
    for done, total in enumerate(sorted(totals)):
        if total > (share := left // (len(totals) - done)):
            return max(share, _FEWEST_VERSIONS_EACH)
        left -= total
    return MOST_VERSIONS
