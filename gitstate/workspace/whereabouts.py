"""Where a caller is, and which project that makes theirs."""

import os
from typing import NamedTuple

from gitstate.model.links import UNLINKED, split_identity
from gitstate.session import Session
from gitstate.store.catalog import Row
from gitstate.store.vault import Vault
from gitstate.workspace.choice import Choice, choose
from gitstate.workspace.evidence import linked_candidates, related_candidates
from gitstate.workspace.folders import Folder, Place, places_around


class Whereabouts(NamedTuple):
    places: list[Place]  # nearest first; never empty
    place: Place  # the one that has the project; without one, the one that a first link would bind
    choice: Choice | None
    row: Row | None  # the folder's project
    likely: Row | None  # if it has none

    @property
    def folder(self) -> Folder:
        return self.place.folder


def locate(vault: Vault, path: str | None) -> Whereabouts | None:
    """None where nothing is tracked."""
    return _chosen_among(vault, places_around(vault, path))


def whereabouts(vault: Vault, session: Session) -> Whereabouts | None:
    """Where the caller started; or the same folder in another worktree of that repository, if it has gone there."""
    places = places_around(vault, session.folder)
    if places and places[0].folder.git_dir and session.present_folder not in (None, session.folder):
        start = places[0]
        for present in places_around(vault, session.present_folder)[:1]:
            if present.folder.common_dir == start.folder.common_dir and present.folder.root != start.folder.root:
                places = places_around(vault, os.path.join(present.folder.root, start.subfolder))
    return _chosen_among(vault, places)


def _chosen_among(vault: Vault, places: list[Place]) -> Whereabouts | None:
    if not places:
        return None
    candidates = list(linked_candidates(vault, places))
    choice = choose(candidates)
    if not choice or not choice.is_certain:  # the other signs cost more to look for
        choice = choose([*candidates, *related_candidates(vault, places)])
    row = vault.catalog.projects.named(choice.candidate.project) if choice else None
    if choice and choice.is_certain:
        return Whereabouts(places, places[choice.candidate.distance], choice, row, None)
    whole = next(place for place in places if not place.worktree and (place.is_a_submodule or not place.subfolder))
    return Whereabouts(places, whole, choice, None, row)


def own_folder(vault: Vault, where: Whereabouts | None, row: Row | None) -> Folder | None:
    """The caller's folder, if the project's code is there: it is the folder's project, or a package's beside it."""
    if not where or not row:
        return None
    if where.row and where.row.path == row.path:
        return where.folder
    if where.place.worktree or where.place.is_a_submodule or not where.folder.git_dir:
        return None
    links = vault.catalog.projects.links(row.path)
    packages = (split_identity(identity) for identity, (way, _) in links.items() if way != UNLINKED)
    return where.folder if any(subfolder and base in where.folder.identities for base, subfolder in packages) else None
