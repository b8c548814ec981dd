"""Creating or adopting the store, and running work in it with every failure turned into a clear error."""

import os
import sqlite3
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from gitstate import disk
from gitstate.errors import DamagedStore, NotFound, StoreBusy, StoreFailure
from gitstate.model.text import some
from gitstate.store.following import follow
from gitstate.store.vault import Vault

T = TypeVar("T")

_INFO = {
    "exclude": ["/*/backup_*.json", "/.git-new-*/", ".DS_Store", "*.swp", "*~", "current_state.tmp"],
    "attributes": ["*.json -text merge=gitstate"],
}


def register_with_git(vault: Vault) -> None:
    """The ignore rules and the merge driver. They stay out of history, so that no two stores disagree on them."""
    import shlex

    from gitstate.store.launcher import lasting_command

    disk.make_folder(info := f"{vault.layout.git_dir}/info")
    for name, rules in _INFO.items():
        present = disk.read(f"{info}/{name}") or b""
        if missing := [rule.encode() for rule in rules if rule.encode() not in present.splitlines()]:
            disk.replace(f"{info}/{name}", b"\n".join([*present.splitlines(), *missing, b""]))
    vault.repo.configure(
        {
            "merge.gitstate.name": "gitstate's merge by item",
            "merge.gitstate.driver": f"{shlex.join(lasting_command())} merge-driver %O %A %B",
            "core.quotePath": "false",
        }
    )


def _prepare(vault: Vault) -> None:
    from gitstate.git.repository import create_repository
    from gitstate.store.adoption import adopt, foreign_files
    from gitstate.store.transaction import write

    layout = vault.layout
    if os.path.isfile(layout.home) or os.path.isfile(layout.git_dir):
        raise StoreFailure(f"{layout.home} is a file, a submodule or a linked worktree. Set GITSTATE_HOME to a folder.")
    if layout.home in (os.path.expanduser("~"), os.path.dirname(layout.home)):
        raise StoreFailure(f"The store needs a folder of its own, not {layout.home}. Change GITSTATE_HOME.")
    vault.settings  # noqa: B018 (refuses formats that cannot be written safely)
    if foreign := foreign_files(vault.objects, vault.repo.head()):
        raise StoreFailure(
            f"{layout.home} is a git repository of something else ({some(foreign, 3)}). Change GITSTATE_HOME."
        )
    disk.make_folder(layout.home)
    with suppress(PermissionError):  # FAT and some network drives have no modes
        os.chmod(layout.home, os.stat(layout.home).st_mode & 0o700)
    if not os.path.isdir(f"{layout.git_dir}/objects"):
        create_repository(layout.home)
    with vault.locked():
        if not vault.is_ready:
            register_with_git(vault)
            write(vault, adopt)
            disk.replace(layout.ready_marker, os.urandom(16).hex().encode())


def _has_content(vault: Vault) -> bool:
    if os.path.exists(vault.layout.git_dir):
        return True
    from gitstate.store.adoption import state_folders

    return bool(state_folders(vault.layout.home))


def _attempt(vault: Vault, work: Callable[[], T], *, writes: bool, creates: bool, follows: bool) -> T:
    vault.reopen_if_replaced()
    if not vault.is_ready and not vault.read_only:
        if creates or _has_content(vault):
            _prepare(vault)
        elif writes:
            raise NotFound(f"There is no store at {vault.layout.home} yet. Save a project or set a remote first.")
        else:
            vault.read_only = True
    if follows:
        follow(vault)
    return work()


def run(vault: Vault, work: Callable[[], T], *, writes: bool, creates: bool = False, follows: bool = True) -> T:
    """Run work on a catalog that matches HEAD. A read creates no store, and works in one that cannot be written.

    Work that is all one transaction can pass `follows=False`: a transaction follows HEAD itself.
    """
    attempt = partial(_attempt, vault, work, follows=follows)
    try:
        try:
            try:
                return attempt(writes=writes, creates=creates)
            except sqlite3.DatabaseError:
                vault.discard_catalog()
                return attempt(writes=writes, creates=creates)
        except (OSError, sqlite3.DatabaseError, StoreBusy):
            if writes:
                raise
            vault.close()
            vault.read_only = True
            return attempt(writes=False, creates=False)
    except DamagedStore as error:
        if not vault.settings.is_partial_clone:
            raise
        raise StoreFailure(
            "The store is a partial clone, and lacks that part of its history. Run `gitstate sync`."
        ) from error
    except (OSError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        outcome = "Nothing was saved, and the previous state is intact" if writes else "It was not changed"
        raise StoreFailure(f"Cannot use the store at {vault.layout.home}: {cause}. {outcome}.") from error
    finally:
        vault.read_only = False
        vault.objects.release_memory()
        if sys.platform == "win32":
            # Open files cannot be deleted there, by `git gc` or by anyone.
            with suppress(sqlite3.Error):
                vault.close()
