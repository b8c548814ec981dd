"""Gathering all that a briefing is made of: the state, the track, and what the caller must be warned of."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import NotFound
from gitstate.git.commits import short_id
from gitstate.model.links import remotes_among
from gitstate.model.names import clean_name, name_key
from gitstate.model.state import MAIN, Item, State
from gitstate.model.tracks import track_label
from gitstate.projects import reading
from gitstate.projects.naming import anothers_namesake, name_meant
from gitstate.projects.reading import Snapshot
from gitstate.session import Paging, Session
from gitstate.store.catalog import ACTIVE, Row
from gitstate.store.states.blobs import state_or_none
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.text.times import parse_time
from gitstate.text.wording import link_call, quoted, some
from gitstate.workspace.branches import default_branch, has_branch
from gitstate.workspace.doubts import doubt_about
from gitstate.workspace.folders import Folder, is_a_working_folder
from gitstate.workspace.surroundings import Surroundings, branch_label, drift, is_same_branch, surroundings
from gitstate.workspace.tracks import clean_track_name, track_to_load
from gitstate.workspace.whereabouts import Whereabouts, own_folder, whereabouts

_VERSIONS_IN_A_SECOND = 50
_MOST_LISTED = 5


class Loaded(NamedTuple):
    snapshot: Snapshot
    track: str = MAIN
    was_track_guessed: bool = False  # there was no folder to go by, so it is the one last saved
    is_the_default_track: bool = True  # a save that names none would go to it
    local: Surroundings = Surroundings()
    own_folder: Folder | None = None
    row: Row | None = None  # None for a past version
    name_suffix: str = ""  # such as `@work`


def load(
    vault: Vault, session: Session, where: Whereabouts | None, name: str | None, at: str | None, track: str | None
) -> Loaded:
    """A project and the track that the call means. By default it is this folder's project."""
    name, about_the_name = _name_to_load(vault, session, where, (name or "").strip())
    if at and at.strip():
        from gitstate.projects.versions import load_version

        snapshot, row, present = load_version(vault, name, at), None, reading.find(vault, name)
        if not present or reading.version_of(vault, present) != snapshot.version:
            snapshot = snapshot.warned("This is a past version. Saving changes the current one.")
    else:
        row = present = reading.find_live(vault, name)
        snapshot = reading.load_project(vault, row)
        if row.key != name_key(name):
            snapshot = snapshot.warned(f"{quoted(name)} is a former name of this project.")
    state, snapshot = snapshot.state, snapshot.warned(about_the_name, *session.cautions)
    if where and row and row == where.row:
        snapshot = snapshot.warned(doubt_about(vault, where))
    folder, own = where.folder if where else None, own_folder(vault, where, present)
    asked_for = clean_track_name(track) if track and track.strip() else ""
    chosen = track_to_load(state, asked_for, folder, is_own=bool(own))
    loaded = Loaded(snapshot, own_folder=own, row=row, name_suffix=session.name_suffix)
    if chosen is None:
        return loaded._replace(track=state.latest_track, was_track_guessed=True)
    is_default = not asked_for or track_to_load(state, "", folder, is_own=bool(own)) in (None, chosen)
    return loaded._replace(track=chosen, is_the_default_track=is_default)


def _name_to_load(vault: Vault, session: Session, where: Whereabouts | None, asked_for: str) -> tuple[str, str]:
    """And a warning, if the caller may take the project for another. Raises NotFound."""
    if not asked_for:
        if where and where.row:
            return where.row.name, ""
        if is_a_working_folder(vault, session.folder):
            raise _no_project_here(vault, where)
        if not (latest := vault.catalog.projects.last_saved()):
            raise NotFound("There is no active project yet. Save one to create it.")
        return latest.name, "No project was named, so gitstate chose the one saved last. The user may mean another."
    name = name_meant(where, asked_for := clean_name(asked_for))
    named = reading.find(vault, asked_for) if name != asked_for else None
    if where and where.row and named and named.path != where.row.path:
        return (
            name,
            f"This is this folder's project. To load the other, {quoted(named.name)}, do so from another folder.",
        )
    if other := anothers_namesake(vault, where, name):
        return name, f"This is another folder's project. If it is this one's too: {link_call(other.name)}."
    return name, ""


def _no_project_here(vault: Vault, where: Whereabouts | None) -> NotFound:
    from gitstate.projects.signposts import moved_from_folder

    if moved := moved_from_folder(vault, where):
        return moved
    sentences = ["This folder has no project." if where else "This folder is excluded, so it has no project."]
    if where and where.likely and where.choice:
        sentences.append(where.choice.suggestion)
    if latest := [each.name for each in vault.catalog.projects.listed(ACTIVE, most=_MOST_LISTED)]:
        sentences.append(f"Load one by name; the latest are {some(latest)}.")
    return NotFound(" ".join([*sentences, "A save starts a new one."]))


