"""One store's steps in moving a project to another. Each is a commit, and any later call can take the next.

1. `mark`, in the old store. From then on the project takes no more saves there.
2. `receive`, in the new store. Doing it twice does no harm.
3. `hand_over`, in the old store, leaves a stub.

If another machine has edited the project meanwhile, the sync's merge brings it back whole with its mark. Steps 2 and 3
then carry over what has changed since the version that the mark names.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gitstate.errors import GitstateError
from gitstate.model.handing_on import as_carried
from gitstate.model.merge import merge_states
from gitstate.model.state import EMPTY, State
from gitstate.model.triggers import Trigger
from gitstate.projects.managing import commit_change, stub_of
from gitstate.projects.reading import find, find_live
from gitstate.projects.saving import Saved
from gitstate.projects.signposts import move_of
from gitstate.projects.versions import states_at
from gitstate.store.catalog import DELETED, Row
from gitstate.store.handoffs import forget_handoffs
from gitstate.store.layout import deleted_path, folder_of, is_deleted_path
from gitstate.store.states.current import family_at, stored_or_empty
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now


class Leaving(NamedTuple):
    path: str
    state: State  # with its mark
    base: State  # as it was last handed over; empty if it has not been


def mark(transaction: Transaction, name: str, destination: Mapping[str, str]) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    after = before._replace(moved_to={**destination, "time": now()})
    return commit_change(transaction, Trigger.MOVE, before, after, {row.path: after})


def state_in_commit(vault: Vault, row: Row, commit: str | None) -> State:
    """Empty if a purge has changed the commits' ids. A merge then takes nothing for left out."""
    with suppress(GitstateError, ValueError):
        return next(iter(states_at(vault, family_at(vault, row.path), commit) if commit else ()), EMPTY)
    return EMPTY


def leaving(vault: Vault) -> list[Leaving]:
    states = {row: stored_or_empty(vault, row.path, row.blob).redacted for row in vault.catalog.projects.leaving()}
    return [
        Leaving(row.path, state, state_in_commit(vault, row, state.moved_to.get("commit")))
        for row, state in states.items()
    ]


def rows_named_like(vault: Vault, state: State) -> list[Row]:
    return list(dict.fromkeys(filter(None, (find(vault, name) for name in state.names))))


def arrived(vault: Vault, state: State) -> Row | None:
    """The project that this move has already made here. It may since have been deleted, or have moved on."""
    rows = rows_named_like(vault, state)
    time = state.moved_to.get("time")
    return next((row for row in rows if time in stored_or_empty(vault, row.path, row.blob).state.arrivals), None)


def receive(transaction: Transaction, project: Leaving) -> Saved | None:
    """None if it has been here and has moved on."""
    vault, time = transaction.vault, project.state.moved_to.get("time", "")
    row, namesakes = arrived(vault, project.state), rows_named_like(vault, project.state)
    if move_of(vault, row):
        return None
    carried = as_carried(project.state)._replace(arrivals=project.state.arrivals.plus([time]))
    files: dict[str, State | None] = {each.path: None for each in namesakes if is_deleted_path(each.path)}
    # One of that name was made here while the move was unfinished, or this store has not yet synced the arrival.
    row = next((each for each in (row, *namesakes) if each and each.status != DELETED), None)
    if row:
        before = transaction.state(row.path)
        after = merge_states(as_carried(project.base) if time in before.arrivals else EMPTY, before, carried)
        after = after.with_names(before.name, [*after.former_names, carried.name])
    else:
        before, after = EMPTY, carried
    files[row.path if row else transaction.path_for(after.name)] = after
    return commit_change(transaction, Trigger.MOVE, before, after, files, "moved from another store")


def hand_over(transaction: Transaction, project: Leaving) -> None:
    """Unless it has changed since it was received."""
    if not transaction.blob(project.path):
        return
    state = transaction.state(project.path)
    if state.has_same_content(project.state):
        stub = stub_of(state)._replace(moved_to={**state.moved_to, "commit": transaction.head or ""})
        files = {project.path: None, deleted_path(folder_of(project.path) or ""): stub}
        commit_change(transaction, Trigger.MOVE, state, stub, files, "handed over")
        transaction.afterwards.append(partial(forget_handoffs, transaction.vault.layout, state.name_keys))
