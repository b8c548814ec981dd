"""The block that a compaction's summary is asked to end with: asking for it, and reading it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from gitstate.model.json_values import as_items
from gitstate.model.patch import Patch
from gitstate.model.state import ACTIONS, DECISIONS, FACTS, FOCUS, ISSUES, RECORDS, RULES
from gitstate.text.wording import quoted

_KINDS = {kind.adding_argument: kind for kind in (DECISIONS, FACTS, ISSUES, ACTIONS)}
# A summariser may slip into the save tool's other keys. It makes no rule and replaces no plan, but its text is kept.
_KINDS |= {RULES.key: DECISIONS, ACTIONS.key: ACTIONS}
_LISTS = (*_KINDS, *(record.key for record in RECORDS))
_OPEN, _CLOSE = "<gitstate>", "</gitstate>"
_LONGEST_SIGN_OFF = 200
_PLACEHOLDERS = ("…", "...", "none", "n/a", "-")

# After a manual compaction the thread is shown this too, so it must read as being for the summary alone.
_REQUEST = """gitstate saves this summary's news to {project}. For the summary only: end it with a block of valid JSON,
<gitstate>{{"current_focus": "…", "technical_decisions": ["…"], "added_actions": ["…"], "completed_actions": ["…"]}}\
</gitstate>
for a thread that will not see the rest. Beside the focus, give only what gitstate does not hold yet, a self-contained \
sentence each: decisions and constraints with reasons, and steps to do, the very next first. "facts", "open_issues" \
and "retired_decisions" are allowed too. Name what is completed or retired in gitstate's exact words. Leave out \
secrets, other projects and what the user marked private; elsewhere in the summary, keep such marks."""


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
            if _is_the_ending(output[end + len(_CLOSE) :]) and not _is_within_private_tags(output, start, end):
                block, output = parsed, output[:start] + output[end + len(_CLOSE) :]
            break
    after_the_analysis = output.split("</analysis>", 1)[-1]
    return after_the_analysis.split("<summary>", 1)[-1].replace("</summary>", ""), block


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text.strip().strip("`").removeprefix("json"), strict=False)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def _is_the_ending(rest: str) -> bool:
    """A block that the summary goes on after is a draft, or a quotation of a file or of an earlier summary."""
    return len(rest.strip()) <= _LONGEST_SIGN_OFF and not re.search(r"(?m)</analysis>|^\W*\d\. ", rest)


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
        return [text for text in as_items(value) if text.lower() not in _PLACEHOLDERS]

    return Patch(
        prose={FOCUS: "".join(texts(FOCUS.key))},
        added={
            kind: [text for key in _KINDS if _KINDS[key] is kind for text in texts(key)] for kind in _KINDS.values()
        },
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
