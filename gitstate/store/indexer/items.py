"""Which items a commit added and removed."""

from gitstate.errors import BrokenState, NewerFormat
from gitstate.git.commits import Commit
from gitstate.git.objects import Objects
from gitstate.model.state import Item
from gitstate.model.state_file import items_in_file
from gitstate.store.catalog import Revision
from gitstate.store.vault import Vault

_MOST_KEPT_ITEMS = 50_000


class ItemReader:
    """It keeps what it read last of each project, because each version is read again as the next one's start."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._latest: dict[str | None, set[tuple[str, str, str]]] = {}
        self._kept_items = 0

    def _read(self, blob: str | None) -> set[tuple[str, str, str]]:
        try:
            return items_in_file(self._objects.read(blob)) if blob else set()
        except BrokenState, NewerFormat:
            return set()

    def added_and_left(self, old: str | None, new: str | None) -> tuple[list[Item], list[Item]]:
        had = self._latest.pop(old, None)
        self._kept_items -= len(had or ())
        had, has = had or self._read(old), self._read(new)
        if self._kept_items > _MOST_KEPT_ITEMS:
            self._latest, self._kept_items = {}, 0
        self._latest[new] = has
        self._kept_items += len(has)
        return list(map(Item._make, sorted(has - had))), list(map(Item._make, had - has))


def list_revision(vault: Vault, reader: ItemReader, key: str, revision: Revision, commit: Commit) -> None:
    added, left = reader.added_and_left(revision.old, revision.new)
    ids = vault.catalog.items.note_added(key, added, commit)
    vault.catalog.items.note_left(key, left, commit, revision.rank, ids)
