"""Purging the past of a project that has moved to another store. That must erase nothing that is still to follow it."""

import os
from collections.abc import Iterable
from functools import partial

from gitstate import disk
from gitstate.errors import BadInput
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import BLOB
from gitstate.git.trees import Entry
from gitstate.model.changes import commit_subject
from gitstate.model.handing_on import only_what_is_new
from gitstate.model.items import without_keys
from gitstate.model.links import UNLINKED, links_of
from gitstate.model.merge import combine
from gitstate.model.state import State
from gitstate.model.state_file import dump, parse
from gitstate.model.tracks import has_only_notes_since
from gitstate.model.triggers import Trigger
from gitstate.projects.moving import state_in_commit
from gitstate.projects.reading import find
from gitstate.projects.signposts import move_of, veiled_identity, veiled_name
from gitstate.store.catalog import Row
from gitstate.store.layout import deleted_path, is_deleted_path
from gitstate.store.states.blobs import state_or_none
from gitstate.store.states.current import family_at, stored_or_empty
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.wording import quoted

# A kept edit has its project's name under this key, so that the purge of that project passes the file over.
_FOR_PROJECT = "for_project"


def _rows(vault: Vault, names: Iterable[str]) -> list[Row]:
    return list(dict.fromkeys(filter(None, (find(vault, name) for name in names))))


def signposts_for(vault: Vault, names: Iterable[str]) -> dict[str, Entry]:
    """By path, what takes the place of a moved project's stub. Raises BadInput if an edit has yet to follow it."""
    files = {}
    for row in _rows(vault, names):
        if not (move := move_of(vault, row)):
            continue
        if not is_deleted_path(row.path):
            raise BadInput(
                f"Nothing was erased: {quoted(row.name)} has an edit that has not reached the store "
                f"{quoted(move.get('store', ''))} yet. Run `gitstate sync` where both stores are, then purge again."
            )
        stub = stored_or_empty(vault, row.path, row.blob).state
        links = {veiled_identity(identity): time for identity, (way, time) in links_of(stub).items() if way != UNLINKED}
        own_name, *former_names = map(veiled_name, stub.names)
        signpost = State(updated=stub.updated, is_deleted=True, saved_from=links, moved_to={**move, "commit": ""})
        blob = vault.objects.add(BLOB, dump(signpost.with_names(own_name, former_names)))
        files[deleted_path(own_name)] = Entry(trees.FILE, blob)
    vault.objects.flush()
    return files


def _folder(vault: Vault) -> str:
    return f"{vault.layout.kept}/late-edits"


def keep_late_edits(vault: Vault, names: Iterable[str], pushed: str, remote_tip: str) -> None:
    """Before another machine's purge is applied: set aside what this one has saved to the project and not pushed.

    `pushed` is the remote's tip when it was last merged.
    """
    objects, tree = vault.objects, tree_of(vault.objects, remote_tip)
    for row in _rows(vault, names):
        paths = (deleted_path(veiled_name(name)) for name in family_at(vault, row.path).names)
        signposts = (state_or_none(objects, trees.file_id(objects, tree, path)) for path in paths)
        if is_deleted_path(row.path) or not (signpost := next(filter(None, signposts), None)):
            continue
        state = stored_or_empty(vault, row.path, row.blob).redacted
        if (base := state_in_commit(vault, row, pushed)).is_deleted:  # it had heard of the move
            base = state_in_commit(vault, row, state.moved_to.get("commit"))
        if base.name and not has_only_notes_since(base, state):
            edit = only_what_is_new(base, state)
            edit = edit._replace(name="", moved_to=signpost.moved_to, unknown={_FOR_PROJECT: state.name})
            disk.make_folder(_folder(vault))
            disk.replace(f"{_folder(vault)}/{os.urandom(8).hex()}.json", dump(edit))


def commit_late_edits(transaction: Transaction) -> list[str]:
    """Marked as moved, so that they follow their projects. Returns what the user should know."""
    notes = []
    for file in (name for name in disk.names_in(_folder(transaction.vault)) if name.endswith(".json")):
        kept = f"{_folder(transaction.vault)}/{file}"
        edit = parse(disk.read(kept) or b"")
        edit = edit._replace(name=edit.unknown[_FOR_PROJECT], unknown=without_keys(edit.unknown, [_FOR_PROJECT]))
        path = transaction.path_for(edit.name)
        state = combine([transaction.state(path), edit]) if transaction.blob(path) else edit
        transaction.commit({path: state}, commit_subject(state.name, "saved", []), Trigger.MOVE)
        transaction.afterwards.append(partial(disk.remove, kept))
        notes.append(
            f"{quoted(state.name)} has moved to another store, and your unpushed saves to it follow by way of this "
            "one. To erase them from this one too, purge the project again once they have arrived."
        )
    return notes
