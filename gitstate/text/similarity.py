"""How likely two names are to mean one project."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gitstate.text.terms import IDEOGRAPHS, fold, split_camel_case

# Words that say what kind of thing a project is, or which attempt at it, but not which project.
GENERIC_WORDS = frozenset(
    """a an and for of the to my our api app apps application backend bot cli client code dashboard demo dev docs
    frontend lib library main manager module mvp package platform plugin poc project prototype repo sdk server service
    services site system test tool tools ui web webapp website svc mgr copy draft final new old latest updated wip
    项目 系统 平台 应用 程序 服务 网站 工具 管理 后端 前端 小程序 新版 我的 プロジェクト アプリ システム
    פרויקט אפליקציית אפליקציה מערכת אתר""".split()  # noqa: SIM905
)
_WORD = re.compile(rf"[{IDEOGRAPHS}]|v\d+(?:\.\d+)*|\d+|[^\W\d_{IDEOGRAPHS}]+?(?=v\d|[\W\d_{IDEOGRAPHS}]|$)")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ings?|ions?|es|(?<!s)s|e)$")
_VERSION = re.compile(r"v\d.*")
_HAS_IDEOGRAPHS = re.compile(f"[{IDEOGRAPHS}]")

_SAME_WORDS = 0.95
_SAME_CORE = 0.9
_EXTENSION = 0.8
_SIBLING_PENALTY = 0.65


class _Shape(NamedTuple):
    letters: str  # the name without separators
    words: list[str]
    core: list[str]  # the words that tell projects apart

    @property
    def core_letters(self) -> str:
        return "".join(self.core) or self.letters


class Names:
    """Names prepared for comparison."""

    def __init__(self, names: Iterable[str], ignored: Iterable[str] = ()) -> None:
        generic = GENERIC_WORDS | {fold(word) for word in ignored}
        self._generic_stems = {_ENDING.sub("", word) for word in generic}
        phrases = sorted((word for word in generic if _HAS_IDEOGRAPHS.search(word)), key=len, reverse=True)
        self._generic_phrases = re.compile("|".join(map(re.escape, phrases)))
        self._names = list(names)
        self._shapes = [self._shape(name) for name in self._names]
        self._cores = [shape.core_letters for shape in self._shapes]
        self._letters = [shape.letters for shape in self._shapes]
        self._by_word: dict[str, list[int]] = defaultdict(list)
        for index, shape in enumerate(self._shapes):
            for word in set(shape.core or shape.words):
                self._by_word[word].append(index)
        self._core_sizes = [len(set(shape.core or shape.words)) for shape in self._shapes]

    def _shape(self, name: str) -> _Shape:
        folded = fold(split_camel_case(name))
        words = _WORD.findall(folded)
        specific = words if folded.isascii() else _WORD.findall(self._generic_phrases.sub(" ", folded))
        stems = (_ENDING.sub("", word) for word in specific if not _VERSION.fullmatch(word))
        core = [stem for stem in stems if stem not in self._generic_stems]
        return _Shape("".join(words) or folded, words, core)

    def similar_to(self, name: str, threshold: float) -> list[tuple[str, float]]:
        """The names that score `threshold` or more, best first."""
        from rapidfuzz import fuzz, process

        shape = self._shape(name)
        # Only names that share most letters, or all the words of the shorter, can score.
        candidates: set[int] = set()
        for text, texts, cutoff in ((shape.core_letters, self._cores, threshold), (shape.letters, self._letters, 0.8)):
            near = process.extract(text, texts, scorer=fuzz.ratio, score_cutoff=max(0, cutoff * 100 - 1), limit=None)
            candidates.update(index for _, _, index in near)
        words = set(shape.core or shape.words)
        shared: dict[int, int] = defaultdict(int)
        for word in words:
            for index in self._by_word.get(word, ()):
                shared[index] += 1
        candidates.update(index for index, count in shared.items() if count >= min(len(words), self._core_sizes[index]))
        scores = ((self._names[index], round(_score(shape, self._shapes[index]), 3)) for index in candidates)
        return sorted((match for match in scores if match[1] >= threshold), key=lambda match: (-match[1], match[0]))


def _ratio(one: str, other: str) -> float:
    from rapidfuzz import fuzz

    return fuzz.ratio(one, other) / 100


def _score(one: _Shape, other: _Shape) -> float:
    plain = _ratio(one.letters, other.letters)
    if plain == 1 or (one.words and sorted(one.words) == sorted(other.words)):
        return max(plain, _SAME_WORDS)
    if not one.core or not other.core:
        # Nothing but generic words on one side: only a near copy counts.
        first, second = ([word for word in name.words if not _VERSION.fullmatch(word)] for name in (one, other))
        if first == second:  # they differ only in a version number
            return max(plain, _SAME_CORE)
        return plain if plain >= 0.8 else plain * _SIBLING_PENALTY
    if one.core_letters == other.core_letters:
        return max(plain, _SAME_CORE)
    only_one = "".join(word for word in one.core if word not in other.core)
    only_other = "".join(word for word in other.core if word not in one.core)
    core = _ratio(one.core_letters, other.core_letters)
    if not only_one or not only_other:
        shorter = other if only_one else one
        is_telling = len(shorter.core_letters.encode()) >= 4 and not shorter.core_letters.isdigit()
        return max(core, _EXTENSION) if is_telling else core
    # Both have words of their own: either those are spellings of each other, or the projects are siblings.
    if _are_spellings(only_one, only_other):
        return max(core, plain, _ratio(only_one, only_other))
    differs_in_number = any(map(str.isdigit, only_one + only_other))
    # One ideograph is a larger share of a name than one letter.
    is_near_copy = plain >= (0.8 if _HAS_IDEOGRAPHS.match(only_one) else 0.92)
    return plain if is_near_copy and not differs_in_number else core * _SIBLING_PENALTY


def _are_spellings(one: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    shorter, longer = sorted((one, other), key=len)
    if re.findall(r"\d+", one) != re.findall(r"\d+", other) or len(shorter) < 3:
        return False
    is_typo = len(shorter) > 3 and one[0] == other[0] and OSA.distance(one, other) <= 1 + len(shorter) // 8
    return is_typo or longer.startswith(shorter) or (_ratio(one, other) >= 0.8 and one[:4] == other[:4])
