"""What purges leave in the store: a marker where the text was, and a record that holds none of it."""

import json
import re
from typing import NamedTuple

from gitstate.git import trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import Objects
from gitstate.model.state import State
from gitstate.model.user_text import user_texts
from gitstate.store.vault import Vault

MARKER = "[PURGED]"
RECORDS = ".gitstate/purges/"
IN_THE_MESSAGE = -1


class Place(NamedTuple):
    """Where purged content first appeared. It tells nothing to one who lacks the commit."""

    commit: str
    file: int  # among those that the commit changed, in order; or IN_THE_MESSAGE
    start: int = 0  # in the file's `haystack`
    length: int = 0  # 0 for the whole project of that file


def purge_records(objects: Objects, commit: str | None) -> dict[str, str]:
    """The blob of each purge's record, oldest first."""
    folder = trees.lookup(objects, tree_of(objects, commit), RECORDS.rstrip("/"))
    files = trees.files(objects, folder.id) if folder and folder.mode == trees.FOLDER else {}
    return {name: entry.id for name, entry in sorted(files.items()) if entry.is_file}


def places_in(objects: Objects, record: str) -> list[Place]:
    try:
        places = [Place(**place) for place in json.loads(objects.read(record))["places"]]
        return [place for place in places if len(bytes.fromhex(place.commit)) == 20]
    except (ValueError, LookupError, TypeError):
        return []


def brings_back_purged_text(vault: Vault, opened: State, typed: State) -> bool:
    """Whether a file has, in place of a marker, a text as long as one that was purged."""
    before, after = ({text for text, _ in user_texts(state)} for state in (opened, typed))
    marked = [text for text in before - after if MARKER in text]
    records = purge_records(vault.objects, vault.repo.head()).values() if marked else ()
    lengths = {place.length for record in records for place in places_in(vault.objects, record) if place.length}
    gap = "(?s:" + "|".join(f".{{{length}}}" for length in lengths) + ")"
    forms = [gap.join(map(re.escape, text.split(MARKER))) for text in marked]
    return bool(lengths) and any(re.fullmatch(form, text) for form in forms for text in after - before)
