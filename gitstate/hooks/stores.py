"""Opening the store as a hook does."""

from gitstate.api import Store
from gitstate.store.layout import Layout
from gitstate.workspace.calls import join_session

# Claude Code kills a session-end hook at 1.5 seconds. Notes that miss their turn are committed by the next hook.
_PATIENCE = 0.7


def open_store(folder: str | None, present_folder: str | None = None, session: str = "") -> Store:
    store = Store(client="hook", folder=folder, patience=_PATIENCE, wait_for_history=False)
    store.session.present_folder = present_folder
    if session:
        join_session(Layout(store.home), store.session, session)
    return store


def create_store() -> None:
    with open_store(None) as store:
        store.create()
