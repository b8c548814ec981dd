"""Rewriting history without a text or a project. Deterministic: every machine arrives at the same commits."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from gitstate.git import trees
from gitstate.git.ancestry import parents_first
from gitstate.git.changes import with_parents_trees
from gitstate.git.commits import Commit, amend_commit, tree_of
from gitstate.git.objects import BLOB, COMMIT, TAG, Objects
from gitstate.git.packing import spill
from gitstate.git.trees import ChangedPath, Entry
from gitstate.model.fields import DATED
from gitstate.model.items import Items, without_keys
from gitstate.model.marks import without_stale_marks
from gitstate.model.names import name_key
from gitstate.model.state import FIELDS, PROSE, State
from gitstate.model.state_file import distinct_texts, dump, from_json, map_user_text, to_json
from gitstate.model.triggers import Trigger
from gitstate.projects.versions import tag_ref
from gitstate.purge.scrubbing import Scrubber
from gitstate.purge.traces import Traces, blobs_to_leave, traces_of
from gitstate.session import Progress
from gitstate.store.layout import folder_of
from gitstate.store.purges import MARKER, PURGE_RECORDS
from gitstate.store.states.blobs import name_at, state_or_none

type Tips = dict[str, str]  # by ref, what it points to


class Target(NamedTuple):
    text: str = ""
    names: tuple[str, ...] = ()  # of one project

    def is_the_same_as(self, other: Target) -> bool:
        if self.text:
            return self.text == other.text
        return not set(map(name_key, self.names)).isdisjoint(map(name_key, other.names))


def project_name(objects: Objects, path: str, entry: Entry | None) -> str:
    """Empty for a file that is no project's."""
    return name_at(objects, path, entry.id) if entry and entry.is_file and folder_of(path) else ""


class Rewriter:
    """Copies history as it is. Subclasses say what changes."""

    drops_emptied_commits = False

    def __init__(self, objects: Objects, progress: Progress | None = None) -> None:
        self.objects, self._progress = objects, progress
        self.new_ids: dict[str, str | None] = {}
        self._with_content: set[str] = set()

    def found_nothing_in(self, commit: str) -> bool:
        """Whether it has been through a commit, and changed neither what that brings nor its message."""
        return commit in self.new_ids and commit not in self._with_content

    def entry(self, path: str, entry: Entry | None) -> Entry | None:
        return entry

    def path(self, path: str) -> str:
        return path

    def ref(self, ref: str) -> str | None:
        """None if the ref must go. Ask only after the commits have been seen."""
        return ref

    def message(self, message: str, *, holds_content: bool) -> str:
        return message

    def edits(self, commit: Commit, changed: Sequence[ChangedPath]) -> dict[str, Entry | None]:
        """What the rewritten commit changes in its first parent."""
        removals: dict[str, Entry | None] = {self.path(path): None for path, _, new in changed if not new}
        return removals | {self.path(path): self.entry(path, new) for path, _, new in changed if new}

    def holds_content(self, changed: Sequence[ChangedPath], edits: dict[str, Entry | None]) -> bool:
        return edits != {path: new for path, _, new in changed}

    def tips(self, tips: Tips) -> Tips:
        """New objects are left pending."""
        rewritten = {ref: self.rewritten(oid) for ref, oid in tips.items()}
        return {name: oid for ref, oid in rewritten.items() if oid and (name := self.ref(ref))}

    def rewritten(self, oid: str) -> str | None:
        """What a commit or tag becomes; None if nothing of its history is left. New objects are left pending."""
        kind, data = self.objects.typed(oid)
        if kind == TAG:
            return self._rewritten_tag(data)
        if kind != COMMIT:
            return None
        commits = parents_first(self.objects, [oid], self.new_ids.__contains__)
        for done, (commit, parents_tree) in enumerate(with_parents_trees(self.objects, commits)):
            changed = trees.changed_files(self.objects, parents_tree, commit.tree)
            self.new_ids[commit.id] = self._rewrite(commit, changed)
            spill(self.objects)
            if self._progress:
                self._progress(done, len(commits))
        return self.new_ids[oid]

    def _rewritten_tag(self, data: bytes) -> str | None:
        head, _, message = data.decode(errors="surrogateescape").partition("\n\n")
        first, *others = head.split("\n")
        if not (new := self.rewritten(first.removeprefix("object "))):
            return None
        lines = [f"object {new}"]
        for line in others:
            ref = self.ref(f"refs/tags/{line.removeprefix('tag ')}") if line.startswith("tag ") else None
            lines.append(f"tag {ref.removeprefix('refs/tags/')}" if ref else line)
        text = "\n".join([*lines, "", self.message(message, holds_content=False)])
        return self.objects.add(TAG, text.encode(errors="surrogateescape"))

    def _rewrite(self, commit: Commit, changed: Sequence[ChangedPath]) -> str | None:
        objects = self.objects
        first = self.new_ids[commit.parents[0]] if commit.parents else None
        parents = list(Items(self.new_ids[parent] or "" for parent in commit.parents))
        edits = self.edits(commit, changed)
        holds_content = self.holds_content(changed, edits)
        message = self.message(commit.message, holds_content=holds_content)
        if holds_content or message != commit.message:
            self._with_content.add(commit.id)
        elif parents == list(commit.parents):
            return commit.id
        tree = trees.edit(objects, tree_of(objects, first), edits)
        for folder in {path.rpartition("/")[0] for path in edits} - {""}:
            if unchanged := trees.lookup(objects, commit.tree, folder):  # most come out as they were, and are stored
                objects.pending.pop(unchanged.id, None)
        if self.drops_emptied_commits and changed and len(parents) < 2:
            is_empty = tree == tree_of(objects, parents[0]) if parents else not trees.entries(objects, tree)
            if is_empty:
                return parents[0] if parents else None
        return amend_commit(objects, commit.id, tree, parents, message)


