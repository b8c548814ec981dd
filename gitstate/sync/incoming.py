"""Taking a fetched commit into the store."""

from gitstate.errors import NewerFormat
from gitstate.git.ancestry import is_ancestor
from gitstate.git.commits import tree_of
from gitstate.store.following import sweep
from gitstate.store.transaction import Transaction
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
