"""One search over several stores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from gitstate.model.state import NAME
from gitstate.projects.ranking import Near
from gitstate.projects.search import Results, nearness_in, page_of_hits
from gitstate.store.catalog.search import Found, Hit, Search
from gitstate.store.vault import Vault
from gitstate.stores.members import Member

# Each store's items get a range of numbers this wide. Its own numbers lie within half of that from 0.
_RANGE = 1 << 32


def _split(number: int) -> tuple[int, int]:
    """The store's position, and its own number."""
    position = (number + _RANGE // 2) // _RANGE
    return position, number - position * _RANGE


class _JointSearch:
    """One index of all items, so that a word's rarity, and so each score, means the same in every store."""

    def __init__(self, indexes: list[Search]) -> None:
        self._indexes = indexes
        self.size = sum(index.size for index in indexes)

    def holding(self, stems: Sequence[str]) -> list[int]:
        return [number for index in self._indexes for number in index.holding(stems, self._start_of(index))]

    def _start_of(self, index: Search) -> int:
        return self._indexes.index(index) * _RANGE

    def stems_from(self, start: str) -> list[str]:
        return sorted({stem for index in self._indexes for stem in index.stems_from(start)})

    def _renumbered(self, index: Search, found: list[Found]) -> list[Found]:
        start = self._start_of(index)
        return [Found(each.number + start, *each[1:]) for each in found]

    def by_number(self, numbers: Iterable[int]) -> list[Found]:
        wanted = defaultdict(list)
        for position, number in map(_split, numbers):
            wanted[self._indexes[position]].append(number)
        return [each for index, own in wanted.items() for each in self._renumbered(index, index.by_number(own))]

    def by_digest(self, digests: Iterable[int]) -> list[Found]:
        digests = list(digests)
        return [each for index in self._indexes for each in self._renumbered(index, index.by_digest(digests))]

    def hit(self, number: int) -> Hit | None:
        position, own = _split(number)
        return self._indexes[position].hit(own)

    def added_as_it_left(self, number: int, fields: Sequence[str], *, only_current: bool = False) -> list[str]:
        position, own = _split(number)
        return self._indexes[position].added_as_it_left(own, fields, only_current=only_current)

    def added_nearby(self, number: int, fields: Sequence[str]) -> list[str]:
        position, own = _split(number)
        return self._indexes[position].added_nearby(own, fields)


class _JointNearness:
    def __init__(self, parts: list[Near]) -> None:
        self._parts = parts
        self.is_reliable = all(part.is_reliable for part in parts)
        self.best = max(part.best for part in parts)

    def nearest(self, most: int) -> list[int]:
        digests = {digest for part in self._parts for digest in part.nearest(most)}
        return sorted(digests, key=lambda digest: self.of(digest) or 0, reverse=True)[:most]

    def of(self, digest: int) -> float | None:
        return next((near for part in self._parts if (near := part.of(digest)) is not None), None)


def search(vaults: dict[Member, Vault], query: str, page: int) -> Results:
    members, is_complete = list(vaults), not any(vault.catalog.is_behind() for vault in vaults.values())
    parts: list[Near] = []
    notes = []
    for member, vault in vaults.items():
        nearness, note = nearness_in(vault, query, [])
        parts += [nearness] if nearness else []
        notes.append(note)
        if nearness and nearness.missing:
            member.store.runner.request_upkeep()
    with ExitStack() as stack:
        for vault in vaults.values():
            stack.enter_context(vault.catalog.file.reading())
        index = _JointSearch([vault.catalog.search([]) for vault in vaults.values()])
        hits, has_more, is_weak = page_of_hits(index, query, _JointNearness(parts) if parts else None, page)

    def with_its_store(number: int, hit: Hit) -> Hit:
        member = members[_split(number)[0]]
        others = (vault for other, vault in vaults.items() if other is not member)
        needs_a_label = member.suffix or any(vault.catalog.projects.named(hit.project) for vault in others)
        return labelled(hit, f"@{member.name}") if needs_a_label else hit

    note = " ".join(dict.fromkeys(filter(None, notes)))
    return Results(query, [with_its_store(*each) for each in hits.items()], page, has_more, is_complete, is_weak, note)


def labelled(hit: Hit, suffix: str) -> Hit:
    is_its_name = hit.field == NAME.key and hit.text == hit.project
    return hit._replace(project=hit.project + suffix, text=hit.text + suffix if is_its_name else hit.text)
