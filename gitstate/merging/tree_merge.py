"""Merging two commits, project by project. What the other side holds is input, and is checked first."""

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git import trees
from gitstate.git.ancestry import commits_between, merge_bases
from gitstate.git.commits import add_commit, read_commit, tree_of
from gitstate.git.objects import BLOB, Objects
from gitstate.git.trees import Entry
from gitstate.merging.outdated import as_meant
from gitstate.model.items import NOTHING
from gitstate.model.links import remotes_among
from gitstate.model.merge import combine, merge_states, with_removals_of_stub
from gitstate.model.names import folder_for, is_contained, is_portable, name_for, name_key
from gitstate.model.state import EMPTY, State
from gitstate.model.state_file import dump
from gitstate.model.tracks import has_only_notes_since
from gitstate.store.layout import deleted_path, folder_of, is_deleted_path, state_path
from gitstate.store.states.blobs import free_folder, parse_cached, placed_at, state_or_none
from gitstate.text.wording import quoted

# Five times a state's limit, because merges may exceed that.
LARGEST_FILE = 25_000_000


class _Side:
    """One commit, seen as the changes that it makes to the base."""

    def __init__(self, objects: Objects, commit: str | None, base: str | None) -> None:
        self.objects, self.commit, self._base = objects, commit, base
        self.tree = tree_of(objects, commit)
        changed = trees.changed_files(objects, tree_of(objects, base), self.tree)
        self.changes: dict[str, Entry | None] = {path: new for path, _, new in changed}

    def entry(self, path: str) -> Entry | None:
        if path in self.changes:
            return self.changes[path]
        found = trees.lookup(self.objects, self.tree, path)
        return found if found and found.is_file else None

    def state(self, path: str) -> State | None:
        entry = self.entry(path)
        return None if entry is None else placed_at(path, state_or_none(self.objects, entry.id) or EMPTY)

    @cached_property
    def _has_users_commits(self) -> bool:
        commits = commits_between(self.objects, [self._base], self.commit)
        return any(not commit.trigger for commit in commits)

    def state_as_meant(self, path: str) -> State | None:
        """With the saves that an editor left open overwrote."""
        entry = self.changes.get(path)
        if entry and self.commit and self._has_users_commits and (state := state_or_none(self.objects, entry.id)):
            return placed_at(path, as_meant(self.objects, self.commit, path, state))
        return self.state(path)

    def last_good(self, path: str, *, since_removed: bool = False) -> Entry | None:
        """The newest readable version of a file in this side's history.

        The search stops at commits that lack the file, unless `since_removed` says that it was deleted on purpose.
        """
        queue, seen = deque(filter(None, [self.commit])), set()
        while queue:
            commit = read_commit(self.objects, queue.popleft())
            blob = trees.file_id(self.objects, commit.tree, path)
            if blob and blob not in seen and len(self.objects.read(blob)) <= LARGEST_FILE:
                if state_or_none(self.objects, blob):
                    return Entry(trees.FILE, blob)
                seen.add(blob)
            if blob or since_removed or commit.id == self.commit:
                parents = self._deleters(commit.parents, path) if since_removed else commit.parents
                queue.extend(parent for parent in parents if parent not in seen)
                seen.update(parents)
        return None

    def _deleters(self, parents: tuple[str, ...], path: str) -> tuple[str, ...]:
        """At a merge, the side that deleted a project had its last version; the other's copy is older."""
        stub = deleted_path(folder_of(path) or "")
        deleters = tuple(each for each in parents if trees.file_id(self.objects, tree_of(self.objects, each), stub))
        return deleters or parents


class Merged(NamedTuple):
    tree: str
    notes: list[str]


def merge_commits(objects: Objects, ours: str | None, theirs: str) -> Merged:
    base = _virtual_base(objects, merge_bases(objects, [ours], [theirs])) if ours else None
    return _Merge(objects, base, ours, theirs).run()


def _virtual_base(objects: Objects, bases: list[str]) -> str | None:
    merged = bases[0] if bases else None
    for other in bases[1:]:
        tree = merge_commits(objects, merged, other).tree
        merged = add_commit(
            objects, tree, [*filter(None, [merged]), other], "gitstate <>", "", read_commit(objects, other).order
        )
    return merged


def _key(state: State) -> str:
    return name_key(state.name)


