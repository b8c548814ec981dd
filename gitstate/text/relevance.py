"""How much each of many texts bears on a query. Search, recall and the briefing's choice all go by this."""

from collections.abc import Collection, Iterable, Sequence
from math import log
from typing import Protocol

from gitstate.text.forms import completions, other_forms
from gitstate.text.terms import is_unspaced
from gitstate.text.words import is_english, query_words

_LENGTH_PENALTY = 0.2
# Each word that matches counts this much beyond its rarity, so that two common words can beat a rare one.
_LEAST_WEIGHT = 0.5
_SHARE_OF_ANOTHER_FORM = 0.8


class Index(Protocol):
    """Texts, each known by a number, and the stems of their words."""

    @property
    def size(self) -> int: ...

    def holding(self, stems: Sequence[str]) -> Collection[int]:
        """The texts that have any of them."""

    def stems_from(self, start: str) -> Iterable[str]:
        """Those that start so."""


class Relevance:
    """A text scores the summed rarity of the query's words that it holds, so no word ever lowers a score."""

    def __init__(self, index: Index, query: str, *, completes: bool = False) -> None:
        """With `completes`, a word that no text has may be the start of a longer one, or have a wrong ending."""
        self.scores: dict[int, float] = {}
        self.best_possible = 0.0  # the score of a text with every word, including those that none has
        self._size = index.size
        self._matches: list[tuple[str, Collection[int]]] = []
        may_be_foreign = not is_english(query)
        for stem, word in query_words(query).items():
            exact = index.holding([stem])
            forms = other_forms(word, stem, index.stems_from) if may_be_foreign else []
            if completes and not exact and not forms:
                forms = completions(stem, index.stems_from)
            others = set(index.holding(forms)).difference(exact) if forms else ()
            self._add(word, exact, self._weight(len(exact)))
            self._add(word, others, _SHARE_OF_ANOTHER_FORM * self._weight(len(exact) + len(others)))
            self.best_possible += self._weight(len(exact) or len(others) or 1)

    def _weight(self, holders: int) -> float:
        return _LEAST_WEIGHT + log(1 + (max(0, self._size - holders) + 0.5) / (holders + 0.5))

    def _add(self, word: str, holders: Collection[int], weight: float) -> None:
        if holders:
            self._matches.append((word, holders))
            # Nearly all holders of a common word hold no other, and this leaves those to C.
            earlier = {number: self.scores[number] + weight for number in self.scores.keys() & holders}
            self.scores.update(dict.fromkeys(holders, weight))
            self.scores.update(earlier)

    def words_in(self, number: int) -> float:
        """How many of the query's words a text holds. Two ideographs are less telling than a word."""
        return sum(0.6 if is_unspaced(word) else 1 for word, holders in self._matches if number in holders)


def for_its_length(score: float, length: float, usual_length: float) -> float:
    """A long text holds more words by chance."""
    return score / (1 + _LENGTH_PENALTY * (min(length / (usual_length or 1), 10) - 1))
