"""Moving a project between two stores. `projects.moving` has the steps."""

import os
import shlex
from contextlib import suppress
from functools import partial

from gitstate import disk
from gitstate.errors import BadInput, GitstateError
from gitstate.model.removals import digest
from gitstate.model.state import State
from gitstate.opening import Access
from gitstate.projects import moving
from gitstate.projects.reading import find_live, load_project
from gitstate.projects.saving import Saved
from gitstate.store.catalog import DELETED
from gitstate.store.indexer import Need
from gitstate.stores.members import Member, Members
from gitstate.sync.status import remote_url
from gitstate.text.addresses import repository_identity
from gitstate.text.wording import quoted
from gitstate.workspace.known_folders import copy_known_folders


def fingerprint(url: str) -> str:
    """The same for a remote on every machine, whatever its store is called there. It does not give the address away."""
    if not url:
        return ""
    return digest(repository_identity(url) or os.path.realpath(os.path.expanduser(url.removeprefix("file://"))))


def remote_of(member: Member) -> str:
    return member.ask(lambda vault: fingerprint(remote_url(vault))) or ""


def _machine_of(member: Member) -> str:
    return digest((disk.read(member.layout.ready_marker) or b"").hex())


def move(members: Members, source: Member, name: str, target: Member) -> Saved:
    source.check_is_here()
    target.check_is_here()
    state = source.store.runner.run(
        lambda vault: load_project(vault, find_live(vault, name)).state, Need(projects=[name])
    )
    if source is target:
        raise BadInput(f"{quoted(state.name)} is already in the store {quoted(target.name)}.")
    finish_moves(members)
    for row in target.store.runner.run(
        partial(moving.rows_named_like, state=state), Need(all_files=True), Access.CREATE
    ):
        if row.status != DELETED:
            raise BadInput(
                f"Nothing was moved: the store {quoted(target.name)} has a project {quoted(row.name)}, and the two "
                "share a name, now or from earlier. Give that one a new name, or move it first."
            )
    destination = {"store": target.name, "remote": remote_of(target), "machine": _machine_of(target)}
    source.store.runner.write(partial(moving.mark, name=state.name, destination=destination), Need(projects=[name]))
    _finish_moves_from(members, source)
    version = target.store.runner.run(lambda vault: load_project(vault, find_live(vault, state.name)).version)
    old_name = shlex.quote(f"{state.name}@{source.name}")
    notes = [
        f"Moved {quoted(state.name)} to the store {quoted(target.name)}, without removed text, conflicts or hand-offs.",
        f"Its past stays in the store {quoted(source.name)}{', and on its remote' if remote_of(source) else ''}. "
        f"To erase that: gitstate purge --project {old_name}",
    ]
    return Saved(state.name + target.suffix, version, True, [], notes)


def finish_moves(members: Members) -> bool:
    """Those that were interrupted, or that another machine's edit has followed. Returns whether there were any.

    A failure leaves them for a later call.
    """
    has_moved = False
    for source in members:
        with suppress(GitstateError):
            has_moved |= _finish_moves_from(members, source)
    return has_moved


def _finish_moves_from(members: Members, source: Member) -> bool:
    has_moved = False
    for project in source.ask(moving.leaving) or ():
        if not (target := _target_of(members, source, project.state)):
            continue
        copy_known_folders(source.layout, target.layout, project.state)
        if target.store.runner.write(partial(moving.receive, project=project), Need(all_files=True)).result:
            source.store.runner.write(partial(moving.hand_over, project=project), Need())
            target.ask(lambda _: None)  # so that its new names and links are remembered
            has_moved = True
    return has_moved


def _target_of(members: Members, source: Member, state: State) -> Member | None:
    """A name is not enough: on another machine, or a colleague's, `work` may be quite another store."""
    others, mark = [member for member in members if member is not source and not member.absence], state.moved_to
    arrivals = {member: member.ask(partial(moving.arrived, state=state)) for member in others}
    for member, row in arrivals.items():
        if row and row.status != DELETED:
            return member
    for member in others:
        is_this_machines = member.name == mark.get("store") and _machine_of(member) == mark.get("machine")
        if is_this_machines or (mark.get("remote") and remote_of(member) == mark["remote"]):
            return member
    return None
