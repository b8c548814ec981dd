"""Opening the stores as a hook does."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitstate.stores import Stores
from gitstate.workspace.calls import join_session

# Claude Code kills a session-end hook at 1.5 seconds. Notes that miss their turn are committed by the next hook.
_PATIENCE = 0.7


@contextmanager
def open_stores(folder: str | None, present_folder: str | None = None, session: str = "") -> Iterator[Stores]:
    with Stores(client="hook", folder=folder, patience=_PATIENCE, wait_for_history=False) as stores:
        stores.session.present_folder = present_folder
        if session:
            join_session(stores.layout, stores.session, session)
        yield stores.current()


def create_store() -> None:
    """The default one, which holds the hooks' notes."""
    with open_stores(None) as stores:
        stores.default.create()
