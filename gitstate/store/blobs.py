"""Parsing the states that git's blobs hold. The last few are kept, because one call reads each several times."""

from functools import lru_cache

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git.objects import Objects
from gitstate.model import state as model
from gitstate.model.state import State

_LARGE = 500_000

_parse_small, _parse_large = lru_cache(16)(model.parse), lru_cache(2)(model.parse)


def parse(data: bytes) -> State:
    return (_parse_large if len(data) > _LARGE else _parse_small)(data)


def state_or_none(objects: Objects, blob: str | None) -> State | None:
    try:
        return parse(objects.read(blob)) if blob else None
    except (BrokenState, NewerFormat):
        return None
