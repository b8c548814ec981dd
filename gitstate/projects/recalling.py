"""Recall: the saved items that a prompt is plainly about, and that its session has not been shown."""

import re
from collections.abc import Iterable
from heapq import nlargest
from math import inf

from gitstate.model.marks import day_of
from gitstate.model.state import ACTIONS, BACKLOG, ISSUES, LADDER, Item, State
from gitstate.session import Seen
from gitstate.text.likeness import WordIndex
from gitstate.text.relevance import Relevance
from gitstate.text.terms import is_unspaced
from gitstate.text.words import key_words

MOST_RECALLED = 3
# An item matches closely if it has this share of the weight of a sentence's words; more, if it has only the fewest.
_LEAST_SHARE, _LEAST_SHARE_OF_FEW = 0.25, 0.37
# In a longer prompt more words meet by chance. By the most key words in a prompt, the fewest that must match.
_FEWEST_WORDS = {14: 2, 45: 3, inf: 4}
_LEAST_OF_THE_BEST = 0.5
# A long prompt is mostly something pasted, and its author's own words are at its ends.
_READ_AT_EACH_END = 600


def _current_items(state: State, track: str) -> list[Item]:
    """Oldest first."""
    own = state.part(track).track
    items = [Item(kind.key, text) for kind in (*LADDER, ISSUES) for text in kind.of(state)]
    if len(items) > len(state.decisions):
        items.sort(key=lambda item: day_of(state, item.text))
    return items + [
        Item(key, text, track)
        for key, texts in ((ACTIONS.key, own.actions), (BACKLOG.key, own.backlog))
        for text in texts
    ]


def _worth(words: Iterable[str]) -> float:
    """A number or a pair of ideographs tells less than a word."""
    return sum(0.5 if word.isdigit() else 0.7 if is_unspaced(word) else 1 for word in words)


def _close_matches(index: WordIndex, prompt: str) -> dict[int, float]:
    if len(prompt) > 2 * _READ_AT_EACH_END:
        prompt = f"{prompt[:_READ_AT_EACH_END]}\n{prompt[-_READ_AT_EACH_END:]}"
    fewest = next(fewest for most, fewest in _FEWEST_WORDS.items() if _worth(key_words(prompt)) <= most)
    scores: dict[int, float] = {}
    for sentence in re.split(r"[.!?](?:\s|$)|[\n。！？]", prompt):
        relevance = Relevance(index, sentence)
        close = {
            each: score for each, score in relevance.scores().items() if score >= _LEAST_SHARE * relevance.best_possible
        }
        for position, score in index.for_their_lengths(close).items():
            words = _worth(relevance.words_in(position))
            if words >= fewest + 1 or (
                words >= fewest and close[position] >= _LEAST_SHARE_OF_FEW * relevance.best_possible
            ):
                scores[position] = max(score, scores.get(position, 0))
    return scores


def recalled(state: State, track: str, seen: Seen, prompt: str) -> list[Item]:
    """The best first. A later item that resembles one may reverse it, so it comes before that one."""
    items = _current_items(state, track)
    index = WordIndex([item.text for item in items])
    scores = _close_matches(index, prompt)
    # If the session already has a much better match, the others would only be noise.
    least = _LEAST_OF_THE_BEST * max(scores.values(), default=0)

    def is_new(position: int) -> bool:
        return not seen.has(items[position].track, items[position].text)

    found: dict[int, None] = {}
    for position in nlargest(MOST_RECALLED, filter(is_new, scores), key=lambda each: (scores[each], each)):
        later = [each for each in index.resembling(items[position].text, after=position)[:1] if is_new(each)]
        if scores[position] >= least and len({*found, *later, position}) <= MOST_RECALLED:
            found |= dict.fromkeys([*later, position])
    return [items[position] for position in found]
