"""The one write path. Everything that moves the store's branch goes through `write`."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from gitstate.errors import StoreBusy
from gitstate.git import trees
from gitstate.git.commits import add_commit, tree_of
from gitstate.git.objects import BLOB, TREE, object_id
from gitstate.model.changes import changes_between, headline
from gitstate.model.names import escape_first, folder_for
from gitstate.model.redact import redact, redact_state
from gitstate.model.state import FORMER_NAMES, NAME, UPDATED, State, dump, same_content, tidy
from gitstate.model.text import one_line
from gitstate.model.times import now
from gitstate.store.catalog import Row
from gitstate.store.catching_up import index_history
from gitstate.store.following import follow_to
from gitstate.store.hand_edits import remember_edit
from gitstate.store.landing import Landing
from gitstate.store.layout import STATE_FILE, state_path
from gitstate.store.states import copy_warning, free_folder, read_stored
from gitstate.store.vault import Vault
from gitstate.store.worktree import is_inside, read_working, set_aside

T = TypeVar("T")

_ATTEMPTS = 5


class Transaction:
    """Commits built in memory on top of HEAD. None reaches the disk unless the whole transaction does."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.branch = vault.repo.idle_branch()
        self.start = self.head = vault.repo.ref(self.branch)
        self.warnings: list[str] = []
        self.superseded: dict[str, list[str]] = {}
        self._committed: dict[str, State] = {}
        self._hand_edits: list[tuple[str, State, str]] = []  # path, the file as typed, and the commit that took it

    @property
    def tree(self) -> str | None:
        return tree_of(self.vault.objects, self.head)

    def blob(self, path: str) -> str | None:
        return trees.file_id(self.vault.objects, self.tree, path)

    def expect(self, row: Row) -> None:
        """A project's folder nearly always holds just its state, so its tree need not be read from a pack."""
        if row.blob:
            folder = trees.single_file_tree(STATE_FILE, row.blob)
            self.vault.objects.remember(object_id(TREE, folder), (TREE, folder))

    def path_for(self, name: str) -> str:
        """Where a new project of this name goes. If a file or a link has its folder's name, an escaped form."""
        folder = free_folder(self.vault.objects, self.tree, name)
        is_free = not os.path.isfile(self.vault.layout.file(folder)) and is_inside(
            self.vault.layout, state_path(folder)
        )
        return state_path(folder if is_free else escape_first(folder))

    def supersede(self, path: str, data: bytes | None) -> None:
        """Let the transaction overwrite or remove a working file whose content is safe elsewhere."""
        self.superseded.setdefault(path, []).extend([] if data is None else [object_id(BLOB, data)])

    def state(self, path: str) -> State:
        """A project's state, with any hand edit committed first."""
        blob = self.blob(path)
        stored = read_stored(self.vault, path, blob)
        if stored.problem and not stored.committed[UPDATED] and index_history(self.vault):
            stored = read_stored(self.vault, path, blob)
        if not stored.in_step:
            self.supersede(path, stored.differing)
        if not stored.problem:
            self._committed[path] = stored.committed
        state = redact_state(stored.state, self._committed.get(path))
        if formers := state.get(FORMER_NAMES):  # a copied folder names a project that is still there
            own = [name for name in formers if not self._is_in_place(state_path(folder_for(name)))]
            state = state if own == formers else tidy(state | {FORMER_NAMES: own})
        if stored.copy_of:
            self.warnings.append(copy_warning(stored.copy_of))
        if stored.problem:
            kept = set_aside(self.vault.layout, path, stored.differing) if stored.differing is not None else "history"
            self.warnings.append(f"{stored.problem}. The last good version was used; the broken one is kept in {kept}.")
            if stored.differing is None:
                self.commit({path: state}, f"{state[NAME]}: back to the last good version", "repair")
        if not same_content(state, stored.committed):
            state = state | {UPDATED: now()}
            changes = headline(changes_between(stored.committed, state))
            subject = f"{state[NAME]}: edited by hand{', ' if changes else ''}{changes}"
            moved_from = {} if blob else self._abandoned_paths(state)
            self.commit({**moved_from, path: state}, subject, "hand edit")
            if stored.typed and self.head:
                self._hand_edits.append((path, redact_state(stored.typed, stored.committed), self.head))
        return state

    def _is_in_place(self, path: str) -> bool:
        return bool(self.blob(path)) and os.path.exists(self.vault.layout.file(path))

    def remember_hand_edits(self) -> None:
        for edit in self._hand_edits:
            remember_edit(self.vault, *edit)

    def _abandoned_paths(self, state: State) -> dict[str, None]:
        """Where a project was before the user moved its folder without committing."""
        paths = (state_path(folder_for(name)) for name in state.get(FORMER_NAMES, []))
        return {path: None for path in paths if self.blob(path) and read_working(self.vault.layout, path) is None}

    def commit(self, files: Mapping[str, State | None], subject: str, trigger: str, when: float | None = None) -> None:
        """Commit states by path; None removes the path. Whatever is new in them is redacted, wherever it came from."""
        objects = self.vault.objects
        entries: dict[str, trees.Entry | None] = dict.fromkeys(files)
        for path, state in files.items():
            if state is not None:
                self._committed[path] = redact_state(state, self._committed.get(path))
                entries[path] = trees.Entry(trees.FILE, objects.add(BLOB, dump(self._committed[path])))
        if (tree := trees.edit(objects, self.tree, entries)) != self.tree:
            self.commit_tree(tree, [self.head] if self.head else [], subject, trigger, when)

    def commit_tree(
        self, tree: str, parents: Sequence[str], subject: str, trigger: str, when: float | None = None
    ) -> None:
        settings = self.vault.settings
        trailers = {"Trigger": trigger, "Client": self.vault.client, "Machine": settings.machine}
        # Each part is one line, so saved text cannot forge a trailer.
        lines = [one_line(subject, 400), "", *(f"{key}: {one_line(text, 80)}" for key, text in trailers.items()), ""]
        message = redact("\n".join(lines))
        self.head = add_commit(
            self.vault.objects, tree, list(parents), settings.author, message, time.time() if when is None else when
        )
        if len(self.vault.objects.pending) > 100:  # only long transactions pay for the import
            from gitstate.git.packing import spill

            spill(self.vault.objects)


def write(vault: Vault, change: Callable[[Transaction], T]) -> tuple[T, Transaction]:
    """Run `change` and publish its commits. It runs again if the user's own git moved the branch meanwhile."""
    with vault.locked():
        for _ in range(_ATTEMPTS):
            transaction = Transaction(vault)
            if vault.is_ready:  # until adoption is over, the old backups must not be rotated
                follow_to(vault, transaction.start)
            try:
                result = change(transaction)
                landing = Landing(vault, transaction.branch, transaction.start, transaction.warnings)
                if transaction.head is None or landing.publish(transaction.head, transaction.superseded):
                    transaction.remember_hand_edits()
                    return result, transaction
            finally:
                vault.objects.pending.clear()
    raise StoreBusy("git keeps moving the store's branch, so nothing was written. Try again.")
