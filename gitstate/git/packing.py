"""Packing loose objects and small packs into packs with deltas. No object is ever dropped, reachable or not."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, annotated_tags, read_commit, tree_of
from gitstate.git.deltas import pack_records
from gitstate.git.objects import BLOB, COMMIT, TAG, TREE, Objects, object_id
from gitstate.git.pack_writer import PackWriter
from gitstate.git.packs import BadPack, Pack
from gitstate.git.trees import FOLDER, SUBMODULE, ChangedPath, Entry, differences

if TYPE_CHECKING:
    from dulwich.pack import UnpackedObject

# Packs are not combined beyond this many objects, which bounds the memory and time of one run.
LARGEST_PACK = 100_000
_MOST_LOOSE = 1200
_MOST_SMALL_PACKS = 16
_MOST_PENDING = 2000
_MOST_COPIED_LOOSE = 100
_ABANDONED_SECONDS = 3600


class Lineage(NamedTuple):
    """Successive versions of one path, and the version before them."""

    versions: list[str]
    known: str | None = None


def _brought_by(objects: Objects, commit: Commit) -> list[ChangedPath]:
    """The trees and blobs that a commit has and its first parent may lack."""
    parent = tree_of(objects, commit.parents[0]) if commit.parents else None
    root = ChangedPath("", Entry(FOLDER, parent) if parent else None, Entry(FOLDER, commit.tree))
    changes = (root, *differences(objects, parent, commit.tree))
    return [each for each in changes if each.new and each.new != each.old and each.new.mode != SUBMODULE]


def lineages(objects: Objects, commits: Iterable[Commit], *, whole: bool = True) -> list[Lineage]:
    """The objects that commits (parents first) bring, each once, grouped by path.

    Pass `whole=False` where some may be abandoned commits, whose trees git has pruned.
    """
    by_path: dict[tuple[str, int], Lineage] = {}
    ids, seen = [], set()
    for commit in commits:
        ids.append(commit.id)
        try:
            brought = _brought_by(objects, commit)
        except DamagedStore:
            if whole:
                raise
            continue
        for path, old, new in brought:
            if new and new.id not in seen:
                seen.add(new.id)
                known = old.id if old and old.mode == new.mode and old.id not in seen else None
                by_path.setdefault((path, new.mode), Lineage([], known)).versions.append(new.id)
    # A base that is itself in the pack could form a cycle.
    paths = (Lineage(versions, None if known in seen else known) for versions, known in by_path.values())
    return [Lineage(ids), *paths]


def thin_pack(objects: Objects, commits: list[Commit], tips: list[str]) -> tuple[int, Iterator[UnpackedObject]]:
    """The count and records of a pack for a reader who has the commits' other ancestors. `tips` may be tags."""
    from dulwich.pack import UnpackedObject

    groups = [*lineages(objects, commits), Lineage(annotated_tags(objects, tips))]
    records = (
        UnpackedObject(
            kind, sha=bytes.fromhex(oid), delta_base=bytes.fromhex(base) if base else None, decomp_chunks=[data]
        )
        for group in groups
        for oid, kind, data, base in pack_records(objects, *group)
    )
    return sum(len(group.versions) for group in groups), records


def write_pack(objects: Objects, groups: list[list[str]], destination: Objects | None = None) -> str:
    """Write a durable, verified pack of groups of similar objects. Returns its path without the extension."""
    with PackWriter((destination or objects).folder) as writer:
        for group in groups:
            offsets: dict[str | None, int] = {None: 0}
            for oid, kind, data, base in pack_records(objects, group):
                offsets[oid] = writer.add(bytes.fromhex(oid), kind, data, offsets[base])
        return writer.finish(_verify)


def _verify(pack: Pack) -> None:
    """The other copies are about to be deleted, so every object is read back and hashed first."""
    if sum(object_id(kind, data) == oid for oid, kind, data in pack.contents((COMMIT, TREE, BLOB, TAG))) != pack.count:
        raise DamagedStore("an object does not match its id")


def pack_objects(objects: Objects, ids: Collection[str], commits: list[Commit]) -> str:
    """Pack exactly `ids`. `commits`, those among them, tell which objects are versions of one path."""
    return _pack_in_groups(objects, ids, [group.versions for group in lineages(objects, commits, whole=False)])


def _pack_in_groups(objects: Objects, ids: Collection[str], oldest_first: list[list[str]]) -> str:
    left = set(ids)
    groups = []
    for versions in oldest_first:
        # Newest first: it is read most, so it gets the whole copy.
        groups.append([oid for oid in reversed(versions) if oid in left])
        left.difference_update(versions)
    return write_pack(objects, groups + [[oid] for oid in sorted(left)])


