"""How a checkpoint is written."""

from gitstate.text.times import minute
from gitstate.text.wording import one_line

# The checkpoints that gitstate suggests. A caller may give any other word.
CHECKPOINT_TRIGGERS = FILE_CHANGE, DECISION, MILESTONE, MESSAGE_COUNT = (
    "file_change",
    "decision",
    "milestone",
    "message_count",
)


# The start of a checkpoint's entry that gitstate wrote, not the user.
CHECKPOINT_HEAD = rf"\d{{4}}-\d\d-\d\d \d\d:\d\dZ (?:(?:{'|'.join(CHECKPOINT_TRIGGERS)}): )?"


def checkpoint_entry(time: str, trigger: str, context: str) -> str:
    return f"{minute(time)} {one_line(trigger, 40)}: {context}"


def checkpoint_without_time(entry: str) -> str:
    return entry.split("Z ", 1)[-1]


def checkpoint_context(entry: str) -> str:
    return entry.partition(": ")[2]
