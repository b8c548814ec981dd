"""What tells that a project has moved to another store, so that nothing starts it anew in this one.

That is its stub. If its past here is purged, a signpost takes over, which has only digests of its names and folders.
"""

from collections.abc import Mapping

from gitstate.errors import Moved
from gitstate.model.links import UNLINKED
from gitstate.model.names import name_key
from gitstate.model.removals import HASH_PREFIX, digest
from gitstate.store.catalog import DELETED, Row
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.text.wording import one_line, quoted
from gitstate.workspace.whereabouts import Whereabouts


def veiled_name(name: str) -> str:
    return f"moved {digest(name_key(name))}"


def veiled_identity(identity: str) -> str:
    return HASH_PREFIX + digest(identity)


def move_of(vault: Vault, row: Row | None) -> Mapping[str, str]:
    """Where a project went. Empty for one that is live, or deleted."""
    return stored_or_empty(vault, row.path, row.blob).state.moved_to if row and row.status == DELETED else {}


def _moved(what: str, move: Mapping[str, str]) -> Moved:
    store = one_line(move.get("store", ""), 60)
    if not move.get("remote"):
        advice = "That has no remote, so it is only on the machine that made the move"
    elif store == "default":
        advice = "If the user made the move, that store's remote has it; if a colleague did, it is no longer shared"
    else:
        advice = f"Tell the user to add it here with `gitstate store add {store} URL`, or to sync it if it is here"
    return Moved(
        f"{what} has moved to the store {quoted(store)}, so nothing is loaded or saved in this one. {advice}. "
        "`gitstate save NAME --force` starts a new one all the same."
    )


def moved_project(vault: Vault, name: str) -> Moved | None:
    """Also for the name that it has where the other store is at hand, such as `shop@work`."""
    projects = vault.catalog.projects
    for each in dict.fromkeys([name, name.rpartition("@")[0] or name]):
        if row := projects.named(each) or projects.named(veiled_name(each)):
            return _moved(f"The project {quoted(each)}", move) if (move := move_of(vault, row)) else None
    return None


def moved_from_folder(vault: Vault, where: Whereabouts | None) -> Moved | None:
    if not where or where.row:
        return None
    projects = vault.catalog.projects
    identities = [identity for place in where.places for identity in place.identities]
    identities += list(map(veiled_identity, identities))
    for row in projects.linked_to(identities):
        ways = [way for identity, (way, _) in projects.links(row.path).items() if identity in identities]
        if UNLINKED not in ways and (move := move_of(vault, row)):
            return _moved("This folder's project", move)
    return None


def check_has_not_moved(vault: Vault, where: Whereabouts | None, name: str) -> None:
    """Before a project is created. Raises Moved."""
    if moved := moved_project(vault, name) or moved_from_folder(vault, where):
        raise moved
