"""Which project a working folder belongs to."""

import os
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.disk import is_within
from gitstate.errors import GitstateError, NewerFormat
from gitstate.git import refs
from gitstate.model.items import Items
from gitstate.model.state import State
from gitstate.session import Session
from gitstate.store.catalog import Row
from gitstate.store.settings import remembered
from gitstate.store.states.current import read_stored
from gitstate.store.vault import Vault
from gitstate.text.addresses import repository_identity

_LOCAL = "local:"


class Folder(NamedTuple):
    root: str
    name: str
    # The remote's identity, if there is one, then this machine's own name for the folder.
    identities: Sequence[str]
    git_dir: str | None = None
    common_dir: str | None = None

    @property
    def is_linked_worktree(self) -> bool:
        return bool(self.git_dir) and os.path.isfile(f"{self.git_dir}/commondir")

    def code(self) -> dict[str, str]:
        """The branch and commit that are checked out."""
        if not self.git_dir or not self.common_dir:
            return {}
        try:
            branch = refs.head_ref(self.git_dir)
            commit = refs.read_ref(self.git_dir if branch == "HEAD" else self.common_dir, branch)
        except (GitstateError, OSError):
            return {}
        if branch == "HEAD":  # a rebase detaches HEAD for a while, and remembers the branch
            names = (disk.read(f"{self.git_dir}/rebase-{way}/head-name") or b"" for way in ("merge", "apply"))
            branch = next(
                (name.decode(errors="replace").strip() for name in names if name.startswith(b"refs/")), branch
            )
        return {"branch": branch.removeprefix("refs/heads/"), "commit": commit} if commit else {}


def _pointer(path: str, base: str) -> str | None:
    """The folder that one of git's pointer files names."""
    content = os.fsdecode(disk.read(path) or b"")
    return os.path.normpath(os.path.join(base, content.removeprefix("gitdir:").strip())) if content else None


def _is_too_broad(path: str, home: str) -> bool:
    """The home folder, its parents and a drive's root never become a project."""
    return path == os.path.dirname(path) or is_within(home, path)


def _local_identity(vault: Vault, path: str) -> str:
    store_id = disk.read(vault.layout.ready_marker) or b""
    return _LOCAL + sha256(store_id + os.fsencode(os.path.normcase(path))).hexdigest()[:16]


def _remote_identity(vault: Vault, common_dir: str) -> str:
    def compute() -> dict[str, str]:
        from gitstate.git.config import read_config

        try:
            config = read_config(f"{common_dir}/config")
        except GitstateError:
            config = {}
        urls = [value for key, value in config.items() if re.fullmatch(r"remote\..*\.url", key)]
        return {"identity": repository_identity(config.get("remote.origin.url") or next(iter(urls), ""))}

    name = f"folder-{sha256(os.fsencode(common_dir)).hexdigest()[:16]}"
    return remembered(vault.layout, name, [f"{common_dir}/config"], compute)["identity"]


def identify(vault: Vault, path: str | None) -> Folder | None:
    """The repository around a path, else the linked folder around it, else the path. None where nothing is tracked.

    The repository's remote is remembered in a cache file.
    """
    around = folders_around(vault, path)
    if len(around) < 2:
        return next(iter(around), None)
    return next((folder for folder in around if linked_project(vault, folder)), around[0])


def folders_around(vault: Vault, path: str | None) -> list[Folder]:
    """The repository around a path; else the path and its parents, nearest first."""
    if not path:
        return []
    path, home = os.path.realpath(path), os.path.realpath(os.path.expanduser("~"))
    if _is_too_broad(path, home) or vault.settings.excludes(path):
        return []
    if is_within(path, os.path.realpath(vault.layout.home)):
        return []
    ancestors = [path]
    while not _is_too_broad(parent := os.path.dirname(ancestors[-1]), home):
        ancestors.append(parent)
    for root in ancestors:
        marker = f"{root}/.git"
        if git_dir := marker if os.path.isfile(f"{marker}/HEAD") else _pointer(marker, root):
            common_dir = os.path.realpath(_pointer(f"{git_dir}/commondir", git_dir) or git_dir)
            main = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else common_dir
            identities = Items([_remote_identity(vault, common_dir), _local_identity(vault, main)])
            name = os.path.basename(main).removesuffix(".git")
            return [Folder(root, name, identities, git_dir, common_dir)]
    return [Folder(root, os.path.basename(root), [_local_identity(vault, root)]) for root in ancestors]


def working_folder(vault: Vault, session: Session) -> Folder | None:
    """Where the caller started, or the other worktree of that repository to which it has gone."""
    start = identify(vault, session.folder)
    if start and start.common_dir and session.present_folder not in (None, session.folder):
        present = identify(vault, session.present_folder)
        return present if present and present.common_dir == start.common_dir else start
    return start


def is_folder_of(state: State, folder: Folder) -> bool:
    return not {*state.saved_from, *state.linked_to}.isdisjoint(folder.identities)


def linked_project(vault: Vault, folder: Folder) -> Row | None:
    projects = vault.catalog.projects
    for identity in folder.identities:
        if row := projects.owner_of(identity):
            if identity == folder.identities[0]:
                return row
            # Only the path matches. If the project has a remote, the path now holds a clone of something else.
            return row if all(link.startswith(_LOCAL) for link in projects.links(row.path)) else None
    return None


def folders_project(vault: Vault, session: Session) -> str | None:
    """The name of the project that the caller's folder is linked to."""
    folder = identify(vault, session.folder)
    row = linked_project(vault, folder) if folder else None
    return row.name if row else None


def rival(vault: Vault, folder: Folder, path: str, *, starts_work: bool) -> Row | None:
    """The other project that keeps a folder from which the one at `path` is saved.

    A folder keeps its project. Only one that hooks named, and that holds nothing but their notes, gives way to a save
    that `starts_work`: one that creates a project with a focus or a plan.
    """
    owner = linked_project(vault, folder)
    if owner is None or owner.path == path:
        return None
    is_by_hand = vault.catalog.projects.links(owner.path)
    if not starts_work or any(map(is_by_hand.get, folder.identities)):
        return owner
    try:
        return None if read_stored(vault, owner.path, owner.blob).state.has_only_notes else owner
    except NewerFormat:
        return owner


def with_folder(vault: Vault, state: State, path: str, folder: Folder, now: str, *, may_take: bool) -> State:
    """The state, linked to the folder that it was saved from. Without `may_take`, no other project loses a link."""
    owners = {identity: vault.catalog.projects.owner_of(identity) for identity in folder.identities}
    fresh = {identity: now for identity, row in owners.items() if row is None or (row.path != path and may_take)}
    if not fresh:
        return state
    is_first_link = not is_folder_of(state, folder)
    checked = {**state.checked_links, folder.identities[0]: now} if is_first_link else state.checked_links
    return state._replace(saved_from={**state.saved_from, **fresh}, checked_links=checked)
