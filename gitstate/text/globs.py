"""git's wildcards: `*` stays within one folder, and `**` does not."""

import re

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def glob_matches(glob: str, text: str, flags: int = 0) -> bool:
    parts = []
    for piece in re.findall(r"\*\*/?|\[[^\]]+\]|.", glob, re.DOTALL):
        is_a_set = len(piece) > 2 and piece[0] == "["
        parts.append(piece.replace("[!", "[^", 1) if is_a_set else _WILDCARDS.get(piece, re.escape(piece)))
    try:
        return bool(re.fullmatch("".join(parts), text, flags))
    except re.error:  # such as the range in `[z-a]`, which matches nothing
        return False
