"""Which project a save goes to, and what that does to the caller's folder."""

from typing import NamedTuple

from gitstate.model.links import UNLINKED
from gitstate.model.names import name_key
from gitstate.model.patch import Patch
from gitstate.projects.naming import free_name, is_the_folders_name
from gitstate.projects.reading import find
from gitstate.store.catalog import DELETED, Row
from gitstate.store.vault import Vault
from gitstate.text.terms import split_camel_case, split_words
from gitstate.text.wording import link_call, quoted
from gitstate.workspace.choice import Reason
from gitstate.workspace.evidence import candidate
from gitstate.workspace.folders import Folder, Place, is_temporary
from gitstate.workspace.whereabouts import Whereabouts, own_folder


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


def destination(vault: Vault, where: Whereabouts | None, name: str, patch: Patch) -> Destination:
    row = find(vault, name)
    if not where:
        return Destination(name, row)
    if where.row and (row == where.row or is_the_folders_name(where, name)):
        note = "" if row == where.row else f"{quoted(name)} is this folder, whose project is {quoted(where.row.name)}."
        return Destination(
            name if row == where.row else where.row.name, where.row, where.folder, where.place, note=note
        )
    if where.row and not where.place.is_a_plain_parent:
        return _beside_the_folders_project(vault, where, where.row, Destination(name, row), patch)
    place = where.places[0] if where.row else where.place
    if not place.folder.git_dir and is_temporary(place.path):
        return Destination(name, row)
    return _from_a_free_place(vault, where._replace(place=place), Destination(name, row), patch)


def _is_live(row: Row | None) -> bool:
    return row is not None and row.status != DELETED


def _beside_the_folders_project(
    vault: Vault, where: Whereabouts, own: Row, asked: Destination, patch: Patch
) -> Destination:
    if _is_live(asked.row):
        return asked._replace(folder=own_folder(vault, where, asked.row))
    is_the_hooks_choice = own.has_only_notes and where.choice and where.choice.reason is not Reason.BY_HAND
    if is_the_hooks_choice and not asked.row and patch.sets_work and _are_alike(vault, asked.name, own, where.place):
        note = f"This folder's project, which hooks had named {quoted(own.name)}, is now {quoted(asked.name)}."
        return Destination(asked.name, own, where.folder, where.place, renames=True, note=note)
    note = f"This folder stays linked to {quoted(own.name)}. To change that: {link_call(asked.name)}."
    return asked._replace(note=note)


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
