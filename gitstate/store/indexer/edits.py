"""Noticing what the user has done to the working files. A file's stamp tells whether it needs reading."""

from collections.abc import Mapping

from gitstate import disk
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.model.names import clean_name, folder_for, name_key
from gitstate.store.indexer.chores import update_backups
from gitstate.store.indexer.head import follow_head
from gitstate.store.indexer.rows import record_project
from gitstate.store.layout import folder_of, state_path
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside


def notice_all_edits(vault: Vault) -> None:
    stamps = vault.catalog.projects.stamps()
    unknown = (path for path in map(state_path, disk.names_in(vault.layout.home)) if path not in stamps)
    new_folders = {path: "" for path in unknown if folder_of(path) and is_inside(vault.layout, path)}
    _notice(vault, new_folders | stamps)


def notice_folder_of(vault: Vault, name: str) -> None:
    name = clean_name(name)
    row = vault.catalog.projects.named(name)
    if row and row.stamp and not disk.stamp(vault.layout.file(row.path)):  # it may have moved anywhere
        notice_all_edits(vault)
    elif row is None or row.key != name_key(name):
        _notice(vault, {state_path(folder_for(name)): ""})
    else:
        _notice(vault, {row.path: row.stamp})


def _notice(vault: Vault, known_stamps: Mapping[str, str | None]) -> None:
    edited = [path for path, stamp in known_stamps.items() if disk.stamp(vault.layout.file(path)) != stamp]
    if edited:
        with vault.locked(), vault.catalog.file.changing():
            follow_head(vault)  # another process's save also changes a file
            tree = tree_of(vault.objects, vault.catalog.projects.head())
            for path in edited:
                record_project(vault, path, trees.file_id(vault.objects, tree, path))
            update_backups(vault)
