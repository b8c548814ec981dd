"""Every failure that gitstate reports. A message names the cause and what to do next."""


class GitstateError(Exception):
    """The base of all gitstate's errors."""


class BadInput(GitstateError):
    """An argument is malformed or past a limit. Nothing was changed."""


class NotFound(GitstateError):
    """No such project or version."""


class Moved(NotFound):
    """The project has moved to another store."""


class SimilarName(GitstateError):
    """The save would create a project whose name resembles another's."""


class BrokenState(GitstateError):
    """A state file cannot be parsed."""


class NewerFormat(GitstateError):
    """A later release of gitstate wrote the state file."""


class StoreBusy(GitstateError):
    """Another program is working in the store."""


class StoreFailure(GitstateError):
    """The store cannot be read or written."""


class DamagedStore(StoreFailure):
    """A git object or ref is missing or corrupt."""

    def __init__(self, what: str) -> None:
        super().__init__(f"The store is damaged: {what}. Run `gitstate doctor --repair`.")


class NoMeaning(GitstateError):
    """Search by meaning lacks its libraries, its model or its vectors."""


class SyncFailure(GitstateError):
    """The remote could not be reached, or refused. Local saves are unaffected."""
