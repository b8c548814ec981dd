"""The object database. Loose objects are written here, because dulwich's are not durable."""

import os
import zlib
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha1
from itertools import islice
from typing import IO, TYPE_CHECKING

from gitstate import disk
from gitstate.errors import DamagedStore, SyncFailure

if TYPE_CHECKING:
    from dulwich.object_store import DiskObjectStore

    from gitstate.disk.batch import Batch
    from gitstate.git.packs import Packs

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
_TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
_TYPES = {name: kind for kind, name in _TYPE_NAMES.items()}
_LARGEST_CACHED = 200_000
_READS_BETWEEN_RELEASES = 100


def _with_header(kind: int, data: bytes) -> bytes:
    return b"%s %d\0%s" % (_TYPE_NAMES[kind], len(data), data)


def _loose_form(kind: int, data: bytes) -> bytes:
    # A tree is mostly ids, which do not compress, and a small file takes a whole block anyway.
    return zlib.compress(_with_header(kind, data), 0 if kind == TREE or len(data) < 4000 else 1)


def object_id(kind: int, data: bytes) -> str:
    hashed = sha1(b"%s %d\0" % (_TYPE_NAMES[kind], len(data)), usedforsecurity=False)
    hashed.update(data)
    return hashed.hexdigest()


def blob_id(data: bytes | None) -> str | None:
    return None if data is None else object_id(BLOB, data)


