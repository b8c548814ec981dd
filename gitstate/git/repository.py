"""One repository: its objects, refs, index and configuration."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.errors import StoreBusy
from gitstate.git import refs
from gitstate.git.commits import Commit, annotated_tags, peel
from gitstate.git.objects import Objects

if TYPE_CHECKING:
    from gitstate.git.index import Index
    from gitstate.git.lockfile import LockFile

_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Repository:
    def __init__(self, git_dir: str, claims: str, patience: float = 5) -> None:
        """`claims` is a folder on the same file system for `LockFile`; `patience` is how long to wait for git."""
        self.git_dir = git_dir
        self.objects = Objects(f"{git_dir}/objects")
        self.claims = claims
        self._patience = patience

    @cached_property
    def index(self) -> Index:
        from gitstate.git.index import Index

        return Index(f"{self.git_dir}/index")

    def lock(self, name: str, *, wait: bool = True) -> LockFile:
        from gitstate.git.lockfile import LockFile

        return LockFile(self.git_dir, name, self.claims, self._patience if wait else 0)

    def branch(self) -> str:
        return refs.head_ref(self.git_dir)

    def ref(self, name: str) -> str | None:
        return refs.read_ref(self.git_dir, name)

    def head(self) -> str | None:
        return self.ref(self.branch())

    def swap(self, ref: str, old: str | None, new: str) -> bool:
        return refs.swap_ref(self.git_dir, ref, old, new, self.lock(ref))

    def set_ref(self, ref: str, commit: str) -> None:
        if (old := self.ref(ref)) != commit:
            self.swap(ref, old, commit)

    def tips(self) -> dict[str, str]:
        """What each ref points to."""
        return {ref: oid for ref in refs.ref_names(self.git_dir) if (oid := self.ref(ref))}

    def reachable(self, also: Iterable[str] = ()) -> tuple[list[Commit], set[str]]:
        """The commits that any ref reaches, parents first, and the annotated tags."""
        from gitstate.git.ancestry import parents_first

        tips = [*self.tips().values(), *also]
        commits = parents_first(self.objects, (peel(self.objects, oid) for oid in tips))
        return commits, set(annotated_tags(self.objects, tips))

    def configure(self, values: dict[str, str | None]) -> None:
        from gitstate.git.config import write_config

        write_config(f"{self.git_dir}/config", values, self.lock("config"))

    def idle_branch(self) -> str:
        """The branch. Raises StoreBusy in the middle of the user's own git work."""
        folder = os.path.dirname(self.git_dir)
        for marker, command in _UNFINISHED.items():
            if os.access(f"{self.git_dir}/{marker}", os.F_OK):
                raise StoreBusy(
                    f"A git {command} is in progress in {folder}, so nothing was written. "
                    f"Run `git {command} --continue` or `git {command} --abort` there, then try again."
                )
        if (branch := self.branch()) == "HEAD":
            raise StoreBusy(
                f"HEAD is detached in {folder}, so nothing was written. Run `git switch main` there, then try again."
            )
        return branch


def create_repository(folder: str) -> None:
    """Give a folder its `.git`, whole or not at all. Of two racing processes, one wins and both succeed."""
    import shutil
    import tempfile

    from dulwich.repo import Repo

    staging = tempfile.mkdtemp(prefix=".git-new-", dir=folder)
    try:
        Repo.init(staging, default_branch=b"main").close()
        for parent, _, names in os.walk(f"{staging}/.git"):
            for name in names:
                disk.write(f"{parent}/{name}", b"", flags=0)
            disk.flush_folder(parent)
        os.rename(f"{staging}/.git", f"{folder}/.git")
    except OSError:
        if not os.path.isdir(f"{folder}/.git/objects"):
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    disk.flush_folder(folder)
