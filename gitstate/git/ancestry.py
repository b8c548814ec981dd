"""Questions about the commit graph. Clocks order the walks but never decide what is an ancestor."""

import heapq
from collections.abc import Callable, Iterable
from itertools import count
from math import inf

from gitstate.git.commits import Commit, read_commit
from gitstate.git.objects import Objects

_OURS, _THEIRS, _BELOW_BASE = 1, 2, 4
_BOTH = _OURS | _THEIRS


class TooFar(Exception):
    """The answer needs more commits than the caller would have read."""


def _paint(objects: Objects, ours: Iterable[str], theirs: Iterable[str], most: float = inf) -> dict[str, int]:
    """Mark commits, newest first, with the sides that reach them, until only shared history is left."""
    marks: dict[str, int] = {}
    queue: list[tuple[int, int, str]] = []
    undecided: set[str] = set()
    arrival = count()

    def mark(oid: str, sides: int) -> None:
        if marks.get(oid, 0) | sides != marks.get(oid):
            marks[oid] = marks.get(oid, 0) | sides
            heapq.heappush(queue, (-read_commit(objects, oid).order, next(arrival), oid))
            if marks[oid] & _BELOW_BASE:
                undecided.discard(oid)
            else:
                undecided.add(oid)

    for tips, side in ((ours, _OURS), (theirs, _THEIRS)):
        for tip in tips:
            mark(tip, side)
    oldest_of_ours = float("inf")
    # Within one second the order is unknown, so what seems only ours may yet be reached from theirs.
    while undecided or (queue and -queue[0][0] >= oldest_of_ours):
        if len(marks) > most:
            raise TooFar
        order, _, oid = heapq.heappop(queue)
        undecided.discard(oid)
        if marks[oid] == _OURS:
            oldest_of_ours = min(oldest_of_ours, -order)
        sides = marks[oid] | (_BELOW_BASE if marks[oid] & _BOTH == _BOTH else 0)
        for parent in read_commit(objects, oid).parents:
            mark(parent, sides)
    return marks


def merge_bases(objects: Objects, ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    """The nearest common ancestors. One may be an ancestor of another, which merging them absorbs."""
    return sorted(oid for oid, sides in _paint(objects, ours, theirs).items() if sides == _BOTH)


def is_ancestor(objects: Objects, ancestor: str, descendant: str, most: float = inf) -> bool:
    return ancestor == descendant or bool(_paint(objects, [ancestor], [descendant], most)[ancestor] & _THEIRS)


def count_apart(objects: Objects, one: str, other: str, most: float) -> tuple[int, int]:
    """How many commits only the one reaches, and how many only the other."""
    sides = list(_paint(objects, [one], [other], most).values())
    return sides.count(_OURS), sides.count(_THEIRS)


def commits_between(objects: Objects, known: Iterable[str | None], tip: str | None) -> list[Commit]:
    """What `tip` reaches and `known` do not, parents first. A clock far off can add some that are known."""
    if tip is None:
        return []
    stops = [oid for oid in known if oid]
    marks = _paint(objects, [tip], stops) if stops else {}
    return parents_first(objects, [tip], lambda oid: bool(marks.get(oid, 0) & _THEIRS))


def parents_first(
    objects: Objects, tips: Iterable[str | None], is_known: Callable[[str], bool] = lambda _: False
) -> list[Commit]:
    """The commits that `tips` reach without passing a known one."""
    ordered: list[Commit] = []
    visited: set[str] = set()
    stack: list[str | Commit] = [tip for tip in tips if tip]
    while stack:
        top = stack.pop()
        if isinstance(top, Commit):
            ordered.append(top)
        elif top not in visited:
            visited.add(top)
            if not is_known(top):
                commit = read_commit(objects, top)
                stack += [commit, *reversed(commit.parents)]
    return ordered
