"""Gathering the facts from which a folder's project is chosen. Nothing here walks history or scans a working tree."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice

from gitstate import disk
from gitstate.errors import GitstateError
from gitstate.git.objects import Objects
from gitstate.model.links import BY_HAND, LOCAL, UNLINKED, split_identity, with_subfolder
from gitstate.model.names import name_key
from gitstate.store.catalog import DELETED, Row
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.workspace.choice import Candidate
from gitstate.workspace.folders import Folder, Place
from gitstate.workspace.known_folders import KnownFolder, known_folder, known_folders

# Each costs a search of the repository's packs.
_MOST_MOVED_FOLDERS = 20


def _candidates(vault: Vault, rows: Sequence[Row], place: Place, distance: int) -> Iterator[Candidate]:
    live = {row.path: row for row in rows if row.status != DELETED}
    return (candidate(vault, row, place)._replace(distance=distance) for row in live.values())


def linked_candidates(vault: Vault, places: Sequence[Place]) -> Iterator[Candidate]:
    """Also those with a package at the same path in any repository: that may be this one, and the link is nearer."""
    projects = vault.catalog.projects
    for distance, place in enumerate(places):
        rows = projects.linked_to(place.identities)
        if not rows and place.subfolder and not place.worktree:
            rows = projects.linked_to_any_ending(with_subfolder("", place.subfolder))
        yield from _candidates(vault, rows, place, distance)


def related_candidates(vault: Vault, places: Sequence[Place]) -> Iterator[Candidate]:
    """The projects that may be a folder's although they have no link to it."""
    projects, known = vault.catalog.projects, known_folders(vault.layout)
    for distance, place in enumerate(places):
        if place.subfolder or place.worktree or place.is_a_plain_parent:
            continue
        folder = place.folder
        moved = (each for each in known if each.commit and not os.path.isdir(each.path)) if folder.git_dir else ()
        alike = [*(each for each in known if each.name == folder.name), *islice(moved, _MOST_MOVED_FOLDERS)]
        rows = [
            *filter(None, [projects.named(folder.name)]),
            *projects.linked_to([*folder.other_remotes, *(each.identity for each in alike)]),
            *projects.linked_to_any_ending(f"/{folder.name.lower()}"),
        ]
        yield from _candidates(vault, rows, place, distance)


def candidate(vault: Vault, row: Row, place: Place) -> Candidate:
    links = vault.catalog.projects.links(row.path)
    *origins, local = place.identities
    here = {identity: links[identity] for identity in place.identities if identity in links}
    latest_way, latest_time = max(here.values(), key=lambda link: link[1], default=("", ""))
    live = {identity: time for identity, (way, time) in links.items() if way != UNLINKED}
    found = Candidate(
        row.name,
        is_a_plain_parent=place.is_a_plain_parent,
        is_around_a_submodule=place.is_around_a_submodule,
        has_origin=any(identity in live for identity in origins),
        has_path=local in live,
        is_by_hand=any(way == BY_HAND for way, _ in here.values()),
        was_unlinked=latest_way == UNLINKED,
        linked_at=max((time for way, time in here.values() if way == BY_HAND), default=latest_time),
        has_only_notes=bool(row.has_only_notes),
        is_set_apart=row.is_set_apart,
    )
    return found if found.has_origin else _with_other_signs(vault, row, place, live, found)


def _with_other_signs(vault: Vault, row: Row, place: Place, links: dict[str, str], found: Candidate) -> Candidate:
    """`links` gives each identity's time."""
    folder, state = place.folder, stored_or_empty(vault, row.path, row.blob).state
    known = {each: known_folder(vault.layout, each, time) for each, time in links.items() if each.startswith(LOCAL)}
    own_bases = {place.worktree, *folder.identities}
    others = [identity for identity in links if split_identity(identity)[0] not in own_bases]
    other_remotes = [identity for identity in others if identity not in known]
    other_folders = list(filter(None, map(known.get, others)))
    # A link to another package of that repository says nothing about this place.
    bases = [base for base, subfolder in map(split_identity, others) if subfolder == place.subfolder]
    is_for_this_part = found.has_path or bool(bases)

    names = [each.name for each in other_folders] + [base.rpartition("/")[2] for base in bases]
    if not place.subfolder and (is_for_this_part or not others):
        names += state.names
    tracks = [part.track for part in state.parts().values()]
    commits = [
        each.get("commit", "") for track in tracks for each in (track.code, track.focus_origin, track.plan_origin)
    ]
    commits += [each.commit for each in known.values() if each]
    has_commit = _holds_any(folder, commits) if is_for_this_part else None
    as_linked = known.get(place.identities[-1])
    if has_commit is None and as_linked and not as_linked.origin and _is_a_clone(folder):
        has_commit = False  # it had no commits when it was linked, and git clones only into an empty folder
    return found._replace(
        has_lost_origin=_has_lost_origin(folder, as_linked, other_remotes),
        has_name=(is_for_this_part or not others) and name_key(folder.name) in map(name_key, names),
        shares_a_remote=any(base in folder.other_remotes for base in bases),
        has_commit=has_commit,
        has_other_links=bool(others),
        has_other_remote=bool(other_remotes),
        has_other_checkout=any(os.path.isdir(each.path) for each in other_folders),
    )


def _is_a_clone(folder: Folder) -> bool:
    first_move = (disk.read(f"{folder.common_dir}/logs/HEAD") or b"").partition(b"\n")[0] if folder.git_dir else b""
    return b"\tclone: " in first_move


def _has_lost_origin(folder: Folder, as_linked: KnownFolder | None, other_remotes: list[str]) -> bool:
    if as_linked:
        return bool(as_linked.origin) and as_linked.origin not in folder.origins
    return bool(folder.origins and other_remotes)


def _holds_any(folder: Folder, commits: list[str]) -> bool | None:
    commits = [commit for commit in dict.fromkeys(commits) if re.fullmatch("[0-9a-f]{40}", commit)]
    if not commits:
        return None
    if not folder.git_dir:
        return False
    if folder.code().get("commit") in commits:
        return True
    with suppress(GitstateError, OSError), closing(Objects(f"{folder.common_dir}/objects")) as objects:
        return any(map(objects.loose_size, commits)) or any(map(objects.find, commits))
    return None
