"""Pack deltas between versions of one path.

Trees change by whole entries and states by whole texts, so matching those is far quicker than
dulwich's byte-wise search.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from gitstate.git.objects import TREE, Objects
from gitstate.git.trees import first_difference, split_entries

# Every 24th version is a delta against the 24th before it, so a whole copy is needed only once in 576 versions
# and no chain is longer than 48.
_STRIDE = 24
_LONGEST_COPY = 0xFFFF
_LONGEST_INSERT = 0x7F
_SMALLEST_DELTA = 64
_MOST_PATCHES = 64
_UP_TO_A_QUOTE = re.compile(rb'[0-9a-f]{12} |[^"]*"|[^"]+')  # or one digest of a line of them


def _size(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _size(number >> 7)


def _copy(start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _LONGEST_COPY):
        fields = offset.to_bytes(4, "little") + min(_LONGEST_COPY, end - offset).to_bytes(2, "little")
        yield bytes([0x80 | sum(1 << place for place, byte in enumerate(fields) if byte)]) + fields.replace(b"\0", b"")


def _insert(data: bytes) -> Iterator[bytes]:
    for offset in range(0, len(data), _LONGEST_INSERT):
        piece = data[offset : offset + _LONGEST_INSERT]
        yield bytes([len(piece)]) + piece


@lru_cache(4)  # each version is a target, and then the next one's base
def _pieces(kind: int, data: bytes) -> list[bytes]:
    if kind == TREE and sum(map(len, entries := split_entries(data))) == len(data):
        return entries
    # Cut at quotes, a text is found again when it gains a comma or moves to another list.
    return _UP_TO_A_QUOTE.findall(data) if data.startswith(b"{") else data.splitlines(keepends=True)


def _shared_run(base: list[bytes], start: int, target: list[bytes], position: int) -> int:
    """How many pieces agree from the two places on, found by doubling and halving."""
    shared, step = 0, 1
    limit = min(len(base) - start, len(target) - position)
    while step := min(step, limit - shared):
        if base[start + shared : start + shared + step] == target[position + shared : position + shared + step]:
            shared, step = shared + step, step * 2
        else:
            limit, step = shared + step - 1, step // 2
    return shared


def delta(base: list[bytes], target: list[bytes]) -> bytes:
    """git's delta from one list of pieces to another."""
    offsets = list(accumulate(map(len, base), initial=0))
    places = dict(zip(base, range(len(base)), strict=True))
    parts = [_size(offsets[-1]), _size(sum(map(len, target)))]
    literal: list[bytes] = []
    position = 0
    while position < len(target):
        start = places.get(target[position])
        if start is None:
            literal.append(target[position])
            position += 1
        else:
            run = _shared_run(base, start, target, position)
            parts += [*_insert(b"".join(literal)), *_copy(offsets[start], offsets[start + run])]
            literal.clear()
            position += run
    return b"".join([*parts, *_insert(b"".join(literal))])


def _patches(base: bytes, target: bytes) -> bytes | None:
    """A delta between two trees that differ in a few ids, found without splitting them."""
    if len(base) != len(target):
        return None
    parts, start = [_size(len(base)) * 2], 0
    for _ in range(_MOST_PATCHES):
        if (place := first_difference(base, target, start)) is None:
            return b"".join([*parts, *_copy(start, len(base))])
        parts += [*_copy(start, place), *_insert(target[place : place + 20])]
        start = min(place + 20, len(base))
    return None


class Record(NamedTuple):
    id: str
    kind: int
    data: bytes  # a delta, if it has a base
    base: str | None


def pack_records(objects: Objects, versions: Iterable[str], known: str | None = None) -> Iterator[Record]:
    """Successive versions of one path. The first is a delta against `known`, if the reader has one."""
    previous = landmark = (known, objects.read(known)) if known else None
    for number, oid in enumerate(versions, 1 if known else 0):
        kind, data = objects.typed(oid)
        base = landmark if number % _STRIDE == 0 else previous
        record = Record(oid, kind, data, None)
        if base and number % _STRIDE**2 and len(data) > _SMALLEST_DELTA:
            change = kind == TREE and _patches(base[1], data)
            change = change or delta(_pieces(kind, base[1]), _pieces(kind, data))
            if len(change) < len(data) * 0.8:
                record = Record(oid, kind, change, base[0])
        yield record
        previous = oid, data
        if number % _STRIDE == 0:
            landmark = previous
