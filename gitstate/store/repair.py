"""Finding damage in the store, and mending it from the working files, the backups or the remote."""

import shutil
import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from gitstate import disk
from gitstate.errors import DamagedStore, StoreBusy
from gitstate.git import refs, trees
from gitstate.git.commits import amend_commit, read_commit
from gitstate.git.objects import BLOB, COMMIT, TREE, Objects, object_id
from gitstate.model.state import unique
from gitstate.model.text import counted
from gitstate.store.backups import is_backup
from gitstate.store.journal import clear_journal
from gitstate.store.layout import STATE_FILE
from gitstate.store.pruning import keep_reachable, keep_stashes
from gitstate.store.vault import Vault


def _is_sound(objects: Objects, oid: str) -> bool:
    found = objects.find(oid)
    return found is not None and object_id(*found) == oid


def _entries(objects: Objects, oid: str) -> set[bytes]:
    """What a tree points to, submodules aside; nothing for a blob."""
    kind, data = objects.typed(oid)
    return {raw for raw in trees.split_entries(data) if not raw.startswith(b"160000")} if kind == TREE else set()


def damaged_objects(objects: Objects, tips: Iterable[str]) -> set[str]:
    """The objects that history needs and that are missing or corrupt. What lies behind one cannot be seen."""
    objects.forget()
    damaged: set[str] = set()
    seen: set[str] = set()
    previous: set[bytes] = set()
    stack = [(COMMIT, tip) for tip in tips]
    while stack:
        kind, oid = stack.pop()
        if oid in seen:
            continue
        seen.add(oid)
        if not _is_sound(objects, oid):
            damaged.add(oid)
        elif kind == COMMIT:
            commit = read_commit(objects, oid)
            stack += [*((COMMIT, parent) for parent in commit.parents), (TREE, commit.tree)]
        else:
            entries = _entries(objects, oid)
            # Successive roots share nearly all their entries.
            stack += [(TREE, raw[-20:].hex()) for raw in entries - previous]
            previous = entries if len(entries) > 20 else previous
    return damaged


def _copies(vault: Vault) -> Iterator[tuple[str, bytes]]:
    """Each state file and backup on disk, with its project's folder."""
    for folder in disk.names_in(vault.layout.home):
        for name in disk.names_in(vault.layout.file(folder)):
            if name == STATE_FILE or is_backup(name):
                yield folder, disk.read(vault.layout.file(f"{folder}/{name}")) or b""


def restore_objects(vault: Vault, damaged: set[str], donor: Objects | None) -> bool:
    """Write back those of the objects that can be had. Returns whether any could."""
    objects = vault.objects
    for _, data in _copies(vault):
        objects.add(TREE, trees.single_file_tree(STATE_FILE, objects.add(BLOB, data)))
    found = {oid: objects.pending[oid] for oid in damaged & objects.pending.keys()}
    found |= {oid: donor.typed(oid) for oid in damaged if donor and _is_sound(donor, oid)}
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
    logged = (oid for oid in refs.logged_commits(git_dir, branch) if _is_sound(objects, oid))
    if commit := next(logged, None):
        disk.replace(f"{git_dir}/{branch}", f"{commit}\n".encode())
    else:
        disk.remove(f"{git_dir}/{branch}")
    return commit


class Salvage:
    """History without the commits that are beyond repair. What those changed shows in the next whole one."""

    def __init__(self, vault: Vault) -> None:
        self._objects = vault.objects
        log = refs.logged_commits(vault.layout.git_dir, vault.repo.branch())
        self._logged_before = {later: earlier for later, earlier in pairwise(log) if later != earlier}
        self._is_whole = cache(self._check_tree)
        self._new_ids: dict[str, str | None] = {}
        self._left_out: set[str] = set()
        self.after_gaps: list[str] = []  # the new ids of the commits that lost a parent

    @property
    def dropped(self) -> int:
        return len(self._left_out)

    def _check_tree(self, oid: str) -> bool:
        if not _is_sound(self._objects, oid):
            return False
        return all(self._is_whole(raw[-20:].hex()) for raw in _entries(self._objects, oid))

    def of(self, tip: str) -> str | None:
        objects, stack, opened = self._objects, [tip], set()
        while stack:
            oid = stack[-1]
            commit = read_commit(objects, oid) if _is_sound(objects, oid) else None
            parents = commit.parents if commit else tuple(filter(None, [self._logged_before.get(oid)]))
            if oid not in opened:
                opened.add(oid)
                stack += [parent for parent in parents if parent not in opened and parent not in self._new_ids]
                continue
            stack.pop()
            if oid in self._new_ids:
                continue
            kept = unique(self._new_ids.get(parent) or "" for parent in parents)
            if not commit or not self._is_whole(commit.tree):
                self._new_ids[oid] = kept[0] if kept else None
                self._left_out.add(oid)
            else:
                new = oid if kept == list(parents) else amend_commit(objects, oid, commit.tree, kept, commit.message)
                self._new_ids[oid] = new
                if not self._left_out.isdisjoint(parents):
                    self.after_gaps.append(new)
        return self._new_ids[tip]


def repair(vault: Vault, donor: Objects | None) -> list[str]:
    """Mend history. Returns what was done. The damaged objects are kept aside, and working files are not touched."""
    layout, objects, done = vault.layout, vault.objects, []
    lock = disk.Lock(f"{layout.cache}/lock")  # not `vault.locked()`, whose recovery needs sound history
    if not lock.acquire(vault.patience):
        raise StoreBusy("Another gitstate process is using the store. Try again.")
    try:
        head = restore_branch(vault)
        tips = [head] if head else []
        damaged = damaged_objects(objects, tips)
        if not damaged:
            return ["Pointed the branch at its last known commit."]
        shutil.copytree(objects.folder, f"{layout.kept}/damaged/{time.time_ns()}")
        while damaged and restore_objects(vault, damaged, donor):
            damaged = damaged_objects(objects, tips)
            done = ["Restored objects from the working files, the backups or the remote."]
        keep_stashes(vault)
        salvage = Salvage(vault)
        moved = {}
        for ref in refs.ref_names(layout.git_dir):
            if (old := vault.repo.ref(ref)) and (objects.find(old) or (COMMIT,))[0] == COMMIT:
                moved[ref] = salvage.of(old)
        objects.flush()
        for ref, commit in moved.items():
            vault.repo.set_ref(ref, commit) if commit else refs.delete_ref(layout.git_dir, ref)
        if salvage.dropped:
            done.append(f"Left out {counted(salvage.dropped, 'commit')} beyond repair; the latest states are intact.")
        keep_reachable(vault)
        clear_journal(layout.journal)
        return done
    finally:
        lock.release()
