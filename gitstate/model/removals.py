"""The record of completed actions and retired decisions, which keeps them from coming back.

The latest are kept as text, with their times. Older ones are folded into lines of short digests, so that a project
which has finished thousands of actions still has a small file.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from gitstate.model.items import NOTHING, Dated, Items

_LONGEST_TEXT = 300
_MOST_RECENT = 40
_DIGESTS_A_LINE = 16


def removal_key(item: str) -> str:
    """A long item is recorded by its hash from the start, so that removing it frees its space."""
    return item if len(item) <= _LONGEST_TEXT else f"sha256:{sha256(item.encode()).hexdigest()[:32]}"


@lru_cache(8192)
def short_digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:12]


@lru_cache(8)
def _digests_in(lines: Items) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


class Removals(NamedTuple):
    recent: Dated = NOTHING  # by removal key
    older: Items = Items()  # lines of digests

    def among(self, items: Iterable[str]) -> set[str]:
        """Those of the items that were removed."""
        if not self.recent and not self.older:
            return set()
        older = _digests_in(self.older)
        return {
            item
            for item in items
            if (key := removal_key(item)) in self.recent or (older and short_digest(key) in older)
        }

    def unknown_to(self, known: "Removals", items: Sequence[str]) -> list[str]:
        """Those of the items that were removed, where `known` does not have that same removal."""
        removed = self.among(items)
        for item in known.among(removed):
            # An item can be removed twice, and the time tells the two apart. A folded removal has no time.
            key = removal_key(item)
            if key not in self.recent or self.recent[key] == known.recent.get(key):
                removed.remove(item)
        return [item for item in items if item in removed]

    def digests(self) -> frozenset[str]:
        return _digests_in(self.older).union(map(short_digest, self.recent))

    def keeping(self, digests: Collection[str]) -> "Removals":
        """Only these removals, each once."""
        recent = {key: time for key, time in self.recent.items() if short_digest(key) in digests}
        left = set(digests).difference(map(short_digest, recent))
        lines = []
        for line in self.older:
            kept = [digest for digest in line.split() if digest in left]
            lines.append(" ".join(kept))
            left.difference_update(kept)
        return Removals(recent, Items(lines))

    def plus(self, items: Iterable[str], now: str) -> "Removals":
        return Removals({**self.recent, **dict.fromkeys(map(removal_key, items), now)}, self.older).folded()

    def without(self, items: Iterable[str]) -> "Removals":
        return self.keeping(self.digests().difference(short_digest(removal_key(item)) for item in items))

    def folded(self, most_recent: int = _MOST_RECENT) -> "Removals":
        keys, lines, start = list(self.recent), [], 0
        while len(keys) - start > most_recent:
            lines.append(" ".join(map(short_digest, keys[start : start + _DIGESTS_A_LINE])))
            start += _DIGESTS_A_LINE
        return Removals({key: self.recent[key] for key in keys[start:]}, self.older.plus(lines))


class Matcher:
    """Finds the items that a text names: by its whole text, or else as a fragment in any case."""

    def __init__(self, removals: Removals, exact: Iterable[str], by_fragment: Iterable[str]) -> None:
        self._removals = removals
        self._exact = set(exact)
        self._folded = {item: item.casefold() for item in by_fragment}

    def count_fragments(self, texts: Sequence[str]) -> int:
        return len(set(texts) - self._exact - self._removals.among(texts))

    def matches(self, text: str) -> list[str] | None:
        """None if the text names only what is removed already, as it does when a call is repeated."""
        if text in self._exact:
            return [text]
        if self._removals.among([text]):
            return None
        fragment = text.casefold()
        present = [item for item, folded in self._folded.items() if fragment in folded]
        removed = [item for item in self._removals.recent if fragment in item.casefold()]
        if removed and not present:
            return None
        # The removed ones count too: a repeated call must not take a second item.
        return [item for item in present if self._folded[item] == fragment] or present + removed
