"""The other forms of a word, where its letters do not say which language it is in.

A text's words are stemmed by their script, so those in Latin letters as English. A query's word is also tried in the
other languages, against the stems that the texts have.
"""

from collections.abc import Callable, Iterable
from itertools import takewhile

from gitstate.text.terms import is_unspaced
from gitstate.text.words import stemmer

type StemsFrom = Callable[[str], Iterable[str]]

_IN_LATIN_LETTERS = ("german", "french", "spanish", "portuguese", "italian", "dutch", "swedish", "polish", "turkish")
_SHORTEST_ROOT = 4
_MOST_FORMS = 20
# The article and the prepositions, which are written as part of the next word.
_HEBREW_PREFIXES = ("ה", "ו", "ב", "ל", "מ", "ש", "וה", "שה", "מה", "וב", "ול", "שב")


def _common_start(*words: str) -> str:
    agreeing = takewhile(lambda letters: len(set(letters)) == 1, zip(*words, strict=False))
    return "".join(letters[0] for letters in agreeing)


def other_forms(word: str, stem: str, stems_from: StemsFrom) -> list[str]:
    """Stems other than the word's own."""
    if "\u05d0" <= word < "\u05ff":
        return _with_hebrew_prefixes(word)
    if not word.isascii() or not word.isalpha() or len(word) < 3:
        return []
    # Cutting more than an ending leaves a root that unrelated words have too.
    roots = {language: stemmer(language).stemWord(word) for language in _IN_LATIN_LETTERS}
    roots = {language: root for language, root in roots.items() if len(root) >= min(_SHORTEST_ROOT, len(word) - 1)}
    start = _common_start(*roots.values(), word)
    if len(start) < 3 or not roots:
        return []

    def has_a_root(other: str) -> bool:
        return any(
            root in stemmer(language).stemWords([other, f"{other}s"])  # stemming it as English took off any final s
            for language, root in roots.items()
            if other.startswith(root)
        )

    return [other for other in stems_from(start) if other != stem and has_a_root(other)][:_MOST_FORMS]


def _with_hebrew_prefixes(word: str) -> list[str]:
    bare = [word, *(word.removeprefix(each) for each in _HEBREW_PREFIXES if len(word) - len(each) >= 3)]
    return sorted({prefix + each for each in bare for prefix in ("", *_HEBREW_PREFIXES)} - {word})


def completions(stem: str, stems_from: StemsFrom) -> list[str]:
    """Such as `postgresql` for `postgres`: one of the two starts with all of the other, but for its last letter."""
    if len(stem) < _SHORTEST_ROOT or not stem.isalpha() or is_unspaced(stem):
        return []
    return [
        other
        for other in stems_from(stem[:_SHORTEST_ROOT])
        if len(_common_start(stem, other)) >= max(min(len(stem), len(other)) - 1, 0.6 * len(stem))
    ][:_MOST_FORMS]
