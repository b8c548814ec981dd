"""Destroying unreachable objects. Only a purge and a repair do: packing drops nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitstate import disk
from gitstate.errors import StoreBusy
from gitstate.git import refs
from gitstate.git.commits import read_commit
from gitstate.git.pruning import keep_only_reachable
from gitstate.store.vault import Vault
from gitstate.store.workdir.checkout import rebuild_index

GIT_SCRATCH = ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "AUTO_MERGE", "info/refs")


def keep_stashes(vault: Vault) -> None:
    """Stashes live in a reflog, which is about to go, so each becomes a branch."""
    for number, commit in enumerate(refs.logged_commits(vault.layout.git_dir, "refs/stash")):
        if vault.objects.find(commit):
            vault.repo.swap(f"refs/heads/stash-{read_commit(vault.objects, commit).time}-{number}", None, commit)


def keep_reachable(vault: Vault) -> None:
    """Destroy every object that no ref reaches, and all that git keeps pointing at such objects.

    It takes the store's lock only for the last, short step.
    """
    layout, repo = vault.layout, vault.repo

    @contextmanager
    def without_gits_pointers() -> Iterator[None]:
        with vault.locked():
            disk.remove_tree(f"{layout.git_dir}/logs")
            for name in GIT_SCRATCH:
                disk.remove(f"{layout.git_dir}/{name}")
            rebuild_index(repo)
            yield

    with layout.lock("packing") as turn:
        if not turn.acquire(120):
            raise StoreBusy("The store is being packed, so the old objects are still there. Try again.")
        keep_only_reachable(repo, without_gits_pointers)
