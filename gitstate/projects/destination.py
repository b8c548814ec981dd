"""Which project a save goes to, and what that does to the caller's folder."""

from os.path import basename, join
from typing import NamedTuple

from gitstate import disk
from gitstate.model.links import UNLINKED
from gitstate.model.names import name_key
from gitstate.model.patch import Patch
from gitstate.model.state import ACTIONS
from gitstate.projects.naming import free_name, is_the_folders_name
from gitstate.projects.reading import find
from gitstate.store.catalog import DELETED, Row
from gitstate.store.vault import Vault
from gitstate.text.terms import split_camel_case, split_words
from gitstate.text.wording import link_call, quoted
from gitstate.workspace.choice import Reason
from gitstate.workspace.evidence import candidate
from gitstate.workspace.folders import Folder, Place, is_temporary
from gitstate.workspace.whereabouts import Whereabouts, locate, own_folder


class Destination(NamedTuple):
    """With no `folder`, the save is an aside: it records no link and no code position."""

    name: str
    row: Row | None  # the project that has the name, or that the save renames to it
    folder: Folder | None = None
    place: Place | None = None  # the one that is linked to the project, or is about to be
    links: bool = False
    renames: bool = False
    is_name_given: bool = False  # gitstate offers this name here, so no similar one may block it
    note: str = ""
    started_from: Place | None = None  # for an aside that may be the real project of a folder that hooks named


def destination(vault: Vault, where: Whereabouts | None, name: str, patch: Patch, *, is_exact: bool) -> Destination:
    """`is_exact` is for a person or a forced save, whose name is not taken for a slip."""
    row = find(vault, name)
    if not where:
        return Destination(name, row)
    if where.row and row == where.row:
        return Destination(name, row, where.folder, where.place)
    if where.row and is_the_folders_name(where, name):
        return _to_the_folders_project(where, where.row, name)
    if where.row and not where.place.is_a_plain_parent:
        return _beside_the_folders_project(vault, where, where.row, Destination(name, row), patch, is_exact=is_exact)
    place = (None if row else _place_named(vault, where, name)) or (where.places[0] if where.row else where.place)
    if not place.folder.git_dir and is_temporary(place.path):
        return Destination(name, row)
    return _from_a_free_place(vault, where._replace(place=place), Destination(name, row), patch)


def _to_the_folders_project(where: Whereabouts, own: Row, name: str) -> Destination:
    note = f"{quoted(name)} was taken for this folder's project, {quoted(own.name)}. Use that name."
    return Destination(own.name, own, where.folder, where.place, note=note)


def _is_live(row: Row | None) -> bool:
    return row is not None and row.status != DELETED


def _beside_the_folders_project(
    vault: Vault, where: Whereabouts, own: Row, asked: Destination, patch: Patch, *, is_exact: bool
) -> Destination:
    if _is_live(asked.row):
        return asked._replace(folder=own_folder(vault, where, asked.row))
    is_the_hooks_choice = _is_the_hooks_choice(where, own)
    starts_work = not asked.row and bool(patch.sets_work or patch.added.get(ACTIONS))
    is_the_worktrees = _is_the_worktrees(where, asked.name)
    if is_the_hooks_choice and starts_work and not is_the_worktrees and _are_alike(vault, asked.name, own, where.place):
        note = f"This folder's project, which hooks had named {quoted(own.name)}, is now {quoted(asked.name)}."
        return Destination(asked.name, own, where.folder, where.place, renames=True, note=note)
    if not asked.row and not is_exact and (is_the_worktrees or _letters(asked.name) == _letters(own.name)):
        return _to_the_folders_project(where, own, asked.name)
    note = f"This folder stays linked to {quoted(own.name)}. To change that: {link_call(asked.name)}."
    return asked._replace(note=note, started_from=where.place if is_the_hooks_choice and starts_work else None)


def _is_the_hooks_choice(where: Whereabouts, own: Row) -> bool:
    return own.has_only_notes and not (where.choice and where.choice.reason is Reason.BY_HAND)


def _is_the_worktrees(where: Whereabouts, name: str) -> bool:
    return where.folder.is_linked_worktree and _letters(name) == _letters(basename(where.folder.root))


def may_mean_the_folders_project(vault: Vault, where: Whereabouts | None, name: str) -> bool:
    """Whether a save under a name that no project has could be taken for one to the folder's project."""
    if not where or not (own := where.row):
        return False
    if _is_the_worktrees(where, name) or _letters(name) == _letters(own.name):
        return True
    return _is_the_hooks_choice(where, own) and _are_alike(vault, name, own, where.place)


def _letters(name: str) -> str:
    """The same for `store-front` and `Storefront`."""
    return "".join(split_words(name)) or name


def _place_named(vault: Vault, where: Whereabouts, name: str) -> Place | None:
    """A new project that is named after a package around the caller, or a repository just below, is that one's."""
    if where.folder.git_dir:
        packages = (place for place in where.places if place.subfolder and not place.worktree)
        return next((place for place in packages if name_key(place.name) == name_key(name)), None)
    here = where.places[0].path
    for child in disk.names_in(here):
        if name_key(child) == name_key(name) and (below := locate(vault, join(here, child))) and below.folder.git_dir:
            return None if below.row else below.place
    return None


def _are_alike(vault: Vault, name: str, own: Row, place: Place) -> bool:
    """Coming from the same folder, `pip-downloads` is like `pip`, though the two could be apart anywhere else."""
    from gitstate.text.similarity import Names

    names = list(filter(None, (own.name, place.name)))
    new, *olds = (set(split_words(split_camel_case(each))) for each in (name, *names))
    if any(new and old and (old <= new or new <= old) for old in olds):
        return True
    return bool(Names(names).similar_to(name, vault.settings.number("threshold")))


def _from_a_free_place(vault: Vault, where: Whereabouts, asked: Destination, patch: Patch) -> Destination:
    """From a folder with no project, or from a subfolder that a plain folder's project only covers."""
    name, row, place = asked.name, asked.row, where.place
    is_own_name = is_the_folders_name(where, name)
    linking = asked._replace(folder=place.folder, place=place, links=True)
    if is_own_name and row and not patch.only_names_items and _is_anothers(vault, row, place):
        free = free_name(vault, place.folder)
        note = f"{quoted(name)} is another folder's project, so this one's is {quoted(free)}. Use that name."
        note += f" If the two are one, merge {quoted(free)} into it." if where.likely == row else ""
        return linking._replace(name=free, row=None, is_name_given=True, note=note)
    if not row or row.status == DELETED:
        is_given = not row and (is_own_name or name_key(name) == name_key(free_name(vault, place.folder)))
        return linking._replace(is_name_given=is_given)
    may_link = is_own_name or (patch.sets_work and not where.row and not own_folder(vault, where, row))
    if may_link and not _is_anothers(vault, row, place):
        return linking
    folder = own_folder(vault, where, row)
    if folder or where.row or not patch.sets_work:
        return asked._replace(folder=folder)
    note = f"This folder has no project, and {quoted(row.name)} is another's. If it is this one's too: "
    return asked._replace(note=f"{note}{link_call(row.name)}.")


def _is_anothers(vault: Vault, row: Row, place: Place) -> bool:
    if row.status != DELETED:
        return candidate(vault, row, place).is_anothers
    linked = [identity for identity, (way, _) in vault.catalog.projects.links(row.path).items() if way != UNLINKED]
    return bool(linked) and set(linked).isdisjoint(place.identities)
