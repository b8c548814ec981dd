"""Rewriting history without a text or a project. Deterministic: every machine arrives at the same commits."""

import json
import re
from typing import Any, NamedTuple

from gitstate.git import trees
from gitstate.git.ancestry import parents_first
from gitstate.git.commits import Commit, amend_commit, read_commit, tree_of
from gitstate.git.objects import BLOB, COMMIT, TAG, Objects
from gitstate.git.packing import spill
from gitstate.git.trees import Difference, Entry
from gitstate.model import state as model
from gitstate.model.names import folder_for, name_for, name_key
from gitstate.model.removals import removal_key, short_digest
from gitstate.model.state import EMPTY, NAME
from gitstate.model.text import one_line
from gitstate.store.catching_up import Progress
from gitstate.store.layout import deleted_path, folder_of, is_deleted_path, state_path
from gitstate.store.states import named, state_or_none
from gitstate.sync.outgoing import file_content

MARKER = "[PURGED]"
RECORDS = ".gitstate/purges/"
_SHORTEST_FRAGMENT = 4
_MOST_EXAMPLES = 10
_MESSAGE = -1
_DIGESTS = re.compile("sha256:[0-9a-f]+|[0-9a-f]{12}( [0-9a-f]{12})*")


class Place(NamedTuple):
    """Where purged content first appeared. It tells nothing to one who lacks the commit."""

    commit: str
    file: int  # among those that the commit changed, in order; -1 for the message
    start: int = 0
    length: int = 0  # 0 for the whole project of that file


class Target(NamedTuple):
    text: str = ""
    names: tuple[str, ...] = ()  # of one project


def _changed(objects: Objects, commit: Commit) -> list[Difference]:
    return list(
        trees.changed_files(objects, tree_of(objects, commit.parents[0] if commit.parents else None), commit.tree)
    )


def _haystack(objects: Objects, path: str, entry: Entry | None) -> str:
    if not entry or not entry.is_file or path.startswith(RECORDS):
        return ""
    return "\0".join([path, *model.texts_in(file_content(objects.read(entry.id)))])


def _project_name(objects: Objects, path: str, entry: Entry | None) -> str:
    if not entry or not entry.is_file or not folder_of(path):
        return ""
    # Only a shortened folder name needs the file to be read.
    return str(named(path, ("%~" in path and state_or_none(objects, entry.id)) or EMPTY)[NAME])


def target_at(objects: Objects, places: list[Place]) -> Target:
    """What a purge removed, recovered from this machine's own old objects. Empty if it never had it."""
    names = []
    for place in places:
        if (objects.find(place.commit) or (0,))[0] != COMMIT:
            continue
        commit = read_commit(objects, place.commit)
        if place.file == _MESSAGE:
            return Target(commit.message[place.start : place.start + place.length])
        path, _, entry = _changed(objects, commit)[place.file]
        if place.length:
            return Target(_haystack(objects, path, entry)[place.start : place.start + place.length])
        names.append(_project_name(objects, path, entry))
    return Target(names=tuple(model.unique(names)))


def with_later_names(objects: Objects, target: Target, head: str | None) -> Target:
    """The target, with the names that this machine gave the project before it learned of the purge."""
    names = list(target.names)
    for commit in parents_first(objects, [head] if head and names else [], lambda _: False):
        if commit.trailer("Trigger") == "rename":
            changed = [
                (_project_name(objects, path, old), _project_name(objects, path, new))
                for path, old, new in _changed(objects, commit)
            ]
            if {name_key(old) for old, _ in changed} & set(map(name_key, names)):
                names += [new for _, new in changed]
    return target._replace(names=tuple(model.unique(names)))


