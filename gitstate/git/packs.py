"""Reading packs. dulwich applies the deltas; its own reader takes several times as long for each object."""

import mmap
import os
import sys
import zlib
from array import array
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha1
from io import FileIO
from typing import NamedTuple

from gitstate import disk

OFFSET_DELTA, ID_DELTA = 6, 7
INDEX_START = b"\xfftOc\0\0\0\2"
_FIRST_ID = 8 + 256 * 4
_FIRST_READ = 512  # most entries are whole in this
_CACHED_BYTES = 12 << 20
_LONGEST_CHAIN = 10_000

type Found = tuple[int, bytes]  # an object's kind and content


class BadPack(Exception):
    """An entry is cut short or corrupt."""


class Header(NamedTuple):
    kind: int  # OFFSET_DELTA for both sorts of delta
    size: int  # once inflated
    base: int  # the offset of a delta's base; else 0
    length: int  # of the header itself


if sys.platform == "win32":

    def _read_at(descriptor: int, length: int, offset: int) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

else:
    _read_at = os.pread


def _with_delta(base: bytes, delta: bytes) -> bytes:
    try:
        return b"".join(_delta_function()(base, delta))
    except Exception as error:  # dulwich has no one type for a corrupt delta
        raise BadPack from error


@cache
def _delta_function() -> Callable[[bytes, bytes], list[bytes]]:
    """Imported when first needed: a hook seldom meets a delta."""
    from dulwich.pack import apply_delta

    return apply_delta


def _numbers(data: bytes) -> array[int]:
    numbers = array("I", data)
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers


class Pack:
    """One pack and its index. The pack is read and not mapped, so a pass over all of it takes no memory."""

    def __init__(self, path: str, index: str = "") -> None:
        """`path` has no extension. Raises OSError or BadPack."""
        self.path = path
        with disk.patiently(FileIO, index or f"{path}.idx") as file:
            if file.read(len(INDEX_START)) != INDEX_START:
                raise BadPack
            self._index = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._ends = _numbers(self._index[8:_FIRST_ID].ljust(1024))  # by first byte, where its ids end
        self.count = self._ends[-1]
        if len(self._index) < _FIRST_ID + 28 * self.count + 40:
            self._index.close()
            raise BadPack
        self._file = disk.patiently(FileIO, f"{path}.pack")
        self._descriptor = self._file.fileno()
        self.size = os.fstat(self._descriptor).st_size

    def close(self) -> None:
        self._index.close()
        self._file.close()

    # An object's position is its place in the index, which is sorted by id. Its offset is its place in the pack.

    def position_of(self, raw_id: bytes) -> int | None:
        first = raw_id[0]
        low, high = self._ends[first - 1] if first else 0, self._ends[first]
        guess = low + (high - low) * raw_id[1] // 256  # ids are spread evenly
        for start, end in ((max(low, guess - 48), min(high, guess + 56)), (low, high)):
            place = self._index.find(raw_id, _FIRST_ID + 20 * start, _FIRST_ID + 20 * end)
            if place >= 0 and (place - _FIRST_ID) % 20 == 0:
                return (place - _FIRST_ID) // 20
        return None

    def id_at(self, position: int) -> bytes:
        return self._index[(start := _FIRST_ID + 20 * position) : start + 20]

    def checksum_at(self, position: int) -> int:
        return int.from_bytes(self._index[(start := _FIRST_ID + 20 * self.count + 4 * position) : start + 4])

    def offset_at(self, position: int) -> int:
        offset = int.from_bytes(self._index[(start := _FIRST_ID + 24 * self.count + 4 * position) : start + 4])
        if offset < 1 << 31:
            return offset
        return int.from_bytes(
            self._index[(start := _FIRST_ID + 28 * self.count + 8 * (offset - (1 << 31))) : start + 8]
        )

    def in_file_order(self) -> tuple[array[int], array[int]]:
        """Each entry's position, and its offset. The offsets end with that of the pack's checksum."""
        by_position = array("Q", map(self.offset_at, range(self.count)))
        positions = array("I", sorted(range(self.count), key=by_position.__getitem__))
        return positions, array("Q", [*map(by_position.__getitem__, positions), max(0, self.size - 20)])

    def is_intact(self) -> bool:
        """Whether it matches its own checksum."""
        hashed, end = sha1(usedforsecurity=False), max(0, self.size - 20)
        for offset in range(0, end, 1 << 20):
            hashed.update(self.bytes_at(offset, min(1 << 20, end - offset)))
        return hashed.digest() == self.bytes_at(end, 20)

    def bytes_at(self, offset: int, length: int) -> bytes:
        return _read_at(self._descriptor, length, offset)

    def header(self, offset: int, start: bytes) -> Header:
        """`start` is the first 40 bytes there, or more."""
        try:
            byte, length, base = start[0], 1, 0
            kind, size, shift = byte >> 4 & 7, byte & 15, 4
            while byte & 128:
                byte = start[length]
                size, shift, length = size | (byte & 127) << shift, shift + 7, length + 1
            if kind == OFFSET_DELTA:
                byte, distance = 128, -1
                while byte & 128:
                    byte = start[length]
                    distance, length = (distance + 1) << 7 | byte & 127, length + 1
                base = offset - distance
            elif kind == ID_DELTA:
                position = self.position_of(start[length : length + 20])
                kind, base, length = OFFSET_DELTA, 0 if position is None else self.offset_at(position), length + 20
        except IndexError as error:
            raise BadPack from error
        if not (base > 0 if kind == OFFSET_DELTA else 1 <= kind <= 4):
            raise BadPack
        return Header(kind, size, base, length)

    def entry(self, offset: int) -> tuple[Header, bytes]:
        """With its content or its delta."""
        start = _read_at(self._descriptor, _FIRST_READ, offset)
        header = self.header(offset, start)
        inflater = zlib.decompressobj()
        try:
            data, offset = inflater.decompress(start[header.length :]), offset + _FIRST_READ
            while not inflater.eof and len(data) <= header.size:
                if not (more := self.bytes_at(offset, min(header.size - len(data) + _FIRST_READ, self.size))):
                    break
                data, offset = data + inflater.decompress(more), offset + len(more)
        except zlib.error as error:
            raise BadPack from error
        if not inflater.eof or len(data) != header.size:
            raise BadPack
        return header, data

    def contents(self, kinds: Collection[int], known: Container[str] = ()) -> Iterator[tuple[str, int, bytes]]:
        """The id, kind and content of each object of these kinds, less any that are corrupt or `known`.

        Each delta comes right after its base, so every entry is inflated only once.
        """
        positions, offsets = self.in_file_order()
        # Entries are numbered in file order. Each has a list of the deltas against it: `first_delta` starts that list,
        # `next_delta` continues it, and -1 ends it. Arrays take a tenth of the memory that lists would.
        first_delta, next_delta = array("i", [-1]) * (self.count + 1), array("i", [-1]) * self.count
        wholes = array("I")
        for number in range(self.count):
            with suppress(BadPack):
                kind, _, base, _ = self.header(offsets[number], self.bytes_at(offsets[number], 40))
                if base:
                    base_number = min(bisect_left(offsets, base), self.count)
                    next_delta[number], first_delta[base_number] = first_delta[base_number], number
                elif kind in kinds:
                    wholes.append(number)
        for whole in wholes:
            stack = [(whole, 0, b"")]  # an entry, with its base's kind and content if it is a delta
            while stack:
                number, kind, base_data = stack.pop()
                if kind and next_delta[number] >= 0:
                    stack.append((next_delta[number], kind, base_data))
                oid = self.id_at(positions[number]).hex()
                if oid in known and first_delta[number] < 0:
                    continue
                try:
                    header, data = self.entry(offsets[number])
                    data = _with_delta(base_data, data) if kind else data
                except BadPack:
                    continue
                kind = kind or header.kind
                if oid not in known:
                    yield oid, kind, data
                if first_delta[number] >= 0:
                    stack.append((first_delta[number], kind, data))


