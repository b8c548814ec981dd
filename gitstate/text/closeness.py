"""Which of a few texts that match a query is spelled most like it. This sees word order, and parts of words."""

from collections.abc import Sequence
from math import log

from gitstate.text.terms import STOP_WORDS, is_unspaced, split_words

_STRETCH = 4
_LENGTH_PENALTY = 0.2
_MOST_CHARACTERS = 2000


def _spelled(text: str) -> str:
    return f" {' '.join([word for word in split_words(text[:_MOST_CHARACTERS]) if word not in STOP_WORDS])} "


def closeness(query: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 1 for the closest. Each stretch of the query's letters counts for more, the fewer texts have it."""
    spelled = _spelled(query)
    stretches = {spelled[start : start + _STRETCH] for start in range(len(spelled) - _STRETCH + 1)}
    if unspaced := set() if spelled.isascii() else set(filter(is_unspaced, spelled)):
        stretches = unspaced.union(filter(unspaced.isdisjoint, stretches))  # there, one character says as much
    others, scores = list(map(_spelled, texts)), [0.0] * len(texts)
    for stretch in sorted(stretches):  # in a fixed order, so that every process rounds the sums alike
        holders = [position for position, other in enumerate(others) if stretch in other]
        rarity = log(1 + len(texts) / (len(holders) + 0.5))
        for position in holders:
            scores[position] += rarity
    scores = [score / len(other) ** _LENGTH_PENALTY for score, other in zip(scores, others, strict=True)]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
