"""The projects that HEAD has, with the hand edits seen so far, and their names and folders."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import NamedTuple

from gitstate.model.links import UNLINKED, Link, links_of
from gitstate.model.names import name_key
from gitstate.model.state import State
from gitstate.store.catalog.database import Database

ACTIVE, ARCHIVED, DELETED = "active", "archived", "deleted"
_NAME_SET_APART = f"* ({'[0-9a-f]' * 6})"
_IS_SET_APART = f"name GLOB '{_NAME_SET_APART}'"
_LISTED = "SELECT name, updated, focus, actions, conflicts FROM projects WHERE status = ? ORDER BY updated DESC, path"


class Row(NamedTuple):
    path: str
    key: str  # of its name
    name: str
    blob: str | None  # None for a folder that the user made and nobody has committed
    status: str
    updated: str  # when it was last saved
    focus: str
    actions: int
    conflicts: int
    stamp: str | None  # the working file's, if the row can be trusted for as long as that stays the same
    edited: bool  # the working file differs from HEAD's, or one of them is broken
    has_only_notes: bool  # hooks made it, and nobody has saved to it

    @property
    def is_set_apart(self) -> bool:
        if not self.name.endswith(")"):
            return False
        from fnmatch import fnmatchcase

        return fnmatchcase(self.name, _NAME_SET_APART)


class Listed(NamedTuple):
    name: str
    last_updated: str
    current_focus: str
    actions: int
    conflicts: int


class Family(NamedTuple):
    """One project through all its names."""

    name: str
    names: list[str]  # today's first, then back through its own renames, then those of projects merged into it
    keys: list[str]  # of those names

    @classmethod
    def of_one(cls, name: str) -> Family:
        return cls(name, [name], [name_key(name)])


class ProjectTable:
    SCHEMA = f"""
    CREATE TABLE projects (
        path TEXT PRIMARY KEY, key TEXT, name TEXT, blob TEXT, status TEXT, updated TEXT, focus TEXT, actions INT,
        conflicts INT, stamp TEXT, edited INT, has_only_notes INT
    ) WITHOUT ROWID;
    CREATE INDEX projects_by_age ON projects (status, updated DESC, path);
    CREATE INDEX projects_set_apart ON projects (key) WHERE {_IS_SET_APART};
    -- `former` is 0 for today's name, and counts back from there.
    CREATE TABLE aliases (key TEXT, path TEXT, name TEXT, former INT, PRIMARY KEY (key, path)) WITHOUT ROWID;
    CREATE INDEX aliases_by_path ON aliases (path);
    CREATE TABLE links (path TEXT, folder TEXT, way TEXT, time TEXT, PRIMARY KEY (path, folder)) WITHOUT ROWID;
    CREATE INDEX links_by_folder ON links (folder);
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def _rows(self, clauses: str, *values: object) -> list[Row]:
        return list(map(Row._make, self._db.all(f"SELECT projects.* FROM projects {clauses}", *values)))

    def _recent_rows(self, clauses: str, *values: object) -> list[Row]:
        return list(map(Row._make, self._db.recent(f"SELECT * FROM projects {clauses}", *values)))

    def _first(self, clauses: str, *values: object) -> Row | None:
        return next(iter(self._rows(f"{clauses} LIMIT 1", *values)), None)

    def head(self) -> str | None:
        """The commit whose projects these are. Every call asks this first, so it brings `recent` answers up to date."""
        self._db.notice_changes()
        commit: str | None = self._db.recent_value("head")
        return commit

    def counts(self) -> dict[str, int]:
        """Of the active projects and of the archived ones."""
        count = "(SELECT count(*) FROM projects WHERE status = ?)"
        [(active, archived)] = self._db.recent(f"SELECT {count}, {count}", ACTIVE, ARCHIVED)
        return {ACTIVE: active, ARCHIVED: archived}

    def are_more_than(self, count: int) -> bool:
        return bool(self._db.recent("SELECT 1 FROM projects LIMIT 1 OFFSET ?", count))

    def all(self) -> list[Row]:
        """Latest first, deleted ones included."""
        return self._rows("ORDER BY updated DESC, path")

    def live(self) -> list[Row]:
        """Latest first, archived ones included."""
        return [row for row in self.all() if row.status != DELETED]

    def deleted(self) -> list[Row]:
        return self._rows("WHERE status = ?", DELETED)

    def leaving(self) -> list[Row]:
        """Those that have moved to another store, and whose whole state is still here."""
        return self._recent_rows("WHERE status = ? AND path NOT LIKE '.gitstate/%'", DELETED)

    def listed(self, status: str, skip: int = 0, most: int = -1) -> list[Listed]:
        """Latest first."""
        return list(map(Listed._make, self._db.all(f"{_LISTED} LIMIT ? OFFSET ?", status, most, skip)))

    def listing(self, status: str) -> Generator[Listed]:
        """The same, read as they are asked for. The caller closes it."""
        with closing(self._db.run(_LISTED, status)) as rows:
            yield from map(Listed._make, rows)

    def last_saved(self) -> Row | None:
        """The active project that was saved last. One that has only hooks' notes counts only if there is no other."""
        latest = "WHERE status = ? AND has_only_notes <= ? ORDER BY updated DESC, path"
        return self._first(latest, ACTIVE, False) or self._first(latest, ACTIVE, True)

    def edited(self) -> list[Row]:
        return self._rows("WHERE edited")

    def set_apart(self) -> list[Row]:
        """The live projects with a name such as a sync gives to one that it cannot merge: `NAME (id)`."""
        return [row for row in self._recent_rows(f"WHERE {_IS_SET_APART}") if row.status != DELETED]

    def conflicted(self) -> list[str]:
        return self._db.column("SELECT name FROM projects WHERE conflicts ORDER BY name")

    def stamps(self) -> dict[str, str | None]:
        return dict(self._db.recent("SELECT path, stamp FROM projects"))

    def named(self, name: str) -> Row | None:
        """The project, live or deleted, that has a name or last had it."""
        order = "former, status = 'deleted', aliases.name != ?, path"
        return self._first(f"JOIN aliases USING (path) WHERE aliases.key = ? ORDER BY {order}", name_key(name), name)

    def with_key(self, key: str) -> list[Row]:
        """Those that have a name today. Folders made by hand can make it more than one."""
        return self._rows("JOIN aliases USING (path) WHERE aliases.key = ? AND NOT former", key)

    def was_moved_by_hand(self, key: str) -> bool:
        """Whether a folder that nobody has committed yet has this as a former name."""
        return bool(self._first("JOIN aliases USING (path) WHERE aliases.key = ? AND former AND blob IS NULL", key))

    def family(self, path: str) -> Family | None:
        """A former name that another project has today is not part of it."""
        aliases = self._db.all(
            "SELECT name, key FROM aliases AS own WHERE path = ? AND (NOT former OR NOT EXISTS "
            "(SELECT 1 FROM aliases WHERE key = own.key AND NOT former)) ORDER BY former",
            path,
        )
        return Family(aliases[0][0], [name for name, _ in aliases], [key for _, key in aliases]) if aliases else None

    def names_version(self) -> bytes | None:
        """A value that changes whenever `every_name` or `every_link` may have."""
        version: bytes | None = self._db.recent_value("names")
        return version

    def every_name(self, *, former: bool = True) -> list[str]:
        """Those of deleted projects too, and of projects that only history has."""
        table = "aliases" if former else "projects"
        gone = "SELECT name FROM gone WHERE key NOT IN (SELECT key FROM aliases)"
        return self._db.column(f"SELECT name FROM {table} UNION {gone}")

    def live_names(self) -> list[str]:
        """Former ones too."""
        return self._db.column("SELECT aliases.name FROM aliases JOIN projects USING (path) WHERE status != ?", DELETED)

    def every_link(self) -> list[str]:
        """The identities of the folders that live projects have."""
        query = "SELECT folder FROM links JOIN projects USING (path) WHERE way != ? AND status != ?"
        return self._db.column(query, UNLINKED, DELETED)

    def linked_to(self, identities: Sequence[str]) -> list[Row]:
        """Those with a link, or the end of one, to any of these folders. Deleted ones are included."""
        among = ",".join("?" * len(identities))
        return self._rows(f"WHERE path IN (SELECT path FROM links WHERE folder IN ({among}))", *identities)

    def linked_to_any_ending(self, ending: str) -> list[Row]:
        return self._rows("WHERE path IN (SELECT path FROM links WHERE substr(folder, ?) = ?)", -len(ending), ending)

    def links(self, path: str) -> dict[str, Link]:
        """By the identity of each of a project's folders."""
        rows = self._db.all("SELECT folder, way, time FROM links WHERE path = ?", path)
        return {folder: (way, time) for folder, way, time in rows}

    def set_head(self, commit: str | None) -> None:
        self._db.put("head", commit)

    def put(self, row: Row, state: State) -> list[str]:
        """Returns the keys that the project had before and has now."""
        old_status = self._db.value("SELECT status FROM projects WHERE path = ?", row.path)
        self._db.run("REPLACE INTO projects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
        if old_status != row.status:
            self._db.names_changed()
        self._set_links(row.path, links_of(state))
        return [*self._set_names(row.path, state.names), row.key]

    def remove(self, path: str) -> list[str]:
        """Returns the key that the project had, if any."""
        self._db.run("DELETE FROM projects WHERE path = ?", path)
        self._set_links(path, {})
        return self._set_names(path, [])

    def _set_names(self, path: str, names: list[str]) -> list[str]:
        """Returns the key of the name that it had until now, if any."""
        old = self._db.all("SELECT key, name, former FROM aliases WHERE path = ? ORDER BY former", path)
        new: dict[str, tuple[str, str, int]] = {}
        for former, name in enumerate(names):
            new.setdefault(name_key(name), (name_key(name), name, former))
        if list(new.values()) != old:
            self._db.run("DELETE FROM aliases WHERE path = ?", path)
            for alias in new.values():
                self._db.run("INSERT INTO aliases (path, key, name, former) VALUES (?, ?, ?, ?)", path, *alias)
            self._db.names_changed()
        return [key for key, _, former in old if not former]

    def _set_links(self, path: str, links: dict[str, Link]) -> None:
        if links != self.links(path):
            self._db.names_changed()
            self._db.run("DELETE FROM links WHERE path = ?", path)
            for folder, link in links.items():
                self._db.run("INSERT INTO links VALUES (?, ?, ?, ?)", path, folder, *link)
