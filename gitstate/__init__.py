"""Save a project's state in one Claude thread and resume it in the next."""

from gitstate.errors import GitstateError
from gitstate.version import __version__

__all__ = ["GitstateError", "Store", "__version__"]

# Hooks run on every edit and cannot afford to import `typing` or the store.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitstate.api import Store
else:

    def __getattr__(name: str) -> object:
        if name != "Store":
            raise AttributeError(f"module 'gitstate' has no attribute {name!r}")
        from gitstate.api import Store

        return Store
