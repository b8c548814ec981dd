"""What this machine knows of each link made here. A state leaves the machine, so it has only a path's hash."""

from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.model.links import links_of
from gitstate.model.state import State
from gitstate.store.layout import Layout
from gitstate.workspace.folders import Place

_ASIDE = "aside"  # in place of a link's time


class KnownFolder(NamedTuple):
    project_name: str  # a purge of the project finds the file by this
    identity: str
    path: str  # of the repository, for a link to a subfolder too
    name: str
    origin: str
    commit: str  # the one checked out when it was linked


def _folder(layout: Layout) -> str:
    return f"{layout.kept}/folders"


def _file(layout: Layout, identity: str, linked_at: str) -> str:
    """By its time too, because a path that is used again has links from several projects."""
    return f"{_folder(layout)}/{sha256(f'{identity} {linked_at}'.encode()).hexdigest()[:16]}.json"


def _read(file: str) -> KnownFolder | None:
    content = disk.read_cache(file)
    is_whole = all(isinstance(content.get(field), str) for field in KnownFolder._fields)
    return KnownFolder._make(content[field] for field in KnownFolder._fields) if is_whole else None


def known_folder(layout: Layout, identity: str, linked_at: str) -> KnownFolder | None:
    """None for a link of another machine's, and for one of format 2 that has not been saved from since."""
    return _read(_file(layout, identity, linked_at))


def known_folders(layout: Layout) -> list[KnownFolder]:
    """The latest first."""
    files = [f"{_folder(layout)}/{name}" for name in disk.names_in(_folder(layout))]
    files.sort(key=lambda file: disk.time_in(disk.stamp(file)), reverse=True)
    return list(filter(None, map(_read, files)))


def copy_known_folders(source: Layout, target: Layout, state: State) -> None:
    """For a project that moves to another store."""
    for identity, (_, linked_at) in links_of(state).items():
        if known := known_folder(source, identity, linked_at):
            disk.make_folder(_folder(target))
            disk.write_cache(_file(target, identity, linked_at), known._asdict())


def last_aside(layout: Layout, place: Place) -> str:
    """The project that a save from this place started last, although the place had another."""
    return str(disk.read_cache(_file(layout, place.identities[-1], _ASIDE)).get("project_name", ""))


def remember_aside(layout: Layout, project_name: str, place: Place) -> None:
    disk.make_folder(_folder(layout))
    disk.write_cache(_file(layout, place.identities[-1], _ASIDE), {"project_name": project_name})


def remember_folder(layout: Layout, state: State, place: Place) -> None:
    folder, identity = place.folder, place.identities[-1]
    if not (link := links_of(state).get(identity)):
        return
    origin, known = next(iter(folder.origins), ""), known_folder(layout, identity, link[1])
    if known and known.origin == origin and (known.commit or not folder.code()):
        return
    path, commit = folder.root if place.worktree else folder.main, folder.code().get("commit", "")
    disk.make_folder(_folder(layout))
    content = KnownFolder(state.name, identity, path, folder.name, origin, commit)._asdict()
    disk.write_cache(_file(layout, identity, link[1]), content)
