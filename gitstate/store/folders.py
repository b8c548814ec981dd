"""Which project a working folder belongs to, and whether its code has moved on since the last save."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import GitstateError, NewerFormat
from gitstate.git import refs
from gitstate.git.ancestry import commits_between
from gitstate.git.config import read_config
from gitstate.git.objects import Objects
from gitstate.model.addresses import repository_identity
from gitstate.model.redact import redact
from gitstate.model.state import ACTIONS, CODE, DECISIONS, LINKED, SAVED_FROM, TEXTS, State, tidy
from gitstate.model.text import counted, one_line
from gitstate.store.catalog import ACTIVE, Row
from gitstate.store.settings import remembered
from gitstate.store.states import read_stored
from gitstate.store.vault import Vault

_LOCAL = "local:"


class Folder(NamedTuple):
    root: str
    name: str
    # The remote's identity, if there is one, then this machine's own name for the folder.
    identities: list[str]
    git_dir: str | None = None
    common_dir: str | None = None

    def code(self) -> dict[str, str]:
        """The branch and commit that are checked out."""
        if not self.git_dir or not self.common_dir:
            return {}
        try:
            branch = refs.head_ref(self.git_dir)
            commit = refs.read_ref(self.git_dir if branch == "HEAD" else self.common_dir, branch)
        except (GitstateError, OSError):
            return {}
        return {"branch": branch.removeprefix("refs/heads/"), "commit": commit} if commit else {}


def _pointer(path: str, base: str) -> str | None:
    content = disk.read(path)
    return (
        content and os.path.normpath(os.path.join(base, os.fsdecode(content).removeprefix("gitdir:").strip()))
    ) or None


def _is_too_broad(path: str, home: str) -> bool:
    """The home folder, its parents and a drive's root never become a project."""
    return path == os.path.dirname(path) or os.path.join(home, "").startswith(os.path.join(path, ""))


def _local_identity(vault: Vault, path: str) -> str:
    store_id = disk.read(vault.layout.ready_marker) or b""
    return _LOCAL + sha256(store_id + os.fsencode(os.path.normcase(path))).hexdigest()[:16]


def _remote_identity(vault: Vault, common_dir: str) -> str:
    def compute() -> dict[str, str]:
        try:
            config = read_config(f"{common_dir}/config")
        except GitstateError:
            config = {}
        urls = [value for key, value in config.items() if re.fullmatch(r"remote\..*\.url", key)]
        return {"identity": repository_identity(config.get("remote.origin.url") or next(iter(urls), ""))}

    name = f"folder-{sha256(os.fsencode(common_dir)).hexdigest()[:16]}"
    return remembered(vault.layout, name, [f"{common_dir}/config"], compute)["identity"]


def identify(vault: Vault, path: str) -> Folder | None:
    """The repository around a path, else the linked folder around it, else the path. None where nothing is tracked."""
    path, home = os.path.realpath(path), os.path.realpath(os.path.expanduser("~"))
    if _is_too_broad(path, home) or vault.settings.excludes(path):
        return None
    if os.path.join(path, "").startswith(os.path.join(os.path.realpath(vault.layout.home), "")):
        return None
    ancestors = [path]
    while not _is_too_broad(parent := os.path.dirname(ancestors[-1]), home):
        ancestors.append(parent)
    for root in ancestors:
        marker = f"{root}/.git"
        if git_dir := marker if os.path.isfile(f"{marker}/HEAD") else _pointer(marker, root):
            common_dir = os.path.realpath(_pointer(f"{git_dir}/commondir", git_dir) or git_dir)
            main = os.path.dirname(common_dir) if os.path.basename(common_dir) == ".git" else common_dir
            remote = _remote_identity(vault, common_dir)
            name = os.path.basename(main).removesuffix(".git")
            return Folder(root, name, [remote] * bool(remote) + [_local_identity(vault, main)], git_dir, common_dir)
    plain = [Folder(root, os.path.basename(root), [_local_identity(vault, root)]) for root in ancestors]
    return next((folder for folder in plain if linked_project(vault, folder)), plain[0])


def _owner(vault: Vault, identity: str) -> Row | None:
    rows = vault.catalog.projects(
        "JOIN links USING (path) WHERE folder = ? AND status != 'deleted' ORDER BY weight DESC, path LIMIT 1", identity
    )
    return rows[0] if rows else None


def linked_project(vault: Vault, folder: Folder) -> Row | None:
    for identity in folder.identities:
        if row := _owner(vault, identity):
            # A path now holding a clone of something else is no longer the project's folder.
            remotes = vault.catalog.all("SELECT 1 FROM links WHERE path = ? AND folder NOT LIKE 'local:%'", row.path)
            return None if identity != folder.identities[0] and remotes else row
    return None


def rival(vault: Vault, folder: Folder, path: str) -> Row | None:
    """The other project that keeps a folder from which the one at `path` is saved.

    A link made by hand holds. So does a repository's, unless only hooks have written to its project.
    """
    owner = linked_project(vault, folder)
    if owner is None or owner.path == path:
        return None
    query = "SELECT 1 FROM links WHERE path = ? AND folder = ? AND weight LIKE '~%'"
    if any(vault.catalog.all(query, owner.path, identity) for identity in folder.identities):
        return owner
    with suppress(NewerFormat):
        state = read_stored(vault, owner.path, owner.blob).state
        if (
            not folder.git_dir
            or owner.status != ACTIVE
            or not any(state[field] for field in (*TEXTS, DECISIONS, ACTIONS))
        ):
            return None
    return owner


def with_folder(vault: Vault, state: State, path: str, folder: Folder, now: str) -> State:
    """The state, linked to the folder that it was saved from."""
    owners = {identity: _owner(vault, identity) for identity in folder.identities}
    fresh = {identity: now for identity, row in owners.items() if row is None or row.path != path}
    return tidy(state | {SAVED_FROM: state.get(SAVED_FROM, {}) | fresh, CODE: folder.code() or state.get(CODE, {})})


def belongs_to(state: State, folder: Folder) -> bool:
    return any(identity in state.get(field, ()) for field in (SAVED_FROM, LINKED) for identity in folder.identities)


def drift(state: State, folder: Folder) -> str:
    """How the code has moved since the state was saved; empty if it has not."""
    then, now = state.get(CODE, {}), folder.code()
    if not then.get("commit") or not now or then == now:
        return ""
    parts = [] if then["commit"] == now["commit"] else [_distance(folder, then["commit"], now["commit"])]
    if then.get("branch") != now["branch"] and then.get("branch") != redact(now["branch"]):
        parts.append("now on a detached HEAD" if now["branch"] == "HEAD" else f"now on `{one_line(now['branch'])}`")
    return f"The code has moved on since this was saved: {', '.join(parts)}." if parts else ""


def _distance(folder: Folder, then: str, now: str) -> str:
    objects = Objects(f"{folder.common_dir}/objects")
    try:
        if not re.fullmatch("[0-9a-f]{40}", then) or not objects.find(then):
            return f"it was saved at commit {one_line(then)[:7]}, which this clone lacks"
        ahead, behind = len(commits_between(objects, [then], now)), len(commits_between(objects, [now], then))
    except GitstateError:
        return "now at another commit"
    finally:
        objects.close()
    later = [f"{counted(ahead, 'commit')} later"] * bool(ahead)
    return ", ".join(later + [f"{counted(behind, 'commit')} of then not checked out"] * bool(behind))


def missing_files(files: list[str], folder: Folder) -> set[str]:
    return {path for path in files if not os.path.lexists(os.path.join(folder.root, os.path.expanduser(path)))}
