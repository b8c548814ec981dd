"""The Python API. The server, the command line and the hooks are thin layers over it."""

from gitstate.api.store import Store

__all__ = ["Store"]
