"""Recall: the saved items that a prompt is plainly about, and that its session has not been shown."""

import re
from heapq import nlargest

from gitstate.model.marks import day_of
from gitstate.model.state import ACTIONS, BACKLOG, ISSUES, LADDER, Item, State
from gitstate.session import Seen
from gitstate.text.likeness import WordIndex
from gitstate.text.relevance import Relevance

MOST_RECALLED = 3
# An item matches closely if it has this many of a sentence's words, and this share of their weight.
_FEWEST_WORDS, _LEAST_SHARE = 2, 0.4
_LEAST_OF_THE_BEST = 0.6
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


def _sentences(prompt: str) -> list[str]:
    if len(prompt) > 2 * _READ_AT_EACH_END:
        prompt = f"{prompt[:_READ_AT_EACH_END]}\n{prompt[-_READ_AT_EACH_END:]}"
    return re.split(r"[.!?](?:\s|$)|[\n。！？]", prompt)


def _close_matches(index: WordIndex, prompt: str) -> dict[int, float]:
    scores: dict[int, float] = {}
    for sentence in _sentences(prompt):
        relevance = Relevance(index, sentence)
        for position, score in index.bearing(relevance).items():
            is_close = relevance.scores[position] >= _LEAST_SHARE * relevance.best_possible
            if is_close and relevance.words_in(position) >= _FEWEST_WORDS:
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
