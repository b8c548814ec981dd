"""Trees, kept as raw entries: parsing all of a root with 1,000 projects costs more than the rest of a save."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git.objects import TREE, Objects

FILE, EXECUTABLE, FOLDER = 0o100644, 0o100755, 0o40000
_DEEPEST = 64
_STRETCH = 32
_ENTRY = re.compile(rb"[0-7]+ [^\0]*\0.{20}", re.DOTALL)
_split_roots: dict[str, list[bytes]] = {}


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


def _raw_entries(objects: Objects, tree: str | None) -> list[bytes]:
    if tree is None:
        return []
    return _split_roots.get(tree) or _remember(tree, split_entries(objects.read(tree)))


def _remember(tree: str, raw: list[bytes]) -> list[bytes]:
    if len(raw) > 20:
        if len(_split_roots) >= 8:
            _split_roots.pop(list(_split_roots)[0], None)  # noqa: RUF015 (a copy: another thread may be adding)
        _split_roots[tree] = raw
    return raw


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


def _position(raw: list[bytes], name: str) -> int | None:
    for key in (encode_path(name) + b"/", encode_path(name)):
        index = bisect_left(raw, key, key=_sort_key)
        if index < len(raw) and _sort_key(raw[index]) == key:
            return index
    return None


def lookup(objects: Objects, tree: str | None, path: str) -> Entry | None:
    entry = Entry(FOLDER, tree) if tree else None
    for name in path.split("/"):
        raw = _raw_entries(objects, _folder_id(entry))
        index = _position(raw, name)
        entry = None if index is None else _parse(raw[index])[1]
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
    raw = list(_raw_entries(objects, tree))
    for name, entry in here.items():
        if (index := _position(raw, name)) is not None:
            del raw[index]
        if entry:
            new = _raw(name, entry)
            raw.insert(bisect_left(raw, _sort_key(new), key=_sort_key), new)
    if not raw:
        return None
    oid = objects.add(TREE, b"".join(raw))
    _remember(oid, raw)
    return oid


def differences(objects: Objects, old: str | None, new: str | None, prefix: str = "") -> Iterator[ChangedPath]:
    """Every path that differs between two trees, folders included."""
    if old == new:
        return
    if prefix.count("/") > _DEEPEST:
        raise DamagedStore(f"folders are nested more than {_DEEPEST} deep")
    old_raw, new_raw = _without_equal_ends(_raw_entries(objects, old), _raw_entries(objects, new))
    before, after = dict(map(_parse, old_raw - new_raw)), dict(map(_parse, new_raw - old_raw))
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        yield ChangedPath(prefix + name, was, now)
        yield from differences(objects, _folder_id(was), _folder_id(now), f"{prefix}{name}/")


def _without_equal_ends(old: list[bytes], new: list[bytes]) -> tuple[set[bytes], set[bytes]]:
    """Most changes are to one entry among many, so equal stretches are passed over whole."""
    start, old_end, new_end = 0, len(old), len(new)

    def are_equal(old_start: int, new_start: int) -> bool:
        has_room = start + _STRETCH <= min(old_end, new_end)
        return has_room and old[old_start : old_start + _STRETCH] == new[new_start : new_start + _STRETCH]

    while are_equal(start, start):
        start += _STRETCH
    while are_equal(old_end - _STRETCH, new_end - _STRETCH):
        old_end, new_end = old_end - _STRETCH, new_end - _STRETCH
    return set(old[start:old_end]), set(new[start:new_end])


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
    return dict(map(_parse, _raw_entries(objects, tree)))


def single_file_tree(name: str, blob: str) -> bytes:
    return _raw(name, Entry(FILE, blob))
