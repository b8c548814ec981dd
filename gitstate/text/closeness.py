"""Which of a few texts that match a query is spelled most like it. This sees word order, and parts of words."""

from collections.abc import Sequence
from math import sqrt

from gitstate.text.terms import STOP_WORDS, is_unspaced, split_words

_STRETCH = 4
_MOST_CHARACTERS = 2000


def _spelled(text: str) -> str:
    return f" {' '.join([word for word in split_words(text[:_MOST_CHARACTERS]) if word not in STOP_WORDS])} "


def closeness(query: str, texts: Sequence[str]) -> list[float]:
    """From 0 to 1 for the closest: how many stretches of the query's letters a text has, for its length."""
    spelled = _spelled(query)
    stretches = {spelled[start : start + _STRETCH] for start in range(len(spelled) - _STRETCH + 1)}
    stretches.update(filter(is_unspaced, spelled))
    scores = [sum(map(text.__contains__, stretches)) / sqrt(len(text)) for text in map(_spelled, texts)]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]
