"""How many lines of real code and prose redaction changes: python -m tests.text.false_alarms FOLDER…"""

import sys
from pathlib import Path

from gitstate.text.secrets import find_secrets

SUFFIXES = (".py", ".js", ".ts", ".rs", ".go", ".h", ".pm", ".pod", ".md", ".rst", ".txt", ".toml", ".yml", ".yaml")


def changed_lines(text):
    changed = set()
    for start, end, _ in find_secrets(text):
        first = text.count("\n", 0, start)
        changed.update(range(first, first + text.count("\n", start, end) + 1))
    return len(changed)


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        lines = changed = 0
        for path in Path(folder).rglob("*"):
            if path.suffix in SUFFIXES and path.is_file():
                text = path.read_text("utf-8", errors="replace")
                lines, changed = lines + text.count("\n"), changed + changed_lines(text)
        print(f"{folder}: {changed:,} of {lines:,} lines, {changed / lines * 10_000:.2f} in 10,000")