class _Merge:
    def __init__(self, objects: Objects, base: str | None, ours: str | None, theirs: str) -> None:
        self.objects = objects
        self.base, self.ours, self.theirs = (_Side(objects, commit, base) for commit in (base, ours, theirs))
        self.notes: list[str] = []
        self.edits: dict[str, Entry | None] = {}

    def run(self) -> Merged:
        for path, entry in list(self.theirs.changes.items()):
            if entry:
                self._check_incoming(path, entry)
        others = {path: entry for path, entry in self.theirs.changes.items() if folder_of(path) is None}
        self.edits = {path: None for path, entry in others.items() if not entry and path not in self.ours.changes}
        for paths in self._related_paths():
            self._merge_project(paths)
        tree = trees.edit(self.objects, self.ours.tree, self.edits)
        files = {path: entry for path, entry in others.items() if entry and self._has_room(tree, path, entry)}
        return Merged(trees.edit(self.objects, tree, files), self.notes)

    def _has_room(self, tree: str, path: str, entry: Entry) -> bool:
        """For a file that is not a project's. It never displaces one that is."""
        parts = path.split("/")
        *above, there = (trees.lookup(self.objects, tree, "/".join(parts[: depth + 1])) for depth in range(len(parts)))
        if (there and there.mode == trees.FOLDER) or any(step and step.mode != trees.FOLDER for step in above):
            self.notes.append(
                f"Left out {quoted(path)} from the remote, because its name is taken. It stays in history."
            )
            return False
        if self.ours.changes.get(path) not in (None, entry):
            self.notes.append(f"{quoted(path)} changed on both sides. The remote's is kept; yours is in history.")
        return True

    def _check_incoming(self, path: str, entry: Entry) -> None:
        folder, parts = folder_of(path), path.split("/")
        problem = ""
        if not entry.is_file:
            problem = "it is a link or a submodule"
        elif len(data := self.objects.read(entry.id)) > LARGEST_FILE:
            problem = f"it is over {LARGEST_FILE // 1_000_000} MB"
        elif not all(map(is_portable, parts)):
            problem = "its path is not safe"
            if folder and all(map(is_contained, parts)) and not is_deleted_path(path):
                self.theirs.changes[path] = None
                self.theirs.changes.setdefault(state_path(folder_for(name_for(folder, ""))), entry)
                return
        elif folder:
            try:
                parse_cached(data)
            except BrokenState as error:
                problem = f"it is not a valid state ({error})"
            except NewerFormat:
                self.notes.append(f"{quoted(path)} is in a newer format. Upgrade gitstate to use it.")
        if problem:
            good = self.theirs.last_good(path) if folder and all(map(is_portable, parts)) else None
            in_base = self.base.entry(path)
            del self.theirs.changes[path]
            if good == in_base:  # as if they had never touched the file
                self.theirs.tree = trees.edit(self.objects, self.theirs.tree, {path: in_base})
            elif good:
                self.theirs.changes[path] = good
            self.notes.append(f"Left out {quoted(path)} from the remote, because {problem}. It stays in history.")

    def _related_paths(self) -> list[set[str]]:
        """The changed project files, grouped where a rename, a merge or a spelling makes them one project."""
        if not any(map(folder_of, self.theirs.changes)):
            return []
        # A union-find over paths and names: those with the same leader are one project.
        leaders: dict[str, str] = {}

        def leader(node: str) -> str:
            while leaders.setdefault(node, node) != node:
                node = leaders[node]
            return node

        paths = {path for side in (self.ours, self.theirs) for path in side.changes if folder_of(path)}
        paths |= self._other_spellings(paths)
        for path in paths:
            base = self.base.state(path)
            for side in (self.base, self.ours, self.theirs):
                if state := side.state(path):
                    # Only a name that this side has just given up, and whose folder is gone, shows a rename or a merge.
                    formers = state.former_names.without((base or EMPTY).former_names)
                    moved = [name for name in formers if not side.entry(state_path(folder_for(name)))]
                    for name in (state.name, *moved):
                        leaders[leader(f"name {name_key(name)}")] = leader(f"path {path}")
        groups = defaultdict(set)
        for path in sorted(paths):
            groups[leader(f"path {path}")].add(path)
        return list(groups.values())

    def _other_spellings(self, paths: Iterable[str]) -> set[str]:
        new = {
            name_key(folder_of(path) or "")
            for path in paths
            if self.theirs.changes.get(path) and not self.base.entry(path)
        }
        folders = trees.entries(self.objects, self.ours.tree) if new else {}
        existing = (state_path(folder) for folder in folders if name_key(folder) in new)
        return {path for path in existing if self.ours.entry(path)}

    def _merge_project(self, paths: set[str]) -> None:
        we_changed, they_changed = (not paths.isdisjoint(side.changes) for side in (self.ours, self.theirs))
        theirs = self._states(self.theirs, paths)
        if not they_changed or all(self.ours.entry(path) == self.theirs.entry(path) for path in paths):
            return
        if not we_changed and len({_key(state) for state in theirs}) == len(theirs):
            self.edits |= {path: self.theirs.entry(path) for path in paths}
            return
        if self._keep_apart(paths):
            return
        base, ours = self._states(self.base, paths), self._states(self.ours, paths)
        # An edit beats a delete, but a hook's note does not.
        editors = [
            states
            for side, states in ((self.ours, ours), (self.theirs, theirs))
            if any(side.changes.get(path) and not is_deleted_path(path) for path in paths)
        ]
        is_deleted = not editors or (len(editors) == 1 and _has_only_notes(base, editors[0]))
        if is_deleted:
            sides = [[state for state in states if state.is_deleted] for states in (base, ours, theirs)]
        else:
            sides = [base, self._revived(self.ours, paths, base), self._revived(self.theirs, paths, base)]
        self.edits |= dict.fromkeys(paths)
        if sides[1] or sides[2]:
            merged = _merge_sides(*sides)
            every_name = [*merged.former_names, *(state.name for state in (*base, *ours, *theirs))]
            self._put(merged.with_names(_surviving_name(*sides), every_name)._replace(is_deleted=is_deleted))

    def _put(self, state: State) -> None:
        folder = free_folder(self.objects, self.ours.tree, state.name)
        path = (deleted_path if state.is_deleted else state_path)(folder)
        self.edits[path] = Entry(trees.FILE, self.objects.add(BLOB, dump(state)))

    def _states(self, side: _Side, paths: set[str]) -> list[State]:
        return [state for path in sorted(paths) if (state := side.state(path))]

    def _revived(self, side: _Side, paths: set[str], base: list[State]) -> list[State]:
        """A side's states as they were before it deleted any."""
        states = []
        for path in sorted(paths):
            live_path = state_path(folder_of(path) or "")
            if (
                side.changes.get(path)
                and is_deleted_path(path)
                and (last := side.last_good(live_path, since_removed=True))
            ):
                state = placed_at(live_path, parse_cached(self.objects.read(last.id)))
                stub = side.state(path) or EMPTY
                # An edit to a project that has moved is sent after it. Another project merged with it must not be.
                moved_to = stub.moved_to if len(base) < 2 else NOTHING
                states.append(with_removals_of_stub(state, stub)._replace(moved_to=moved_to))
            elif as_meant_there := side.state_as_meant(path):
                states.append(as_meant_there)
        covered = {key for state in states for key in state.name_keys}
        return states + [state for state in base if _key(state) not in covered]

    def _keep_apart(self, paths: set[str]) -> bool:
        """Where the two sides must not or cannot be merged, ours moves to a name of its own."""
        ours, theirs = self._states(self.ours, paths), self._states(self.theirs, paths)
        entries = (side.entry(path) for side in (self.ours, self.theirs) for path in paths)
        is_unreadable = any(entry and not state_or_none(self.objects, entry.id) for entry in entries)
        if not is_unreadable and (self._states(self.base, paths) or not _are_namesakes(ours, theirs)):
            return False
        self.edits |= {path: self.theirs.entry(path) for path in paths}
        for path in sorted(paths):
            if (entry := self.ours.changes.get(path)) and (state := self.ours.state(path)) and not state.is_deleted:
                name = f"{state.name[:180]} ({entry.id[:6]})"
                if state_or_none(self.objects, entry.id):
                    self._put(state._replace(name=name))
                else:
                    self.edits[state_path(folder_for(name))] = entry
                self.notes.append(
                    f"{quoted(state.name)} cannot be merged with the remote's, so yours is now {quoted(name)}."
                )
        return True


