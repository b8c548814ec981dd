"""Making the catalog's projects those of HEAD."""

from contextlib import suppress

from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import TREE, blob_id, object_id
from gitstate.git.trees import Entry
from gitstate.store.indexer.chores import for_a_while, update_backups
from gitstate.store.indexer.commits import clear_history, index_commits, unindexed
from gitstate.store.indexer.rows import record_project
from gitstate.store.layout import STATE_FILE, folder_of, state_path
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, read_working
from gitstate.text.wording import well_formed

# Any call indexes this much itself. More is left to upkeep, so that load, list and save never wait long.
_INLINE_COMMITS = 300
_INLINE_SECONDS = 0.45


def follow_head(vault: Vault) -> bool:
    """Returns whether HEAD had moved and that left work for upkeep."""
    catalog = vault.catalog
    if catalog.projects.head() == vault.repo.head() and not vault.needs_recovery():
        return False
    with vault.locked(), catalog.file.changing():
        followed, head = catalog.projects.head(), vault.repo.head()
        if followed == head:
            return False
        with suppress(DamagedStore):  # damage in the past must not stop today's work
            _index_a_little(vault, head)
        changed = _changed_states(vault, followed, head)
        # Removed paths come last, so that a project's new place is known by the time its old one is cleared.
        for path, blob in sorted(changed.items(), key=lambda change: change[1] is None):
            record_project(vault, path, blob)
        catalog.projects.set_head(head)
        catalog.chores.add_loose_commit(map(vault.objects.loose_size, filter(None, changed.values())))
        update_backups(vault)
        return catalog.needs_upkeep()


def _index_a_little(vault: Vault, head: str | None) -> None:
    is_behind = not vault.read_only and not vault.catalog.history.is_complete()
    if is_behind and vault.layout.lock("indexing").is_taken():
        return
    if work := unindexed(vault, head, _INLINE_COMMITS):
        if work.starts_over:
            clear_history(vault.catalog)
        index_commits(vault, for_a_while(iter(work.commits), _INLINE_SECONDS), head)


def _changed_states(vault: Vault, old: str | None, new: str | None) -> dict[str, str | None]:
    """By path, the new blob."""
    objects = vault.objects
    tree = tree_of(objects, new)
    changed: dict[str, Entry | None] | None = None
    with suppress(DamagedStore):  # the old commit may have been reset away and collected
        if old:
            changed = {path: entry for path, _, entry in trees.changed_files(objects, tree_of(objects, old), tree)}
    if changed is None:
        changed = dict.fromkeys(vault.catalog.projects.stamps()) | _all_files(vault, tree)
    return {
        path: entry.id if entry and entry.is_file else None
        for path, entry in changed.items()
        if folder_of(path) and well_formed(path) == path and (entry is None or is_inside(vault.layout, path))
    }


def _all_files(vault: Vault, tree: str | None) -> dict[str, Entry]:
    """Reading each folder from a pack is half of a cold start. It is spared where the working file gives its id."""
    found = {}
    for folder, entry in trees.entries(vault.objects, tree).items():
        path = state_path(folder)
        if entry.mode == trees.FOLDER and is_inside(vault.layout, path):
            blob = blob_id(read_working(vault.layout, path))
            if blob and object_id(TREE, trees.single_file_tree(STATE_FILE, blob)) == entry.id:
                found[path] = Entry(trees.FILE, blob)
            else:
                found |= {f"{folder}/{name}": each for name, each in trees.files(vault.objects, entry.id).items()}
    return found
