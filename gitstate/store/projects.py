"""Finding and reading projects."""

from contextlib import suppress
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import NotFound, StoreBusy
from gitstate.model import state as model
from gitstate.model.names import clean_name, folder_for, name_key
from gitstate.model.redact import redact_state
from gitstate.model.state import State
from gitstate.model.text import quoted
from gitstate.store.backups import lacks_backups, refresh_backups
from gitstate.store.catalog import ACTIVE, ARCHIVED, DELETED, Row
from gitstate.store.catching_up import index_history
from gitstate.store.following import follow, notice_edits, sweep
from gitstate.store.layout import state_path
from gitstate.store.revisions import VERSION_LENGTH, history_is_complete, revisions
from gitstate.store.states import copy_warning, read_stored
from gitstate.store.validation import fate_of_deleted, nearest_names
from gitstate.store.vault import Vault

PAGE_OF_PROJECTS = 40


class Project(NamedTuple):
    """A project at one version. `state` is the parsed file."""

    name: str
    version: str
    state: State
    warnings: tuple[str, ...] = ()

    @property
    def current_focus(self) -> str:
        return str(self.state[model.FOCUS])

    @property
    def conversation_summary(self) -> str:
        return str(self.state[model.SUMMARY])

    @property
    def technical_decisions(self) -> list[str]:
        return list(self.state[model.DECISIONS])

    @property
    def files_modified(self) -> list[str]:
        return list(self.state[model.FILES])

    @property
    def next_actions(self) -> list[str]:
        return list(self.state[model.ACTIONS])

    def warned(self, *warnings: str) -> "Project":
        return self._replace(warnings=(*self.warnings, *warnings))


class Listed(NamedTuple):
    name: str
    last_updated: str
    current_focus: str
    actions: int
    conflicts: int


class Listing(NamedTuple):
    projects: list[Listed]
    page: int
    pages: int
    total: int
    archived: int


def find(vault: Vault, name: str) -> Row | None:
    """The project, live or deleted, that has or had a name."""
    name = clean_name(name)
    row = vault.catalog.named(name_key(name), name)
    # The user may have made, moved or removed the folder by hand.
    if row and row.stamp and not disk.stamp(vault.layout.file(row.path)):
        sweep(vault, force=True)
    elif row is None or row.key != name_key(name):
        notice_edits(vault, [(state_path(folder_for(name)), "")])
    else:
        return row
    return vault.catalog.named(name_key(name), name)


def find_live(vault: Vault, name: str) -> Row:
    """Raises NotFound, with the nearest names or what became of the project."""
    row = find(vault, name)
    if row is None or row.status == DELETED:
        raise not_found(vault, name)
    return row


def not_found(vault: Vault, name: str) -> NotFound:
    if fate := fate_of_deleted(vault, name):
        return NotFound(fate)
    nearest = ", ".join(map(quoted, nearest_names(vault, name)))
    hint = f"The nearest names: {nearest}." if nearest else "List the projects, or save to create it."
    return NotFound(f"There is no project {quoted(name)}. {hint}")


def latest(vault: Vault) -> Row:
    rows = vault.catalog.projects("WHERE status = ? ORDER BY updated DESC, path LIMIT 1", ACTIVE)
    if not rows:
        raise NotFound("There is no active project yet. Save one to create it.")
    return rows[0]


def version_of(vault: Vault, row: Row) -> str:
    """The last commit that changed a project; HEAD, which holds the same state, while that is not known."""
    catalog = vault.catalog
    last = revisions(catalog, [row.key], 1) if history_is_complete(catalog) else []
    commit: str = last[0].commit if last and last[0].new == row.blob else catalog.get("head") or ""
    return commit[:VERSION_LENGTH]


def read_project(vault: Vault, row: Row) -> Project:
    stored = read_stored(vault, row.path, row.blob)
    if stored.in_step and not stored.problem:
        if history_is_complete(vault.catalog) and lacks_backups(vault, row.path):
            with suppress(StoreBusy, OSError), vault.locked(0):
                refresh_backups(vault, row.path)
        return Project(stored.state[model.NAME], version_of(vault, row), stored.state)
    if stored.problem and not stored.committed[model.UPDATED]:
        index_history(vault)
    with vault.locked():  # the file may be ahead of the row only because a save is under way
        follow(vault)
        notice_edits(vault, [(row.path, row.stamp)])
        row = find_live(vault, row.name)
        stored = read_stored(vault, row.path, row.blob)
        project = Project(
            stored.state[model.NAME], version_of(vault, row), redact_state(stored.state, stored.committed)
        )
    if stored.problem:
        outcome = "This is the last good version" if stored.committed[model.UPDATED] else "There is no good version"
        return project.warned(f"{stored.problem}. {outcome}; the broken bytes are kept.")
    if stored.copy_of:
        return project.warned(copy_warning(stored.copy_of))
    if row.blob and stored.state.get(model.FORMER_NAMES) != stored.committed.get(model.FORMER_NAMES):
        project = project.warned("A name changed in the file does not rename the project; use rename.")
    if not model.same_content(stored.state, stored.committed):
        return project.warned(
            "This includes a hand edit, merged with any saves that it lacked. The next save commits it."
        )
    return project


def list_projects(vault: Vault, page: int | None, archived: bool) -> Listing:
    """Latest first. With no page, all of them."""
    sweep(vault)
    catalog = vault.catalog
    status = ARCHIVED if archived else ACTIVE
    window = (-1, 0) if page is None else (PAGE_OF_PROJECTS, (page - 1) * PAGE_OF_PROJECTS)
    rows = catalog.all(
        "SELECT name, updated, focus, actions, conflicts FROM projects WHERE status = ? "
        "ORDER BY updated DESC, path LIMIT ? OFFSET ?",
        status,
        *window,
    )
    counts = {
        each: catalog.value("SELECT count(*) FROM projects WHERE status = ?", each) for each in (ACTIVE, ARCHIVED)
    }
    pages = 1 if page is None else max(1, -(-counts[status] // PAGE_OF_PROJECTS))
    return Listing(list(map(Listed._make, rows)), page or 1, pages, counts[status], counts[ARCHIVED])


def conflicted(vault: Vault) -> list[str]:
    return [name for (name,) in vault.catalog.all("SELECT name FROM projects WHERE conflicts ORDER BY name")]
