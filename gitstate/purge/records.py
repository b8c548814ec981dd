"""A purge's record in `.gitstate/purges/`. It tells other machines what to drop, without holding any of it."""

import json
import os

from gitstate.git import trees
from gitstate.git.ancestry import commits_between, is_ancestor
from gitstate.git.changes import changed_by
from gitstate.git.commits import read_commit
from gitstate.git.objects import BLOB, COMMIT, Objects
from gitstate.git.trees import Entry
from gitstate.model.items import Items
from gitstate.model.json_values import file_content
from gitstate.model.names import name_key
from gitstate.model.state_file import user_texts
from gitstate.model.triggers import Trigger
from gitstate.purge.rewriting import Target, project_name
from gitstate.store.purges import IN_THE_MESSAGE, PURGE_RECORDS, Place, places_in


def _strings_by_depth(content: object) -> list[str]:
    """Every string in a JSON value, keys too. Stored records depend on this order, which no other walk has."""
    values = [content]
    for value in values:  # the list grows as it is read
        if isinstance(value, dict):
            values += [*value, *value.values()]
        elif isinstance(value, list):
            values += value
    return [value for value in values if isinstance(value, str)]


def haystack(objects: Objects, path: str, entry: Entry | None) -> str:
    """A file's texts in a fixed order. Stored records count positions in it, so it may grow only at its end."""
    if not entry or not entry.is_file:
        return ""
    data = objects.read(entry.id)
    content = file_content(data)
    numbers_too = (text for text, _ in user_texts(content))
    name = project_name(objects, path, entry)
    return "\0".join([path, *_strings_by_depth(content), *numbers_too, name, data.decode(errors="replace")])


def with_record(objects: Objects, tree: str | None, number: int, places: list[Place]) -> str:
    record = json.dumps({"places": [place._asdict() for place in places]}, indent=2) + "\n"
    entry = Entry(trees.FILE, objects.add(BLOB, record.encode()))
    return trees.edit(objects, tree, {f"{PURGE_RECORDS}{number:06}-{os.urandom(4).hex()}.json": entry})


def is_undone(objects: Objects, record: str, commit: str | None) -> bool:
    """Whether a commit's history still has what a purge removed."""
    old = (place.commit for place in places_in(objects, record) if objects.find(place.commit))
    return bool(commit) and any(is_ancestor(objects, each, commit or "") for each in old)


def target_at(objects: Objects, places: list[Place]) -> Target:
    """What a purge removed, recovered from this machine's own old objects. Empty if it never had it."""
    names = []
    for place in places:
        found = objects.find(place.commit)
        if not found or found[0] != COMMIT:
            continue
        commit = read_commit(objects, place.commit)
        if place.file == IN_THE_MESSAGE:
            return Target(commit.message[place.start : place.start + place.length])
        path, _, entry = changed_by(objects, commit)[place.file]
        if place.length:
            return Target(haystack(objects, path, entry)[place.start : place.start + place.length])
        names.append(project_name(objects, path, entry))
    return Target(names=Items(names))


def with_later_names(objects: Objects, target: Target, head: str | None, since: str | None = None) -> Target:
    """The target, with the names that this machine gave the project before it learned of the purge."""
    names = list(target.names)
    for commit in commits_between(objects, [since], head if names else None):
        if commit.trigger == Trigger.RENAME:
            changed = changed_by(objects, commit)
            old_keys = {name_key(project_name(objects, path, old)) for path, old, _ in changed}
            if not old_keys.isdisjoint(map(name_key, names)):
                names += [project_name(objects, path, new) for path, _, new in changed]
    return target._replace(names=Items(names))
