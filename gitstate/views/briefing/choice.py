"""Which of a project's decisions and facts, or of its rules, come first when not all of them fit."""

from collections.abc import Collection, Iterator, Sequence

from gitstate.model.removals import digest
from gitstate.model.state import Track
from gitstate.text.likeness import WordIndex
from gitstate.text.relevance import Relevance
from gitstate.text.wording import tokens
from gitstate.text.words import stems

# `don` and `mustn` are what is left of "don't" and "mustn't".
_STANDING_WORDS = "never always must mustn forbidden don 不要 不得 不能 禁止 必须 必須 务必 绝不 一律"
_WEIGHT_OF_ACTIONS = (0.9, 0.7, 0.6, 0.4, 0.4)
# What is saved together is about the same work, so an item gains a little from the ones beside it.
_SHARE_OF_NEIGHBOURS = 0.25


def _bearing_on(track: Track, index: WordIndex) -> list[int]:
    """Best first. The focus and each of the first actions ask on their own, so that a long plan drowns nothing."""
    best: dict[int, float] = {}
    for query, weight in ((track.focus, 1.0), *zip(track.actions, _WEIGHT_OF_ACTIONS, strict=False)):
        scores = index.for_their_lengths(Relevance(index, query).scores())
        top = max(scores.values(), default=0)
        for position, score in scores.items():
            if (share := weight * score / top) > best.get(position, 0):
                best[position] = share
    smoothed = dict(best)
    for position, score in best.items():
        for neighbour in (position - 1, position + 1):
            if 0 <= neighbour < len(index.lengths):
                smoothed[neighbour] = smoothed.get(neighbour, 0) + _SHARE_OF_NEIGHBOURS * score
    return sorted(smoothed, key=lambda position: (smoothed[position], position), reverse=True)


def _worded_as_rules(texts: Sequence[str], index: WordIndex) -> set[int]:
    found = {position for word in stems(_STANDING_WORDS.split()) for position in index.holders.get(word, ())}
    # The index leaves out words as common as "do" and "not".
    return found | {position for position, text in enumerate(texts) if "do not " in text.lower()}


def _by_turns(texts: Sequence[str], claims: list[tuple[float, list[int]]]) -> Iterator[int]:
    """Each list of positions gets its share of the tokens, for as long as it has any left."""
    waiting = {number: iter(positions) for number, (_, positions) in enumerate(claims)}
    spent = dict.fromkeys(waiting, 0.0)
    given: set[int] = set()
    while waiting:
        number = min(waiting, key=spent.__getitem__)
        position = next((each for each in waiting[number] if each not in given), None)
        if position is None:
            del waiting[number]
        else:
            given.add(position)
            spent[number] += tokens(texts[position]) / claims[number][0]
            yield position


def in_order_of_need(
    texts: Sequence[str], index: WordIndex, track: Track, sent_again: Collection[str]
) -> Iterator[int]:
    """The position of each text, which are given oldest first.

    A later item that resembles one may reverse it, so it always comes before that one.
    """
    newest = list(reversed(range(len(texts))))
    bearing = _bearing_on(track, index)
    standing = _worded_as_rules(texts, index)
    marks = set(sent_again)
    claims = [
        (0.55, bearing),
        (0.35, [position for position in dict.fromkeys((*bearing[:20], *newest)) if position in standing]),
        (0.15, [position for position in newest if digest(texts[position]) in marks] if marks else []),
        (0.15, newest),
    ]
    given: set[int] = set()
    for first in _by_turns(texts, claims):
        group, waiting = set(), [first]
        while waiting:
            if (position := waiting.pop()) not in given and position not in group:
                group.add(position)
                later = index.resembling(texts[position], after=position)
                waiting += [later[0], max(later)] if later else []  # the most alike, and the last word
        given |= group
        yield from sorted(group, reverse=True)
