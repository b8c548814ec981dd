"""The record of completed and retired items, which keeps them from coming back in any spelling.

The latest are kept as text, with their times. Older ones are folded into lines of short digests, so that a project
which has finished thousands of actions still has a small file.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from gitstate.model.items import NOTHING, Dated, Items
from gitstate.text.spelling import canonical

_LONGEST_TEXT = 300
_MOST_RECENT = 40
DIGEST_LENGTH = 12
DIGESTS_A_LINE = 16
HASH_PREFIX = "sha256:"


def removal_key(item: str) -> str:
    """A long item is recorded by its hash from the start, so that removing it frees its space."""
    return item if len(item) <= _LONGEST_TEXT else f"{HASH_PREFIX}{sha256(item.encode()).hexdigest()[:32]}"


@lru_cache(16384)
def digest(text: str) -> str:
    """What stands for a text where the file only needs to recognise it."""
    return sha256(removal_key(text).encode()).hexdigest()[:DIGEST_LENGTH]


def fragment_key(fragment: str) -> str:
    """Recorded beside a long item's hash, so that a repeat of the call that removed it is known for one."""
    return f"…{fragment}…"


def _is_whole_text(key: str) -> bool:
    return bool(key) and not key.startswith(HASH_PREFIX) and key != fragment_key(key[1:-1])


def entry_digest(key: str) -> str:
    """What a recent removal becomes when it is folded."""
    return digest(canonical(key))


@lru_cache(16)
def _digests_in(lines: Items) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


class Removals(NamedTuple):
    recent: Dated = NOTHING  # by removal key
    older: Items = Items()  # lines of digests

    def among(self, items: Iterable[str]) -> set[str]:
        """Those of the items that were removed."""
        if not self.recent and not self.older:
            return set()
        if not (items := list(items)):
            return set()
        recent, older = set(map(entry_digest, self.recent)), _digests_in(self.older)
        # Format 2 recorded the exact spelling.
        return {
            item
            for item in items
            for each in (digest(canonical(item)), digest(item))
            if each in recent or each in older
        }

    def texts(self) -> list[str]:
        """The recent removals whose whole text is known."""
        return list(filter(_is_whole_text, self.recent))

    def digests(self) -> frozenset[str]:
        return _digests_in(self.older).union(map(entry_digest, self.recent))

    def keeping(self, digests: Collection[str]) -> Removals:
        """Only these removals, each once."""
        recent = {key: time for key, time in self.recent.items() if entry_digest(key) in digests}
        left = set(digests).difference(map(entry_digest, recent))
        lines = []
        for line in self.older:
            kept = [each for each in line.split() if each in left]
            lines.append(" ".join(kept))
            left.difference_update(kept)
        return Removals(recent, Items(lines))

    def plus(self, items: Iterable[str], now: str) -> Removals:
        keys = (item if len(canonical(item)) <= _LONGEST_TEXT else removal_key(canonical(item)) for item in items)
        return Removals({**self.recent, **dict.fromkeys(keys, now)}, self.older).folded()

    def joined(self, other: Removals) -> Removals:
        both = Removals({**other.recent, **self.recent}, self.older.plus(other.older))
        return both.keeping(both.digests()).folded()

    def without(self, items: Iterable[str]) -> Removals:
        unwanted = (digest(spelling) for item in items for spelling in (item, canonical(item)))
        return self.keeping(self.digests().difference(unwanted))

    def folded(self, most_recent: int = _MOST_RECENT) -> Removals:
        keys, lines, start = list(self.recent), [], 0
        while len(keys) - start > most_recent:
            lines.append(" ".join(map(entry_digest, keys[start : start + DIGESTS_A_LINE])))
            start += DIGESTS_A_LINE
        return Removals({key: self.recent[key] for key in keys[start:]}, self.older.plus(lines))
