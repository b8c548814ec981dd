"""Commit objects."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git import trees
from gitstate.git.objects import COMMIT, TAG, Objects
from gitstate.git.trees import ChangedPath

SHORT_ID_LENGTH = 10


def short_id(commit: str | None) -> str:
    """A version as people and models see it."""
    return (commit or "")[:SHORT_ID_LENGTH]


class Commit(NamedTuple):
    id: str
    tree: str
    parents: tuple[str, ...]
    author: str
    time: int  # when it was written, by its machine's clock
    order: int  # the committer's time, which gitstate keeps from running backwards
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def trigger(self) -> str:
        """Why gitstate made the commit; empty for one that the user made."""
        return self.trailer("Trigger")

    def trailer(self, key: str) -> str:
        for line in self.message.rstrip().partition("\n\n")[2].rpartition("\n\n")[2].splitlines():
            if line.startswith(f"{key}: "):
                return line[len(key) + 2 :]
        return ""


def read_commit(objects: Objects, oid: str) -> Commit:
    commit = _parse(oid, objects.read(oid))
    return commit._replace(parents=()) if oid in objects.shallow else commit


@lru_cache(512)
def _parse(oid: str, data: bytes) -> Commit:
    from dulwich import objects as dulwich
    from dulwich.errors import ObjectFormatException

    parsed = dulwich.Commit()
    try:
        parsed.set_raw_string(data)
        return Commit(
            oid,
            parsed.tree.decode(),
            tuple(parent.decode() for parent in parsed.parents),
            parsed.author.decode(errors="replace"),
            min(max(parsed.author_time, 0), 2**36),
            min(max(parsed.commit_time, 0), 2**36),
            (parsed.message or b"").decode(errors="replace"),
        )
    except (ObjectFormatException, AttributeError, TypeError, ValueError) as error:
        raise DamagedStore(f"commit {oid} is malformed") from error


def tree_of(objects: Objects, commit: str | None) -> str | None:
    return read_commit(objects, commit).tree if commit else None


def changed_by(objects: Objects, commit: Commit) -> Sequence[ChangedPath]:
    """The files in which a commit differs from its first parent."""
    return trees.changed_files(objects, tree_of(objects, commit.parents[0]) if commit.parents else None, commit.tree)


def own_changes(objects: Objects, commit: Commit) -> Iterator[ChangedPath]:
    """Like `changed_by`, less what a merge only takes over from another parent."""
    other_trees = [tree_of(objects, parent) for parent in commit.parents[1:]]
    for change in changed_by(objects, commit):
        blob = change.new.id if change.new and change.new.is_file else None
        if all(trees.file_id(objects, tree, change.path) != blob for tree in other_trees):
            yield change


def add_commit(objects: Objects, tree: str, parents: list[str], author: str, message: str, when: float) -> str:
    from dulwich import objects as dulwich

    commit = dulwich.Commit()
    commit.tree = dulwich.ObjectID(tree.encode())
    commit.parents = [dulwich.ObjectID(parent.encode()) for parent in parents]
    commit.author = commit.committer = author.encode()
    commit.author_time = int(when)
    # History walks assume that a parent is no newer than its child. A clock over a day ahead is not followed.
    orders = (read_commit(objects, parent).order for parent in parents)
    commit.commit_time = max([int(when), *(order for order in orders if order < when + 86400)])
    commit.author_timezone = commit.commit_timezone = time.localtime(when).tm_gmtoff // 60 * 60
    commit.message = message.encode()
    return objects.add(COMMIT, commit.as_raw_string())


def amend_commit(objects: Objects, oid: str, tree: str, parents: list[str], message: str) -> str:
    """The same commit with other content. Every machine gets the same id."""
    from dulwich import objects as dulwich

    old, new = dulwich.Commit(), dulwich.Commit()
    old.set_raw_string(objects.read(oid))
    for field in ("author", "author_time", "author_timezone", "committer", "commit_time", "commit_timezone"):
        setattr(new, field, getattr(old, field))
    new.tree = dulwich.ObjectID(tree.encode())
    new.parents = [dulwich.ObjectID(parent.encode()) for parent in parents]
    new.message = message.encode()
    return objects.add(COMMIT, new.as_raw_string())


def peel(objects: Objects, oid: str) -> str | None:
    """The commit that an id names, through annotated tags; None if it names something else."""
    kind, data = objects.typed(oid)
    if kind == TAG:
        return peel(objects, _tagged_object(data))
    return oid if kind == COMMIT else None


def _tagged_object(tag: bytes) -> str:
    return tag.removeprefix(b"object ")[:40].decode()


def annotated_tags(objects: Objects, ids: Iterable[str]) -> list[str]:
    """The tag objects among the ids, and the tags that those name."""
    found = []
    for oid in ids:
        kind, data = objects.typed(oid)
        if kind == TAG:
            found += [oid, *annotated_tags(objects, [_tagged_object(data)])]
    return list(dict.fromkeys(found))