class Rewriter:
    def __init__(self, objects: Objects, target: Target, progress: Progress | None = None) -> None:
        self._objects, self._target, self._progress = objects, target, progress
        self.keys = {name_key(name) for name in target.names}
        self.examples: dict[str, None] = {}
        self._digests: dict[str, str] = {}
        self._new_ids: dict[str, str | None] = {}

    def scrub_text(self, text: str) -> str:
        needle = self._target.text
        if needle and needle in text:
            scrubbed = text.replace(needle, MARKER)
            if len(self.examples) < _MOST_EXAMPLES:
                self.examples[one_line(scrubbed[max(0, scrubbed.index(MARKER) - 40) :], 100)] = None
            # The record of its removal may hold a hash of it.
            keys = removal_key(text), removal_key(scrubbed)
            self._digests |= {keys[0]: keys[1], short_digest(keys[0]): short_digest(keys[1])}
            return scrubbed
        if self._digests and _DIGESTS.fullmatch(text):
            return " ".join(self._digests.get(digest, digest) for digest in text.split(" "))
        return text

    def scrub_message(self, message: str, *, holds_content: bool) -> str:
        """Other commits are left as they are: a machine that lacks the content could not rewrite them alike."""
        if not self._target.text:
            subject, newline, rest = message.partition("\n")
            for name in self._target.names if holds_content else ():
                subject = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", MARKER, subject)
            return subject + newline + rest
        message = message.replace(self._target.text, MARKER)
        if holds_content:
            # Subjects hold text squeezed onto one line and cut short, so the start of the text counts too.
            squeezed = " ".join(self._target.text.split())
            message = message.replace(squeezed, MARKER)
            for length in range(min(len(squeezed), 400), _SHORTEST_FRAGMENT - 1, -1):
                message = message.replace(f"{squeezed[:length]}…", f"{MARKER}…")
        return message

    def scrub_bytes(self, data: bytes) -> bytes:
        needle = self._target.text
        if not needle:
            return data
        try:
            fields = json.loads(data)
            scrubbed = self._scrub_json(fields)
        except (ValueError, RecursionError):
            for form in (json.dumps(needle)[1:-1], json.dumps(needle, ensure_ascii=False)[1:-1], needle):
                for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                    data = data.replace(form.encode(encoding), MARKER.encode(encoding))
            return data
        return data if scrubbed == fields else model.dump(scrubbed)

    def _scrub_json(self, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return model.map_texts(fields, self.scrub_text)
        # The format's own keys are not the user's text.
        return {
            key if key in model.KEYS else self.scrub_text(key): model.map_texts(value, self.scrub_text)
            for key, value in fields.items()
        }

    def scrub_path(self, path: str) -> str:
        if (folder := folder_of(path)) is None:
            return self.scrub_text(path)
        name = name_for(folder, "")
        if (scrubbed := self.scrub_text(name)) == name:
            return path
        return (deleted_path if is_deleted_path(path) else state_path)(folder_for(scrubbed))

    def _scrub_entry(self, path: str, entry: Entry | None) -> Entry | None:
        if not entry or not entry.is_file or path.startswith(RECORDS):
            return entry
        if self.keys:
            return None if name_key(_project_name(self._objects, path, entry)) in self.keys else entry
        data = self._objects.read(entry.id)
        scrubbed = self.scrub_bytes(data)
        return entry if scrubbed == data else Entry(entry.mode, self._objects.add(BLOB, scrubbed))

    def places_in(self, commit: Commit) -> tuple[list[Place], set[str]]:
        """Where the commit brings in the content, and the files of its that hold any."""
        objects, needle = self._objects, self._target.text
        places, holders = [], set()
        for number, (path, old, new) in enumerate(_changed(objects, commit)):
            if self._scrub_entry(path, new) != new or (new and self.scrub_path(path) != path):
                holders.add(_project_name(objects, path, new) or path)
                if not needle and not old:
                    places.append(Place(commit.id, number))
                elif needle and needle not in _haystack(objects, path, old):
                    start = _haystack(objects, path, new).find(needle)
                    places += [Place(commit.id, number, start, len(needle))] * (start >= 0)
        if needle and not holders and needle in commit.message:
            places.append(Place(commit.id, _MESSAGE, commit.message.index(needle), len(needle)))
            holders.add("commit messages")
        objects.pending.clear()
        return places, holders

    def has_rewritten(self, commit: str) -> bool:
        return commit in self._new_ids

    def rewritten(self, oid: str) -> str | None:
        """What a commit or tag becomes; None if nothing of its history is left. New objects are left pending."""
        kind, data = self._objects.typed(oid)
        if kind == TAG:
            _, target, rest = re.split(rb"[ \n]", data, maxsplit=2)
            new = self.rewritten(target.decode())
            return new and self._objects.add(TAG, b"object %s\n%s" % (new.encode(), self.scrub_bytes(rest)))
        if kind != COMMIT:
            return None
        commits = parents_first(self._objects, [oid], self._new_ids.__contains__)
        for done, commit in enumerate(commits):
            self._new_ids[commit.id] = self._rewrite(commit)
            spill(self._objects)
            if self._progress:
                self._progress(done, len(commits))
        return self._new_ids[oid]

    def _rewrite(self, commit: Commit) -> str | None:
        objects = self._objects
        first = self._new_ids[commit.parents[0]] if commit.parents else None
        parents = model.unique(self._new_ids[parent] or "" for parent in commit.parents)
        changed = _changed(objects, commit)
        edits: dict[str, Entry | None] = {self.scrub_path(path): None for path, _, new in changed if not new}
        edits |= {self.scrub_path(path): self._scrub_entry(path, new) for path, _, new in changed if new}
        holds_content = edits != {path: new for path, _, new in changed} or any(
            name_key(_project_name(objects, path, old)) in self.keys for path, old, _ in changed
        )
        message = self.scrub_message(commit.message, holds_content=holds_content)
        if parents == list(commit.parents) and message == commit.message and not holds_content:
            return commit.id
        tree = trees.edit(objects, tree_of(objects, first), edits)
        is_empty = tree == tree_of(objects, parents[0]) if parents else not trees.entries(objects, tree)
        if self.keys and changed and len(parents) < 2 and is_empty:
            return parents[0] if parents else None  # it held only the project, and so does its message
        return amend_commit(objects, commit.id, tree, parents, message)
