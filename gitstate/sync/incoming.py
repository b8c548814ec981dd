"""Taking a fetched commit into the store."""

from gitstate.errors import NewerFormat
from gitstate.git import trees
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import tree_of
from gitstate.model.changes import changes_between, headline
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, FORMER_NAMES, NAME, State
from gitstate.store.blobs import state_or_none
from gitstate.store.following import sweep
from gitstate.store.layout import folder_of
from gitstate.store.states import named
from gitstate.store.transaction import Transaction
from gitstate.store.vault import Vault
from gitstate.sync.tree_merge import merge_commits


def commit_hand_edits(transaction: Transaction) -> None:
    """Also puts the last good version back in place of any broken file."""
    vault = transaction.vault
    sweep(vault, force=True)
    for row in vault.catalog.projects("WHERE edited"):
        try:
            transaction.state(row.path)
        except NewerFormat:
            continue


def integrate(transaction: Transaction, theirs: str) -> list[str]:
    """Merge a commit into the transaction's head. Returns what the user should know."""
    objects, ours = transaction.vault.objects, transaction.head
    if ours and is_ancestor(objects, theirs, ours):
        return []
    merged = merge_commits(objects, ours, theirs)
    if ours and not is_ancestor(objects, ours, theirs):
        transaction.commit_tree(merged.tree, [ours, theirs], "Merge the remote's saves", "sync")
    elif merged.tree != tree_of(objects, theirs):
        transaction.commit_tree(merged.tree, [theirs], "Put right what the remote held", "sync")
    else:
        transaction.head = theirs
    return merged.notes


def summarize(vault: Vault, old: str | None, new: str | None) -> dict[str, str]:
    """By project, what changed between two commits."""
    objects = vault.objects
    sides: tuple[dict[str, State], dict[str, State]] = {}, {}
    for path, *entries in trees.changed_files(objects, tree_of(objects, old), tree_of(objects, new)):
        for side, entry in zip(sides, entries, strict=True):
            if folder_of(path) and entry and entry.is_file and (state := state_or_none(objects, entry.id)):
                side[name_key((state := named(path, state))[NAME])] = state
    summary = {}
    for after in sides[1].values():
        keys = map(name_key, [after[NAME], *reversed(after.get(FORMER_NAMES, []))])
        before = next((sides[0][key] for key in keys if key in sides[0]), EMPTY)
        summary[after[NAME]] = headline(changes_between(before, after)) or "updated"
    return summary
