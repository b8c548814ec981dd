"""Where things are in the store."""

import os

from gitstate import disk

STATE_FILE = "current_state.json"
_DELETED = ".gitstate/deleted/"


class Layout:
    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home or os.environ.get("GITSTATE_HOME") or "~/.claude_states"))
        self.other_stores = f"{self.home}.stores"
        self.git_dir = f"{self.home}/.git"
        self.cache = f"{self.git_dir}/gitstate"  # disposable
        self.kept = f"{self.git_dir}/gitstate-kept"  # not disposable
        self.journal = f"{self.kept}/journal"
        self.notes = f"{self.kept}/notes"
        self.handoffs = f"{self.kept}/handoffs"
        self.ready_marker = f"{self.kept}/id"
        self.model_record = f"{self.kept}/model.json"
        self.vectors = f"{self.cache}/vectors.db"
        self.report = f"{self.cache}/report.html"
        self.catalog = f"{self.cache}/catalog.db"

    def file(self, path: str) -> str:
        return f"{self.home}/{path}"

    def is_ready(self) -> bool:
        """Whether the store has been created, and whatever the folder held has been adopted."""
        return os.access(self.ready_marker, os.F_OK)

    def lock(self, purpose: str) -> disk.Lock:
        """`store` guards every write. The others, such as `sync` and `packing`, each keep a job to one process."""
        return disk.Lock(f"{self.cache}/lock" if purpose == "store" else f"{self.cache}/{purpose}.lock")


def file_name_part(text: str) -> str:
    """What is safe in a file's name of an id that a client sent."""
    return "".join(char for char in text if char.isascii() and char.isalnum())[:64]


def state_path(folder: str) -> str:
    return f"{folder}/{STATE_FILE}"


def deleted_path(folder: str) -> str:
    return f"{_DELETED}{folder}.json"


def is_deleted_path(path: str) -> bool:
    return path.startswith(_DELETED)


def folder_of(path: str) -> str | None:
    """The project folder that a path holds the state of, live or deleted; None for any other path."""
    if is_deleted_path(path):
        folder = path[len(_DELETED) : -len(".json")]
        return folder if path == deleted_path(folder) and folder and "/" not in folder else None
    folder, _, rest = path.partition("/")
    return folder if rest == STATE_FILE and not folder.startswith(".git") else None
