"""Splitting text into the words that search and name comparison work on."""

import re
import unicodedata
from functools import cache
from itertools import groupby

# Scripts written without spaces, and Hangul, whose particles join the word.
IDEOGRAPHS = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"

# All letters from there on count as such when text is split.
FIRST_IDEOGRAPH = "\u3041"

STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how i if in into is it
    its me my no not of on or our should so that the their them then there they this to us was we were what when where
    which who whom why will with would you your 为什 什么 我们 怎么 哪个 なぜ""".split()  # noqa: SIM905
)
# Thai, Lao, Burmese and Khmer are written without spaces too.
_UNSPACED_ALPHABETS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# `\w` leaves out the vowel signs of these scripts and of India's.
_FIRST_WITH_VOWEL_SIGNS, _LAST_WITH_VOWEL_SIGNS = "\u0900", "\u17ff"
_WORD = r"[^\W_]+"
_WORD_WITH_VOWEL_SIGNS = f"(?:[^\\W_]|[\u0900-\u0963\u0971-\u0dff{_UNSPACED_ALPHABETS}])+"
# Accents, but not the breve of the Russian й; Hebrew points; Arabic vowel signs and the stroke that stretches a word.
_MARKS = "[\u0300-\u0305\u0307-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u0655\u0670]|(?<![иИ])\u0306"
_ONLY_LETTERS_AND_DIGITS = "".join(char if char.isalnum() else " " for char in map(chr, range(128)))


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: wide ranges take a while, and most text is ASCII."""
    return re.compile(source)


def fold(text: str) -> str:
    """Lower case, without accents or vowel points."""
    if text.isascii():
        return text.lower()
    bare = pattern(_MARKS).sub("", unicodedata.normalize("NFKD", text))
    return (
        unicodedata.normalize("NFC", bare.casefold())
        .replace("ø", "o")
        .replace("ł", "l")
        .replace("đ", "d")
        .replace("œ", "oe")
    )


def split_camel_case(text: str) -> str:
    return pattern(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})").sub(" ", text)


def split_words(text: str) -> list[str]:
    folded = fold(text)
    if "++" in folded or "#" in folded:
        folded = pattern(r"(?<=[a-z])#(?![a-z0-9])").sub("sharp", folded.replace("++", "plusplus "))
    if folded.isascii():
        return folded.translate(_ONLY_LETTERS_AND_DIGITS).split()
    if max(folded) < _FIRST_WITH_VOWEL_SIGNS:
        return pattern(_WORD).findall(folded)
    has_vowel_signs = any(_FIRST_WITH_VOWEL_SIGNS <= char <= _LAST_WITH_VOWEL_SIGNS for char in set(folded))
    words: list[str] = []
    for word in pattern(_WORD_WITH_VOWEL_SIGNS if has_vowel_signs else _WORD).findall(folded):
        is_in_one_script = word.isascii() or is_ideographic(min(word))
        words += [word] if is_in_one_script else ["".join(run) for _, run in groupby(word, _script_of)]
    return words


@cache
def _script_of(char: str) -> tuple[bool, bool]:
    """Where this changes, a word ends."""
    return is_ideographic(char), is_unspaced(char)


def is_ideographic(word: str) -> bool:
    return word >= FIRST_IDEOGRAPH


def is_unspaced(word: str) -> bool:
    """Whether it is a run of a script in which words cannot be told apart, so that pairs of letters stand for them."""
    return word >= _UNSPACED_ALPHABETS[0] and (is_ideographic(word) or bool(re.match(f"[{_UNSPACED_ALPHABETS}]", word)))


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]
