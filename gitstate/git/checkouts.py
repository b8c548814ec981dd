"""Finding the working repository around a path. Light enough for every hook to import."""

import os

from gitstate import disk


class Checkout:
    """A folder that has a `.git` of its own: a clone, a linked worktree or a submodule."""

    def __init__(self, root: str, git_dir: str) -> None:
        self.root, self.git_dir = root, git_dir
        self.common_dir = os.path.realpath(_pointer(f"{git_dir}/commondir", git_dir) or git_dir)
        self.is_linked_worktree = self.common_dir != os.path.realpath(git_dir)
        parent, name = os.path.split(self.common_dir)
        # What all of the repository's worktrees have in common.
        self.main = parent if name == ".git" else self.common_dir

    @property
    def name(self) -> str:
        """The repository's, so never a linked worktree's or that of a hidden folder such as `.bare`."""
        parent, name = os.path.split(self.main if self.is_linked_worktree else self.root)
        is_hidden_git_dir = self.is_linked_worktree and self.main == self.common_dir and name.startswith(".")
        return os.path.basename(parent) if is_hidden_git_dir else name.removesuffix(".git")

    def has_just_committed(self, since: float) -> bool:
        """Whether HEAD's last move was a commit, made after a time."""
        log = f"{self.git_dir}/logs/HEAD"
        if disk.time_in(disk.stamp(log)) <= since:
            return False
        last_move = (disk.read(log) or b"").rstrip().rpartition(b"\n")[2]
        return last_move.partition(b"\t")[2].startswith(b"commit")

    def is_submodule_of(self, outer: Checkout) -> bool:
        return disk.is_within(self.common_dir, os.path.realpath(f"{outer.git_dir}/modules"))


def _pointer(path: str, base: str) -> str | None:
    """The folder that one of git's pointer files names."""
    content = os.fsdecode(disk.read(path) or b"")
    return os.path.normpath(os.path.join(base, content.removeprefix("gitdir:").strip())) if content else None


def nearest_checkout(folders: list[str]) -> Checkout | None:
    for root in folders:
        marker = f"{root}/.git"
        if git_dir := marker if os.path.isfile(f"{marker}/HEAD") else _pointer(marker, root):
            return Checkout(root, git_dir)
    return None


def checkout_around(path: str) -> Checkout | None:
    return nearest_checkout(disk.with_parents(os.path.realpath(path)))