def spill(objects: Objects, least: int = _MOST_PENDING) -> None:
    """Write the pending objects as a pack once there are many, which bounds the memory of a long rewrite."""
    if len(objects.pending) >= least:
        commits, with_more, since_the_last = [], [], 0
        for oid, (kind, _) in objects.pending.items():
            since_the_last += 1
            if kind == COMMIT:
                commits.append(commit := read_commit(objects, oid))
                # Most of a purge's commits bring only a new root, and those need not be compared with their parents.
                with_more += [commit] if since_the_last > 2 else []
                since_the_last = 0
        roots = list(dict.fromkeys(commit.tree for commit in commits))
        by_path = [group.versions for group in lineages(objects, with_more, whole=False)]
        _pack_in_groups(objects, objects.pending.keys(), [[commit.id for commit in commits], roots, *by_path])
        objects.pending.clear()


def store_pending(objects: Objects) -> None:
    """Durably: as a pack, or if they are few, loose."""
    spill(objects, _MOST_COPIED_LOOSE)
    objects.flush()


def copy_commits(source: Objects, destination: Objects, commits: list[Commit], tips: list[str]) -> None:
    """Durably copy what commits bring to a repository that has their other ancestors. `tips` may be tags."""
    groups = [annotated_tags(source, tips), *(group.versions for group in lineages(source, commits))]
    if sum(map(len, groups)) > _MOST_COPIED_LOOSE:
        write_pack(source, [group[::-1] for group in groups], destination)
    else:
        for oid in chain.from_iterable(reversed(groups)):
            if destination.add(*source.typed(oid)) != oid:
                raise DamagedStore(f"object {oid} does not match its id")
        destination.flush()


def needs_compacting(objects: Objects) -> bool:
    """Judged, as git does, from a sample of the loose objects' folders."""
    sample = sum(len(disk.names_in(f"{objects.folder}/{digit}7")) for digit in "0123456789abcdef")
    return sample * 16 >= _MOST_LOOSE or sum(size < 200 for size in pack_sizes(objects).values()) >= _MOST_SMALL_PACKS


def pack_sizes(objects: Objects) -> dict[str, int]:
    """The object count of each pack that may be replaced, by path without the extension."""
    folder = f"{objects.folder}/pack"
    names = set(disk.names_in(folder))
    sizes = {}
    for name in names:
        stem = name.removesuffix(".idx")
        # git has its own plans for kept and cruft packs, and a multi-pack index would go stale.
        is_gits = names & {f"{stem}.keep", f"{stem}.mtimes", "multi-pack-index"}
        if stem != name and f"{stem}.pack" in names and not is_gits:
            with suppress(FileNotFoundError), open(f"{folder}/{name}", "rb") as file:
                fan_out = file.read(8 + 256 * 4)  # its last number counts all the objects
                sizes[f"{folder}/{stem}"] = int.from_bytes(fan_out[-4:])
    return sizes


def _ids_in(path: str) -> list[str]:
    with closing(Pack(path)) as pack:
        return [pack.id_at(position).hex() for position in range(pack.count)]


def compact(objects: Objects) -> None:
    """Pack the loose objects together with the smallest packs, so that pack sizes at least double."""
    loose = [oid for oid in objects.loose_ids() if objects.read_loose(oid)][:LARGEST_PACK]
    ids, absorbed = set(loose), []
    for pack, size in sorted(pack_sizes(objects).items(), key=lambda item: item[1]):
        if size > max(2 * len(ids), 200) or len(ids) + size > LARGEST_PACK:
            break
        with suppress(FileNotFoundError, BadPack):  # `git gc` took it, or it is not one to touch
            ids.update(_ids_in(pack))
            absorbed.append(pack)
    if not loose and len(absorbed) < 2:
        return
    commits = {oid for oid in ids if objects.typed(oid)[0] == COMMIT}
    tips = sorted(commits, key=lambda oid: (-read_commit(objects, oid).order, oid))
    ordered = parents_first(objects, tips, lambda oid: oid not in commits)
    kept = pack_objects(objects, ids, ordered)
    discard(objects, loose, [pack for pack in absorbed if pack != kept])


def discard(objects: Objects, loose: Iterable[str], packs: Iterable[str]) -> None:
    objects.close()
    for pack in packs:
        with suppress(PermissionError):  # mapped by another process on Windows; the next run takes it
            for extension in ("idx", "pack", "rev", "bitmap", "mtimes", "keep"):
                disk.remove(f"{pack}.{extension}")
    for oid in loose:
        with suppress(PermissionError):  # likewise
            disk.remove(objects.loose_path(oid))
    for folder in (objects.folder, f"{objects.folder}/pack"):
        for name in disk.names_in(folder):
            path = f"{folder}/{name}"
            with suppress(OSError):
                if len(name) == 2:  # a folder of loose objects, which goes only if it is empty
                    os.rmdir(path)
                elif name.startswith("tmp_") and os.stat(path).st_mtime < time.time() - _ABANDONED_SECONDS:
                    disk.remove(path)
