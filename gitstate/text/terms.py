"""Splitting text into the words that search and name comparison work on."""

import re
import unicodedata
from functools import cache

# Scripts written without spaces, and Hangul, whose particles join the word.
IDEOGRAPHS = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"

# All letters from there on count as such when text is split. Classes of the lower range compile ten times quicker.
FIRST_IDEOGRAPH = "\u3041"
_BELOW_IDEOGRAPHS = "\x00-\u3040"

STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how i if in into is it
    its me my no not of on or our should so that the their them then there they this to us was we were what when where
    which who whom why will with would you your 为什 什么 我们 怎么 哪个 なぜ""".split()  # noqa: SIM905
)
_MOST_QUERY_TERMS = 24
_ONLY_LETTERS_AND_DIGITS = "".join(char if char.isalnum() else " " for char in map(chr, range(128)))


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: wide ranges take a while, and most text is ASCII."""
    return re.compile(source)


def fold(text: str) -> str:
    """Lower case, without accents or Hebrew points."""
    if text.isascii():
        return text.lower()
    bare = pattern("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7]").sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare.casefold()).replace("ø", "o").replace("ł", "l").replace("đ", "d")


def split_camel_case(text: str) -> str:
    return pattern(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})").sub(" ", text)


def split_words(text: str) -> list[str]:
    folded = fold(text)
    if "++" in folded or "#" in folded:
        folded = pattern(r"(?<=[a-z])#(?![a-z0-9])").sub("sharp", folded.replace("++", "plusplus "))
    if folded.isascii():
        return folded.translate(_ONLY_LETTERS_AND_DIGITS).split()
    words: list[str] = pattern(r"[^\W_]+").findall(folded)
    if max(folded) < FIRST_IDEOGRAPH:
        return words
    split_where_the_script_changes = pattern(f"([{_BELOW_IDEOGRAPHS}]+)").split
    return [run for word in words for run in split_where_the_script_changes(word) if run]


def is_ideographic(word: str) -> bool:
    return word >= FIRST_IDEOGRAPH


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def index_terms(text: str) -> str:
    """What a text can be found by. A run of ideographs gives each character and each pair."""
    terms = split_words(text)
    if (spaced := split_camel_case(text)) != text:
        terms += split_words(spaced)
    if not text.isascii():
        terms = [term for word in terms for term in ([*word, *pairs(word)] if is_ideographic(word) else [word])]
    return " ".join(dict.fromkeys(terms))


def query_terms(query: str) -> list[list[str]]:
    """The key words of a query. Each is a list of terms that must occur together, such as those of `auth.py`."""
    groups: list[list[str]] = []
    for chunk in query.split():
        words = split_words(pattern(r"['’](s|t|d|ll|re|ve)\b").sub("", chunk))
        groups.append([word for word in words if not is_ideographic(word)])
        groups += [[pair] for word in words if is_ideographic(word) for pair in pairs(word) or [word]]
    distinct = [list(group) for group in dict.fromkeys(map(tuple, groups)) if group]
    return ([group for group in distinct if not STOP_WORDS.issuperset(group)] or distinct)[:_MOST_QUERY_TERMS]
