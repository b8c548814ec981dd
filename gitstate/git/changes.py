"""What a commit changes."""

from collections.abc import Iterable, Iterator, Sequence

from gitstate.git import trees
from gitstate.git.commits import Commit, tree_of
from gitstate.git.objects import Objects
from gitstate.git.trees import ChangedPath


def changed_by(objects: Objects, commit: Commit) -> Sequence[ChangedPath]:
    """The files in which a commit differs from its first parent."""
    return trees.changed_files(objects, tree_of(objects, commit.parents[0]) if commit.parents else None, commit.tree)


def with_parents_trees(objects: Objects, commits: Iterable[Commit]) -> Iterator[tuple[Commit, str | None]]:
    """Each commit with its first parent's tree. Most follow their parent, which then need not be read again."""
    previous = None
    for commit in commits:
        parent = commit.parents[0] if commit.parents else None
        yield commit, previous.tree if previous and previous.id == parent else tree_of(objects, parent)
        previous = commit


def own_changes(objects: Objects, commit: Commit) -> Iterator[ChangedPath]:
    """Like `changed_by`, less what a merge only takes over from another parent."""
    other_trees = [tree_of(objects, parent) for parent in commit.parents[1:]]
    for change in changed_by(objects, commit):
        blob = change.new.id if change.new and change.new.is_file else None
        if all(trees.file_id(objects, tree, change.path) != blob for tree in other_trees):
            yield change
