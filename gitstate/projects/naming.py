"""What a name means in a working folder, and what to call a folder's new project."""

import os
from itertools import chain, count

from gitstate.model.names import LONGEST_NAME, name_key
from gitstate.model.redact import redact
from gitstate.store.indexer import Need, advance
from gitstate.store.vault import Vault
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