class WithoutText(Rewriter):
    def __init__(self, objects: Objects, text: str, to_leave: Container[str], progress: Progress | None = None) -> None:
        """`to_leave` are blobs that are known to need no change."""
        super().__init__(objects, progress)
        self.scrubber, self._to_leave = Scrubber(text), to_leave

    def entry(self, path: str, entry: Entry | None) -> Entry | None:
        if not entry or not entry.is_file or entry.id in self._to_leave or path.startswith(PURGE_RECORDS):
            return entry
        data = self.objects.read(entry.id)
        scrubbed = self.scrubber.file(data)
        return entry if scrubbed == data else Entry(entry.mode, self.objects.add(BLOB, scrubbed))

    def path(self, path: str) -> str:
        return self.scrubber.path(path)

    def ref(self, ref: str) -> str | None:
        return self.scrubber.ref(ref)

    def message(self, message: str, *, holds_content: bool) -> str:
        return self.scrubber.message(message, holds_content=holds_content)


class WithoutProject(Rewriter):
    """A merge between the project and another one is undone, so that the other keeps just what is its own."""

    drops_emptied_commits = True  # such a commit held only the project, and so does its message

    def __init__(self, objects: Objects, names: tuple[str, ...], progress: Progress | None = None) -> None:
        super().__init__(objects, progress)
        self.names = names
        self.keys = set(map(name_key, names))
        self._merged_texts: set[str] = set()

    def _is_the_project(self, path: str, entry: Entry | None) -> bool:
        return name_key(project_name(self.objects, path, entry)) in self.keys

    def entry(self, path: str, entry: Entry | None) -> Entry | None:
        if self._is_the_project(path, entry):
            return None
        state = state_or_none(self.objects, entry.id) if entry and self._merged_texts and folder_of(path) else None
        if entry and state and not self.keys.isdisjoint(map(name_key, state.former_names)):
            return Entry(entry.mode, self.objects.add(BLOB, dump(self._unmerged(state))))
        return entry

    def _unmerged(self, state: State) -> State:
        blanked = map_user_text(to_json(state), lambda text, _: "" if text in self._merged_texts else text)
        left = from_json(blanked)._replace(name=state.name)
        # The other project's tracks have lost their names, and go whole.
        own = [name for name in left.tracks if name in state.tracks and name not in self._merged_texts]
        tracks = {name: _without_blanks(left.tracks[name]) for name in own}
        return without_stale_marks(_without_blanks(left)._replace(tracks=tracks))

    def edits(self, commit: Commit, changed: Sequence[ChangedPath]) -> dict[str, Entry | None]:
        ours = [old for path, old, _ in changed if self._is_the_project(path, old)]
        if not ours or commit.trigger != Trigger.MERGE:
            return super().edits(commit, changed)
        others = [old for _, old, _ in changed if old not in ours]
        self._merged_texts |= self._texts_of(ours) - self._texts_of(others)
        # A merge removes its source's file. If the source was the other project, that removal is left out.
        return super().edits(commit, [each for each in changed if each.new or each.old in ours])

    def _texts_of(self, entries: list[Entry | None]) -> set[str]:
        states = (state_or_none(self.objects, entry.id) for entry in entries if entry)
        return {text for state in states if state for text in distinct_texts(to_json(state))}

    def holds_content(self, changed: Sequence[ChangedPath], edits: dict[str, Entry | None]) -> bool:
        return super().holds_content(changed, edits) or any(self._is_the_project(path, old) for path, old, _ in changed)

    def ref(self, ref: str) -> str | None:
        return None if any(ref.startswith(tag_ref(name, "")) for name in self.names) else ref

    def message(self, message: str, *, holds_content: bool) -> str:
        """Other commits are left as they are: a machine that lacks the content could not rewrite them alike."""
        if not holds_content:
            return message
        for text in sorted(self._merged_texts, key=lambda text: (-len(text), text)):
            if len(text) >= 4 and text[:4] in message:
                message = Scrubber(text).message(message, holds_content=True)
        subject, newline, rest = message.partition("\n")
        for name in self.names:
            subject = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", MARKER, subject)
        return subject + newline + rest


def _without_blanks(part: State) -> State:
    # An empty text drops out of a list by itself, but not where it is a key.
    keyed = [field for field in FIELDS if field.shape is DATED]
    part = part.with_values({field: without_keys(field.of(part), [""]) for field in keyed})
    conflicts = {key: list(texts) for key, texts in part.conflicts.items()}
    for field in PROSE:
        if not field.of(part) and conflicts.get(field.key):  # its own text had lost to the other project's
            part = part.with_values({field: conflicts[field.key].pop(), field.origin: {}})
    remaining = {key: Items(texts) for key, texts in conflicts.items() if texts}
    return part._replace(conflicts=remaining, unknown=without_keys(part.unknown, [""]))


def rewriter_for(
    objects: Objects, target: Target, progress: Progress | None = None, traces: Traces | None = None
) -> Rewriter:
    if target.text:
        to_leave = blobs_to_leave(objects, traces or traces_of(objects, target.text))
        return WithoutText(objects, target.text, to_leave, progress)
    return WithoutProject(objects, target.names, progress)
