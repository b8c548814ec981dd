"""When two texts are one item: they differ only in spacing, a final full stop or the case of ordinary words."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from gitstate.text.terms import pattern

# Chinese, Japanese and Korean, with their punctuation.
_FIRST_WIDE_CHARACTER = "\u3001"
_WIDE_RUN = "([^\x00-\u3000]+)"
_PUNCTUATION = "\"'()[]{}.,;:!?*“”‘’«»¿¡…"
_STOPS = (".", "。")


@lru_cache(4096)
def _in_one_case(word: str) -> str:
    """`Never` and `NEVER` become `never`. `userId`, `MAX_SIZE` and `README.md` are names, and stay."""
    parts = word.strip(_PUNCTUATION).replace("’", "'").replace("-", "'").split("'")
    is_ordinary = all(part.isalpha() and (part.isupper() or part[1:] == part[1:].lower()) for part in parts)
    return word.lower() if is_ordinary else word


def _spaced_words(text: str) -> str:
    return " ".join([word if word.islower() else _in_one_case(word) for word in text.split()])


def _prose(text: str) -> str:
    if text.isascii() or max(text) < _FIRST_WIDE_CHARACTER:
        return _spaced_words(text)
    # Spaces beside Chinese and Japanese are a matter of taste, so they all go.
    parts = pattern(_WIDE_RUN).split(text)
    parts[::2] = map(_spaced_words, parts[::2])
    return "".join(parts)


@lru_cache(16384)
def canonical(text: str) -> str:
    """The form that all spellings of one item share."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    if "`" in text:
        parts = text.split("`")
        text = "`".join(" ".join(part.split()) if number % 2 else _prose(part) for number, part in enumerate(parts))
    else:
        text = _prose(text)
    # The dot of `git add .` or of `cd ..` is no full stop.
    ends_a_sentence = text.endswith(_STOPS) and len(text) > 1 and not text[:-1].endswith((" ", "/", *_STOPS))
    return text[:-1] if ends_a_sentence else text


def one_spelling_each(texts: Iterable[str]) -> list[str]:
    """The first of each."""
    by_form: dict[str, str] = {}
    for text in texts:
        by_form.setdefault(canonical(text), text)
    return list(by_form.values())
