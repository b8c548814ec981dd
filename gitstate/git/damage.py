"""Finding the objects that history needs and lacks, and rebuilding history around them."""

from collections.abc import Iterable
from contextlib import closing
from functools import cache
from itertools import pairwise

from gitstate.git import refs, trees
from gitstate.git.commits import amend_commit, read_commit, tagged_object
from gitstate.git.objects import BLOB, COMMIT, TAG, TREE, Objects, object_id
from gitstate.git.packs import Packs
from gitstate.git.repository import Repository
from gitstate.model.items import Items


def is_sound(objects: Objects, oid: str) -> bool:
    found = objects.find(oid)
    return found is not None and object_id(*found) == oid


def _ids_in(entries: Iterable[bytes]) -> list[str]:
    """Submodules aside."""
    return [raw[-20:].hex() for raw in entries if not raw.startswith(b"160000")]


def _entries(objects: Objects, oid: str) -> list[str]:
    """What a tree points to; nothing for a blob."""
    kind, data = objects.typed(oid)
    return _ids_in(trees.split_entries(data)) if kind == TREE else []


def damaged_objects(objects: Objects, tips: Iterable[str]) -> set[str]:
    """The objects that history needs and that are missing or corrupt. What lies behind one cannot be seen."""
    objects.forget()
    sound_blobs = {oid for oid, kind, data in objects.contents([BLOB]) if object_id(kind, data) == oid}
    damaged: set[str] = set()
    seen: set[str] = set()
    last_root = None

    def is_new_and_sound(oid: str) -> bool:
        if oid in seen or oid in sound_blobs:
            return False
        seen.add(oid)
        if not is_sound(objects, oid):
            damaged.add(oid)
        return oid not in damaged

    commits = list(tips)
    while commits:
        if not is_new_and_sound(oid := commits.pop()):
            continue
        kind, data = objects.typed(oid)
        if kind != COMMIT:  # a ref may name a tag, or anything else
            commits += [tagged_object(data)] if kind == TAG else []
            continue
        commit = read_commit(objects, oid)
        commits += commit.parents
        if is_new_and_sound(commit.tree):
            # Successive roots share nearly all their entries.
            stack, last_root = _ids_in(trees.unequal_entries(objects, last_root, commit.tree)[1]), commit.tree
            while stack:
                if is_new_and_sound(oid := stack.pop()):
                    stack += _entries(objects, oid)
    return damaged


def has_a_damaged_pack(objects: Objects) -> bool:
    """Even where no ref reaches, damage stops packing and `git gc`."""
    with closing(Packs(objects.folder)) as packs:
        return not all(pack.is_intact() for pack in packs.refresh())


class Salvage:
    """History without the commits that are beyond repair. What those changed shows in the next whole one."""

    def __init__(self, repo: Repository) -> None:
        self._objects = repo.objects
        log = refs.logged_commits(repo.git_dir, repo.branch())
        self._logged_before = {later: earlier for later, earlier in pairwise(log) if later != earlier}
        self._is_whole = cache(self._check_tree)
        self._new_ids: dict[str, str | None] = {}
        self._left_out: set[str] = set()
        self.after_gaps: list[str] = []  # the new ids of the commits that lost a parent

    @property
    def dropped(self) -> int:
        return len(self._left_out)

    def _check_tree(self, oid: str) -> bool:
        if not is_sound(self._objects, oid):
            return False
        return all(map(self._is_whole, _entries(self._objects, oid)))

    def of(self, tip: str) -> str | None:
        objects, stack, opened = self._objects, [tip], set()
        while stack:
            oid = stack[-1]
            commit = read_commit(objects, oid) if is_sound(objects, oid) else None
            parents = commit.parents if commit else tuple(filter(None, [self._logged_before.get(oid)]))
            if oid not in opened:
                opened.add(oid)
                stack += [parent for parent in parents if parent not in opened and parent not in self._new_ids]
                continue
            stack.pop()
            if oid in self._new_ids:
                continue
            kept = list(Items(self._new_ids.get(parent) or "" for parent in parents))
            if not commit or not self._is_whole(commit.tree):
                self._new_ids[oid] = kept[0] if kept else None
                self._left_out.add(oid)
            else:
                new = oid if kept == list(parents) else amend_commit(objects, oid, commit.tree, kept, commit.message)
                self._new_ids[oid] = new
                if not self._left_out.isdisjoint(parents):
                    self.after_gaps.append(new)
        return self._new_ids[tip]
