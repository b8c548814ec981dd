"""Pack deltas between versions of one path.

Trees change by whole entries and states by whole texts, so matching those is far quicker than
dulwich's byte-wise search.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from gitstate.git.objects import TREE, Objects
from gitstate.git.trees import split_entries

if TYPE_CHECKING:
    from dulwich.pack import UnpackedObject

# Every 24th version is a delta against the 24th before it, so a whole copy is needed only once in 576 versions
# and no chain is longer than 48.
_STRIDE = 24
_LONGEST_COPY = 0xFFFF
_LONGEST_INSERT = 0x7F
_SMALLEST_DELTA = 64
_UP_TO_A_QUOTE = re.compile(rb'[^"]*"|[^"]+')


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


def pack_records(objects: Objects, versions: Iterable[str], known: str | None = None) -> Iterator["UnpackedObject"]:
    """Successive versions of one path as pack records. The first is a delta against `known`, if the reader has one."""
    from dulwich.pack import UnpackedObject

    previous = landmark = (known, _pieces(*objects.typed(known))) if known else None
    for number, oid in enumerate(versions, 1 if known else 0):
        kind, data = objects.typed(oid)
        current = oid, _pieces(kind, data)
        base = landmark if number % _STRIDE == 0 else previous
        if number % _STRIDE**2 == 0:
            base = None
        base_id = None
        change = delta(base[1], current[1]) if base and len(data) > _SMALLEST_DELTA else data
        if base and len(change) < len(data) * 0.8:
            base_id, data = bytes.fromhex(base[0]), change
        yield UnpackedObject(kind, sha=bytes.fromhex(oid), delta_base=base_id, decomp_chunks=[data])
        previous = current
        if number % _STRIDE == 0:
            landmark = current
