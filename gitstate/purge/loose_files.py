"""The files outside history that can hold saved text: set-aside copies, adopted originals, notes and strays."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BrokenState, GitstateError
from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import blob_id
from gitstate.model.json_values import map_values
from gitstate.model.names import name_for, name_key
from gitstate.model.state_file import parse
from gitstate.purge.rewriting import Rewriter, WithoutProject, WithoutText
from gitstate.purge.scrubbing import Scrubber
from gitstate.store.pruning import GIT_SCRATCH
from gitstate.store.states.backups import is_our_backup
from gitstate.store.vault import Vault

_KEPT = ".git/gitstate-kept/"
# What holds none of the user's text, or is rewritten or destroyed with the history.
_NOT_LOOSE = {
    *(f".git/{name}" for name in ("objects", "refs", "packed-refs", "logs", "index", "HEAD", "shallow", *GIT_SCRATCH)),
    *(f".git/{name}" for name in ("config", "description", "hooks", "info", "worktrees", "modules", "gitstate")),
    *(_KEPT + name for name in ("claims", "damaged", "journal", "id", "purge-unfinished", "model.json")),
}
_COPY = re.compile(rf"({re.escape(_KEPT)}(?:adopted|set-aside)/)(.*)(/[^/]*)")
_OF_THE_HOOKS = (f"{_KEPT}notes/", f"{_KEPT}handoffs/")
_KNOWN_FOLDERS = f"{_KEPT}folders/"
_NOT_THE_USERS = ("time", "commits_since", "part", "session", "item", "twin")


class Scrubbed(NamedTuple):
    path: str  # relative to the store
    new_path: str | None  # None if the file must go
    content: bytes


def _paths_below(vault: Vault, folder: str) -> Iterator[str]:
    for name in disk.names_in(vault.layout.file(folder)):
        path = folder + name
        is_another_repository = name == ".git" and bool(folder)
        if path in _NOT_LOOSE or is_another_repository or os.path.islink(full := vault.layout.file(path)):
            continue
        if os.path.isdir(full):
            yield from _paths_below(vault, f"{path}/")
        elif os.path.isfile(full) and not (path.count("/") == 1 and is_our_backup(name)):
            yield path


def _without_text(scrubber: Scrubber, path: str, data: bytes) -> Scrubbed:
    if path.startswith(_KNOWN_FOLDERS):  # only evidence about a link, which its next save records again
        return Scrubbed(path, path if scrubber.file(data) == data else None, data)
    if path.startswith(_OF_THE_HOOKS):
        with suppress(ValueError, AttributeError, BrokenState):
            note = json.loads(data)
            scrubbed = {
                key: value if key in _NOT_THE_USERS else map_values(value, scrubber.text) for key, value in note.items()
            }
            return Scrubbed(path, path, data if scrubbed == note else json.dumps(scrubbed).encode())
    if copy := _COPY.fullmatch(path):
        folders = scrubber.text(copy[2]).split("/")
        new_path = copy[1] + "/".join(map(scrubber.folder, folders)) + copy[3]
    else:
        new_path = path if path.startswith(".git/") else scrubber.path(path)
    return Scrubbed(path, new_path, scrubber.file(data))


def _without_project(keys: set[str], path: str, data: bytes) -> Scrubbed:
    """Copies are filed under the project's folder, and readable ones name it."""
    folder = copy[2] if (copy := _COPY.fullmatch(path)) else os.path.dirname(path)
    owners = [name_for(folder, "")] if folder else []
    with suppress(GitstateError):
        owners.append(parse(data).name)
    return Scrubbed(path, path if keys.isdisjoint(map(name_key, owners)) else None, data)


def _notes_from_its_folders(vault: Vault, keys: set[str]) -> set[str]:
    """A note that is still waiting names no project, and would start this one again."""
    known = (disk.read_cache(vault.layout.file(path)) for path in _paths_below(vault, _KNOWN_FOLDERS))
    folders = [
        str(each["path"]) for each in known if "path" in each and name_key(str(each.get("project_name"))) in keys
    ]
    notes = {path: disk.read_cache(vault.layout.file(path)) for path in _paths_below(vault, _OF_THE_HOOKS[0])}
    return {
        path
        for path, note in notes.items()
        for folder in folders
        if disk.is_within(os.path.realpath(str(note.get("repository") or note.get("folder"))), folder)
    }


def holding_files(vault: Vault, rewriter: Rewriter) -> list[Scrubbed]:
    """The files that hold the content, as they must become. Those that HEAD has as they are go with history."""
    committed = trees.files(vault.objects, tree_of(vault.objects, vault.repo.head()))
    found = []
    its_notes = _notes_from_its_folders(vault, rewriter.keys) if isinstance(rewriter, WithoutProject) else set()
    for path in _paths_below(vault, ""):
        data = disk.read(vault.layout.file(path)) or b""
        if path in committed and committed[path].id == blob_id(data):
            continue
        if isinstance(rewriter, WithoutText):
            scrubbed = _without_text(rewriter.scrubber, path, data)
        else:
            assert isinstance(rewriter, WithoutProject)
            scrubbed = Scrubbed(path, None, data) if path in its_notes else _without_project(rewriter.keys, path, data)
        if scrubbed != (path, path, data):
            found.append(scrubbed)
    return found


def scrub_files(vault: Vault, rewriter: Rewriter) -> None:
    for path, new_path, content in holding_files(vault, rewriter):
        old = vault.layout.file(path)
        if new_path:
            new = vault.layout.file(new_path)
            if new != old and disk.read(new) not in (None, content):
                new += f".{os.urandom(4).hex()}"
            disk.make_folder(os.path.dirname(new))
            disk.replace(new, content)
        if new_path != path:
            disk.remove(old)
            with suppress(OSError):
                os.removedirs(os.path.dirname(old))
