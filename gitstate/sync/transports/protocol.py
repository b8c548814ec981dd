"""Fetching and pushing over git's wire protocol, through a dulwich client."""

import tempfile
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from dulwich.client import GitClient
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.refs import Ref

from gitstate.git.commits import Commit
from gitstate.git.objects import Objects
from gitstate.git.packing import thin_pack
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update

_SIGNS_OF_A_RACE = ("cannot lock ref", "failed to update ref", "failed to lock", "fetch first", "incorrect old value")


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
                self.alive()
                return pack.write(data)

            result = client.fetch_pack(path, wants, walker, receive, progress=self.alive, protocol_version=0)
            if pack.tell():
                pack.seek(0)
                with self.busy_locally():
                    objects.receive_pack(pack)
        return _advertised(result.refs)

    def _push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        count, records = thin_pack(objects, commits)
        client, path = self._client("receive-pack")
        said: list[bytes] = []

        def moves(current: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            # dulwich would overwrite whatever is there. The server checks these old values again, atomically.
            now = _advertised(current).refs
            if any(now.get(ref) != update.old for ref, update in updates.items()):
                raise Raced
            return {Ref(ref.encode()): ObjectID(new.encode()) if new else ZERO_SHA for ref, (_, new) in updates.items()}

        def pack(*_: Any, **__: Any) -> Any:
            return count, records

        def hear(text: bytes) -> None:
            self.alive()
            said.append(text)

        result = client.send_pack(path.encode(), moves, pack, progress=hear)
        if result.ref_status is None:
            raise self.failure("it did not confirm the push")
        if reasons := {str(reason) for reason in result.ref_status.values() if reason}:
            explanation = f"{', '.join(sorted(reasons))}. {b''.join(said[-5:]).decode(errors='replace')}"
            if any(sign in explanation for sign in _SIGNS_OF_A_RACE):
                raise Raced(explanation)
            raise self.failure(f"it rejected the push: {explanation}")
