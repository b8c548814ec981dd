"""The record of completed actions and retired decisions, which keeps them from coming back.

The latest are kept as text, with their times. Older ones are folded into lines of short digests, so that a project
which has finished thousands of actions still has a small file.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

_LONGEST_TEXT = 300
_MOST_RECENT = 40
_DIGESTS_A_LINE = 16


def older_key(record: str) -> str:
    return f"older_{record}"


def removal_key(item: str) -> str:
    """A long item is recorded by its hash from the start, so that removing it frees its space."""
    return item if len(item) <= _LONGEST_TEXT else f"sha256:{sha256(item.encode()).hexdigest()[:32]}"


@lru_cache(8192)
def short_digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:12]


@lru_cache(8)
def _split(lines: tuple[str, ...]) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


class Removals(NamedTuple):
    recent: dict[str, str]  # by removal key, the time
    older: list[str]

    @classmethod
    def of(cls, state: dict[str, Any], record: str) -> "Removals":
        return cls(state.get(record, {}), state.get(older_key(record), []))

    def as_fields(self, record: str) -> dict[str, Any]:
        return {record: self.recent, older_key(record): self.older}

    def among(self, items: Iterable[str]) -> set[str]:
        """Those of the items that were removed."""
        if not self.recent and not self.older:
            return set()
        older = _split(tuple(self.older))
        return {
            item
            for item in items
            if (key := removal_key(item)) in self.recent or (older and short_digest(key) in older)
        }

    def digests(self) -> frozenset[str]:
        return _split(tuple(self.older)).union(map(short_digest, self.recent))

    def keeping(self, digests: Collection[str]) -> "Removals":
        """Only these removals, each once."""
        recent = {key: when for key, when in self.recent.items() if short_digest(key) in digests}
        left = set(digests).difference(map(short_digest, recent))
        lines = []
        for line in self.older:
            if kept := [digest for digest in line.split() if digest in left]:
                lines.append(" ".join(kept))
                left.difference_update(kept)
        return Removals(recent, lines)

    def without(self, items: Iterable[str]) -> "Removals":
        return self.keeping(self.digests().difference(short_digest(removal_key(item)) for item in items))

    def folded(self, most_recent: int = _MOST_RECENT) -> "Removals":
        keys, older = list(self.recent), list(self.older)
        start = 0
        while len(keys) - start > most_recent:
            older.append(" ".join(map(short_digest, keys[start : start + _DIGESTS_A_LINE])))
            start += _DIGESTS_A_LINE
        return Removals({key: self.recent[key] for key in keys[start:]}, older)
