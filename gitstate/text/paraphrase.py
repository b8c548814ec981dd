"""How a report of finished or abandoned work relates to an item that it does not quote."""

import re
from functools import lru_cache

from gitstate.text.likeness import LIGHT_VERBS
from gitstate.text.terms import STOP_WORDS, is_ideographic
from gitstate.text.words import stems, words_in_order

# These say that something is over, or are too common to say which thing it is.
_SAYS_NOTHING_OF_WHICH = "use now already no not longer anymore stop drop dropped abandon retire resolve solve close"
_THE_SAME_IN_CHINESE = "已经?|完成|完毕|好了|完了|不再|弃用|放弃|解决|修复|添加|加上|编写|实现|更新|使?用"
_JOINING = ("and", "then", "并", "和", "及")
# Testing, documenting or reviewing a thing is other work than making it.
_OTHER_WORK = ("test", "doc", "document", "review", "测", "档")


@lru_cache(16384)
def _subject(text: str) -> frozenset[str]:
    words = words_in_order(text if text.isascii() else re.sub(_THE_SAME_IN_CHINESE, " ", text))
    return frozenset(words) - _empty_words()


@lru_cache(1)
def _empty_words() -> frozenset[str]:
    return frozenset(stems([*LIGHT_VERBS.split(), *_SAYS_NOTHING_OF_WHICH.split(), *STOP_WORDS]))


def may_be_about(report: str, item: str) -> bool:
    """Whether one has all the telling words of the other, in any order. Siblings each have a word of their own."""
    fewer, more = sorted((_subject(report), _subject(item)), key=len)
    return fewer <= more and (len(fewer) > 1 or not all(map(is_ideographic, fewer)))


def leaves_work_out(report: str, action: str) -> bool:
    """For a shortened form of an action: `Write the migration` is only part of `Write and run the migration`."""
    left_out = set(words_in_order(action)).difference(words_in_order(report))
    has_a_second_part = not left_out.isdisjoint(_JOINING) and len(left_out) > 1
    return has_a_second_part or not left_out.isdisjoint(stems(_OTHER_WORK))
