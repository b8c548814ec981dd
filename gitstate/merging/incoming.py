"""Taking a fetched commit into the store."""

from gitstate.git import trees
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import tree_of
from gitstate.merging.tree_merge import merge_commits
from gitstate.model.changes import changes_between, headline
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, State
from gitstate.model.triggers import Trigger
from gitstate.store.layout import folder_of
from gitstate.store.states.blobs import placed_at, state_or_none
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction


def integrate(transaction: Transaction, theirs: str) -> list[str]:
    """Merge a commit into the transaction's head. Returns what the user should know."""
    objects, ours = transaction.vault.objects, transaction.head
    if ours and is_ancestor(objects, theirs, ours):
        return []
    merged = merge_commits(objects, ours, theirs)
    if ours and not is_ancestor(objects, ours, theirs):
        transaction.commit_tree(merged.tree, [ours, theirs], "Merge the remote's saves", Trigger.SYNC)
    elif merged.tree != tree_of(objects, theirs):
        transaction.commit_tree(merged.tree, [theirs], "Put right what the remote held", Trigger.SYNC)
    else:
        transaction.head = theirs
    return merged.notes


def summarize(vault: Vault, old: str | None, new: str | None) -> dict[str, str]:
    """By project, what changed between two commits."""
    objects = vault.objects
    before: dict[str, State] = {}
    after: dict[str, State] = {}
    for path, old_entry, new_entry in trees.changed_files(objects, tree_of(objects, old), tree_of(objects, new)):
        for side, entry in ((before, old_entry), (after, new_entry)):
            if folder_of(path) and entry and entry.is_file and (state := state_or_none(objects, entry.id)):
                state = placed_at(path, state)
                side[name_key(state.name)] = state
    summary = {}
    for state in after.values():
        earlier = next((before[key] for key in state.name_keys if key in before), EMPTY)
        summary[state.name] = headline(changes_between(earlier, state)) or "updated"
    return summary
