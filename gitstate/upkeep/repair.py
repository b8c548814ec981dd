"""Mending damaged history from the working files, the backups or the remote."""

import shutil
import time
from collections.abc import Iterator

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import refs, trees
from gitstate.git.commits import tagged_object
from gitstate.git.damage import Salvage, damaged_objects, has_a_damaged_pack, is_sound
from gitstate.git.objects import BLOB, COMMIT, TAG, TREE, Objects
from gitstate.store.layout import STATE_FILE
from gitstate.store.pruning import keep_reachable, keep_stashes
from gitstate.store.states.backups import is_backup
from gitstate.store.vault import Vault
from gitstate.store.workdir.journal import clear_journal
from gitstate.text.wording import counted


def _copies(vault: Vault) -> Iterator[bytes]:
    """Each state file and backup on disk."""
    for folder in disk.names_in(vault.layout.home):
        for name in disk.names_in(vault.layout.file(folder)):
            if name == STATE_FILE or is_backup(name):
                yield disk.read(vault.layout.file(f"{folder}/{name}")) or b""


def restore_objects(vault: Vault, damaged: set[str], donor: Objects | None) -> bool:
    """Write back those of the objects that can be had. Returns whether any could."""
    objects = vault.objects
    for data in _copies(vault):
        objects.add(TREE, trees.single_file_tree(STATE_FILE, objects.add(BLOB, data)))
    found = {oid: objects.pending[oid] for oid in damaged & objects.pending.keys()}
    found |= {oid: donor.typed(oid) for oid in damaged if donor and is_sound(donor, oid)}
    objects.pending = found.copy()
    objects.flush()
    return bool(found)


def restore_branch(vault: Vault) -> str | None:
    """Point a destroyed branch at the newest whole commit that it is known to have had."""
    git_dir, objects = vault.layout.git_dir, vault.objects
    if not (disk.read(f"{git_dir}/HEAD") or b"").strip():
        disk.replace(f"{git_dir}/HEAD", b"ref: refs/heads/main\n")
    branch = vault.repo.branch()
    try:
        if head := vault.repo.head():
            return head
    except DamagedStore:
        pass
    logged = (oid for oid in refs.logged_commits(git_dir, branch) if is_sound(objects, oid))
    if commit := next(logged, None):
        disk.replace(f"{git_dir}/{branch}", refs.ref_content(commit))
    else:
        disk.remove(f"{git_dir}/{branch}")
    return commit


def repair(vault: Vault, donor: Objects | None) -> list[str]:
    """Mend history. Returns what was done. The damaged objects are kept aside, and working files are not touched."""
    layout, objects, done = vault.layout, vault.objects, []
    with vault.locked(recovers=False):  # recovery needs sound history
        restore_branch(vault)
        tips = list(vault.repo.tips().values())
        damaged = damaged_objects(objects, tips)
        if not damaged and not has_a_damaged_pack(objects):
            return ["Pointed the branch at its last known commit."]
        shutil.copytree(objects.folder, f"{layout.kept}/damaged/{time.time_ns()}")
        while damaged and restore_objects(vault, damaged, donor):
            damaged = damaged_objects(objects, tips)
            done = ["Restored objects from the working files, the backups or the remote."]
        keep_stashes(vault)
        salvage = Salvage(vault.repo)
        moved = {}
        for ref, old in vault.repo.tips().items():
            found = objects.find(old)
            if not found or found[0] == COMMIT:
                moved[ref] = salvage.of(old)
            elif found[0] == TAG and damaged_objects(objects, [old]):  # it becomes a plain tag
                moved[ref] = salvage.of(tagged_object(found[1]))
        objects.flush()
        for ref, commit in moved.items():
            if commit:
                vault.repo.set_ref(ref, commit)
            else:
                refs.delete_ref(layout.git_dir, ref)
        if salvage.dropped:
            done.append(f"Left out {counted(salvage.dropped, 'commit')} beyond repair; the latest states are intact.")
        keep_reachable(vault)
        clear_journal(layout)
        return done
