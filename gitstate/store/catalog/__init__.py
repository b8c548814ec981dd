"""The catalog: an SQLite index derived from git. It is never migrated or repaired, only thrown away and rebuilt.

All SQL is in this package. A query never reads git or takes the store's lock. `store.indexer.advance` fills it.
"""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from gitstate.store.catalog.chores import Chores
from gitstate.store.catalog.database import CatalogFailure, Database
from gitstate.store.catalog.history import HistoryTable, Revision
from gitstate.store.catalog.items import ItemTable
from gitstate.store.catalog.projects import ACTIVE, ARCHIVED, DELETED, Family, ProjectTable, Row

if TYPE_CHECKING:
    from gitstate.store.catalog.search import Search

__all__ = ["ACTIVE", "ARCHIVED", "DELETED", "Catalog", "CatalogFailure", "Family", "Revision", "Row"]

_SCHEMA_VERSION = 6


class Catalog:
    """Only the holder of the store's lock writes."""

    def __init__(self, database: Database) -> None:
        self.file = database
        self.projects = ProjectTable(database)
        self.history = HistoryTable(database)
        self.items = ItemTable(database)
        self.chores = Chores(database)

    def search(self, keys: list[str]) -> Search:
        from gitstate.store.catalog.search import Search

        return Search(self.file, self.projects, self.history, keys)

    @classmethod
    def open(cls, path: str, shallow: Collection[str]) -> Catalog | None:
        """None unless there is one of this schema, made when history ended at the same `shallow` commits."""
        if not os.path.exists(path):
            return None
        database = Database(path)
        if database.schema_version == _SCHEMA_VERSION and set((database.get("shallow") or "").split()) == set(shallow):
            return cls(database)
        database.close()
        return None

    @classmethod
    def create(cls, path: str | None, shallow: Collection[str]) -> Catalog:
        """An empty one. With no path, it lives in memory."""
        schema = ProjectTable.SCHEMA + HistoryTable.SCHEMA + ItemTable.SCHEMA + Chores.SCHEMA
        database = Database.create(path, schema, _SCHEMA_VERSION)
        if shallow:
            database.put("shallow", " ".join(shallow))
        return cls(database)

    def is_behind(self) -> bool:
        """Whether any of history or of the search indexes is still to be done."""
        return not self.history.is_complete() or self.chores.are_waiting()

    def has_listed_all_items(self) -> bool:
        return self.history.is_complete() and not self.chores.revisions_are_waiting()

    def needs_upkeep(self) -> bool:
        """Whether there is work that is too long for a caller to wait for."""
        return self.chores.backups_are_waiting() or not self.history.is_complete() or self.chores.is_packing_due()
