"""A store made with `git clone --depth` or `--filter`, which lacks part of its history until a sync fetches it."""

from gitstate import disk
from gitstate.git.commits import peel
from gitstate.git.damage import damaged_objects
from gitstate.store.indexer import advance
from gitstate.store.vault import Vault

_PARTIAL_CLONE_KEYS = ("remote.origin.promisor", "remote.origin.partialclonefilter", "extensions.partialclone")


def _is_all_here(vault: Vault) -> bool:
    objects = vault.objects
    with objects.without_shallow_marks():
        tips = [peel(objects, oid) for oid in vault.repo.tips().values()]
        return not damaged_objects(objects, filter(None, tips))


def make_whole(vault: Vault) -> bool:
    """If every object has arrived, stop being a shallow or partial clone. Returns whether the history is whole."""
    if not vault.is_partial:
        return True
    if not _is_all_here(vault):
        return False
    with vault.locked():
        packs = f"{vault.objects.folder}/pack"
        for name in disk.names_in(packs):
            if name.endswith(".promisor"):
                disk.remove(f"{packs}/{name}")
        vault.repo.configure(dict.fromkeys(_PARTIAL_CLONE_KEYS))
        disk.remove(f"{vault.layout.git_dir}/shallow")
        vault.objects.forget()
        vault.discard_catalog()
        advance(vault)
    return True
