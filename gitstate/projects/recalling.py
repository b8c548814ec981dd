"""Recall: the saved items that a prompt is plainly about, and that its session has not been shown."""

import re
from collections.abc import Iterable
from heapq import nlargest
from math import inf

from gitstate.model.marks import oldest_first
from gitstate.model.state import ACTIONS, BACKLOG, DECISIONS, FACTS, ISSUES, RULES, Item, State
from gitstate.session import Seen
from gitstate.store.layout import Layout
from gitstate.store.rankings import Rankings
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
_AS_GOOD = 0.9
# A long prompt is mostly something pasted, and its author's own words are at its ends.
_READ_AT_EACH_END = 600


def _other_items(state: State, track: str) -> list[Item]:
    """Those beside the decisions and the facts. They come last, so they count as the later word."""
    return [
        *(Item(kind.key, text) for kind in (ISSUES, RULES) for text in kind.of(state)),
        *(Item(field.key, text, track) for field in (BACKLOG, ACTIONS) for text in field.of(state.part(track))),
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


def recalled(layout: Layout, state: State, track: str, seen: Seen, prompt: str) -> list[Item]:
    """The best first. A later item that resembles one may reverse it, so it comes first, even if it was shown."""
    knowledge = [Item(kind.key, text) for kind, _, text in oldest_first(state, (DECISIONS, FACTS))]
    items = knowledge + (others := _other_items(state, track))
    index = Rankings(layout, state.name_keys[0]).word_index(
        [item.text for item in knowledge], [item.text for item in others]
    )
    scores = _close_matches(index, prompt)
    # If the session already has a much better match, the others would only be noise.
    least = _LEAST_OF_THE_BEST * max(scores.values(), default=0)

    def is_new(position: int) -> bool:
        return not seen.has(items[position].track, items[position].text)

    def shown_rivals(position: int) -> list[int]:
        """Later items that answer the prompt about as well. Left out, they would seem to be overruled."""
        as_good = (each for each, score in scores.items() if each > position and score >= _AS_GOOD * scores[position])
        return sorted(each for each in as_good if not is_new(each))

    found: dict[int, None] = {}
    for position in nlargest(MOST_RECALLED, filter(is_new, scores), key=lambda each: (scores[each], each)):
        later = index.resembling(items[position].text, after=position)[:1] or shown_rivals(position)[-1:]
        if scores[position] >= least and len({*found, *later, position}) <= MOST_RECALLED:
            found |= dict.fromkeys([*later, position])
    return [items[position] for position in found]
