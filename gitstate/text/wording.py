"""Small text rules that replies, commit messages and the terminal share."""

import json
import re
from collections.abc import Sequence

# Control characters but tab and newline, and the overrides that reorder what follows them.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
# The size of the briefing that a hook injects. Claude Code passes on 10,000 characters at most.
STANDARD_PAGE = 2500


def well_formed(text: str) -> str:
    """The text without lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def harmless(text: str) -> str:
    """The text with control characters spelled out, so that a terminal shows them instead of obeying."""
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(text[: width * 4].split())
    if not line.isprintable():
        line = harmless(line)
    return line if len(line) <= width and len(text) <= width * 4 else line[: width - 1] + "…"


def quoted(text: str, width: int = 200) -> str:
    return f'"{one_line(text, width)}"'


def some(items: Sequence[str], most: int = 10, width: int = 200) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(quoted(item, width) for item in items[:most]) + more


def reopen_call(items: Sequence[str]) -> str:
    """The argument that brings these items back, ready to send."""
    return "reopen=" + harmless(json.dumps(list(items), ensure_ascii=False))


def link_call(project_name: str) -> str:
    """The call that makes a project the folder's."""
    name = harmless(json.dumps(project_name, ensure_ascii=False))
    return f'manage_project(action="link", project_name={name}), or `gitstate link`'


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tokens(text: str) -> float:
    """A cautious estimate: 3.5 ASCII characters a token, one a Hebrew letter, 1.7 a Chinese character."""
    extra_bytes = 0 if text.isascii() else len(text.encode()) - len(text)
    return len(text) / 3.5 + extra_bytes * 0.7


def shortened(text: str, most_tokens: float, ending: str = "…") -> str:
    """As much of a text's start as fits, and at least one character."""
    if tokens(text) <= most_tokens:
        return text
    while len(text) > 1 and (cost := tokens(text + ending)) > most_tokens:
        text = text[: max(1, min(len(text) - 1, int(len(text) * most_tokens / cost)))]
    return text + ending
