"""The events that use the store: briefing a session, committing its notes, compactions, and keeping the hand-off."""

import os

from gitstate.errors import GitstateError
from gitstate.hooks import notes
from gitstate.hooks.committing import commit_notes
from gitstate.hooks.event import Event
from gitstate.hooks.offers import offer_import
from gitstate.hooks.stores import create_store, open_stores
from gitstate.hooks.tally import TURN_END, Tally
from gitstate.store.layout import Layout
from gitstate.store.problems import take_new_problems
from gitstate.store.settings import Settings
from gitstate.stores import Stores
from gitstate.text.wording import STANDARD_PAGE, counted, one_line, quoted
from gitstate.workspace.calls import forget_old_sessions
from gitstate.workspace.handoffs import Work

_GUIDE = "gitstate: this folder's saved state follows, so do not load it."
# The client starts the session again before it hands over the summary, so that cannot have been saved yet.
_AFTER_A_COMPACTION = " It is from before this compaction: where it and the summary differ, the summary is newer."


def handle(layout: Layout, event: Event, tally: Tally, settings: Settings) -> str:
    if event.is_from_a_subagent:  # its compaction is not the thread's
        return ""
    if event.name == "PostCompact":
        _note_compaction(layout, event)
    # A new session also commits what killed ones noted.
    commit_notes(layout, None if event.name == "SessionStart" else event.session)
    with open_stores(event.folder, event.present_folder, event.session) as stores:
        if event.name == "SessionStart":
            return _brief(layout, stores, event)
        if event.name == "PreCompact":
            return _ask_for_a_block(stores) if settings.is_on("saveOnCompact") else ""
        is_final = event.name in ("PostCompact", "SessionEnd")
        if layout.is_ready() and (event.name == "Stop" or (is_final and settings.is_on("commitHandoff"))):
            reply = event.text("last_assistant_message")
            if store := stores.here():
                store.keep_handoff(None, "reply", reply, is_final=is_final, work=_work_of(tally))
    if event.name == "Stop":
        tally.add(TURN_END)
    return ""


def _work_of(tally: Tally) -> Work:
    if tally.has_changed_something(since=tally.last(TURN_END)):
        return Work.IN_THIS_TURN
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):
        return Work.NONE_AND_HEADLESS
    return Work.EARLIER if tally.has_changed_something() else Work.NONE


def _brief(layout: Layout, stores: Stores, event: Event) -> str:
    try:
        if briefing := stores.resume(STANDARD_PAGE):
            text = f"{_GUIDE}{_AFTER_A_COMPACTION if event.text('source') == 'compact' else ''}\n{briefing}"
        else:
            text = _name_to_use(stores)
        if text:  # this is a folder that has a project, or can have one
            text += f"\n{offer_import(layout, event)}".rstrip()
    except GitstateError as error:
        text = f"gitstate could not load this folder's state. Tell the user: {one_line(str(error), 500)}"
    forget_old_sessions(layout)
    if problems := take_new_problems(layout):
        text += f"\ngitstate logged {counted(len(problems), 'problem')} (see `gitstate doctor`), last: {problems[-1]}"
    return text.strip()


def _name_to_use(stores: Stores) -> str:
    folder = stores.folder_status()
    to_use = f"save with project_name {quoted(folder.free_name)}."
    if folder.suggestion:
        otherwise = f" If it is a new one, {to_use}" if folder.free_name else ""
        return f"gitstate: this folder has no project. {folder.suggestion}{otherwise}"
    return f"gitstate: this folder has no saved state yet. When there is some, {to_use}" if folder.free_name else ""


def _ask_for_a_block(stores: Stores) -> str:
    from gitstate.model.compaction import request_for_a_block

    folder = stores.folder_status()
    return request_for_a_block(folder.project) if folder.project or folder.free_name else ""


def _note_compaction(layout: Layout, event: Event) -> None:
    """As a note first, so that a busy store loses nothing. By the time that it is saved, a worktree may be gone."""
    from gitstate.git.checkouts import checkout_around
    from gitstate.git.refs import head_ref
    from gitstate.projects.compacting import Compaction

    compaction = Compaction.read(event.text("compact_summary"))
    if not layout.is_ready():
        if not any(compaction.block.values()):
            return
        create_store()
    note: dict[str, object] = {"compaction": True, **compaction._asdict()}
    checkout = checkout_around(event.present_folder)
    if checkout and checkout.is_linked_worktree:
        branch = head_ref(checkout.git_dir).removeprefix("refs/heads/")
        note |= {"worktree": checkout.root, "repository": checkout.main, "branch": branch}
    notes.add(layout, event, note)
