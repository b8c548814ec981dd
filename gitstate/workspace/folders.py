"""The folders around a path, and the places in them that a project can be linked to."""

import os
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.disk import is_within, with_parents
from gitstate.errors import GitstateError
from gitstate.git import refs
from gitstate.git.checkouts import Checkout, nearest_checkout
from gitstate.model.links import LOCAL, with_subfolder
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted
from gitstate.workspace.remotes import remotes_of


class Folder(NamedTuple):
    """A checkout of a repository, or a plain folder."""

    root: str
    name: str
    main: str  # the path that `local` stands for: the same in all of a repository's worktrees
    local: str  # this machine's identity for it
    origins: Sequence[str] = ()  # the identities of its `origin`
    other_remotes: Sequence[str] = ()
    git_dir: str | None = None
    common_dir: str | None = None
    is_linked_worktree: bool = False

    @property
    def identities(self) -> list[str]:
        return [*self.origins, self.local]

    def code(self) -> dict[str, str]:
        """The branch and commit that are checked out."""
        if not self.git_dir or not self.common_dir:
            return {}
        try:
            branch = refs.head_ref(self.git_dir)
            commit = refs.read_ref(self.git_dir if branch == "HEAD" else self.common_dir, branch)
        except GitstateError, OSError:
            return {}
        if branch == "HEAD":  # a rebase detaches HEAD for a while, and remembers the branch
            names = (disk.read(f"{self.git_dir}/rebase-{way}/head-name") or b"" for way in ("merge", "apply"))
            branch = next(
                (name.decode(errors="replace").strip() for name in names if name.startswith(b"refs/")), branch
            )
        return {"branch": branch.removeprefix("refs/heads/"), "commit": commit} if commit else {}


class Place(NamedTuple):
    """What one link binds: a folder, or a subfolder of a repository, in all its clones or in one worktree."""

    folder: Folder
    subfolder: str = ""
    worktree: str = ""  # the identity of the one worktree that it is in
    # How it lies to the path that was asked about.
    is_a_plain_parent: bool = False
    is_a_submodule: bool = False  # as a subfolder of the repository around it
    is_around_a_submodule: bool = False

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.folder.root, self.subfolder))

    @property
    def name(self) -> str:
        """The name that callers know it by. A worktree and a submodule have none."""
        if self.worktree or self.is_a_submodule:
            return ""
        return os.path.basename(self.subfolder) or self.folder.name

    @property
    def description(self) -> str:
        """Such as `subfolder web of the repository shop`."""
        whole = f"{'repository' if self.folder.git_dir else 'folder'} {quoted(self.folder.name)}"
        if self.worktree:
            whole = f"worktree {quoted(os.path.basename(self.folder.root))}"
        return f"subfolder {quoted(self.subfolder)} of the {whole}" if self.subfolder else whole

    @property
    def identities(self) -> list[str]:
        """The last is this machine's own."""
        bases = [self.worktree] if self.worktree else self.folder.identities
        return [with_subfolder(base, self.subfolder) for base in bases]


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def _folders_above(path: str) -> list[str]:
    """The path and its parents, without the home folder, its parents and a drive's root."""
    home = _home()
    return [folder for folder in with_parents(path)[:-1] if not is_within(home, folder)]


def is_a_working_folder(vault: Vault, path: str | None) -> bool:
    """Whether being there says anything about the work. In the home folder or the store, it does not."""
    if not path:
        return False
    path = os.path.realpath(path)
    return bool(_folders_above(path)) and not is_within(path, os.path.realpath(vault.layout.home))


def is_in_a_repository(path: str) -> bool:
    return nearest_checkout(_folders_above(os.path.realpath(path))) is not None


def is_temporary(path: str) -> bool:
    """A home folder may itself be in a temporary one, and then what it holds is not."""
    named = filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP")))
    home = _home()
    return any(
        is_within(path, folder) and not (is_within(home, folder) and is_within(path, home))
        for folder in map(os.path.realpath, ("/tmp", "/var/tmp", "/var/folders", "/dev/shm", *named))
    )


def places_around(vault: Vault, path: str | None) -> list[Place]:
    """Nearest first. There are none where nothing is tracked."""
    if not path or not is_a_working_folder(vault, path) or vault.settings.excludes(path):
        return []
    path, store_id = os.path.realpath(path), disk.read(vault.layout.ready_marker) or b""

    def local(path: str) -> str:
        return LOCAL + sha256(store_id + os.fsencode(os.path.normcase(path))).hexdigest()[:16]

    def in_checkout(checkout: Checkout) -> list[Place]:
        folder = Folder(
            checkout.root,
            checkout.name,
            checkout.main,
            local(checkout.main),
            *remotes_of(vault.layout, checkout.common_dir),
            checkout.git_dir,
            checkout.common_dir,
            checkout.is_linked_worktree,
        )
        worktrees = [local(checkout.root), ""] if checkout.is_linked_worktree else [""]
        subfolders = [each[len(checkout.root) + 1 :] for each in above if is_within(each, checkout.root)]
        return [Place(folder, each.replace(os.sep, "/"), worktree) for each in subfolders for worktree in worktrees]

    above = _folders_above(path)
    if not (inner := nearest_checkout(above)):
        folders = (Folder(each, os.path.basename(each), each, local(each)) for each in above)
        return [Place(folder, is_a_plain_parent=folder.root != path) for folder in folders]
    outer = None if inner.main == inner.root else nearest_checkout(above[above.index(inner.root) + 1 :])
    if not outer or not inner.is_submodule_of(outer):
        return in_checkout(inner)
    # A library is a submodule of many repositories, so a link to it there is one of the repository around it.
    inside = [place for place in in_checkout(outer) if is_within(place.path, inner.root)]
    around = [place for place in in_checkout(outer) if not is_within(place.path, inner.root)]
    return [
        *(place._replace(is_a_submodule=place.path == inner.root) for place in inside),
        *in_checkout(inner),
        *(place._replace(is_around_a_submodule=True) for place in around),
    ]
