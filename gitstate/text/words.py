"""A text's words in their base forms, for telling what it is about."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from gitstate.text.terms import STOP_WORDS, is_ideographic, is_unspaced, pairs, pattern, split_camel_case, split_words

if TYPE_CHECKING:
    from Stemmer import Stemmer

# The start of a long text says what it is about, and this bounds the work.
_MOST_CHARACTERS = 2000
_MANY_TEXTS = 100
_HUMP = "[A-Z](?:(?<=[a-z].)|(?<=[A-Z].)[a-z])"  # quicker than trying to split every text
# `+` and `#` stay, because C++ and C# are words.
_WITHOUT_PUNCTUATION = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"+#" else 32 for byte in range(256))
_STOP_PIECES = {form.encode() for word in STOP_WORDS for form in (word, word.title(), word.upper())}
_SCRIPTS = (
    ("\u0370", "\u03ff", "greek"),
    ("\u0400", "\u04ff", "russian"),
    ("\u0530", "\u058f", "armenian"),
    ("\u0600", "\u06ff", "arabic"),
    ("\u0900", "\u097f", "hindi"),
    ("\u0b80", "\u0bff", "tamil"),
)
_ARABIC_ARTICLE = "^(?:[وف]?[بك]?ال|[وف]?لل)(?=...)"
_CONTRACTED = ("s", "t", "d", "m", "ll", "re", "ve")
_ONLY_ENGLISH = frozenset("the and with that this from what why how which when who does did are should".split())  # noqa: SIM905
_OTHER_LANGUAGES_STOP_WORDS = """der das den dem und ist ein eine wir mit fur el la los las del con se que por para una
    le les des une est nous pour avec il di che и в на с по что как мы""".split()  # noqa: SIM905
_FILLERS = ("a", "an", "the", "了", "的")
_NUMBER_WORDS = frozenset(
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    〇 零 一 二 两 三 四 五 六 七 八 九 十 百 千 万""".split()  # noqa: SIM905
)
# The past forms that a stemmer cannot know, of the verbs that plans are written in.
_BASE_OF_IRREGULAR = {
    past: forms.split()[0]
    for forms in """write wrote written, send sent, make made, build built, run ran, do did done, find found, get got,
    buy bought, pay paid, meet met, take took taken, give gave given, choose chose chosen, draw drew drawn, tell told,
    rewrite rewrote rewritten, rebuild rebuilt, rerun reran, hide hid hidden, bring brought, sell sold""".split(",")  # noqa: SIM905
    for past in forms.split()[1:]
}
_NEGATION = (
    r"(?i)\b(?:no|not|never|none|without|cannot|dont|avoid|nicht|kein\w*|pas|sans|sin|nunca|não|не|нет|без|לא|אל)\b"
    r"|n['’]t\b|[不没沒别別勿未无無]|禁止|ない|ません|않|금지"
)


@cache
def stemmer(language: str) -> Stemmer:
    """A stemmer keeps state while it works, but holds the interpreter's lock throughout, so threads can share it."""
    from Stemmer import Stemmer

    return Stemmer(language, 0)


def stems(words: Sequence[str]) -> list[str]:
    """Each in the language that its script suggests."""
    found: list[str] = stemmer("english").stemWords(words)
    return found if "".join(found).isascii() else [word if word.isascii() else _by_its_script(word) for word in found]


def _by_its_script(word: str) -> str:
    language = next((name for first, last, name in _SCRIPTS if first <= word[0] <= last), "")
    if language == "arabic":  # the stemmer takes the article for a sign of a noun, and then cuts other endings
        word = pattern(_ARABIC_ARTICLE).sub("", word)
    return (stemmer(language).stemWord(word) or word) if language else word


@lru_cache(16384)
def words_in_order(text: str) -> Sequence[str]:
    """Every word but articles and particles. Each ideograph counts as a word, and a number in words as one."""
    words: list[str] = []
    for run in split_words(text[:_MOST_CHARACTERS]):
        words += run if is_ideographic(run) else [_BASE_OF_IRREGULAR.get(run, run)]
    found: list[str] = []
    for is_a_number, group in groupby(words, _NUMBER_WORDS.__contains__):
        kept = [word for word in group if word not in _FILLERS]
        found += ["-".join(kept)] if is_a_number else kept
    return stems(found)


def _all_words(text: str) -> list[str]:
    """In the forms written, with the parts of names like `getUser`. An unspaced run gives each pair of neighbours."""
    words = split_words(text)
    if not text[1:].islower() and pattern(_HUMP).search(text):
        words += split_words(split_camel_case(text))
    if not text.isascii():
        words = [part for word in words for part in (is_unspaced(word) and pairs(word)) or [word]]
    return words


def _written_words(text: str) -> set[str]:
    """Those that carry meaning."""
    return set(_all_words(text[:_MOST_CHARACTERS])) - STOP_WORDS


def index_terms(text: str) -> str:
    """All that a search can find a text by. One ideograph can be a word."""
    ideographs = () if text.isascii() else (char for word in split_words(text) if is_ideographic(word) for char in word)
    return " ".join(dict.fromkeys([*stems(list(dict.fromkeys(_all_words(text)))), *ideographs]))


def query_words(query: str) -> dict[str, str]:
    """By stem, the words that carry meaning; if none does, all of them."""
    words = _all_words(query[:_MOST_CHARACTERS])
    left_of_contractions = _CONTRACTED if "'" in query or "’" in query else ()
    empty = STOP_WORDS.union(left_of_contractions, () if is_english(query) else _OTHER_LANGUAGES_STOP_WORDS)
    words = [word for word in words if word not in empty] or words
    return dict(zip(stems(words), words, strict=True))


def is_english(text: str) -> bool:
    """Whether it has a common word that other languages lack."""
    return not _ONLY_ENGLISH.isdisjoint(text.lower().split())


@lru_cache(16384)
def key_words(text: str) -> frozenset[str]:
    """The same in their base forms."""
    return frozenset(map(sys.intern, stems(list(_written_words(text)))))  # the cache then holds each word once


def holders_by_word(texts: Sequence[str], first_position: int) -> dict[str, list[int]]:
    """By key word, the positions of the texts that have it, in order.

    Many texts are first cut at ASCII punctuation, which bytes do quickly, and
    each distinct piece is then looked at only once.
    """
    found: dict[str, list[int]] = {}
    if len(texts) < _MANY_TEXTS:  # a server has met most of them before, and `key_words` remembers
        for position, text in enumerate(texts, first_position):
            for word in key_words(text):
                found.setdefault(word, []).append(position)
        return found
    by_piece: dict[bytes, list[int]] = defaultdict(list)
    for position, text in enumerate(texts, first_position):
        for piece in set(text[:_MOST_CHARACTERS].encode().translate(_WITHOUT_PUNCTUATION).split()) - _STOP_PIECES:
            by_piece[piece].append(position)
    # Nearly all pieces are one plain word, and those are decoded together.
    plain = [piece for piece in by_piece if piece.isalnum() and (piece[1:].islower() or piece.isupper())]
    words, positions = b" ".join(plain).lower().decode().split(), list(map(by_piece.pop, plain))
    for piece, holders in by_piece.items():
        words += (inside := _written_words(piece.decode()))
        positions += [holders] * len(inside)
    for stem, holders in zip(stems(words), positions, strict=True):
        found[stem] = sorted({*found[stem], *holders}) if stem in found else holders
    return found


def is_negated(text: str) -> bool:
    return bool(re.search(_NEGATION, text))
