"""Splitting text into the words that search and name comparison work on."""

import re
import unicodedata
from functools import cache

# Scripts written without spaces, and Hangul, whose particles join the word.
IDEOGRAPHS = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"

_STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have how i if in into is it
    its me my no not of on or our should so that the their them then there they this to us was we were what when where
    which who whom why will with would you your 为什 什么 我们 怎么 哪个 なぜ""".split()  # noqa: SIM905
)
_MOST_QUERY_TERMS = 24


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: the ideograph ranges take milliseconds, and most text is ASCII."""
    return re.compile(source)


def fold(text: str) -> str:
    """Lower case, without accents or Hebrew points."""
    if text.isascii():
        return text.lower()
    bare = _pattern("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7]").sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare.casefold()).translate(str.maketrans("øłđ", "old"))


def split_camel_case(text: str) -> str:
    return _pattern(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})").sub(" ", text)


def _words(text: str) -> list[str]:
    folded = fold(text)
    if "++" in folded or "#" in folded:
        folded = _pattern(r"(?<=[a-z])#(?![a-z0-9])").sub("sharp", folded.replace("++", "plusplus "))
    return _pattern("[a-z0-9]+" if folded.isascii() else rf"[{IDEOGRAPHS}]+|[^\W_{IDEOGRAPHS}]+").findall(folded)


def _is_ideographic(word: str) -> bool:
    return not word.isascii() and bool(_pattern(f"[{IDEOGRAPHS}]").match(word))


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def index_terms(text: str) -> str:
    """What a text can be found by. A run of ideographs gives each character and each pair."""
    terms = _words(text)
    if (spaced := split_camel_case(text)) != text:
        terms += _words(spaced)
    if not text.isascii():
        terms = [term for word in terms for term in ([*word, *_pairs(word)] if _is_ideographic(word) else [word])]
    return " ".join(dict.fromkeys(terms))


def query_terms(query: str) -> list[list[str]]:
    """The key words of a query. Each is a list of terms that must occur together, such as those of `auth.py`."""
    groups: list[list[str]] = []
    for chunk in query.split():
        words = _words(_pattern(r"['’](s|t|d|ll|re|ve)\b").sub("", chunk))
        groups.append([word for word in words if not _is_ideographic(word)])
        groups += [[pair] for word in words if _is_ideographic(word) for pair in _pairs(word) or [word]]
    distinct = [list(group) for group in dict.fromkeys(map(tuple, groups)) if group]
    return ([group for group in distinct if not _STOP_WORDS.issuperset(group)] or distinct)[:_MOST_QUERY_TERMS]
