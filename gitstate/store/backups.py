"""The `backup_*.json` files: copies of the last five commits that changed a project."""

import os
import re
import time
from contextlib import suppress
from itertools import islice

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.store.layout import is_deleted_path
from gitstate.store.revisions import RANK_BITS, Revision, revisions
from gitstate.store.staging import staged
from gitstate.store.vault import Vault
from gitstate.store.worktree import is_inside, set_aside

KEPT_BACKUPS = 5
_OURS = re.compile(r"backup_\d{8}_\d{6}_\d{3,}_[0-9a-f]{7}\.json")


def is_backup(name: str) -> bool:
    return name.startswith("backup_") and name.endswith(".json")


def is_our_backup(name: str) -> bool:
    return bool(_OURS.fullmatch(name))


def _name(revision: Revision) -> str:
    seconds, within_second = divmod(revision.rank, 1 << RANK_BITS)
    return (
        f"backup_{time.strftime('%Y%m%d_%H%M%S', time.gmtime(seconds))}_{within_second:03}_{revision.commit[:7]}.json"
    )


def _wanted(vault: Vault, path: str, *unindexed: Revision) -> dict[str, str]:
    latest = [*unindexed, *revisions(vault.catalog, vault.catalog.family(path), KEPT_BACKUPS * 2)]
    return dict(islice(((_name(revision), revision.new) for revision in latest if revision.new), KEPT_BACKUPS))


def _is_plain_file(path: str) -> bool:
    """Not a link of either kind, through which a write would reach another file."""
    return os.path.isfile(path) and not os.path.islink(path) and os.stat(path).st_nlink == 1


def refresh_backups(vault: Vault, path: str, *unindexed: Revision) -> None:
    """Write the missing backups of a project and remove the outdated. Being derived, they are not flushed."""
    if vault.read_only or is_deleted_path(path) or not is_inside(vault.layout, path):
        return
    file = vault.layout.file(path)
    folder = os.path.dirname(file)
    is_there = os.path.exists(file)
    if not is_there and (os.path.exists(f"{vault.layout.git_dir}/index.lock") or os.path.exists(file)):
        return  # git removes a file before it rewrites it, and needs the folder meanwhile
    wanted = _wanted(vault, path, *unindexed) if is_there else {}
    present = set(filter(is_backup, disk.names_in(folder)))
    outdated = sorted(present - wanted.keys())
    with suppress(OSError, DamagedStore):
        for name in outdated:
            if not is_our_backup(name):
                set_aside(vault.layout, f"{os.path.basename(folder)}/{name}", disk.read(f"{folder}/{name}") or b"")
        for name in sorted(wanted.keys() - present):
            data = vault.objects.read(wanted[name])
            if outdated and _is_plain_file(spare := f"{folder}/{outdated[-1]}"):
                # Reusing a file costs a fraction of making one and freeing another.
                os.replace(spare, temporary := staged(vault.layout, "reused", 0))
            else:
                temporary = staged(vault.layout, "backup", 0)
            disk.write(temporary, data, flags=0, durable=False)
            os.truncate(temporary, len(data))
            os.replace(temporary, f"{folder}/{name}")
        for name in outdated:
            disk.remove(f"{folder}/{name}")
        if not wanted:
            os.rmdir(folder)


def lacks_backups(vault: Vault, path: str) -> bool:
    count = sum(map(is_backup, disk.names_in(os.path.dirname(vault.layout.file(path)))))
    return count < KEPT_BACKUPS and count < len(_wanted(vault, path))


def remove_backups(vault: Vault) -> None:
    """All of them. Rebuilding the catalog writes them again."""
    for folder in map(vault.layout.file, disk.names_in(vault.layout.home)):
        for name in filter(is_our_backup, disk.names_in(folder)):
            disk.remove(f"{folder}/{name}")
