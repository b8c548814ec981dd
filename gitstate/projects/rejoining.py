"""Taking back the saves that this machine made while it still ran a release of format 2.

That release cannot merge them with a state of format 3, so its sync moves them to a project named `NAME (id)`. Only the
machine that made them takes them back: until it upgrades, that project is the only one that it can work in.
"""

from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import GitstateError
from gitstate.git import refs, trees
from gitstate.git.ancestry import is_ancestor, merge_bases
from gitstate.git.commits import read_commit, tree_of
from gitstate.model.json_values import file_content
from gitstate.model.merge import merge_states
from gitstate.model.names import folder_for
from gitstate.model.state import EMPTY, State
from gitstate.model.state_file import format_of
from gitstate.model.triggers import Trigger
from gitstate.projects.managing import commit_change
from gitstate.projects.reading import find
from gitstate.store.catalog import DELETED, Row
from gitstate.store.layout import state_path
from gitstate.store.states.blobs import state_or_none
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction


class Copy(NamedTuple):
    path: str
    original: Row
    base: State  # the last that both had


def _blob(vault: Vault, commit: str, path: str) -> str | None:
    return trees.file_id(vault.objects, tree_of(vault.objects, commit), path)


def _format(vault: Vault, blob: str | None) -> float:
    content = file_content(vault.objects.read(blob)) if blob else None
    return format_of(content) if isinstance(content, dict) else 0


def _own_copy(vault: Vault, row: Row) -> Copy | None:
    """The branch's log has the move that brought the project in. Here, that was a merge of this machine's saves."""
    name, _, start_of_blob = row.name.removesuffix(")").rpartition(" (")
    # The log is newest first, so each pair is where a move ended and where it began.
    moves = pairwise(refs.logged_commits(vault.layout.git_dir, vault.repo.branch()))
    after, before = next((move for move in moves if not _blob(vault, move[1], row.path)), ("", ""))
    parents = read_commit(vault.objects, after).parents if after else ()
    if len(parents) != 2 or not is_ancestor(vault.objects, before, parents[0]):
        return None
    ours = _blob(vault, parents[0], state_path(folder_for(name)))
    if not ours or not ours.startswith(start_of_blob) or _format(vault, ours) >= 3:
        return None
    # It may have renamed the project meanwhile, and the other machine has it under the earlier name.
    for known_as in (name, *reversed((state_or_none(vault.objects, ours) or EMPTY).former_names)):
        path, original = state_path(folder_for(known_as)), find(vault, known_as)
        is_live = original and original.status != DELETED and original.path != row.path
        if original and is_live and _format(vault, _blob(vault, parents[1], path)) >= 3:
            bases = [_blob(vault, commit, path) for commit in merge_bases(vault.objects, parents[:1], parents[1:])]
            return Copy(row.path, original, state_or_none(vault.objects, next(iter(bases), None)) or EMPTY)
    return None


def own_copies(vault: Vault, rows: list[Row]) -> list[Copy]:
    """Among projects with such a name. One that is not this machine's is looked into only once."""
    copies = []
    for row in rows:
        marker = f"{vault.layout.cache}/apart-{sha256(row.key.encode()).hexdigest()[:16]}"
        if not disk.stamp(marker):
            try:
                copy = _own_copy(vault, row)
            except GitstateError:  # the log names commits that git has collected since
                copy = None
            if copy:
                copies.append(copy)
            else:
                disk.write_cache(marker, {})
    return copies


def rejoin(transaction: Transaction, copy: Copy) -> None:
    original = copy.original.path
    if not transaction.blob(copy.path) or not transaction.blob(original):  # another process was quicker
        return
    apart, before = transaction.state(copy.path), transaction.state(original)
    merged = merge_states(copy.base, apart._replace(name=before.name, is_archived=copy.base.is_archived), before)
    after = merged.with_names(before.name, [*apart.former_names, apart.name, *before.former_names])
    files = {copy.path: None, original: after}
    commit_change(transaction, Trigger.MERGE, before, after, files, f"merged with {apart.name}")
