"""Linking the caller's folder to a project by hand, and undoing that."""

from gitstate.errors import BadInput
from gitstate.model.links import linked_by_hand, unlinked
from gitstate.model.triggers import Trigger
from gitstate.projects.managing import commit_change
from gitstate.projects.reading import find_live
from gitstate.projects.saving import Saved
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import quoted
from gitstate.workspace.folders import Place
from gitstate.workspace.known_folders import remember_folder
from gitstate.workspace.whereabouts import Whereabouts, whereabouts


def _whereabouts(transaction: Transaction) -> Whereabouts:
    if where := whereabouts(transaction.vault, transaction.session):
        return where
    raise BadInput(
        "There is no folder to link here. The home folder, a drive's root, the store and excluded folders cannot be "
        "linked, and Claude Desktop has none. Run `gitstate link NAME` or `gitstate unlink` in the project's folder."
    )


def _place_to_link(where: Whereabouts) -> Place:
    """The folder itself. In a linked worktree, that is this worktree's alone if the repository has a project."""
    return next(place for place in where.places if where.row or not place.worktree)


def link(transaction: Transaction, name: str) -> Saved:
    vault, where = transaction.vault, _whereabouts(transaction)
    row, place = find_live(vault, name), _place_to_link(where)
    before = transaction.state(row.path)
    after = linked_by_hand(before, place.identities, now())
    transaction.afterwards.append(lambda: remember_folder(vault.layout, after, place))
    note = f"The {place.description} is linked to {quoted(row.name)}"
    if where.row and where.row.path != row.path:
        note += f", in place of {quoted(where.row.name)}" + ("" if where.place == place else ", which keeps the rest")
    action = f"linked to the folder {place.name or place.folder.name}"
    return commit_change(transaction, Trigger.LINK, before, after, {row.path: after}, action, [f"{note}."])


def unlink(transaction: Transaction, name: str | None) -> Saved:
    """End the nearest link. With a `name`, only if it is to that project."""
    where = _whereabouts(transaction)
    row, place = where.row, where.place
    if not row:
        raise BadInput("This folder has no project, so there is nothing to unlink.")
    if name is not None and find_live(transaction.vault, name).path != row.path:
        raise BadInput(f"This folder's project is {quoted(row.name)}, not {quoted(name)}. Nothing was unlinked.")
    before = transaction.state(row.path)
    after = unlinked(before, place.identities, now())
    note = f"The {place.description} is no longer linked to {quoted(row.name)}."
    action = f"unlinked from the folder {place.name or place.folder.name}"
    return commit_change(transaction, Trigger.UNLINK, before, after, {row.path: after}, action, [note])
