"""git's index, changed an entry at a time: dulwich takes 19 ms to parse and rewrite one of 1,000 files."""

import os
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from hashlib import sha1
from io import BytesIO

from gitstate import disk
from gitstate.git.trees import Entry, encode_path

_HEADER = struct.Struct(">4sLL")
_ENTRY = struct.Struct(">10L20sH")
_EXTENDED = 0x40


def _checksum(data: bytes) -> bytes:
    return sha1(data, usedforsecurity=False).digest()


def _path_of(raw: bytes) -> bytes:
    return raw[_ENTRY.size + (2 if raw[60] & _EXTENDED else 0) :].rstrip(b"\0")


def _pack(path: bytes, entry: Entry, status: os.stat_result | None) -> bytes:
    fields = [0] * 10  # without a status, git compares the content and fills it in
    if status:
        times = (*divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9))
        fields = [*times, status.st_dev, status.st_ino, 0, status.st_uid, status.st_gid, status.st_size]
    fields[6] = entry.mode
    raw = _ENTRY.pack(*(field & 0xFFFFFFFF for field in fields), bytes.fromhex(entry.id), min(len(path), 0xFFF)) + path
    return raw + bytes(8 - len(raw) % 8)


def _split(data: bytes) -> tuple[int, list[bytes]] | None:
    """The version and raw entries; None if the index is damaged or needs an extension to be understood."""
    if len(data) < 32 or data[:4] != b"DIRC" or data[-20:] not in (_checksum(data[:-20]), bytes(20)):
        return None
    _, version, count = _HEADER.unpack_from(data)
    if version == 4:
        return _split(_as_version_3(data))
    entries, offset = [], _HEADER.size
    for _ in range(count):
        name_end = data.index(b"\0", offset + _ENTRY.size + (2 if data[offset + 60] & _EXTENDED else 0))
        end = offset + ((name_end - offset + 8) & ~7)
        entries.append(data[offset:end])
        offset = end
    # Extensions named in capitals are caches, which an edit would make stale: they are dropped.
    while offset < len(data) - 20:
        if not data[offset : offset + 1].isupper():
            return None
        offset += 8 + int.from_bytes(data[offset + 4 : offset + 8])
    return version, entries


def _as_version_3(data: bytes) -> bytes:
    from dulwich.index import read_index, write_index

    converted = BytesIO()
    write_index(converted, list(read_index(BytesIO(data))), version=3)
    return converted.getvalue() + bytes(20)


def _entries_for(files: Mapping[str, Entry]) -> list[bytes]:
    return sorted((_pack(encode_path(path), entry, None) for path, entry in files.items()), key=_path_of)


def _joined(version: int, entries: list[bytes]) -> bytes:
    body = _HEADER.pack(b"DIRC", version, len(entries)) + b"".join(entries)
    return body + _checksum(body)


class Index:
    def __init__(self, path: str) -> None:
        self.path = path
        self._last: tuple[bytes, int, list[bytes]] = (b"", 2, [])

    def is_sound(self) -> bool:
        return _split(disk.read(self.path) or b"") is not None

    def blob_of(self, path: str) -> str | None:
        """What is staged at a path."""
        _, entries = _split(disk.read(self.path) or b"") or (2, [])
        name = encode_path(path)
        found = entries[bisect_left(entries, name, key=_path_of) : bisect_right(entries, name, key=_path_of)]
        return _ENTRY.unpack_from(found[0])[10].hex() if found else None

    def edited(
        self,
        changes: Mapping[str, tuple[Entry | None, os.stat_result | None]],
        committed: Callable[[], Mapping[str, Entry]],
    ) -> bytes:
        """The index with paths set or removed. One that cannot be read is rebuilt from the `committed` files."""
        data = disk.read(self.path) or b""
        parsed = self._last[1:] if data and data == self._last[0] else _split(data)
        parsed = parsed or (2, _entries_for(committed()))
        version, entries = parsed[0], list(parsed[1])
        for path, (entry, status) in changes.items():
            name = encode_path(path)
            span = slice(bisect_left(entries, name, key=_path_of), bisect_right(entries, name, key=_path_of))
            entries[span] = [_pack(name, entry, status)] if entry else []
        self._last = (_joined(version, entries), version, entries)
        return self._last[0]

    def rebuilt(self, committed: Mapping[str, Entry]) -> bytes:
        return _joined(2, _entries_for(committed))
