"""Fetching and pushing over git's wire protocol, through a dulwich client."""

import re
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dulwich.client import GitClient, SSHGitClient, SSHVendor, SubprocessWrapper
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import Ref

from gitstate.git.commits import Commit
from gitstate.git.objects import Objects
from gitstate.git.packing import thin_pack
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update
from gitstate.sync.transports.programs import Program

_SIGNS_OF_A_RACE = ("cannot lock ref", "failed to update ref", "failed to lock", "fetch first", "incorrect old value")
_PROGRESS = r"(?:Resolving deltas|Unpacking objects|Checking connectivity):[^\r\n]*"


def _advertised(refs: Mapping[Ref, ObjectID | None]) -> Advertised:
    ids = {ref.decode(errors="replace"): oid.decode() for ref, oid in refs.items() if oid and oid != ZERO_SHA}
    defaults = sorted(ref for ref, oid in ids.items() if ref.startswith("refs/heads/") and oid == ids.get("HEAD"))
    return Advertised(ids, defaults[0] if defaults else None)


class ProtocolTransport(Transport):
    @abstractmethod
    def _client(self, service: str) -> tuple[GitClient, str]:
        """A client for one of git's services, and the repository's path for it."""

    def _fetch(self, objects: Objects, haves: list[str], choose: Callable[[Advertised], list[str]]) -> Advertised:
        client, path = self._client("upload-pack")

        def wants(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            if any(len(oid) != 40 for oid in refs.values()):
                raise self.failure("it uses SHA-256 ids, and the store uses SHA-1")
            return [ObjectID(oid.encode()) for oid in choose(_advertised(refs))]

        # Only the tips are offered: over HTTP dulwich would otherwise send all of history.
        walker = ObjectStoreGraphWalker([ObjectID(oid.encode()) for oid in haves], lambda _: [])
        with tempfile.TemporaryFile(dir=objects.folder, prefix="tmp_fetch_") as pack:

            def receive(data: bytes) -> int:
                self.receiving(len(data))
                return pack.write(data)

            result = client.fetch_pack(path, wants, walker, receive, progress=self.alive, protocol_version=0)
            if pack.tell():
                pack.seek(0)
                with self.busy_locally():
                    objects.receive_pack(pack)
        return _advertised(result.refs)

    def _push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        count, records = thin_pack(objects, commits, [new for _, new in updates.values() if new])
        client, path = self._client("receive-pack")
        said: list[bytes] = []

        def moves(current: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            # dulwich would overwrite whatever is there. The server checks these old values again, atomically.
            now = _advertised(current).refs
            if any(now.get(ref) != update.old for ref, update in updates.items()):
                raise Raced
            return {Ref(ref.encode()): ObjectID(new.encode()) if new else ZERO_SHA for ref, (_, new) in updates.items()}

        def announced() -> Iterator[UnpackedObject]:
            for record in records:
                self.sending(sum(map(len, record.decomp_chunks)))
                yield record

        def pack(*_: Any, **__: Any) -> Any:
            return count, announced()

        def hear(text: bytes) -> None:
            self.alive()
            said.append(text)

        result = client.send_pack(path.encode(), moves, pack, progress=hear)
        if result.ref_status is None:
            raise self.failure("it did not confirm the push")
        if reasons := {str(reason) for reason in result.ref_status.values() if reason}:
            words = re.sub(_PROGRESS, "", b"".join(said).decode(errors="replace"))
            explanation = f"{', '.join(sorted(reasons))}. {words}"
            if any(sign in explanation for sign in _SIGNS_OF_A_RACE):
                raise Raced(explanation)
            raise self.failure(f"it rejected the push: {explanation}")


class _Started(SSHVendor):
    """Hands dulwich a program that is running already."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def run_command(self, *_: Any, **__: Any) -> SubprocessWrapper:
        return SubprocessWrapper(self._program.process)


class PipeTransport(ProtocolTransport):
    """The protocol over a program's standard input and output."""

    _current: Program | None = None
    _for_push: Program | None = None

    @abstractmethod
    def _command_for(self, service: str) -> tuple[list[str], dict[str, str]]:
        """The command that reaches one of git's services, and the variables to set for it."""

    def _start(self, service: str) -> Program:
        try:
            command, variables = self._command_for(service)
            return Program(command, self.folder, variables)
        except OSError as error:
            cause = "is not installed" if isinstance(error, FileNotFoundError) else f"cannot be run: {error.strerror}"
            raise self.failure(f"the program {error.filename or 'for it'} {cause}") from None

    def expect_push(self) -> None:
        self._for_push = self._start("receive-pack")

    def _client(self, service: str) -> tuple[GitClient, str]:
        if self._current:
            self._current.close()
            self._current = None
        if service == "receive-pack" and self._for_push:
            self._current, self._for_push = self._for_push, None
        else:
            self._current = self._start(service)
        return SSHGitClient("unused", vendor=_Started(self._current), report_activity=self.alive), self.address.path

    def _explain(self, error: Exception) -> str:
        # A login banner can come first, so the end is what matters.
        return (self._current.complaints()[-1000:] if self._current else "") or super()._explain(error)

    def close(self) -> None:
        for program in filter(None, (self._current, self._for_push)):
            program.close()
        self._current = self._for_push = None
