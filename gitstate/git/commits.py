"""Commit objects."""

import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git.objects import COMMIT, TAG, Objects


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
