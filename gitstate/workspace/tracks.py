"""Which track a call means."""

from gitstate.errors import BadInput
from gitstate.model.names import LONGEST_NAME, clean_name
from gitstate.model.redact import redact
from gitstate.model.state import MAIN, State
from gitstate.model.tracks import find_track, find_track_as_typed, no_such_track
from gitstate.text.wording import quoted
from gitstate.workspace.branches import default_branch, former_names
from gitstate.workspace.folders import Folder


def clean_track_name(name: str) -> str:
    """Raises BadInput."""
    name = clean_name(name, "track")
    if redact(name) != name:
        raise BadInput("The track name looks like a secret. Choose another.")
    return name


def track_of_branch(state: State, folder: Folder) -> str:
    """For one of the project's own folders. The track may not be open yet."""
    branch = folder.code().get("branch", "HEAD")
    if branch == "HEAD" or not (state.tracks or folder.is_linked_worktree):
        return MAIN
    name = clean_name(redact(branch)[:LONGEST_NAME])
    if (found := find_track(state, name)) is not None:
        return found
    for former in former_names(folder, branch) if state.tracks else ():
        if track := state.track_named(former):
            return track
    return name if folder.is_linked_worktree and branch != default_branch(folder) else MAIN


def _named(state: State, name: str, folder: Folder | None) -> str | None:
    found = find_track_as_typed(state, name)
    return MAIN if found is None and folder and folder.git_dir and name == default_branch(folder) else found


def track_to_load(state: State, asked_for: str, folder: Folder | None, *, is_own: bool) -> str | None:
    """None if nothing says which: there is no folder, or the project's own is no repository. Raises NotFound."""
    of_the_branch = None
    if folder and (folder.git_dir or not is_own):
        of_the_branch = track_of_branch(state, folder) if is_own else MAIN
    if not asked_for or asked_for == of_the_branch:
        return of_the_branch
    if (found := _named(state, asked_for, folder)) is None:
        raise no_such_track(state, asked_for)
    return found


def why_this_track(state: State, track: str | None, folder: Folder) -> str:
    """`track` is the one to load in the project's own folder."""
    branch = folder.code().get("branch", "HEAD")
    if track is None:
        return "there is no branch to go by, so it is the one last saved"
    if track in state.tracks:
        return "it is the checked-out branch's"
    if track:
        return "this is a linked worktree on a branch of its own; the first save opens it"
    if branch == "HEAD":
        return "no branch is checked out"
    return f"the branch {quoted(branch)} has no track of its own"


def track_to_save(
    state: State, asked_for: str, folder: Folder | None, last_loaded: str | None, *, is_own: bool, may_open: bool
) -> str:
    """Raises NotFound for a new name, unless the save `may_open` a track or it is the name of the caller's branch."""
    if asked_for and may_open:
        found = _named(state, asked_for, folder)
        return asked_for if found is None else found
    if (track := track_to_load(state, asked_for, folder, is_own=is_own)) is not None:
        return track
    return last_loaded if last_loaded and last_loaded in state.tracks else MAIN
