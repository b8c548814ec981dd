"""How much each of many texts bears on a query. Search, recall and the briefing's choice all go by this."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import log
from typing import Protocol

from gitstate.text.forms import completions, other_forms
from gitstate.text.words import is_english, query_words

_LENGTH_PENALTY = 0.15
# Each word that matches counts this much beyond its rarity, so that two common words can beat a rare one.
_LEAST_WEIGHT = 1.5
_SHARE_OF_ANOTHER_FORM = 0.8
_LONG_LIST = 1000
_ROUNDING = 1e-9

# A word of the query, its weight, and the texts that hold it.
type _Match = tuple[str, float, Sequence[int]]


class Index(Protocol):
    """Texts, each known by a number, and the stems of their words."""

    @property
    def size(self) -> int: ...

    def holding(self, stems: Sequence[str]) -> Sequence[int]:
        """The texts that have any of them, by rising number."""

    def stems_from(self, start: str) -> Iterable[str]:
        """Those that start so."""


class Relevance:
    """A text scores the summed rarity of the query's words that it holds, so no word ever lowers a score."""

    def __init__(self, index: Index, query: str, *, completes: bool = False) -> None:
        """With `completes`, a word that no text has may be the start of a longer one, or have a wrong ending."""
        self.best_possible = 0.0  # the score of a text with every word, including those that none has
        self._size = index.size
        self._matches: list[_Match] = []
        may_be_foreign = not is_english(query)
        for stem, word in query_words(query).items():
            exact = index.holding([stem])
            forms = other_forms(word, stem, index.stems_from) if may_be_foreign else []
            if completes and not exact and not forms:
                forms = completions(stem, index.stems_from)
            others = sorted(set(index.holding(forms)).difference(exact)) if forms else []
            if exact:
                self._matches.append((word, self._weight(len(exact)), exact))
            if others:
                self._matches.append((word, _SHARE_OF_ANOTHER_FORM * self._weight(len(exact) + len(others)), others))
            self.best_possible += self._weight(len(exact) or len(others) or 1)

    def _weight(self, holders: int) -> float:
        return _LEAST_WEIGHT + log(1 + (max(0, self._size - holders) + 0.5) / (holders + 0.5))

    def scores(self, among: set[int] | None = None) -> dict[int, float]:
        """By number, for the texts that hold any word."""
        scores: dict[int, float] = {}
        for _, weight, holders in self._matches:
            for number in holders if among is None else among.intersection(holders):
                scores[number] = scores.get(number, 0) + weight
        return scores

    def best(self, most: int) -> dict[int, float]:
        """The highest scores, and among equals the highest numbers.

        The rare words go first. Once the words that are left weigh less than the scores so far, no new text can
        join the best, and the long lists of common words need only be compared with a few.
        """
        matches = sorted(self._matches, key=lambda match: match[1], reverse=True)
        scores: dict[int, float] = {}
        for done, (_, weight, holders) in enumerate(matches):
            left = sum(match[1] for match in matches[done:])
            is_long = len(holders) > _LONG_LIST and len(scores) >= most
            needed = sorted(scores.values())[-most] - left - _ROUNDING if is_long else 0
            if needed > 0:
                scores = {number: score for number, score in scores.items() if score >= needed}
            raised = {number: scores[number] + weight for number in scores.keys() & holders}
            if needed <= 0:
                scores.update(dict.fromkeys(holders if done + 1 < len(matches) else holders[-most:], weight))
            scores.update(raised)
        least = sorted(scores.values())[-most] if len(scores) > most else 0
        best = sorted([(score, number) for number, score in scores.items() if score >= least])[-most:]
        return {number: score for score, number in best}

    def words_in(self, number: int) -> list[str]:
        """Those of the query that a text holds."""
        return [
            word for word, _, holders in self._matches if bisect_left(holders, number) < bisect_right(holders, number)
        ]


def for_its_length(score: float, length: float, usual_length: float) -> float:
    """A long text holds more words by chance."""
    return score / (1 + _LENGTH_PENALTY * (min(length / (usual_length or 1), 10) - 1))
