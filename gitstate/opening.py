"""Creating or adopting the store, and running work in it with every failure turned into a clear error."""

import os
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from enum import Enum, auto

from gitstate import disk
from gitstate.errors import DamagedStore, NotFound, StoreBusy, StoreFailure
from gitstate.session import Session
from gitstate.store.catalog import CatalogFailure
from gitstate.store.layout import Layout
from gitstate.store.vault import Vault
from gitstate.text.wording import some

_INFO = {
    "exclude": ["/*/backup_*.json", "/.git-new-*/", ".DS_Store", "*.swp", "*~", "current_state.tmp"],
    "attributes": ["*.json -text merge=gitstate"],
}


class Access(Enum):
    READ = auto()  # creates no store, and works in one that cannot be written
    WRITE = auto()  # needs a store
    CREATE = auto()  # creates one if there is none


def register_with_git(vault: Vault) -> None:
    """The ignore rules and the merge driver. They stay out of history, so that no two stores disagree on them."""
    import shlex

    from gitstate.launcher import lasting_command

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


def _prepare(vault: Vault, session: Session) -> None:
    from gitstate.git.repository import create_repository
    from gitstate.projects.adoption import adopt, foreign_files
    from gitstate.store.write import write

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
        if not layout.is_ready():
            register_with_git(vault)
            write(vault, session, adopt)
            disk.replace(layout.ready_marker, os.urandom(16).hex().encode())


def has_content(layout: Layout) -> bool:
    """Whether the folder is a repository, or holds states to adopt."""
    if os.path.exists(layout.git_dir):
        return True
    from gitstate.projects.adoption import state_folders

    return bool(state_folders(layout.home))


def _run_read_only[T](vault: Vault, work: Callable[[Vault], T]) -> T:
    vault.close()
    with closing(Vault(vault.layout, read_only=True)) as untouched:
        return work(untouched)


def _run_when_ready[T](vault: Vault, session: Session, work: Callable[[Vault], T], access: Access) -> T:
    vault.reopen_if_replaced()
    if not vault.layout.is_ready():
        if access is Access.CREATE or has_content(vault.layout):
            _prepare(vault, session)
        elif access is Access.WRITE:
            raise NotFound(f"There is no store at {vault.layout.home} yet. Save a project or set a remote first.")
        else:
            return _run_read_only(vault, work)
    return work(vault)


def _run_despite_faults[T](vault: Vault, session: Session, work: Callable[[Vault], T], access: Access) -> T:
    try:
        try:
            return _run_when_ready(vault, session, work, access)
        except CatalogFailure:
            vault.discard_catalog()
            return _run_when_ready(vault, session, work, access)
    except OSError, CatalogFailure, StoreBusy:
        if access is not Access.READ:
            raise
        return _run_read_only(vault, work)


def run[T](vault: Vault, session: Session, work: Callable[[Vault], T], access: Access) -> T:
    """`work` must use the vault that it is given: for a read, that may be a read-only one."""
    try:
        return _run_despite_faults(vault, session, work, access)
    except DamagedStore as error:
        if not vault.settings.is_partial_clone:
            raise
        raise StoreFailure(
            "The store is a partial clone, and lacks that part of its history. Run `gitstate sync`."
        ) from error
    except (OSError, CatalogFailure) as error:
        cause = getattr(error, "strerror", None) or error
        outcome = (
            "It was not changed" if access is Access.READ else "Nothing was saved, and the previous state is intact"
        )
        raise StoreFailure(f"Cannot use the store at {vault.layout.home}: {cause}. {outcome}.") from error
    finally:
        vault.objects.release_memory()
        if sys.platform == "win32":  # open files cannot be deleted there, by `git gc` or by anyone
            with suppress(CatalogFailure):
                vault.close()
