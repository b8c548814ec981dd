"""Finding and reading projects."""

import re
from typing import NamedTuple

from gitstate.errors import NotFound
from gitstate.git.commits import short_id
from gitstate.model.names import clean_name
from gitstate.model.state import State
from gitstate.store.catalog import DELETED, Row
from gitstate.store.indexer import Need, advance
from gitstate.store.states.backups import replace_lost_backups
from gitstate.store.states.current import read_stored
from gitstate.store.vault import Vault
from gitstate.text.times import parse_moment
from gitstate.text.wording import quoted


class Snapshot(NamedTuple):
    """A project at one version."""

    state: State
    version: str
    warnings: tuple[str, ...] = ()

    def warned(self, *warnings: str) -> Snapshot:
        return self._replace(warnings=(*self.warnings, *filter(None, warnings)))


def saves_ago(version: str) -> int | None:
    """The N of `~N`; None for any other form."""
    found = re.fullmatch("(?:HEAD)?~([0-9]{0,9})", version.strip())
    return int(found[1] or 1) if found else None


def need_for(name: str | None, version: str | None) -> Need:
    """What the catalog must have to resolve a version. An id or a tag needs no history."""
    is_relative = version and (saves_ago(version) is not None or parse_moment(version, end_of_day=True) is not None)
    return Need(projects=[name], history=bool(is_relative))


def find(vault: Vault, name: str) -> Row | None:
    """The project, live or deleted, that has or had a name."""
    return vault.catalog.projects.named(clean_name(name))


def find_live(vault: Vault, name: str) -> Row:
    """Raises NotFound, with the nearest names or what became of the project."""
    row = find(vault, name)
    if row is None or row.status == DELETED:
        raise not_found(vault, name)
    return row


def not_found(vault: Vault, name: str) -> NotFound:
    from gitstate.projects.signposts import moved_project
    from gitstate.projects.validation import fate_of_deleted, nearest_names

    if moved := moved_project(vault, name):
        return moved
    if fate := fate_of_deleted(vault, name):
        return NotFound(fate)
    nearest = ", ".join(map(quoted, nearest_names(vault, name)))
    hint = f"The nearest names: {nearest}." if nearest else "List the projects, or save to create it."
    return NotFound(f"There is no project {quoted(name)}. {hint}")


def version_of(vault: Vault, row: Row) -> str:
    """The last commit that changed a project; HEAD, which holds the same state, while that is not known."""
    history = vault.catalog.history
    last = history.revisions([row.key], 1) if history.is_complete() else []
    return short_id(last[0].commit if last and last[0].new == row.blob else vault.catalog.projects.head())


def load_project(vault: Vault, row: Row) -> Snapshot:
    """The present state. This takes the store's lock to replace lost backups, or to read a file that is not HEAD's."""
    stored = read_stored(vault, row.path, row.blob)
    if stored.is_in_step and not stored.problem:
        replace_lost_backups(vault, row.path)
        return Snapshot(stored.recorded(stored.state), version_of(vault, row))
    if stored.lacks_a_good_version:
        advance(vault, Need(history=True))
    with vault.locked():  # the file may be ahead of the row only because a save is under way
        advance(vault, Need(projects=[row.name], edited=row))
        row = find_live(vault, row.name)
        stored = read_stored(vault, row.path, row.blob)
        snapshot = Snapshot(stored.redacted, version_of(vault, row))
    if stored.problem:
        outcome = "There is no good version" if stored.lacks_a_good_version else "This is the last good version"
        return snapshot.warned(f"{stored.problem}. {outcome}; the broken bytes are kept.")
    if stored.copy_of:
        return snapshot.warned(stored.copy_warning)
    if row.blob and stored.state.former_names != stored.committed.former_names:
        snapshot = snapshot.warned("A name changed in the file does not rename the project; use rename.")
    if stored.state.has_same_content(stored.committed):
        return snapshot
    return snapshot.warned("This includes a hand edit, merged with any saves that it lacked. The next save commits it.")