class Objects:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.pending: dict[str, tuple[int, bytes]] = {}
        self.on_read: Callable[[], None] = lambda: None
        self._packed_reads = 0
        self._recent: dict[str, tuple[int, bytes]] = {}
        self._packs: Packs | None = None
        # The commits whose parents a shallow clone lacks.
        self.shallow = self.read_shallow_marks()

    def read_shallow_marks(self) -> set[str]:
        return set((disk.read(f"{os.path.dirname(self.folder)}/shallow") or b"").decode().split())

    @contextmanager
    def without_shallow_marks(self) -> Iterator[None]:
        """Let commits name their parents, whether those are here or not."""
        self.shallow = set()
        try:
            yield
        finally:
            self.shallow = self.read_shallow_marks()

    def _through_dulwich(self) -> closing[DiskObjectStore]:
        from dulwich.object_store import DiskObjectStore

        return closing(DiskObjectStore(self.folder, fsync_object_files=True))

    def close(self) -> None:
        if self._packs is not None:
            self._packs.close()
            self._packs = None

    def release_memory(self) -> None:
        """What was read from packs stays with the process until they are closed."""
        if self._packed_reads > _READS_BETWEEN_RELEASES:
            self._packed_reads = 0
            self.close()

    def forget(self) -> None:
        """Drop all that is held in memory, so that reads show what is on disk."""
        self.close()
        self._recent.clear()
        if self.shallow:
            self.shallow = self.read_shallow_marks()

    def loose_path(self, oid: str) -> str:
        return f"{self.folder}/{oid[:2]}/{oid[2:]}"

    def loose_ids(self) -> Iterator[str]:
        for prefix in disk.names_in(self.folder):
            if len(prefix) == 2:
                yield from (prefix + rest for rest in disk.names_in(f"{self.folder}/{prefix}") if len(rest) == 38)

    def loose_size(self, oid: str) -> int:
        """0 if there is no loose copy."""
        try:
            return os.stat(self.loose_path(oid)).st_size
        except OSError:
            return 0

    def read_loose(self, oid: str) -> tuple[int, bytes] | None:
        """None if there is no sound loose copy."""
        if compressed := disk.read(self.loose_path(oid)):
            with suppress(zlib.error, KeyError):
                header, _, data = zlib.decompress(compressed).partition(b"\0")
                return _TYPES[header.partition(b" ")[0]], data
        return None

    def _in_an_open_pack(self, oid: str) -> tuple[int, bytes] | None:
        if not self._packs:
            return None
        self._packed_reads += 1
        return self._packs.find(oid)

    def _needs_dulwich(self, packs: Packs) -> bool:
        """For objects that are borrowed from another repository, or are behind an index in an old format."""
        return packs.has_unreadable or os.access(f"{self.folder}/info/alternates", os.F_OK)

    def _in_another_pack(self, oid: str) -> tuple[int, bytes] | None:
        from gitstate.git.packs import Packs

        self._packs = self._packs or Packs(self.folder)
        found = self._packs.find(oid, self._packs.refresh())
        if found or not self._needs_dulwich(self._packs):
            return found
        from dulwich.objects import ObjectID

        try:
            with self._through_dulwich() as store:
                return store.get_raw(ObjectID(oid.encode()))
        except PermissionError:
            raise
        except Exception:  # dulwich has no one type for a missing, truncated or corrupt object
            return None

    def find(self, oid: str) -> tuple[int, bytes] | None:
        self.on_read()
        if found := self.pending.get(oid) or self._recent.get(oid):
            return found
        if found := self._in_an_open_pack(oid) or self.read_loose(oid) or self._in_another_pack(oid):
            self.remember(oid, found)
        return found

    def typed(self, oid: str) -> tuple[int, bytes]:
        # A repack can move the object while the first search runs.
        if found := self.find(oid) or self.find(oid):
            return found
        raise DamagedStore(f"object {oid} is missing or corrupt")

    def read(self, oid: str) -> bytes:
        return self.typed(oid)[1]

    def receive_pack(self, stream: IO[bytes]) -> None:
        try:
            with self._through_dulwich() as store:
                store.add_thin_pack(stream.read, None)
        except OSError:
            raise
        except Exception as error:  # dulwich has no one type for malformed data
            raise SyncFailure(f"The remote sent data that is not valid git: {error}") from error
        disk.flush_folder(f"{self.folder}/pack")

    def has_most_of(self, other: Objects) -> bool:
        """Judged from a sample. Ids are hashes, so the first few are as good as any."""
        with other._through_dulwich() as store:
            sample = [oid.decode() for oid in islice(store, 32)]
        return sum(bool(self.find(oid)) for oid in sample) * 2 > len(sample)

    def take_over(self, other: Objects) -> None:
        """Durably move in all the objects of a folder on the same file system."""
        other.close()
        # A pack's index goes last: readers ignore a pack that has none.
        for name in sorted(disk.names_in(f"{other.folder}/pack"), key=lambda name: name.endswith(".idx")):
            disk.make_folder(f"{self.folder}/pack")
            disk.rename(f"{other.folder}/pack/{name}", f"{self.folder}/pack/{name}")
            disk.flush_folder(f"{self.folder}/pack")
        for oid in other.loose_ids():
            self.add(*other.typed(oid))
        self.flush()

    def starting_with(self, prefix: str) -> list[str]:
        with self._through_dulwich() as store:
            return [oid.decode() for oid in store.iter_prefix(prefix.encode()) if len(oid) == 40]

    def contents(self, kinds: Collection[int], known: Container[str] = ()) -> Iterator[tuple[str, int, bytes]]:
        """The id, kind and content of each stored object of these kinds, in the order that is quickest to read.

        One may come twice. Those that cannot be read are passed over, and so are the `known` ones.
        """
        from gitstate.git.packs import Packs

        for oid in list(self.loose_ids()):  # first, because packing moves objects the other way
            if oid not in known and (found := self.read_loose(oid)) and found[0] in kinds:
                yield oid, *found
        with closing(Packs(self.folder)) as packs:
            for pack in packs.refresh():
                yield from pack.contents(kinds, known)
            if not self._needs_dulwich(packs):
                return
        with self._through_dulwich() as store:
            for oid in (each.decode() for each in store if len(each) == 40):
                if oid not in known and (found := self.find(oid)) and found[0] in kinds:
                    yield oid, *found

    def remember(self, oid: str, found: tuple[int, bytes]) -> None:
        """Keep an object that is likely to be read next."""
        if len(found[1]) <= _LARGEST_CACHED:
            self._recent[oid] = found
            if len(self._recent) > 32:
                del self._recent[next(iter(self._recent))]

    def add(self, kind: int, data: bytes) -> str:
        """Hold an object in memory until `flush`."""
        oid = object_id(kind, data)
        self.pending[oid] = kind, data
        return oid

    def flush(self) -> None:
        """Make the pending objects durable."""
        from gitstate.disk.batch import Batch

        with Batch() as batch, self.flushing(batch):
            pass

    @contextmanager
    def flushing(self, batch: Batch, staging: Callable[[str], str] | None = None) -> Iterator[None]:
        """Write the pending objects while the block runs. They are durable once the batch is finished.

        No object has its name before it is whole on disk. `staging` gives the temporary files their paths.
        """
        from gitstate.disk.batch import Batch

        folders = {f"{self.folder}/{oid[:2]}" for oid in self.pending}
        temporaries: dict[str, str] = {}
        try:
            with Batch(only_orders=True) as contents:
                for oid, (kind, data) in self.pending.items():
                    if os.access(self.loose_path(oid), os.F_OK) and self.read_loose(oid) == (kind, data):
                        os.utime(self.loose_path(oid))  # so that `git gc` does not prune it as old and unreachable
                    elif staging:
                        temporaries[oid] = staging(f"object-{len(temporaries)}")
                        contents.write(temporaries[oid], _loose_form(kind, data))
                    else:
                        temporaries[oid] = f"{self.folder}/tmp_obj_{os.urandom(6).hex()}"
                        contents.write(temporaries[oid], _loose_form(kind, data), mode=0o444)
                yield
                for folder in folders:
                    if not os.access(folder, os.F_OK):
                        with suppress(FileExistsError):
                            os.mkdir(folder)
            for oid, temporary in temporaries.items():
                self._name(temporary, oid)
        except BaseException:
            for temporary in temporaries.values():
                disk.remove(temporary)
            raise
        for folder in folders:
            with suppress(FileNotFoundError):  # packed and removed meanwhile
                batch.add_folder(folder)
        if self.pending:
            batch.add_folder(self.folder)
        for oid, found in self.pending.items():
            self.remember(oid, found)
        self.pending.clear()

    def _name(self, temporary: str, oid: str) -> None:
        for attempts_left in (2, 1, 0):
            try:
                return disk.rename(temporary, self.loose_path(oid))
            except FileNotFoundError, PermissionError:
                if not attempts_left:
                    raise
                # A repack removed the empty folder, or Windows refuses to replace a damaged copy.
                os.makedirs(f"{self.folder}/{oid[:2]}", exist_ok=True)
                disk.remove(self.loose_path(oid))
        return None
