"""Adding, listing and removing stores."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BadInput, GitstateError
from gitstate.store.catalog import DELETED
from gitstate.store.settings import OWN_SETTINGS, SETTINGS, covering
from gitstate.store.vault import Vault
from gitstate.stores import DEFAULT
from gitstate.stores.members import Member, Members
from gitstate.stores.moves import fingerprint, remote_of
from gitstate.stores.registry import Registered, check_store_name, known_path, record_path, register
from gitstate.text.wording import counted, quoted
from gitstate.workspace.known_folders import known_folders

_TRUST = "Everyone who can push to its remote is trusted with this store: they can change it, and purge from it."


class Described(NamedTuple):
    name: str
    home: str
    folders: Sequence[str]
    projects: int = 0
    remote: str = ""
    problem: str = ""


def describe(member: Member) -> Described:
    described = Described(member.name, member.layout.home, member.record.folders)
    if member.ask(lambda _: True):
        status = member.store.status()
        return described._replace(projects=status.projects, remote=status.remote)
    return described._replace(problem=member.absence)


def check_remote_is_free(members: Members, name: str, url: str) -> None:
    for other in members:
        if other.name != name and remote_of(other) == fingerprint(url.strip()):
            raise BadInput(f"That is the remote of the store {quoted(other.name)}. Two stores with one would be one.")


def _checked_folder(members: Members, name: str, given: str) -> str:
    folder = os.path.realpath(os.path.expanduser(given))
    if not os.path.isdir(folder):
        raise BadInput(f"There is no folder {folder}.")
    for other in members:
        if other.name != name and folder in other.record.folders:
            raise BadInput(f"{folder} is for the store {quoted(other.name)} already. Remove that store first.")
    return folder


def add_store(
    members: Members,
    name: str,
    url: str | None,
    folders: Sequence[str],
    *,
    allow_public: bool = False,
    confirm: Callable[[list[str]], bool] | None = None,
) -> list[str]:
    """For a store that is there, this adds folders or sets the remote. Returns what to tell the user."""
    check_store_name(name)
    if name == DEFAULT:
        raise BadInput(f"The store {quoted(DEFAULT)} is always there. `gitstate remote URL` sets its remote.")
    folders = [_checked_folder(members, name, each) for each in folders]
    if url is not None:
        check_remote_is_free(members, name, url)
    earlier = members.by_name[name].record if name in members.by_name else None
    members.default.store.create()
    # First, so that its folders' work goes nowhere else while a large store is fetched.
    register(members.layout, Registered(name, tuple(dict.fromkeys([*(earlier.folders if earlier else ()), *folders]))))
    members.refresh(force=True)
    member = members.named(name)
    is_new = not os.path.lexists(member.layout.home)
    try:
        _create(members.default, member)
        notes = (
            member.store.set_remote(url, allow_public=allow_public, confirm=confirm).notes if url is not None else []
        )
    except GitstateError:
        _take_back(members, member, earlier, is_new=is_new)
        raise
    member.start_call()
    for removed in members.by_name.values():
        if removed.record.is_removed and not set(folders).isdisjoint(removed.record.folders):
            kept = tuple(each for each in removed.record.folders if each not in folders)
            register(members.layout, removed.record._replace(folders=kept))
    store = describe(member)
    lines = [f"The store {quoted(name)} is at {store.home}, with {counted(store.projects, 'project')}."]
    lines += [
        f"It syncs with {store.remote}. {_TRUST}"
        if store.remote
        else "It has no remote, and never leaves this machine."
    ]
    lines += [f"New projects in {folder} go to it." for folder in store.folders]
    return [*lines, *_left_behind(members, member), *notes]


def _create(default: Member, member: Member) -> None:
    if member.layout.is_ready():
        return
    member.store.create()
    # A link to a folder is a hash of its path and of this id, so with one id it holds after a move.
    disk.replace(member.layout.ready_marker, disk.read(default.layout.ready_marker) or b"")
    settings = default.store.settings()
    for setting in sorted(SETTINGS, key=lambda setting: setting == "meaning"):  # its model is chosen before it
        if setting not in OWN_SETTINGS and settings[setting] != SETTINGS[setting][0]:
            member.store.configure(setting, settings[setting])


def _take_back(members: Members, member: Member, earlier: Registered | None, *, is_new: bool) -> None:
    member.start_call()
    if is_new and describe(member).projects:  # a hook or a save has been quick
        return
    member.store.close()
    if is_new:
        disk.remove_tree(member.layout.home)
    if earlier:
        register(members.layout, earlier)
    else:
        disk.remove(record_path(members.layout, member.name))
        disk.remove(known_path(members.layout, member.name))


def _projects_in(vault: Vault, folders: Sequence[str]) -> list[str]:
    known = [each.identity for each in known_folders(vault.layout) if covering(list(folders), each.path)]
    return [row.name for row in vault.catalog.projects.linked_to(known) if row.status != DELETED]


def _left_behind(members: Members, member: Member) -> list[str]:
    commands = [
        f"  gitstate move {shlex.quote(f'{name}@{other.name}')} {member.name}"
        for other in members
        if other is not member
        for name in other.ask(lambda vault: _projects_in(vault, member.record.folders)) or ()
    ]
    return (
        ["Projects that those folders have already stay where they are, until you move them:", *commands]
        if commands
        else []
    )


def remove_store(members: Members, name: str) -> list[str]:
    member = members.named(name)
    if member is members.default:
        raise BadInput("The default store cannot be removed.")
    unpushed = member.store.status().unpushed if member.ask(lambda _: True) else 0
    register(members.layout, member.record._replace(is_removed=True))
    return [
        f"Removed the store {quoted(member.name)}. Nothing was deleted: it is still at {member.layout.home}.",
        *([f"It has {counted(unpushed, 'save')} not pushed."] if unpushed else []),
        f"Nothing is saved for its projects or from its folders until `gitstate store add {member.name}`. "
        f"To free them for other stores instead, delete {record_path(members.layout, member.name)}.",
    ]
