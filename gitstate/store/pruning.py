"""Destroying unreachable objects. Only a purge and a repair do: packing drops nothing."""

from gitstate import disk
from gitstate.errors import StoreBusy
from gitstate.git import refs
from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, peel, read_commit
from gitstate.git.objects import TAG
from gitstate.git.packing import keep_only
from gitstate.store.background import packing_lock
from gitstate.store.vault import Vault
from gitstate.store.worktree import rebuild_index

_GIT_SCRATCH = ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "AUTO_MERGE", "info/refs")


def reachable(vault: Vault) -> tuple[list[Commit], set[str]]:
    """The commits that any ref reaches, and the annotated tags."""
    objects = vault.objects
    tips = [oid for ref in refs.ref_names(vault.layout.git_dir) if (oid := vault.repo.ref(ref))]
    commits = parents_first(objects, filter(None, (peel(objects, oid) for oid in tips)), lambda _: False)
    return commits, {oid for oid in tips if objects.typed(oid)[0] == TAG}


def keep_stashes(vault: Vault) -> None:
    """Stashes live in a reflog, which is about to go, so each becomes a branch."""
    for number, commit in enumerate(refs.logged_commits(vault.layout.git_dir, "refs/stash")):
        if vault.objects.find(commit):
            vault.repo.swap(f"refs/heads/stash-{read_commit(vault.objects, commit).time}-{number}", None, commit)


def keep_reachable(vault: Vault) -> None:
    """Destroy every object that no ref reaches, and all that git keeps pointing at such objects."""
    layout, repo = vault.layout, vault.repo
    packing_turn = packing_lock(layout)
    if not packing_turn.acquire(120):
        raise StoreBusy("The store is being packed, so the old objects are still there. Try again.")
    try:
        disk.remove_tree(f"{layout.git_dir}/logs")
        for name in _GIT_SCRATCH:
            disk.remove(f"{layout.git_dir}/{name}")
        rebuild_index(repo)
        keep_only(vault.objects, *reachable(vault))
    finally:
        packing_turn.release()
