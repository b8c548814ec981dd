"""Trees, kept as bytes: parsing all of a root with 1,000 projects costs more than the rest of a save."""

import re
from bisect import bisect_right, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git.objects import TREE, Objects

FILE, EXECUTABLE, FOLDER, SUBMODULE = 0o100644, 0o100755, 0o40000, 0o160000
_DEEPEST = 64
_MANY_ENTRIES = 20
_ENTRY = re.compile(rb"[0-7]+ [^\0]*\0.{20}", re.DOTALL)


class Entry(NamedTuple):
    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode in (FILE, EXECUTABLE)


class ChangedPath(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


def non_folder(entry: Entry | None) -> Entry | None:
    return entry if entry and entry.mode != FOLDER else None


def _folder_id(entry: Entry | None) -> str | None:
    return entry.id if entry and entry.mode == FOLDER else None


def split_entries(data: bytes) -> list[bytes]:
    return _ENTRY.findall(data)


class _Tree(NamedTuple):
    data: bytes = b""
    starts: Sequence[int] = (0,)  # of each entry, and then the end of the last

    def entry(self, index: int) -> bytes:
        return self.data[self.starts[index] : self.starts[index + 1]]


_large_trees: dict[str, _Tree] = {}


def _split(data: bytes) -> _Tree:
    raw = split_entries(data)
    starts = list(accumulate(map(len, raw), initial=0))
    return _Tree(data if starts[-1] == len(data) else b"".join(raw), starts)


def _read(objects: Objects, tree: str | None) -> _Tree:
    if tree is None:
        return _Tree()
    return _large_trees.get(tree) or _remember(tree, _split(objects.read(tree)))


def _remember(oid: str, tree: _Tree) -> _Tree:
    if len(tree.starts) > _MANY_ENTRIES:
        if len(_large_trees) >= 8:
            _large_trees.pop(list(_large_trees)[0], None)  # noqa: RUF015 (a copy: another thread may be adding)
        _large_trees[oid] = tree
    return tree


def first_difference(one: bytes, other: bytes, start: int = 0) -> int | None:
    """From `start` on, in two texts of one length."""
    view, end = memoryview(other), len(other)
    if one.endswith(view[start:]):
        return None
    while end - start > 1:
        middle = (start + end) // 2
        if one.startswith(view[start:middle], start):
            start = middle
        else:
            end = middle
    return start


def _with_other_ids(tree: _Tree, data: bytes) -> list[int] | None:
    """If `data` is the same tree but for some ids, as after nearly every save, the indexes of those entries."""
    if len(data) != len(tree.data) or len(tree.starts) < 2:
        return None
    if len(tree.starts) == 2:
        return [0] if data[:-20] == tree.data[:-20] else None
    indexes, start = [], 0
    while (place := first_difference(tree.data, data, start)) is not None:
        indexes.append(bisect_right(tree.starts, place) - 1)
        start = tree.starts[indexes[-1] + 1]
        if place < start - 20:
            return None
    return indexes


def _parse(raw: bytes) -> tuple[str, Entry]:
    mode, _, name = raw[:-21].partition(b" ")
    return name.decode(errors="surrogateescape"), Entry(int(mode, 8), raw[-20:].hex())


def _raw(name: str, entry: Entry) -> bytes:
    return b"%o %s\0%s" % (entry.mode, encode_path(name), bytes.fromhex(entry.id))


def _sort_key(raw: bytes) -> bytes:
    mode, _, name = raw[:-21].partition(b" ")
    return name + b"/" if mode == b"40000" else name


def encode_path(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def _position(tree: _Tree, name: str) -> int | None:
    encoded = encode_path(name)
    # Searching the bytes is quickest, but a match may lie inside another entry.
    place = tree.data.find(b" %s\0" % encoded)
    while place >= 0:
        index = bisect_right(tree.starts, place) - 1
        if tree.data.index(b" ", tree.starts[index]) == place:
            return index
        place = tree.data.find(b" %s\0" % encoded, place + 1)
    return None


def lookup(objects: Objects, tree: str | None, path: str) -> Entry | None:
    entry = Entry(FOLDER, tree) if tree else None
    for name in path.split("/"):
        folder = _read(objects, _folder_id(entry))
        index = _position(folder, name)
        entry = None if index is None else _parse(folder.entry(index))[1]
    return entry


def file_id(objects: Objects, tree: str | None, path: str) -> str | None:
    entry = lookup(objects, tree, path)
    return entry.id if entry and entry.is_file else None


def edit(objects: Objects, tree: str | None, changes: Mapping[str, Entry | None]) -> str:
    """A new tree with paths set, or removed where the entry is None."""
    return _edit(objects, tree, changes) or objects.add(TREE, b"")


def _edit(objects: Objects, tree: str | None, changes: Mapping[str, Entry | None]) -> str | None:
    here: dict[str, Entry | None] = {}
    below: dict[str, dict[str, Entry | None]] = {}
    for path, entry in changes.items():
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(name, {})[rest] = entry
        else:
            here[name] = entry
    for name, inner in below.items():
        old = _folder_id(lookup(objects, tree, name))
        if edited := _edit(objects, old, inner):
            here[name] = Entry(FOLDER, edited)
        elif old:
            here.setdefault(name, None)
    edited_tree = _with_entries(_read(objects, tree), here)
    if not edited_tree.data:
        return None
    oid = objects.add(TREE, edited_tree.data)
    _remember(oid, edited_tree)
    return oid


def _with_entries(tree: _Tree, changes: dict[str, Entry | None]) -> _Tree:
    if len(changes) == 1:
        [(name, entry)] = changes.items()
        if entry and (index := _position(tree, name)) is not None:
            new, view = _raw(name, entry), memoryview(tree.data)
            if new[:-20] == tree.entry(index)[:-20]:
                return _Tree(b"".join((view[: tree.starts[index]], new, view[tree.starts[index + 1] :])), tree.starts)
    names = set(map(encode_path, changes))
    kept = [raw for raw in split_entries(tree.data) if raw[:-21].partition(b" ")[2] not in names]
    for name, entry in changes.items():
        if entry:
            insort(kept, _raw(name, entry), key=_sort_key)
    return _Tree(b"".join(kept), list(accumulate(map(len, kept), initial=0)))


def differences(objects: Objects, old: str | None, new: str | None, prefix: str = "") -> Iterator[ChangedPath]:
    """Every path that differs between two trees, folders included."""
    if old == new:
        return
    if prefix.count("/") > _DEEPEST:
        raise DamagedStore(f"folders are nested more than {_DEEPEST} deep")
    before, after = (dict(map(_parse, raw)) for raw in unequal_entries(objects, old, new))
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        yield ChangedPath(prefix + name, was, now)
        if _folder_id(was) or _folder_id(now):
            yield from differences(objects, _folder_id(was), _folder_id(now), f"{prefix}{name}/")


def unequal_entries(objects: Objects, old: str | None, new: str | None) -> tuple[Iterable[bytes], Iterable[bytes]]:
    before, known = _read(objects, old), _large_trees.get(new or "")
    data = known.data if known else objects.read(new) if new else b""
    if new and (indexes := _with_other_ids(before, data)) is not None:
        after = known or _remember(new, _Tree(data, before.starts))
        return map(before.entry, indexes), map(after.entry, indexes)
    old_raw, new_raw = set(split_entries(before.data)), set(split_entries(data))
    return old_raw - new_raw, new_raw - old_raw


@lru_cache(1)  # the journal, the history and the projects each ask about a save's two trees
def changed_files(objects: Objects, old: str | None, new: str | None) -> Sequence[ChangedPath]:
    """Like `differences`, without the folders themselves."""
    changed = []
    for path, before, after in differences(objects, old, new):
        if non_folder(before) or non_folder(after):
            changed.append(ChangedPath(path, non_folder(before), non_folder(after)))
    return tuple(changed)


def files(objects: Objects, tree: str | None) -> dict[str, Entry]:
    return {path: entry for path, _, entry in changed_files(objects, None, tree) if entry}


def entries(objects: Objects, tree: str | None) -> dict[str, Entry]:
    return dict(map(_parse, split_entries(_read(objects, tree).data)))


def single_file_tree(name: str, blob: str) -> bytes:
    return _raw(name, Entry(FILE, blob))
