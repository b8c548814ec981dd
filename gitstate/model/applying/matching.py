"""Finding the item that a caller means, when it removes or reopens one."""

import re
from collections.abc import Iterable
from functools import cached_property

from gitstate.errors import BadInput
from gitstate.text.likeness import is_shortened, nearest
from gitstate.text.spelling import canonical
from gitstate.text.wording import quoted, some

MOST_FRAGMENTS = 500


class Candidates:
    """Items that a text may name."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = list(dict.fromkeys(items))

    @cached_property
    def _by_form(self) -> dict[str, list[str]]:
        by_form: dict[str, list[str]] = {}
        for item in self.items:
            by_form.setdefault(canonical(item), []).append(item)
        return by_form

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {item: _folded(item) for item in self.items}

    def by_whole_text(self, text: str) -> list[str]:
        """More than one only where format 2 kept two spellings."""
        return self._by_form.get(canonical(text), [])

    def by_fragment(self, text: str) -> list[str]:
        """In any case. A fragment starts where a word does, and `step 1` is not part of `step 10`."""
        fragment = _folded(text)
        start = "(?<![a-z0-9])" if re.match("[a-z0-9]", fragment) else ""
        end = "(?![0-9])" if fragment[-1:].isdigit() else ""
        holders = [item for item, folded in self._folded.items() if fragment in folded]
        found = [item for item in holders if re.search(start + re.escape(fragment) + end, self._folded[item])]
        return [item for item in found if self._folded[item] == fragment] or found

    def by_words(self, text: str) -> list[str]:
        return [item for item in self.items if is_shortened(text, item)]


def _folded(text: str) -> str:
    return canonical(text).casefold()


def check_fragments(count: int, argument: str) -> None:
    """Each is compared with every item."""
    if count > MOST_FRAGMENTS:
        raise BadInput(
            f"Over {MOST_FRAGMENTS} texts in {argument} are no item's exact text. Send exact texts, or fewer."
        )


def no_match(text: str, where: str, items: list[str]) -> str:
    near = nearest(text, items)
    return f"nothing {where} matches {quoted(text)}." + (f" The nearest: {some(near)}." if near else "")


def several_matches(text: str, present: list[str], removed: list[str]) -> str:
    lists = [some(present, 5) if present else "", f"the removed {some(removed, 5)}" if removed else ""]
    return f"{quoted(text)} matches several items: {', and '.join(filter(None, lists))}. Send the exact text."
