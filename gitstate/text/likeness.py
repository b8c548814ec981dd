"""Whether two items look alike. That never makes them one: a rewording and a reversal look the same here."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain

from gitstate.text.relevance import for_its_length
from gitstate.text.words import holders_by_word, is_negated, key_words, words_in_order

# Any action can start with one of these, so they do not tell two actions apart.
LIGHT_VERBS = "add write make do implement create update fix finish complete set up get start 完成 添加 编写 实现 修复"
_LONGEST_RATIO = 5  # of a text's words to those that it shares with one that it resembles
_FEWEST_WITH_A_STOCK_WORD = 12
_MOST_WITHOUT_BEING_STOCK = 150  # this bounds the work of each comparison


def _overlap(shared: int, one: int, other: int) -> float:
    """From 0 to 1, given the numbers of words. It is 0 unless the texts are alike."""
    shorter, longer = (one, other) if one < other else (other, one)
    has_enough_in_common = shared >= 2 or shared == longer == 1
    return (
        shared / longer if has_enough_in_common and shared >= 0.6 * shorter and shared >= longer / _LONGEST_RATIO else 0
    )


def resemblance(one: str, other: str) -> float:
    first, second = key_words(one), key_words(other)
    return _overlap(len(first & second), len(first), len(second))


@lru_cache(4096)
def _words_of_the_work(action: str) -> frozenset[str]:
    return key_words(action) - key_words(LIGHT_VERBS)


def rewords(one: str, other: str) -> bool:
    """Whether two actions seem to be the same work. Siblings such as `Test auth` and `Test billing` are not."""
    first, second = _words_of_the_work(one), _words_of_the_work(other)
    shared = first & second
    if not shared or not _overlap(len(shared), len(first), len(second)):
        return False
    only_first, only_second = first - shared, second - shared
    if only_first and only_second:
        has_other_numbers = any(map(str.isdigit, only_first)) and any(map(str.isdigit, only_second))
        return not has_other_numbers and len(shared) >= 0.7 * min(len(first), len(second))
    return True


def contradicts(one: str, other: str) -> bool:
    """Of two texts that resemble each other: whether their figures or their negation differ, as no rewording's do."""
    first, second = (set(re.findall(r"\d+", text)) for text in (one, other))
    return bool(first - second and second - first) or is_negated(one) != is_negated(other)


def is_shortened(short: str, item: str) -> bool:
    """Whether an item holds all of a text's words in order, they are half of it, and both agree in negation."""
    wanted, held = words_in_order(short), words_in_order(item)
    rest = iter(held)
    is_in_order = bool(wanted) and all(word in rest for word in wanted)
    return is_in_order and 2 * len(wanted) >= len(held) and is_negated(short) == is_negated(item)


def nearest(text: str, items: Sequence[str], most: int = 3) -> list[str]:
    """The items that share most words with a text, best first."""
    wanted = key_words(text)
    scores = {item: len(wanted & key_words(item)) / (len(wanted | key_words(item)) or 1) for item in items}
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:most]
    return [item for item in best if scores[item] > 0]


class WordIndex:
    """Texts, by the words that they hold. A text is known by its position. It is an `Index` for `relevance`."""

    def __init__(
        self, texts: Sequence[str], holders: dict[str, list[int]] | None = None, lengths: Sequence[int] = ()
    ) -> None:
        """The `texts` follow those of an earlier index, if its `holders` and `lengths` are given."""
        new, self.holders = holders_by_word(texts, len(lengths)), dict(holders or {})
        self.holders.update({word: self.holders.get(word, []) + positions for word, positions in new.items()})
        counts = Counter(chain.from_iterable(new.values()))
        self.lengths = [*lengths, *map(counts.__getitem__, range(len(lengths), len(lengths) + len(texts)))]
        # Words that a tenth of the texts have are the writer's habit, and show no likeness.
        most = max(_FEWEST_WITH_A_STOCK_WORD, min(self.size // 10, _MOST_WITHOUT_BEING_STOCK))
        self._stock_words = {word for word, positions in self.holders.items() if len(positions) > most}
        self._stock_counts = Counter(chain.from_iterable(map(self.holders.__getitem__, self._stock_words)))

    @property
    def size(self) -> int:
        return len(self.lengths)

    def holding(self, stems: Sequence[str]) -> Sequence[int]:
        if len(stems) == 1:
            return self.holders.get(stems[0], ())
        return sorted({position for stem in stems for position in self.holders.get(stem, ())})

    def stems_from(self, start: str) -> list[str]:
        return self._stems[bisect_left(self._stems, start) : bisect_left(self._stems, f"{start}\U0010ffff")]

    @cached_property
    def _stems(self) -> list[str]:
        return sorted(self.holders)

    def for_their_lengths(self, scores: dict[int, float]) -> dict[int, float]:
        usual_length = sum(self.lengths) / (self.size or 1)
        return {each: for_its_length(score, self.lengths[each], usual_length) for each, score in scores.items()}

    def resembling(self, text: str, after: int = -1) -> list[int]:
        """Of the texts after a position. The most alike first, and the latest among equals."""
        words = key_words(text) - self._stock_words
        holders = [self.holders.get(word, ()) for word in words]
        shared = Counter(chain.from_iterable(each[bisect_right(each, after) :] for each in holders))
        fewest = max(min(2, len(words)), len(words) / _LONGEST_RATIO)
        scores = [
            (_overlap(count, len(words), self.lengths[position] - self._stock_counts.get(position, 0)), position)
            for position, count in shared.items()
            if count >= fewest
        ]
        return [position for score, position in sorted(scores, reverse=True) if score]
