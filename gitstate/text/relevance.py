"""How much each of many texts bears on another."""

from collections import defaultdict
from math import log

from gitstate.text.likeness import WordIndex
from gitstate.text.words import key_words

_LENGTH_PENALTY = 0.2


def relevance(index: WordIndex, query: str) -> dict[int, float]:
    """By position, the summed rarity of the query's words that a text holds, a little less for a long text."""
    total, scores = len(index.lengths), defaultdict[int, float](float)
    for word in sorted(key_words(query)):  # in a fixed order, so that every process rounds the sums alike
        holders = index.holders.get(word, ())
        rarity = log(1 + (total - len(holders) + 0.5) / (len(holders) + 0.5))
        for position in holders:
            scores[position] += rarity
    usual_length = sum(index.lengths) / (total or 1)
    return {
        position: score / (1 + _LENGTH_PENALTY * (index.lengths[position] / usual_length - 1))
        for position, score in scores.items()
    }
