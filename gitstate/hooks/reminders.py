"""Reminding the model to save. A reminder is only context: it never blocks, and never forces a turn."""

from gitstate.api import Store
from gitstate.errors import GitstateError
from gitstate.hooks.event import Event
from gitstate.hooks.stores import open_stores
from gitstate.hooks.tally import COMMIT, EDIT, OTHERS_SAVE, PROMPT, REMINDER, Tally
from gitstate.model.checkpoints import MESSAGE_COUNT
from gitstate.store.layout import Layout
from gitstate.store.problems import log_problem
from gitstate.text.times import parse_time
from gitstate.text.wording import counted, quoted


def remind(layout: Layout, event: Event, tally: Tally, every: int, *, checkpoints: bool) -> str:
    """Empty if the folder's track turns out to have been saved meanwhile."""
    with open_stores(event.folder, event.present_folder) as stores:
        folder = stores.folder_status()
        try:
            if folder.project and checkpoints:
                stores.on(Store.checkpoint, folder.project, MESSAGE_COUNT)
        except GitstateError as error:
            log_problem(layout, f"A hook could not save a checkpoint: {error}")
    if (saved := parse_time(folder.last_saved) or 0) > tally.last(OTHERS_SAVE):
        tally.add(OTHERS_SAVE, min(saved, tally.last()))  # another machine's clock may be ahead
    if not tally.is_reminder_due(every):
        return ""
    nouns = {COMMIT: "commit", EDIT: "edit", PROMPT: "message"}
    work = ", ".join(counted(tally.unsaved(kind), noun) for kind, noun in nouns.items() if tally.unsaved(kind))
    tally.add(REMINDER)
    name = folder.project or ("" if folder.likely_project else folder.free_name)
    return (
        f"gitstate: no save after {work}. Call save_project_state{f' for {quoted(name)}' if name else ''} with new "
        "decisions, what is done and what comes next, then carry on."
    )