def note_shown(
    session: Session, loaded: Loaded, shown: Iterable[Item], first_page: Mapping[str, int] | None = None
) -> None:
    """A `first_page` may be a new thread's, or follow a compaction, so what was shown before it no longer counts."""
    state = loaded.snapshot.state
    seen = session.seen(state)
    if first_page is not None and loaded.row:
        seen.forget({MAIN, loaded.track})
        seen.version, seen.track = loaded.snapshot.version, loaded.track
    if first_page is not None:
        seen.paging = Paging(_past_version(loaded), loaded.track, dict(first_page))
    seen.add(shown)
    session.keep(state, seen)


def continued(
    vault: Vault, session: Session, loaded: Loaded, at: str | None, track: str | None
) -> tuple[Loaded, Mapping[str, int]]:
    """For a later page. What the call leaves out is as on the first page, whose extents come with it if they apply."""
    paging = session.seen(loaded.snapshot.state).paging
    if paging.track is None:
        return loaded, {}
    if (paging.at and not at) or (not track and loaded.track != paging.track):
        with suppress(NotFound):  # closed or purged since
            name, where = loaded.snapshot.state.name, whereabouts(vault, session)
            loaded = load(vault, session, where, name, at or paging.at, track or track_label(paging.track))
    is_the_same = (_past_version(loaded), loaded.track) == (paging.at, paging.track)
    return loaded, (paging.extents or {}) if is_the_same else {}


def _past_version(loaded: Loaded) -> str | None:
    return None if loaded.row else loaded.snapshot.version


def with_surroundings(vault: Vault, loaded: Loaded) -> Loaded:
    """For the present version: what the working folder and this machine add to it."""
    state, track, own, row = loaded.snapshot.state, loaded.track, loaded.own_folder, loaded.row
    if not row:
        return loaded
    warnings = []
    for other in vault.catalog.projects.set_apart():
        if name_key(other.name.rpartition(" (")[0]) == row.key and other.status == ACTIVE:
            theirs, ours = (remotes_among(vault.catalog.projects.links(each.path)) for each in (other, row))
            if theirs and ours and theirs.isdisjoint(ours):  # another repository's, which only had the same name
                continue
            warnings.append(
                f"A sync could not merge {quoted(other.name)} with this project, and it may hold later saves. "
                "If they are from a machine with an older gitstate, upgrading it merges them; or use manage_project."
            )
    if own:
        warnings += drift(state.part(state.leader_of(track)).track, own)
        warnings += _about_another_branch(vault, row, state, own) if track == MAIN else []
        warnings += _about_an_old_link(vault, state, own)
    return loaded._replace(
        snapshot=loaded.snapshot.warned(*warnings), local=surroundings(vault.layout, state, track, own)
    )


def _about_another_branch(vault: Vault, row: Row, state: State, own: Folder) -> list[str]:
    """One checkout has one track for all its branches, unless the caller asks for more."""
    track, here = state.track, own.code().get("branch")
    origin = track.work_origin or track.code
    there = origin.get("branch")
    if (
        not here
        or not there
        or "HEAD" in (here, there)
        or is_same_branch(there, here)
        or not (track.actions or track.focus)
    ):
        return []
    sentences = [f"This plan is from the branch {branch_label(there)}, not from {branch_label(here)}."]
    if time := track.left_branches.get(here):
        sentences.append(f"Last saved on {branch_label(here)}: {_saved_at(vault, row, here, time)}.")
    if here != default_branch(own):
        sentences.append(f"To keep the two apart, save this branch's work with track={quoted(here)}.")
    elif state.track_named(there):
        sentences.append("That branch has a track of its own now, so save this branch's own focus and plan.")
    elif has_branch(own, there):
        sentences.append(
            f"To keep the two apart, save this focus and plan with track={quoted(there)}, "
            "and then this branch's own with no track."
        )
    return [" ".join(sentences)]


def _saved_at(vault: Vault, row: Row, branch: str, time: str) -> str:
    """The version is looked up by its time, because a purge changes ids."""
    keys, seconds = family_at(vault, row.path).keys, (parse_time(time) or 0) - 1
    for commit, blob in vault.catalog.history.versions_from(keys, seconds, _VERSIONS_IN_A_SECOND):
        if (state := state_or_none(vault.objects, blob)) and state.updated == time:
            is_from_there = state.track.focus and state.track.focus_origin.get("branch", branch) == branch
            focus = f"the focus {quoted(state.track.focus)}, in " if is_from_there else ""
            return f"{focus}version {short_id(commit)}"
    return f"the version at {time}"


def _about_an_old_link(vault: Vault, state: State, own: Folder) -> list[str]:
    """Under format 2 any save could take over a folder. Said once on each machine."""
    is_checked = not {*state.checked_links, *state.linked_to}.isdisjoint(own.identities)
    if is_checked or state.saved_from.keys().isdisjoint(own.identities):
        return []
    marker = f"{vault.layout.kept}/told-{sha256(repr((own.identities, state.name_keys[-1])).encode()).hexdigest()[:16]}"
    if name_key(own.name) in state.name_keys or disk.stamp(marker):
        return []
    from gitstate.text.similarity import Names

    disk.write_cache(marker, {})
    if Names(state.names).similar_to(own.name, vault.settings.number("threshold")):
        return []
    return [
        f"An earlier release linked the folder {quoted(own.name)} to this project because a save came from there. "
        "If this is another folder's project, tell the user to run `gitstate link NAME` there."
    ]
