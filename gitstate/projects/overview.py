"""Everything that the report shows, within bounds that keep it quick to write and to open."""

from typing import NamedTuple

from gitstate.errors import NewerFormat
from gitstate.model.state import State
from gitstate.projects.history import Version, describe
from gitstate.projects.reading import Snapshot, load_project
from gitstate.projects.signposts import move_of
from gitstate.projects.versions import own_keys
from gitstate.store.catalog import DELETED, Row
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault

MOST_VERSIONS = 5000
_FEWEST_VERSIONS_EACH = 3


class ProjectOverview(NamedTuple):
    state: State
    warnings: tuple[str, ...]
    versions: list[Version]
    total_versions: int
    own_keys: list[str]  # of its names, without those of projects merged into it


class Overview(NamedTuple):
    projects: list[ProjectOverview]
    saves_by_day: dict[str, int]


def overview(vault: Vault, most_versions: int | None = None) -> Overview:
    """Projects that have moved are included, because their past is only here."""
    history = vault.catalog.history
    rows = [row for row in vault.catalog.projects.all() if row.status != DELETED or move_of(vault, row)]
    families = [family_at(vault, row.path) for row in rows]
    versions_by_key = history.versions_by_key()
    totals = [sum(versions_by_key.get(key, 0) for key in family.keys) for family in families]
    most = _fair_share(totals, most_versions or MOST_VERSIONS)
    projects = []
    for row, family, total in zip(rows, families, totals, strict=True):
        try:
            state, _, warnings = _snapshot(vault, row)
        except NewerFormat as error:
            state, warnings = State(row.name), (str(error),)
        versions = describe(vault, family, history.revisions(family.keys, most))
        if row.status != DELETED or total > 1:  # else it is only a signpost
            projects.append(
                ProjectOverview(state, warnings, versions, max(total, len(versions)), own_keys(vault, family))
            )
    return Overview(projects, history.saves_by_day())


def _snapshot(vault: Vault, row: Row) -> Snapshot:
    if row.status == DELETED:
        return Snapshot(State(row.name, updated=row.updated, moved_to=move_of(vault, row)), "")
    return load_project(vault, row)


def _fair_share(totals: list[int], bound: int) -> int:
    """How many versions each project may show, so that all together stay within the bound."""
    left = bound
    for done, total in enumerate(sorted(totals)):
        if total > (share := left // (len(totals) - done)):
            return max(share, _FEWEST_VERSIONS_EACH)
        left -= total
    return bound
