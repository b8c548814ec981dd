"""The block that a compaction's summary is asked to end with: asking for it, and reading it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from gitstate.model.json_values import as_items
from gitstate.model.patch import Patch
from gitstate.model.state import ACTIONS, DECISIONS, FACTS, FOCUS, ISSUES, RECORDS
from gitstate.text.wording import quoted

_KINDS = {kind.adding_argument: kind for kind in (DECISIONS, FACTS, ISSUES, ACTIONS)}
_LISTS = (*_KINDS, *(record.key for record in RECORDS))
_OPEN, _CLOSE = "<gitstate>", "</gitstate>"
_PLACEHOLDERS = ("", "…", "...")

# After a manual compaction the thread is shown this too, so it must read as being for the summary alone.
_REQUEST = """For the compaction summary only: end it, inside the summary tags, with one block of valid JSON.
<gitstate>{{"current_focus": "…", "technical_decisions": ["…"], "added_actions": ["…"], "completed_actions": ["…"]}}\
</gitstate>
The block is saved to {project}, for a later thread that will not see this summary. Give the present focus. \
Then give only what gitstate's briefing and the save_project_state calls in this thread do not hold yet: each decision \
or standing constraint with its reason, the steps still to do in order, and those of gitstate's actions and issues \
that are now done, in gitstate's exact words. These lists are allowed too: "facts", "open_issues", and \
"retired_decisions" (gitstate's items that no longer hold, in its exact words). Write one self-contained sentence \
per item, and leave out empty lists. Put nothing in the block that is about another project, or secret, or that the \
user marked as private; where the rest of the summary repeats such text, keep the user's private tags around it."""


def request_for_a_block(project_name: str) -> str:
    """The name is empty if the block will start the project."""
    return _REQUEST.format(project=f"the project {quoted(project_name)}" if project_name else "this folder's project")


def split_summary(output: str) -> tuple[str, dict[str, Any]]:
    """The summariser's output as the summary, and its last block. One that is malformed stays in the summary."""
    block: dict[str, Any] = {}
    end = output.rfind(_CLOSE)
    # The block's own text may name the opening tag, so a few earlier ones are tried too.
    starts = [found.start() for found in re.finditer(_OPEN, output[: max(end, 0)])]
    for start in reversed(starts[-3:]):
        if (parsed := _parsed(output[start + len(_OPEN) : end])) is not None:
            if not _is_within_private_tags(output, start, end):
                block, output = parsed, output[:start] + output[end + len(_CLOSE) :]
            break
    after_the_analysis = output.split("</analysis>", 1)[-1]
    return after_the_analysis.split("<summary>", 1)[-1].replace("</summary>", ""), block


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text.strip().strip("`").removeprefix("json"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _is_within_private_tags(output: str, start: int, end: int) -> bool:
    before = output[:start].lower()
    return before.rfind("<private>") > before.rfind("</private>") and "</private>" in output[end:].lower()


def _fits(key: str, value: object) -> bool:
    if key == FOCUS.key or isinstance(value, str) or value is None:
        return key in (FOCUS.key, *_LISTS) and isinstance(value, str | None)
    return key in _LISTS and isinstance(value, list) and all(isinstance(each, str) for each in value)


def patch_of(block: Mapping[str, Any]) -> Patch:
    """Of the keys that a block may have, where their values are text."""

    def texts(key: str) -> list[str]:
        value = block.get(key) if _fits(key, block.get(key)) else None
        return [text for text in as_items(value) if text not in _PLACEHOLDERS]

    return Patch(
        prose={FOCUS: "".join(texts(FOCUS.key))},
        added={kind: texts(key) for key, kind in _KINDS.items()},
        removed={record: texts(record.key) for record in RECORDS},
        is_compaction=True,
    )


def block_of(patch: Patch) -> dict[str, Any]:
    lists = {kind.adding_argument: texts for kind, texts in patch.added.items()}
    lists |= {record.key: texts for record, texts in patch.removed.items()}
    return {FOCUS.key: patch.prose.get(FOCUS, ""), **lists}


def misfits_in(block: Mapping[str, Any]) -> dict[str, Any]:
    """What `patch_of` leaves out."""
    return {key: value for key, value in block.items() if value and not _fits(key, value)}
