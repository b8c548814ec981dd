"""The last look at commits before they leave the machine."""

import json

from gitstate.errors import SyncFailure
from gitstate.git import trees
from gitstate.git.commits import Commit, tree_of
from gitstate.git.objects import Objects
from gitstate.model.redact import redact, secrets_in
from gitstate.model.text import quoted


def file_content(data: bytes) -> object:
    """A JSON file's value, or the whole text of any other."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return data.decode(json.detect_encoding(data), errors="replace")


def check_for_secrets(objects: Objects, commits: list[Commit]) -> None:
    """Every commit is read, because one amended with git still carries gitstate's trailers."""
    for commit in commits:
        parents = [tree_of(objects, parent) for parent in commit.parents]
        places: dict[str, object] = {"its message": commit.message}
        for path, _, new in trees.changed_files(objects, parents[0] if parents else None, commit.tree):
            if new and new.is_file and all(trees.file_id(objects, tree, path) != new.id for tree in parents[1:]):
                places[quoted(path)] = file_content(objects.read(new.id))
        for place, content in places.items():
            if kinds := secrets_in(content):
                raise SyncFailure(
                    f"Nothing was pushed: commit {commit.id[:10]} has a secret ({kinds[0]}) in {redact(place)}. "
                    "Erase it with `gitstate purge --text`, then sync."
                )
