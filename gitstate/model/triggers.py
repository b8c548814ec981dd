"""What can cause a commit."""

from enum import StrEnum


class Trigger(StrEnum):
    """The `Trigger` trailer of each commit that is not a checkpoint. The user's own commits have none."""

    SAVE = "save"
    COMPACTION = "compaction"
    HAND_EDIT = "hand edit"
    REPAIR = "repair"
    ADOPTION = "adoption"
    IMPORT = "import"
    SYNC = "sync"
    PURGE = "purge"
    RESTORE = "restore"
    RENAME = "rename"
    MERGE = "merge"
    ARCHIVE = "archive"
    UNARCHIVE = "unarchive"
    DELETE = "delete"
    MOVE = "move"
    LINK = "link"
    UNLINK = "unlink"
    CLOSE_TRACK = "close track"
