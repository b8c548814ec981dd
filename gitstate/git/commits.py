"""Commit objects. Every hook and command that saves would pay 11 ms to import dulwich's parser."""

import re
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gitstate.errors import DamagedStore
from gitstate.git.objects import COMMIT, TAG, Objects

SHORT_ID_LENGTH = 10
_HEADERS = (
    rb"tree (?P<tree>[0-9a-f]{40})\n(?P<parents>(?:parent [0-9a-f]{40}\n)*)"
    rb"author (?P<author>.*)\ncommitter (?P<committer>.*)"
)
_PERSON = rb"[^<>\n]*<[^<>\n]*> [1-9]\d* (?:\+\d\d[0-5]\d|-(?!0000)\d\d[0-5]\d)"
_USUAL_PEOPLE = rb"tree .*\n(?:parent .*\n)*(author %s\ncommitter %s)\n\n" % (_PERSON, _PERSON)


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

    @property
    def is_the_users_edit(self) -> bool:
        """The user made it with git, and it is neither a merge nor the first."""
        return len(self.parents) == 1 and not self.trigger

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
    headers, _, message = data.partition(b"\n\n")
    if not (found := re.match(_HEADERS, headers)):
        raise DamagedStore(f"commit {oid} is malformed")
    author, written = _person_and_time(found["author"])
    _, committed = _person_and_time(found["committer"])
    parents = tuple(found["parents"].decode().split()[1::2])
    return Commit(oid, found["tree"].decode(), parents, author, written, committed, message.decode(errors="replace"))


def _person_and_time(line: bytes) -> tuple[str, int]:
    """Old tools have written times that are missing or make no sense. Those count as 1970."""
    person, bracket, rest = line.rpartition(b">")
    seconds = (rest.split() or [b""])[0][:20]
    return (person + bracket).decode(errors="replace"), min(int(seconds), 2**36) if seconds.isdigit() else 0


def tree_of(objects: Objects, commit: str | None) -> str | None:
    return read_commit(objects, commit).tree if commit else None


def add_commit(objects: Objects, tree: str, parents: list[str], author: str, message: str, when: float) -> str:
    # History walks assume that a parent is no newer than its child. A clock over a day ahead is not followed.
    orders = (read_commit(objects, parent).order for parent in parents)
    committed = max([int(when), *(order for order in orders if order < when + 86400)])
    offset = time.localtime(when).tm_gmtoff // 60
    zone = f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}{abs(offset) % 60:02}"
    people = f"author {author} {int(when)} {zone}\ncommitter {author} {committed} {zone}"
    return _add(objects, tree, parents, people.encode(), message)


def _add(objects: Objects, tree: str, parents: list[str], people: bytes, message: str) -> str:
    ancestry = "".join([f"tree {tree}\n", *(f"parent {parent}\n" for parent in parents)])
    return objects.add(COMMIT, b"%s%s\n\n%s" % (ancestry.encode(), people, message.encode()))


def amend_commit(objects: Objects, oid: str, tree: str, parents: list[str], message: str) -> str:
    """The same commit with other content. Every machine gets the same id."""
    # With people and times in their usual form, dulwich would only copy these two lines.
    if usual := re.match(_USUAL_PEOPLE, objects.read(oid)):
        return _add(objects, tree, parents, usual[1], message)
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
        return peel(objects, tagged_object(data))
    return oid if kind == COMMIT else None


def tagged_object(tag: bytes) -> str:
    return tag.removeprefix(b"object ")[:40].decode()


def annotated_tags(objects: Objects, ids: Iterable[str]) -> list[str]:
    """The tag objects among the ids, and the tags that those name."""
    found = []
    for oid in ids:
        kind, data = objects.typed(oid)
        if kind == TAG:
            found += [oid, *annotated_tags(objects, [tagged_object(data)])]
    return list(dict.fromkeys(found))
