"""Commits built in memory on top of HEAD. None reaches the disk unless the whole transaction does."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from gitstate.errors import NewerFormat
from gitstate.git import trees
from gitstate.git.commits import add_commit, tree_of
from gitstate.git.objects import BLOB, blob_id
from gitstate.git.trees import Entry
from gitstate.model.changes import changes_between, commit_subject
from gitstate.model.names import escape_first, folder_for
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import EMPTY, State
from gitstate.model.state_file import dump
from gitstate.model.triggers import Trigger
from gitstate.session import Session
from gitstate.store.indexer import Need, advance
from gitstate.store.layout import state_path
from gitstate.store.states.blobs import free_folder
from gitstate.store.states.current import Stored, read_stored
from gitstate.store.states.hand_edits import remember_edit
from gitstate.store.vault import Vault
from gitstate.store.workdir.files import is_inside, set_aside
from gitstate.text.times import now
from gitstate.text.wording import one_line

_MOST_OBJECTS_WITHOUT_SPILLING = 100


class Transaction:
    def __init__(self, vault: Vault, session: Session, *, is_rehearsal: bool = False) -> None:
        self.vault, self.session = vault, session
        self.is_rehearsal = is_rehearsal  # it will never be published
        self.branch = vault.repo.branch() if is_rehearsal else vault.repo.idle_branch()
        self.start = self.head = vault.repo.ref(self.branch)
        self.warnings: list[str] = []
        # By path, the blob ids of working files that may be overwritten although HEAD does not have them.
        self.superseded: dict[str, list[str]] = {}
        # What to do once the commits are published.
        self.afterwards: list[Callable[[], None]] = []
        self._committed: dict[str, State] = {}

    @property
    def tree(self) -> str | None:
        return tree_of(self.vault.objects, self.head)

    def blob(self, path: str) -> str | None:
        return trees.file_id(self.vault.objects, self.tree, path)

    def path_for(self, name: str) -> str:
        """Where a new project of this name goes. If a file or a link has its folder's name, an escaped form."""
        layout, folder = self.vault.layout, free_folder(self.vault.objects, self.tree, name)
        is_taken = os.path.isfile(layout.file(folder)) or not is_inside(layout, state_path(folder))
        return state_path(escape_first(folder) if is_taken else folder)

    def supersede(self, path: str, data: bytes | None) -> None:
        """Let the transaction overwrite or remove a working file whose content is safe elsewhere."""
        self.superseded.setdefault(path, []).extend(filter(None, [blob_id(data)]))

    def state(self, path: str) -> State:
        """A project's state. A hand edit is committed first, and a broken file is set aside."""
        blob = self.blob(path)
        stored = read_stored(self.vault, path, blob)
        if stored.lacks_a_good_version:
            advance(self.vault, Need(history=True))
            stored = read_stored(self.vault, path, blob)
        if not stored.is_in_step:
            self.supersede(path, stored.working_file)
        if not stored.problem:
            self._committed[path] = stored.committed
        state = redact_state(stored.state, self._committed.get(path, EMPTY))
        # The copy of a folder has the original's name as a former one, though the original is still there.
        if still_there := [name for name, old in self._former_paths(state).items() if self._is_on_disk(old)]:
            state = state.with_names(state.name, state.former_names.without(still_there))
        if stored.copy_of:
            self.warnings.append(stored.copy_warning)
        if stored.problem:
            self._replace_broken(path, stored, state)
        if state.has_same_content(stored.committed):
            return stored.recorded(state)
        state = stored.recorded(state)._replace(updated=now())
        # A folder that the user moved without committing is still in the tree at its old place.
        old_places = [] if blob else [old for old in self._former_paths(state).values() if not self._is_on_disk(old)]
        subject = commit_subject(state.name, "edited by hand", changes_between(stored.committed, state))
        self.commit({**dict.fromkeys(old_places), path: state}, subject, Trigger.HAND_EDIT)
        if stored.typed and self.head:
            typed = redact_state(stored.typed, stored.committed)
            self.afterwards.append(partial(remember_edit, self.vault, path, typed, self.head))
        return state

    def _former_paths(self, state: State) -> dict[str, str]:
        """By former name, its path, where the tree still has that."""
        paths = {name: state_path(folder_for(name)) for name in state.former_names}
        return {name: path for name, path in paths.items() if self.blob(path)}

    def _is_on_disk(self, path: str) -> bool:
        return os.path.exists(self.vault.layout.file(path))

    def _replace_broken(self, path: str, stored: Stored, last_good: State) -> None:
        if stored.working_file is None:
            kept = "history"
            self.commit({path: last_good}, f"{last_good.name}: back to the last good version", Trigger.REPAIR)
        else:
            kept = set_aside(self.vault.layout, path, stored.working_file)
        self.warnings.append(f"{stored.problem}. The last good version was used; the broken one is kept in {kept}.")

    def commit_hand_edits(self) -> None:
        """Those of every project. This also puts the last good version back in place of any broken file."""
        advance(self.vault, Need(all_files=True))
        for row in self.vault.catalog.projects.edited():
            with suppress(NewerFormat):
                self.state(row.path)

    def commit(self, files: Mapping[str, State | None], subject: str, trigger: str, when: float | None = None) -> None:
        """Commit states by path; None removes the path. Whatever is new in them is redacted, wherever it came from."""
        objects = self.vault.objects
        entries: dict[str, Entry | None] = dict.fromkeys(files)
        for path, state in files.items():
            if state is not None:
                self._committed[path] = redact_state(state, self._committed.get(path, EMPTY))
                entries[path] = Entry(trees.FILE, objects.add(BLOB, dump(self._committed[path])))
        if (tree := trees.edit(objects, self.tree, entries)) != self.tree:
            self.commit_tree(tree, [self.head], subject, trigger, when)

    def commit_tree(
        self, tree: str, parents: Sequence[str | None], subject: str, trigger: str, when: float | None = None
    ) -> None:
        objects, settings = self.vault.objects, self.vault.settings
        trailers = {"Trigger": trigger, "Client": self.session.client, "Machine": settings.machine}
        # Each part is one line, so saved text cannot forge a trailer.
        lines = [one_line(subject, 400), "", *(f"{key}: {one_line(text, 80)}" for key, text in trailers.items()), ""]
        message, when = redact("\n".join(lines)), time.time() if when is None else when
        self.head = add_commit(objects, tree, list(filter(None, parents)), settings.author, message, when)
        if len(objects.pending) > _MOST_OBJECTS_WITHOUT_SPILLING and not self.is_rehearsal:
            from gitstate.git.packing import spill  # only long transactions pay for the import

            spill(objects)