class Packs:
    """All the packs of one folder of objects."""

    def __init__(self, folder: str) -> None:
        self._folder = f"{folder}/pack"
        self.opened: list[Pack] = []  # the one that last had an object comes first
        self.has_unreadable = False
        self._cache: OrderedDict[tuple[Pack, int], Found] = OrderedDict()
        self._cached_bytes = 0

    def close(self) -> None:
        for pack in self.opened:
            pack.close()
        self.opened, self.has_unreadable, self._cached_bytes = [], False, 0
        self._cache.clear()

    def refresh(self) -> list[Pack]:
        """Open those that are new, and close those that are gone. Returns the new ones."""
        paths = {f"{self._folder}/{name[:-4]}" for name in disk.names_in(self._folder) if name.endswith(".idx")}
        if any(pack.path not in paths for pack in self.opened):
            self.close()
        new = []
        for path in sorted(paths.difference(pack.path for pack in self.opened)):
            try:
                new.append(Pack(path))
            except FileNotFoundError:  # a repack has just removed it
                continue
            except BadPack:
                self.has_unreadable = True
        self.opened += new
        return new

    def find(self, oid: str, among: list[Pack] | None = None) -> Found | None:
        """By default, among those that are open. None if there is no sound copy."""
        if len(raw_id := bytes.fromhex(oid)) != 20:
            return None
        for pack in self.opened if among is None else among:
            if (position := pack.position_of(raw_id)) is not None:
                try:
                    found = self.read(pack, pack.offset_at(position))
                except BadPack:
                    continue
                if pack is not self.opened[0]:
                    self.opened.remove(pack)
                    self.opened.insert(0, pack)
                return found
        return None

    def read(self, pack: Pack, offset: int) -> Found:
        """Raises BadPack."""
        deltas: list[tuple[int, bytes]] = []
        while (found := self._cache.get((pack, offset))) is None:
            header, data = pack.entry(offset)
            if not header.base:
                found = self._keep(pack, offset, (header.kind, data))
                break
            if len(deltas) > _LONGEST_CHAIN:
                raise BadPack
            deltas.append((offset, data))
            offset = header.base
        for offset, delta in reversed(deltas):
            found = self._keep(pack, offset, (found[0], _with_delta(found[1], delta)))
        return found

    def _keep(self, pack: Pack, offset: int, found: Found) -> Found:
        self._cache[pack, offset] = found
        self._cached_bytes += len(found[1]) + _FIRST_READ
        while self._cached_bytes > _CACHED_BYTES:
            self._cached_bytes -= len(self._cache.popitem(last=False)[1][1]) + _FIRST_READ
        return found
