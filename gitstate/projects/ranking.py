"""Putting the items that match a query in order: one list of the present and the past."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from gitstate.store.catalog.search import Found, Hit
from gitstate.text.closeness import closeness
from gitstate.text.relevance import Index, Relevance, for_its_length

# Every item that has a word of the query is scored. This many of the best are then read, and ranked more finely.
_READ = 50
_WEIGHT_OF_CLOSENESS = 1.2
_SHARE_OF_THE_PAST = 0.88
# Of a fused score, where the best item has all of the query's words.
_WEIGHT_OF_WORDS = 0.4
# The best result is weak if it has less than this share of what the query asks for, and is no nearer in meaning.
_ENOUGH_WORDS, _NEAR_ENOUGH = 0.5, 0.5


class Searchable(Index, Protocol):
    """One store's `Search`, which describes these, or several stores' as one."""

    def by_number(self, numbers: Iterable[int]) -> list[Found]: ...
    def by_digest(self, digests: Iterable[int]) -> list[Found]: ...
    def hit(self, number: int) -> Hit | None: ...
    def added_as_it_left(self, number: int, fields: Sequence[str], *, only_current: bool = False) -> list[str]: ...
    def added_nearby(self, number: int, fields: Sequence[str]) -> list[str]: ...


class Near(Protocol):
    """The same for `Nearness`."""

    is_reliable: bool
    best: float

    def nearest(self, most: int) -> list[int]: ...
    def of(self, digest: int) -> float | None: ...


class Ranking:
    def __init__(self, index: Searchable, query: str, nearness: Near | None) -> None:
        self._relevance = relevance = Relevance(index, query, completes=True)
        rough = relevance.best(_READ)
        self._coverage = max(rough.values()) / relevance.best_possible if rough else 0
        self.is_weak = self._coverage < _ENOUGH_WORDS

        found = index.by_number(rough)
        if nearness and nearness.is_reliable:
            near = [each for each in index.by_digest(nearness.nearest(_READ)) if each.number not in rough]
            found, rough = found + near, rough | relevance.scores({each.number for each in near})
            self.is_weak &= nearness.best < _NEAR_ENOUGH
            scores = self._fused(found, _by_words(found, rough, query), nearness)
        else:
            scores = _by_words(found, rough, query)
        shares = (1 if each.is_current else _SHARE_OF_THE_PAST for each in found)
        ranks = [
            (round(score * share, 6), each.number) for each, score, share in zip(found, scores, shares, strict=True)
        ]
        self._first = [number for _, number in sorted(ranks, reverse=True)]

    def _fused(self, found: list[Found], by_words: list[float], nearness: Near) -> list[float]:
        """An item without a vector, such as one in a language that the model lacks, is as near as its words say."""
        weight, best = _WEIGHT_OF_WORDS * self._coverage, max(by_words, default=0) or 1
        fused = []
        for each, score in zip(found, by_words, strict=True):
            near = nearness.of(each.digest)
            if near is None:
                near = score / best * max(nearness.best, _NEAR_ENOUGH) * self._coverage**0.5
            fused.append(weight * score / best + (1 - _WEIGHT_OF_WORDS / 2) * max(near, 0))
        return fused

    def __iter__(self) -> Iterator[int]:
        """The items' numbers. The rest are sorted only if a caller pages that far."""
        yield from self._first
        scores = self._relevance.scores()
        yield from sorted(scores.keys() - self._first, key=lambda number: (scores[number], number), reverse=True)


def _by_words(found: list[Found], rough: dict[int, float], query: str) -> list[float]:
    lengths = [len(each.text) for each in found]
    usual_length = sorted(lengths)[len(lengths) // 2] if lengths else 0
    scores = [for_its_length(rough.get(each.number, 0), len(each.text), usual_length) for each in found]
    best = max(scores, default=0) or 1
    close = closeness(query, [each.text for each in found])
    return [score and score / best + _WEIGHT_OF_CLOSENESS * share for score, share in zip(scores, close, strict=True)]
