"""The `backup_*.json` files: copies of the last five commits that changed a project."""

import os
import re
import time
from contextlib import suppress
from itertools import islice

from gitstate import disk
from gitstate.errors import DamagedStore, StoreBusy
from gitstate.store.catalog import Revision
from gitstate.store.layout import Layout, is_deleted_path
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, set_aside, staging_path

KEPT_BACKUPS = 5
_OURS = re.compile(r"backup_\d{8}_\d{6}_\d{3,}_[0-9a-f]{7}\.json")


def is_backup(name: str) -> bool:
    return name.startswith("backup_") and name.endswith(".json")


def is_our_backup(name: str) -> bool:
    return bool(_OURS.fullmatch(name))


def _name(revision: Revision) -> str:
    second, count = revision.second_and_count
    return f"backup_{time.strftime('%Y%m%d_%H%M%S', time.gmtime(second))}_{count:03}_{revision.commit[:7]}.json"


def _wanted(vault: Vault, path: str, *unindexed: Revision) -> dict[str, str]:
    """By name, each backup's blob."""
    family = vault.catalog.projects.family(path)
    latest = [*unindexed, *vault.catalog.history.revisions(family.keys if family else (), KEPT_BACKUPS * 2)]
    return dict(islice(((_name(revision), revision.new) for revision in latest if revision.new), KEPT_BACKUPS))


def refresh_backups(vault: Vault, path: str, *unindexed: Revision) -> None:
    """Write the missing backups of a project and remove the outdated. Being derived, they are not flushed."""
    if vault.read_only or is_deleted_path(path) or not is_inside(vault.layout, path):
        return
    file = vault.layout.file(path)
    folder = os.path.dirname(file)
    is_there = os.path.exists(file)
    # git removes a file before it rewrites it, and needs the folder meanwhile. It may finish between these checks.
    if not is_there and (os.path.exists(f"{vault.layout.git_dir}/index.lock") or os.path.exists(file)):
        return
    wanted = _wanted(vault, path, *unindexed) if is_there else {}
    present = set(filter(is_backup, disk.names_in(folder)))
    with suppress(OSError, DamagedStore):
        for name in sorted(wanted.keys() - present):
            disk.write(staged := staging_path(vault.layout, "backup"), vault.objects.read(wanted[name]), durable=False)
            os.replace(staged, f"{folder}/{name}")
        for name in sorted(present - wanted.keys()):
            if not is_our_backup(name):
                set_aside(vault.layout, f"{os.path.basename(folder)}/{name}", disk.read(f"{folder}/{name}") or b"")
            disk.remove(f"{folder}/{name}")
        if not wanted:
            os.rmdir(folder)


def replace_lost_backups(vault: Vault, path: str) -> None:
    """Such as after `git clean`. If there are any to write, this takes the store's lock, unless it is busy."""
    count = sum(map(is_backup, disk.names_in(os.path.dirname(vault.layout.file(path)))))
    if count < KEPT_BACKUPS and count < len(_wanted(vault, path)) and vault.catalog.history.is_complete():
        with suppress(StoreBusy, OSError), vault.locked(0):
            refresh_backups(vault, path)


def remove_backups(layout: Layout) -> None:
    """All of them. Rebuilding the catalog writes them again."""
    for folder in map(layout.file, disk.names_in(layout.home)):
        for name in filter(is_our_backup, disk.names_in(folder)):
            disk.remove(f"{folder}/{name}")