def _merge_sides(base: list[State], ours: list[State], theirs: list[State]) -> State:
    """Each list is one project, or several that one side has merged."""
    joined, apart = sorted((ours, theirs), key=len)
    bases = {_key(state): state for state in base}
    if len(joined) != 1 or len(apart) < 2 or set(bases) != set(map(_key, apart)):
        return merge_states(*(combine(states)._replace(is_deleted=False) for states in (base, ours, theirs)))
    # What the other side did to each of them is applied in turn. Archiving one does not archive the whole.
    [merged] = joined
    is_archived = merged.is_archived or all(state.is_archived for state in apart)
    for state in apart:
        merged = merge_states(bases[_key(state)], merged, state)
    return merged._replace(is_archived=is_archived)


def _has_only_notes(base: list[State], side: list[State]) -> bool:
    return len(base) == len(side) == 1 and not base[0].is_deleted and has_only_notes_since(base[0], side[0])


def _are_namesakes(ours: list[State], theirs: list[State]) -> bool:
    """Two projects that were named after different repositories with one name."""

    def remotes_of(state: State) -> set[str]:
        links = remotes_among(state.saved_from)
        return links if state.was_forced or any(link.endswith(f"/{_key(state)}") for link in links) else set()

    remotes = [{link for state in side for link in remotes_of(state)} for side in (ours, theirs)]
    return all(remotes) and remotes[0].isdisjoint(remotes[1])


def _surviving_name(base: list[State], ours: list[State], theirs: list[State]) -> str:
    """A name that nobody gave up, and by preference one that somebody chose."""
    base_names = {state.name for state in base}
    on_both = {state.name for state in ours} & {state.name for state in theirs}
    given_up = {name for state in ours + theirs for name in state.former_names} | (base_names - on_both)
    names = [state.name for state in ours + theirs]
    return min(names, key=lambda name: (name in given_up, name in base_names, name))
