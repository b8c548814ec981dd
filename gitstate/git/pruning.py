"""Destroying the objects that no ref reaches. What is kept is copied as it is packed, deltas and all."""

import os
import shutil
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git.ancestry import parents_first
from gitstate.git.changes import with_parents_trees
from gitstate.git.commits import annotated_tags, peel
from gitstate.git.objects import Objects, object_id
from gitstate.git.pack_writer import PackWriter
from gitstate.git.packing import discard
from gitstate.git.packs import BadPack, Pack
from gitstate.git.repository import Repository
from gitstate.git.trees import FOLDER, SUBMODULE, split_entries, unequal_entries


def _reachable(repo: Repository, is_known: Callable[[str], bool] = lambda _: False) -> set[bytes]:
    """Raw ids, which take half the memory. A commit that is known is known with all its history."""
    objects, tips = repo.objects, list(repo.tips().values())
    found = set(map(bytes.fromhex, annotated_tags(objects, tips)))
    commits = parents_first(objects, (peel(objects, tip) for tip in tips), is_known)[::-1]
    letting_go = (commits.pop() for _ in range(len(commits)))  # so that they shrink as `found` grows
    for commit, parents_tree in with_parents_trees(objects, letting_go):
        found.update((bytes.fromhex(commit.id), bytes.fromhex(commit.tree)))
        waiting = list(unequal_entries(objects, parents_tree, commit.tree)[1])
        while waiting:
            entry = waiting.pop()
            mode, raw_id = int(entry.partition(b" ")[0], 8), entry[-20:]
            if raw_id not in found and mode != SUBMODULE:
                found.add(raw_id)
                waiting += split_entries(objects.read(raw_id.hex())) if mode == FOLDER else ()
    return found


def _reachable_beyond(repo: Repository, path: str) -> set[bytes]:
    """What is not in a pack of whole histories."""
    with closing(Pack(path)) as pack:
        found = _reachable(repo, lambda oid: pack.position_of(bytes.fromhex(oid)) is not None)
        return {raw_id for raw_id in found if pack.position_of(raw_id) is None}


def _add_whole(writer: PackWriter, objects: Objects, raw_id: bytes) -> int:
    kind, data = objects.typed(raw_id.hex())
    if object_id(kind, data) != raw_id.hex():
        raise DamagedStore(f"object {raw_id.hex()} does not match its id")
    return writer.add(raw_id, kind, data)


def _copy_entries(writer: PackWriter, objects: Objects, pack: Pack, wanted: set[bytes]) -> None:
    """This takes what it copies out of `wanted`. A delta adds only bytes of its own object, so it leaks nothing."""
    positions, offsets = pack.in_file_order()
    new_offsets = array("Q", [0]) * (pack.count + 1)
    for number, position in enumerate(positions):
        if (raw_id := pack.id_at(position)) not in wanted:
            continue
        entry = pack.bytes_at(offsets[number], max(0, offsets[number + 1] - offsets[number]))
        try:
            kind, size, old_base, length = pack.header(offsets[number], entry)
        except BadPack:
            continue
        base_number = min(bisect_left(offsets, old_base), pack.count)
        base = new_offsets[base_number] if old_base else 0  # 0 too if the base was not copied
        # As in git, the index's checksum vouches for an entry that is copied as it is.
        if zlib.crc32(entry) == pack.checksum_at(position) and (base or not old_base):
            new_offsets[number] = writer.add_deflated(raw_id, kind, size, entry[length:], base)
        else:  # its base goes, or the sound copy is elsewhere
            new_offsets[number] = _add_whole(writer, objects, raw_id)
        wanted.remove(raw_id)


def _repack(objects: Objects, wanted: set[bytes], packs: Iterable[str]) -> str:
    with PackWriter(objects.folder) as writer:
        for path in packs:
            try:
                pack = Pack(path)
            except FileNotFoundError, BadPack:  # its objects are then read wherever they are now
                continue
            try:
                _copy_entries(writer, objects, pack, wanted)
            finally:
                pack.close()
        for raw_id in sorted(wanted):
            _add_whole(writer, objects, raw_id)
        objects.close()  # Windows cannot replace a damaged pack of the same name while it is open
        return writer.finish()


def keep_only_reachable(
    repo: Repository, at_the_end: Callable[[], AbstractContextManager[object]] = nullcontext
) -> None:
    """Others may go on committing, except within `at_the_end`, which is short."""
    objects, folder = repo.objects, f"{repo.objects.folder}/pack"
    # Listed first, so that what is added meanwhile is not among them. Derived indexes and temporary files go too.
    loose, doomed = list(objects.loose_ids()), [f"{folder}/{name}" for name in disk.names_in(folder)]
    temporaries = [f"{objects.folder}/{name}" for name in disk.names_in(objects.folder) if name.startswith("tmp_")]
    kept = [_repack(objects, _reachable(repo), [path[:-4] for path in doomed if path.endswith(".idx")])]
    with at_the_end():
        # A new commit may use an old object that nothing reached before.
        if later := _reachable_beyond(repo, kept[0]):
            kept.append(_repack(objects, later, []))
        objects.forget()
        for path in sorted(doomed + temporaries, key=lambda path: not path.endswith(".idx")):  # an index goes first
            if os.path.isdir(path):
                disk.remove_tree(path)
            elif not path.startswith(tuple(kept)):
                disk.remove(path)
        shutil.rmtree(f"{objects.folder}/info/commit-graphs", ignore_errors=True)
        for name in ("commit-graph", "packs", "alternates"):
            disk.remove(f"{objects.folder}/info/{name}")
        discard(objects, loose, [])
