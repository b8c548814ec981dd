"""Which project and track the caller's folder has, and why."""

from typing import NamedTuple

from gitstate.model.links import UNLINKED
from gitstate.model.tracks import track_label
from gitstate.projects.naming import free_name
from gitstate.projects.signposts import moved_from_folder
from gitstate.session import Session
from gitstate.store.catalog import ACTIVE, DELETED
from gitstate.store.states.current import stored_or_empty
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted
from gitstate.workspace.choice import Reason
from gitstate.workspace.folders import is_a_working_folder, is_temporary
from gitstate.workspace.tracks import track_to_load, why_this_track
from gitstate.workspace.whereabouts import Whereabouts, whereabouts


class FolderStatus(NamedTuple):
    project: str = ""
    why: str = ""  # it has that project, or none
    track: str = ""
    why_this_track: str = ""
    last_saved: str = ""  # that track
    # For a folder with no project.
    likely_project: str = ""
    suggestion: str = ""
    free_name: str = ""  # for a new one; empty where hooks start none


def folder_status(vault: Vault, session: Session) -> FolderStatus:
    if not (where := whereabouts(vault, session)):
        if is_a_working_folder(vault, session.folder):
            return FolderStatus(why="the setting exclude covers it")
        return FolderStatus(why="the home folder, its parents and the store never have one")
    if where.row and where.choice:
        state = stored_or_empty(vault, where.row.path, where.row.blob).state
        track = track_to_load(state, "", where.folder, is_own=True)
        why = f"{where.choice.reason.value} (the {where.place.description})"
        why_track, track = why_this_track(state, track, where.folder), state.latest_track if track is None else track
        return FolderStatus(where.row.name, why, track_label(track), why_track, state.part(track).track.last_saved)
    if moved := moved_from_folder(vault, where):
        return FolderStatus(why="its project has moved", suggestion=str(moved))
    obstacle = why_hooks_start_none(vault, where)
    name = "" if obstacle else free_name(vault, where.folder)
    if where.likely and where.choice:
        why, likely = "the evidence is not enough", where.likely.name
        until_then = "" if name_for_hooks(vault, where) else " Until it has one, hooks note nothing here."
        return FolderStatus(
            why=why, likely_project=likely, suggestion=where.choice.suggestion + until_then, free_name=name
        )
    projects, identities = vault.catalog.projects, where.place.identities
    links = (projects.links(row.path).get(each) for row in projects.linked_to(identities) for each in identities)
    why = "it was unlinked" if any(link and link[0] == UNLINKED for link in links) else "nothing has been saved from it"
    return FolderStatus(why=obstacle or why, free_name=name)


def why_hooks_start_none(vault: Vault, where: Whereabouts) -> str:
    """Empty if they may start a project in this folder, which has none."""
    projects, identities = vault.catalog.projects, where.place.identities
    if is_temporary(where.folder.main):
        return "it is a temporary folder"
    if moved_from_folder(vault, where):
        return "its project has moved"
    for row in projects.linked_to(identities[:1]):
        if row.status == DELETED and projects.links(row.path)[identities[0]][0] != UNLINKED:
            return f"its project {quoted(row.name)} was deleted"
    return ""


def name_for_hooks(vault: Vault, where: Whereabouts, *, has_work_to_keep: bool = False) -> str:
    """The project that hooks write to, which may be a new one. Empty if there is none.

    Where another is likely and may have moved here, notes would only make a second project. A compaction's work must
    be kept somewhere all the same.
    """
    if where.row:
        return where.row.name
    if why_hooks_start_none(vault, where):
        return ""
    if where.likely and where.choice:
        if where.choice.reason is Reason.NAMESAKE and where.likely.status == ACTIVE:
            return where.likely.name
        likely = where.choice.candidate
        is_elsewhere = likely.has_other_checkout or (likely.is_anothers and where.choice.reason is Reason.ONLY_NAME)
        if not has_work_to_keep and not is_elsewhere:
            return ""
    return free_name(vault, where.folder)
