"""The lists that a state is made of."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

# An empty mapping that is safe to share as a default.
NOTHING: Mapping[Any, Any] = MappingProxyType({})

# From a text to the time when something happened to it.
type Dated = Mapping[str, str]


class Items(tuple[str, ...]):
    """Texts in order. Each is there once, and none is empty."""

    __slots__ = ()

    def __new__(cls, texts: Iterable[str] = ()) -> Self:
        return super().__new__(cls, dict.fromkeys(filter(None, texts)))

    def plus(self, texts: Sequence[str]) -> Items:
        return Items((*self, *texts)) if texts else self

    def without(self, texts: Iterable[str]) -> Items:
        unwanted = set(texts)
        return Items(text for text in self if text not in unwanted) if unwanted else self


def without_keys[T](mapping: Mapping[str, T], keys: Iterable[str]) -> dict[str, T]:
    unwanted = set(keys)
    return {key: value for key, value in mapping.items() if key not in unwanted}
