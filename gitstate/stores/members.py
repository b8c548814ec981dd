"""The stores that one caller has open, and what is still known of those that cannot be read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gitstate import disk
from gitstate.api import Store
from gitstate.errors import BadInput, GitstateError, NotFound, StoreFailure
from gitstate.model.names import name_key
from gitstate.model.removals import digest
from gitstate.session import Session
from gitstate.store.indexer import HEAD_ONLY, Need
from gitstate.store.layout import Layout
from gitstate.store.settings import covering
from gitstate.store.vault import Vault
from gitstate.stores import DEFAULT
from gitstate.stores.registry import Registered, home_of, known_path, registered
from gitstate.text.wording import quoted, some
from gitstate.workspace.calls import join_session


class Member:
    def __init__(self, record: Registered, default: Layout, options: dict[str, Any]) -> None:
        self.record, self.name = record, record.name
        self.layout = default if self.name == DEFAULT else Layout(home_of(default, self.name))
        self.store = Store(self.layout.home, **options)
        self.suffix = "" if self.name == DEFAULT else f"@{self.name}"
        self.failure = ""  # why it could not be read in this call
        self._known_path = known_path(default, self.name)
        self._known_version: str | None = None

    @property
    def absence(self) -> str:
        """Why it cannot be used, with what to do. Empty if it can."""
        if self.record.is_removed:
            return f"The store {quoted(self.name)} was removed. `gitstate store add {self.name}` brings it back."
        return self.failure

    def start_call(self) -> None:
        self.failure = ""
        if self.name != DEFAULT and not self.layout.is_ready():
            self.failure = (
                f"The store {quoted(self.name)} is missing from {self.layout.home}. "
                f"Put it back, or run `gitstate store add {self.name} URL`."
            )

    def check_is_here(self) -> None:
        if self.absence:
            raise StoreFailure(self.absence)

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """A fault of the store's ends the block, and counts for the rest of the call. One of the caller's is raised."""
        try:
            yield
        except BadInput, NotFound:
            raise
        except GitstateError as error:
            self.failure = f"The store {quoted(self.name)} cannot be read: {error}"

    def ask[T](self, work: Callable[[Vault], T], need: Need = HEAD_ONLY) -> T | None:
        """None if the store cannot be read."""

        def remembering(vault: Vault) -> T:
            self.remember(vault)
            return work(vault)

        if not self.absence:
            with self.noting_failure():
                return self.store.runner.run(remembering, need)
        return None

    def remember(self, vault: Vault) -> None:
        """Keep digests of its names and links outside it."""
        projects = vault.catalog.projects
        version = (projects.names_version() or b"").hex()
        if vault.read_only or version == self._known_version:
            return
        if disk.read_cache(self._known_path).get("version") != version:
            texts = [*map(name_key, projects.live_names()), *projects.every_link()]
            disk.write_cache(self._known_path, {"version": version, "digests": " ".join(map(digest, texts))})
        self._known_version = version

    def last_had(self, texts: list[str]) -> list[str]:
        """Of name keys and folders' identities, those that its projects had when it was last read."""
        digests = set(str(disk.read_cache(self._known_path).get("digests", "")).split())
        return [text for text in texts if digest(text) in digests]


class Members:
    """Iterating gives the default store first, and none that was removed."""

    def __init__(self, default: Layout, caller: Session, options: dict[str, Any]) -> None:
        self.layout, self.caller, self._options = default, caller, options
        self.by_name: dict[str, Member] = {}  # removed ones too
        self._stamp: str | None = None

    def refresh(self, *, force: bool = False) -> None:
        """At the start of each call."""
        if (stamp := disk.stamp(self.layout.other_stores)) != self._stamp or force:
            earlier, self.by_name, self._stamp = self.by_name, {}, stamp
            for record in (Registered(DEFAULT), *registered(self.layout)):
                member = earlier.pop(record.name, None) or Member(record, self.layout, self._options)
                member.record = record
                self.by_name.setdefault(record.name, member)
            for member in earlier.values():
                member.store.close()
        for member in self.by_name.values():
            member.start_call()

    def __iter__(self) -> Iterator[Member]:
        return (member for member in self.by_name.values() if not member.record.is_removed)

    @property
    def default(self) -> Member:
        return self.by_name[DEFAULT]

    def named(self, name: str) -> Member:
        if member := self.by_name.get(name.strip().lower()):
            return member
        raise NotFound(f"There is no store {quoted(name)}. The stores are {some([each.name for each in self])}.")

    @property
    def folder(self) -> str | None:
        """The caller's. Being inside a store says nothing about the work."""
        folder, own = self.caller.folder, (self.layout.home, self.layout.other_stores)
        is_in_a_store = folder and any(disk.is_within(os.path.realpath(folder), os.path.realpath(each)) for each in own)
        return None if is_in_a_store else folder

    def added_for(self, folder: str | None) -> tuple[Member | None, str]:
        """The store whose `--for` folder is the innermost around a folder, and that one."""
        by_folder = {each: member for member in self.by_name.values() for each in member.record.folders}
        innermost = max(covering(list(by_folder), folder), key=len, default="") if folder else ""
        return by_folder.get(innermost), innermost

    def store_for_the_caller(self, member: Member, *, with_folder: bool) -> Store:
        """Without the folder, a save records no link to it, no path in it and none of its commits."""
        member.check_is_here()
        session = member.store.session
        session.client, session.name_suffix, session.cautions = self.caller.client, member.suffix, []
        session.folder = self.folder if with_folder else None
        session.present_folder = self.caller.present_folder if with_folder else None
        if self.caller.name:
            join_session(member.layout, session, self.caller.name)
        return member.store

    def incompleteness(self) -> str:
        failures = [member.failure for member in self if member.failure]
        return f"This answer is incomplete. {' '.join(failures)}" if failures else ""

    def fetch(self) -> list[str]:
        """All fetches are started before any is waited for. Returns warnings."""
        due = [member for member in self if not member.absence and _start_fetch(member)]
        return [f"Store {member.name}: {warning}" for member in due for warning in member.store.runner.fetch()]


def _start_fetch(member: Member) -> bool:
    with member.noting_failure():
        return member.store.runner.start_fetch()
    return False
