"""A bare repository by path. Written as durably as the store, which dulwich's local client would not do."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from gitstate import disk
from gitstate.git import refs
from gitstate.git.ancestry import commits_between
from gitstate.git.commits import Commit, peel
from gitstate.git.config import Config, is_true, read_config
from gitstate.git.lockfile import release_dead_locks
from gitstate.git.objects import Objects
from gitstate.git.packing import compact, copy_commits, needs_compacting
from gitstate.git.pruning import keep_only_reachable
from gitstate.git.repository import Repository
from gitstate.sync.transports.base import Advertised, Raced, Transport, Update

_RECEIVE_HOOKS = ("pre-receive", "update", "post-receive", "post-update")


class LocalTransport(Transport):
    def _open(self) -> Repository:
        path = self.address.path
        if self.url.startswith("file:"):
            from urllib.request import url2pathname

            path = url2pathname(path)
        path = os.path.join(self.folder, os.path.expanduser(path))
        if not os.path.exists(path) and os.path.isdir(f"{path}.git"):
            path += ".git"
        config = read_config(f"{path}/config")
        if os.path.exists(f"{path}/.git") or config.get("core.bare") == "false":
            raise self.failure("it is not a bare repository. Make one with `git init --bare`")
        if not os.path.isdir(f"{path}/objects") or not os.path.isfile(f"{path}/HEAD"):
            raise self.failure(
                "there is no git repository there. Is its drive mounted? A new remote is made with `git init --bare`"
            )
        if config.get("extensions.objectformat", "sha1") != "sha1" or "extensions.refstorage" in config:
            raise self.failure("it uses SHA-256 or reftable, which gitstate cannot write safely")
        remote = Repository(path, f"{path}/gitstate/claims")
        if remote.objects.shallow:
            raise self.failure("it is a shallow clone, which lacks part of its history")
        remote.objects.on_read = self.alive
        return remote

    def _fetch(self, objects: Objects, haves: list[str], choose: Callable[[Advertised], list[str]]) -> Advertised:
        remote = self._open()
        with closing(remote.objects):
            advertised = Advertised(remote.tips(), remote.branch())
            for tip in choose(advertised):
                commit, shared = peel(remote.objects, tip), [oid for oid in haves if remote.objects.find(oid)]
                commits = commits_between(remote.objects, shared, commit)
                with self.busy_locally():
                    copy_commits(remote.objects, objects, commits, [tip])
                haves = [*haves, *filter(None, [commit])]
            return advertised

    @contextmanager
    def _turn(self, remote: Repository) -> Iterator[None]:
        """One gitstate at a time writes to the remote."""
        disk.make_folder(f"{remote.git_dir}/gitstate")
        with closing(remote.objects), disk.Lock(f"{remote.git_dir}/gitstate/lock") as turn:
            if not turn.acquire(self.timeout / 2):
                raise Raced("another push holds its lock")
            release_dead_locks(remote.git_dir, remote.claims)
            yield

    def _push(self, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        remote = self._open()
        with self._turn(remote):
            if _has_rules(remote):
                self._push_through_git(remote.git_dir, objects, commits, updates)
                return
            if any(remote.ref(ref) != update.old for ref, update in updates.items()):
                raise Raced
            with self.busy_locally():
                copy_commits(objects, remote.objects, commits, [new for _, new in updates.values() if new])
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

    def _push_through_git(self, path: str, objects: Objects, commits: list[Commit], updates: dict[str, Update]) -> None:
        from gitstate.sync.transports.protocol import PipeTransport

        class ThroughGit(PipeTransport):
            def _command_for(self, service: str) -> tuple[list[str], dict[str, str]]:
                return ["git", service, path], {}

        with self.busy_locally(), closing(ThroughGit(self.url, self.config, self.timeout)) as transport:
            transport.push(objects, commits, updates)

    def prune(self) -> None:
        """`git clone` of a path copies every object, reachable or not."""

        def work(_: Objects) -> None:
            remote = self._open()
            with self._turn(remote), self.busy_locally():
                disk.remove_tree(f"{remote.git_dir}/logs")
                keep_only_reachable(remote)

        self._within_deadline(Objects(f"{self.config.git_dir}/objects"), work)


def _has_rules(remote: Repository) -> bool:
    """Whether the owner has set rules for pushes, which only git can apply."""
    config = Config(remote.git_dir)
    hooks = os.path.join(remote.git_dir, os.path.expanduser(config.get("core.hookspath") or "hooks"))
    has_hooks = any(os.access(f"{hooks}/{hook}", os.X_OK) for hook in _RECEIVE_HOOKS)
    return has_hooks or any(key.startswith("receive.") and is_true(value) for key, value in config.values)
