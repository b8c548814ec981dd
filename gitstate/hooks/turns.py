"""The events that use the store: briefing a new session, committing a turn's notes, and keeping the hand-off."""

from collections import defaultdict
from typing import Any

from gitstate import disk
from gitstate.api import Store
from gitstate.errors import BadInput, GitstateError, StoreBusy
from gitstate.hooks import notes
from gitstate.hooks.event import Event
from gitstate.model.triggers import DECISION, MESSAGE_COUNT, Trigger
from gitstate.store.layout import Layout
from gitstate.store.problems import log_problem, take_new_problems
from gitstate.text.times import format_time
from gitstate.text.wording import STANDARD_PAGE, counted, one_line, quoted
from gitstate.workspace.calls import forget_old_sessions, session_file

# Claude Code kills a session-end hook at 1.5 seconds. Notes that miss their turn are committed by the next hook.
_PATIENCE = 0.7
_GUIDE = "gitstate: this folder's saved state follows, so do not load it.\n"


def _store(folder: str | None, present_folder: str | None = None) -> Store:
    store = Store(client="hook", folder=folder, patience=_PATIENCE, wait_for_history=False)
    store.session.present_folder = present_folder
    return store


def create_store() -> None:
    with _store(None) as store:
        store.create()


def handle(layout: Layout, event: Event) -> str:
    # A new session also commits what killed ones noted.
    _commit_notes(layout, None if event.name == "SessionStart" else event.session)
    with _store(event.folder, event.present_folder) as store:
        if event.name == "SessionStart":
            store.session.share(session_file(layout, event.session), event.present_folder)
            return _brief(layout, store)
        name = store.folder_project()
        if name and event.name == "PostCompact":
            summary = event.text("compact_summary").split("<summary>", 1)[-1].replace("</summary>", "")
            store.keep_handoff(name, "summary", summary, is_final=True)
        elif name:
            store.keep_handoff(name, "reply", event.text("last_assistant_message"), is_final=event.name == "SessionEnd")
    return ""


def _brief(layout: Layout, store: Store) -> str:
    try:
        briefing = store.resume(STANDARD_PAGE)
        text = _GUIDE + briefing if briefing else ""
    except GitstateError as error:
        text = f"gitstate could not load this folder's state. Tell the user: {one_line(str(error), 500)}"
    forget_old_sessions(layout)
    if problems := take_new_problems(layout):
        text += f"\ngitstate logged {counted(len(problems), 'problem')} (see `gitstate doctor`), last: {problems[-1]}"
    return text.strip()


def _commit_notes(layout: Layout, session: str | None) -> None:
    by_folder: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for path, note in notes.pending(layout, session).items():
        by_folder[str(note.get("folder", "")), str(note.get("cwd", ""))][path] = note
    for (folder, present_folder), noted in by_folder.items():
        files = [note["file"] for note in noted.values() if "file" in note]
        tasks = [task for note in noted.values() for task in note.get("tasks", ())]
        commit_times = [note["commits_since"] for note in noted.values() if "commits_since" in note]
        try:
            with _store(folder, present_folder or None) as store:
                store.record_activity(files, tasks, min(commit_times, default=None))
        except BadInput as error:  # these notes can never be saved, and must not hold up the others
            log_problem(layout, f"A hook's notes were dropped: {error}")
        except GitstateError as error:
            log_problem(layout, f"A hook could not save, and will try again: {error}")
            if isinstance(error, StoreBusy):
                return
            continue
        for path in noted:
            disk.remove(path)


def remind(layout: Layout, event: Event, every: int, since: float) -> str:
    """A checkpoint, and a reminder unless the model has saved since the last one."""
    with _store(event.folder, event.present_folder) as store:
        name = store.folder_project()
        try:
            if name:
                versions = store.history(name, since=format_time(since), size=100).versions
                store.checkpoint(name, MESSAGE_COUNT)
                if any(version.trigger in (Trigger.SAVE, DECISION) for version in versions):
                    return ""
        except GitstateError as error:
            log_problem(layout, f"A hook could not save a checkpoint: {error}")
    project = f" for {quoted(name)}" if name else ""
    return f"gitstate: no save for {every} messages. Call save_project_state{project} with decisions and next actions."
