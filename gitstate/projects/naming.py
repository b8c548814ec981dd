"""What a name means in a working folder, and what to call a folder's new project."""

import os
from itertools import chain, count

from gitstate.errors import BadInput
from gitstate.model.names import LONGEST_NAME, name_key
from gitstate.model.redact import redact
from gitstate.store.catalog import DELETED, Row
from gitstate.store.indexer import Need, advance
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted
from gitstate.workspace.evidence import candidate
from gitstate.workspace.folders import Folder
from gitstate.workspace.whereabouts import Whereabouts


def free_name(vault: Vault, folder: Folder) -> str:
    """The folder's name; if that is taken, with its parent's or a number after it. This advances the catalog."""
    name = redact(folder.name).strip()[: LONGEST_NAME // 2] or "project"
    holder = os.path.dirname(folder.main)
    if os.path.basename(holder) == folder.name and os.path.basename(folder.main).startswith("."):  # as with `.bare`
        holder = os.path.dirname(holder)
    parent = redact(os.path.basename(holder))[:60]

    def is_free(candidate: str) -> bool:
        advance(vault, Need(projects=[candidate]))
        return not vault.catalog.projects.named(candidate)

    return next(filter(is_free, chain([name, f"{name} ({parent})"], (f"{name} ({number})" for number in count(2)))))


def is_the_folders_name(where: Whereabouts | None, name: str) -> bool:
    return where is not None and name_key(where.place.name) == name_key(name)


def name_meant(where: Whereabouts | None, name: str) -> str:
    """Under the folder's own name, a caller means the folder's own project, whatever other project has that name."""
    return where.row.name if where and where.row and is_the_folders_name(where, name) else name


def anothers_namesake(vault: Vault, where: Whereabouts | None, name: str) -> Row | None:
    """The live project that has the folder's own name, if that is another folder's."""
    row = vault.catalog.projects.named(name) if is_the_folders_name(where, name) else None
    if not where or not row or row.status == DELETED or row == where.row:
        return None
    return row if candidate(vault, row, where.place).is_anothers else None


def check_is_meant(vault: Vault, where: Whereabouts | None, name: str) -> None:
    """A call that changes a whole project must not guess between the folder's and another's. Raises BadInput."""
    if where and where.row and (other := anothers_namesake(vault, where, name)):
        raise BadInput(
            f"Nothing was changed: {quoted(other.name)} is another folder's project, and this one's is "
            f"{quoted(where.row.name)}. Give that name; or, for the other, do this from another folder."
        )
