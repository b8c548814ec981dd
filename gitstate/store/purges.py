"""What purges leave in the store: a marker where the text was, and a record that holds none of it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import Objects
from gitstate.git.repository import Repository
from gitstate.model.state import State
from gitstate.model.state_file import distinct_texts, to_json

MARKER = "[PURGED]"
PURGE_RECORDS = ".gitstate/purges/"
IN_THE_MESSAGE = -1


class Place(NamedTuple):
    """Where purged content first appeared. It tells nothing to one who lacks the commit."""

    commit: str
    file: int  # among those that the commit changed, in order; or IN_THE_MESSAGE
    start: int = 0  # in the file's `haystack`
    length: int = 0  # 0 for the whole project of that file


def purge_records(objects: Objects, commit: str | None) -> dict[str, str]:
    """The blob of each purge's record, oldest first."""
    folder = trees.lookup(objects, tree_of(objects, commit), PURGE_RECORDS.rstrip("/"))
    files = trees.files(objects, folder.id) if folder and folder.mode == trees.FOLDER else {}
    return {name: entry.id for name, entry in sorted(files.items()) if entry.is_file}


def places_in(objects: Objects, record: str) -> list[Place]:
    try:
        places = [Place(**place) for place in json.loads(objects.read(record))["places"]]
        return [place for place in places if len(bytes.fromhex(place.commit)) == 20]
    except ValueError, LookupError, TypeError:
        return []


def texts_under_markers(marked: Iterable[str], plain: Collection[str], lengths: Collection[int]) -> Iterator[str]:
    """Where one of the `plain` texts equals a `marked` one but for the markers, what it has in their place."""
    gap = "(" + "|".join([re.escape(MARKER), *(f".{{{length}}}" for length in sorted(lengths))]) + ")"
    for text in marked:
        if MARKER in text:
            pattern = re.compile(gap.join(map(re.escape, text.split(MARKER))), re.DOTALL)
            for found in filter(None, map(pattern.fullmatch, plain)):
                yield from (hidden for hidden in found.groups() if hidden != MARKER)


def brings_back_purged_text(repo: Repository, opened: State, typed: State) -> bool:
    """Whether a file has, in place of a marker, a text as long as one that was purged."""
    before, after = distinct_texts(to_json(opened)), distinct_texts(to_json(typed))
    if not any(MARKER in text for text in before - after):
        return False
    records = purge_records(repo.objects, repo.head()).values()
    lengths = {place.length for record in records for place in places_in(repo.objects, record) if place.length}
    return any(texts_under_markers(before - after, after - before, lengths))
