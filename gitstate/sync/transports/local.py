"""A bare repository by path. Written as durably as the store, which dulwich's local client would not do."""

import os
from collections.abc import Callable

from gitstate import disk
from gitstate.git import refs
from gitstate.git.ancestry import commits_between
from gitstate.git.commits import Commit
from gitstate.git.config import read_config
from gitstate.git.lockfile import release_dead_locks
from gitstate.git.objects import Objects
from gitstate.git.packing import compact, copy_commits, needs_compacting
from gitstate.git.repository import Repository
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update

_RECEIVE_HOOKS = ("pre-receive", "update", "post-receive", "post-update")


class LocalTransport(Transport):
    def _open(self) -> Repository:
        path = self.address.path
        if self.url.startswith("file:"):
            from urllib.request import url2pathname

            path = url2pathname(path)
        path = os.path.join(os.path.dirname(os.path.dirname(self.config_path)), os.path.expanduser(path))
        config = read_config(f"{path}/config")
        if os.path.exists(f"{path}/.git") or config.get("core.bare") == "false":
            raise self.failure("it is not a bare repository. Make one with `git init --bare`")
        if not os.path.isdir(f"{path}/objects") or not os.path.isfile(f"{path}/HEAD"):
            raise self.failure("there is no git repository there. Make one with `git init --bare`")
        if config.get("extensions.objectformat", "sha1") != "sha1" or "extensions.refstorage" in config:
            raise self.failure("it uses SHA-256 or reftable, which gitstate cannot write safely")
        self._guards_history = config.get("receive.denynonfastforwards") == "true"
        remote = Repository(path, f"{path}/gitstate/claims")
        remote.objects.on_read = self.alive
        return remote

    def _fetch(self, objects: Objects, haves: list[str], choose: Callable[[Advertised], list[str]]) -> Advertised:
        remote = self._open()
        try:
            ids = {ref: oid for ref in refs.ref_names(remote.git_dir) if (oid := remote.ref(ref))}
            advertised = Advertised(ids, remote.branch())
            for tip in choose(advertised):
                commits = commits_between(remote.objects, _shared(remote.objects, haves), tip)
                with self.busy_locally():
                    copy_commits(remote.objects, objects, commits)
            return advertised
        finally:
            remote.objects.close()

    def _push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        remote = self._open()
        if self._guards_history or any(os.access(f"{remote.git_dir}/hooks/{hook}", os.X_OK) for hook in _RECEIVE_HOOKS):
            return self._push_through_git(remote.git_dir, objects, commits, updates)
        disk.make_folder(f"{remote.git_dir}/gitstate")
        lock = disk.Lock(f"{remote.git_dir}/gitstate/lock")
        if not lock.acquire(self.timeout / 2):
            raise Raced("another push holds its lock")
        try:
            release_dead_locks(remote.git_dir, remote.claims)
            if any(remote.ref(ref) != update.old for ref, update in updates.items()):
                raise Raced
            copy_commits(objects, remote.objects, commits)
            for ref, (old, new) in updates.items():
                if new is None:
                    refs.delete_ref(remote.git_dir, ref)
                elif not remote.swap(ref, old, new):
                    raise Raced
                elif ref.startswith("refs/heads/") and remote.head() is None:
                    disk.replace(f"{remote.git_dir}/HEAD", f"ref: {ref}\n".encode(), mode=0o644)  # for `git clone`
            if needs_compacting(remote.objects):  # no git runs there to do it
                with self.busy_locally():
                    compact(remote.objects)
        finally:
            lock.release()
            remote.objects.close()
        return None

    def _push_through_git(self, path: str, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        """The owner has set rules for pushes, and only git can apply them."""
        from dulwich.client import GitClient, SubprocessGitClient

        from gitstate.sync.transports.protocol import ProtocolTransport

        class ThroughGit(ProtocolTransport):
            def _client(self, service: str) -> tuple[GitClient, str]:
                return SubprocessGitClient(), path

        ThroughGit(self.url, self.config_path, self.timeout)._push(objects, commits, updates)


def _shared(remote: Objects, haves: list[str]) -> list[str]:
    return [oid for oid in haves if remote.find(oid)]
