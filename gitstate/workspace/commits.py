"""The commits just made in a working repository, and the files that they changed."""

from contextlib import closing, suppress
from itertools import islice

from gitstate.errors import GitstateError
from gitstate.git.commits import Commit, read_commit, tree_of
from gitstate.git.objects import Objects
from gitstate.git.trees import differences, non_folder
from gitstate.text.wording import well_formed
from gitstate.workspace.folders import Folder

_MOST_COMMITS = 10
# A commit that changes more paths is generated or moves things, and would only push out the files that matter.
_MOST_PATHS = 100


def commits_since(folder: Folder, since: float) -> dict[Commit, list[str]]:
    """The last few, oldest first, each with the files that it added or changed."""
    found: list[tuple[Commit, list[str]]] = []
    oid = folder.code().get("commit")
    with suppress(GitstateError), closing(Objects(f"{folder.common_dir}/objects")) as objects:
        while oid and len(found) < _MOST_COMMITS and (commit := read_commit(objects, oid)).order >= since:
            found.append((commit, _files_of(objects, commit)))
            oid = commit.parents[0] if commit.parents else None
    return dict(reversed(found))


def _files_of(objects: Objects, commit: Commit) -> list[str]:
    """None of a merge, which brings in other people's work; nor in a partial clone that lacks the trees."""
    if len(commit.parents) > 1 or commit.id in objects.shallow:
        return []
    try:
        before = tree_of(objects, next(iter(commit.parents), None))
        changes = list(islice(differences(objects, before, commit.tree), _MOST_PATHS + 1))
    except GitstateError:
        return []
    return [well_formed(path) for path, _, new in changes if non_folder(new)] if len(changes) <= _MOST_PATHS else []
