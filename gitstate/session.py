"""Who is calling, from which folder, and what they have been shown."""

from collections.abc import Callable

from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, State

# Called with how much of some long work is done, and how much there is.
Progress = Callable[[int, int], None]


class Session:
    """One caller, such as a command, a hook or a server's client. It belongs to no store."""

    def __init__(
        self,
        client: str,
        folder: str | None = None,
        *,
        is_person: bool = False,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        """The arguments are described at `Store`."""
        self.client = client
        self.folder = folder
        self.is_person = is_person
        self.progress: Progress = progress or (lambda _done, _total: None)
        self.warn = warn
        self._seen: dict[str, State] = {}

    def seen(self, project_name: str) -> State:
        """The texts and actions of a project that this caller has been shown or has sent."""
        return self._seen.get(name_key(project_name), EMPTY)

    def note_seen(self, project_name: str, state: State) -> None:
        self._seen[name_key(project_name)] = state

    def forget_seen(self) -> None:
        self._seen.clear()
