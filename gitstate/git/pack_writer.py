"""Writing one pack with its index, durably."""

import filecmp
import os
import zlib
from array import array
from collections.abc import Callable
from hashlib import file_digest, sha1
from itertools import accumulate
from typing import Self

from gitstate import disk
from gitstate.git.packs import INDEX_START, OFFSET_DELTA, Pack

# Deflating fewer bytes than this saves less than its own framing costs.
_SMALLEST_DEFLATED = 64


def _header(kind: int, size: int, distance: int) -> bytes:
    header = bytearray([kind << 4 | size & 15])
    size >>= 4
    while size:
        header[-1] |= 128
        header.append(size & 127)
        size >>= 7
    if kind != OFFSET_DELTA:
        return bytes(header)
    backwards = bytearray([distance & 127])
    while distance := distance >> 7:
        distance -= 1
        backwards.append(128 | distance & 127)
    return bytes(header + backwards[::-1])


def _deflated(data: bytes) -> bytes:
    if len(data) < _SMALLEST_DEFLATED:  # one stored block; zlib takes longer to set up than all the rest
        length = len(data) | (len(data) ^ 0xFFFF) << 16
        return b"\x78\x01\x01" + length.to_bytes(4, "little") + data + zlib.adler32(data).to_bytes(4)
    return zlib.compress(data)


class PackWriter:
    """Nothing has a pack's name before `finish`. Leaving the `with` block removes what was not finished."""

    def __init__(self, objects_folder: str) -> None:
        self._folder = f"{objects_folder}/pack"
        disk.make_folder(self._folder)
        self._temporary = f"{self._folder}/tmp_gitstate_{os.urandom(6).hex()}"
        self._file = open(f"{self._temporary}.pack", "w+b")  # noqa: SIM115 (closed on leaving)
        self._end = self._file.write(bytes(12))
        self._entries: list[bytes] = []  # each is an id, a checksum and an offset, so that they sort by id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._file.close()
        finally:
            disk.remove(f"{self._temporary}.pack")
            disk.remove(f"{self._temporary}.index")

    def add(self, raw_id: bytes, kind: int, data: bytes, base: int = 0) -> int:
        """With the offset of a `base`, the data is a delta. Returns the entry's offset."""
        return self.add_deflated(raw_id, kind, len(data), _deflated(data), base)

    def add_deflated(self, raw_id: bytes, kind: int, size: int, deflated: bytes, base: int = 0) -> int:
        offset = self._end
        entry = _header(OFFSET_DELTA if base else kind, size, offset - base) + deflated
        self._end += self._file.write(entry)
        self._entries.append(raw_id + zlib.crc32(entry).to_bytes(4) + offset.to_bytes(8))
        return offset

    def _index(self, checksum: bytes) -> bytes:
        self._entries.sort()
        counts = array("I", [0]) * 256
        ids, checksums, offsets, far_offsets = bytearray(), bytearray(), bytearray(), bytearray()
        for entry in self._entries:
            counts[entry[0]] += 1
            ids += entry[:20]
            checksums += entry[20:24]
            if entry[24:] < (1 << 31).to_bytes(8):
                offsets += entry[28:]
            else:
                offsets += (1 << 31 | len(far_offsets) // 8).to_bytes(4)
                far_offsets += entry[24:]
        ends = b"".join(end.to_bytes(4) for end in accumulate(counts))
        index = b"".join([INDEX_START, ends, ids, checksums, offsets, far_offsets, checksum])
        return index + sha1(index, usedforsecurity=False).digest()

    def finish(self, check: Callable[[Pack], None] = lambda _: None) -> str:
        """`check` may read the pack, and raise. Returns its path without the extension."""
        file = self._file
        file.seek(0)
        file.write(b"PACK\0\0\0\2" + len(self._entries).to_bytes(4))
        file.seek(0)
        checksum = file_digest(file, lambda: sha1(usedforsecurity=False)).digest()
        file.write(checksum)
        file.flush()
        disk.flush(file.fileno())
        file.close()
        disk.write(f"{self._temporary}.index", self._index(checksum), mode=0o666)
        pack = Pack(self._temporary, index=f"{self._temporary}.index")
        try:
            check(pack)
        finally:
            pack.close()
        name = f"{self._folder}/pack-{checksum.hex()}"
        # The index goes last: readers ignore a pack that has none. A file of that name may be there, even damaged.
        for new, final in ((f"{self._temporary}.pack", f"{name}.pack"), (f"{self._temporary}.index", f"{name}.idx")):
            if not os.path.exists(final) or not filecmp.cmp(new, final, shallow=False):
                disk.rename(new, final)
        disk.flush_folder(self._folder)
        return name
