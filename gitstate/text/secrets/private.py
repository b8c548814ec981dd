"""Text that its author has put between `<private>` and `</private>`."""

from collections.abc import Iterator

from gitstate.text.secrets.values import Secret, pattern

_KIND = "private text"
# A tag that stands alone in backticks, or that is called a tag, is only being talked about.
_TAG = r"(?!<private> tags?\b(?!.{0,500}</private>))(?:</?private>(?!`)|(?<!`)</?private>)"
_TYPE_ARGUMENT = r"(?<=[a-z0-9_])<private>|(?<=::)<private>"  # as in `PKey<Private>`


def private_texts(lowered: str) -> Iterator[Secret]:
    """Tags nest. One that is never closed reaches the end, and one that was never opened the start."""
    if "private>" not in lowered:
        return
    if "</private>" not in lowered:
        lowered = pattern(_TYPE_ARGUMENT).sub(lambda found: " " * len(found[0]), lowered)
    depth = start = 0
    for tag in pattern(_TAG).finditer(lowered):
        if not tag[0].startswith("</"):
            start, depth = start if depth else tag.start(), depth + 1
        elif depth > 1:
            depth -= 1
        else:
            yield Secret(start if depth else 0, tag.end(), _KIND)
            depth = 0
    if depth:
        yield Secret(start, len(lowered), _KIND)
