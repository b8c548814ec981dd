"""A Markdown text as sections, each with its headings and its blocks of plain text."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

# A line that is all bold is a heading below any that Markdown has.
_BOLD_LEVEL = 7
_LONGEST_BOLD_HEADING = 80
_DEEPEST = 100
_CHECKBOX = re.compile(r"\[([ xX✓✔~/])\](?:\s+|$)")
_BREAK_IN_CHINESE_OR_JAPANESE = re.compile("(?<=[\u3001-\u9fff\uff00-\uffef])\0(?=[\u3001-\u9fff\uff00-\uffef])")


class Form(Enum):
    PARAGRAPH = auto()
    ITEM = auto()  # of a list, or a table's row
    CODE = auto()


class Block(NamedTuple):
    form: Form
    text: str
    is_checked: bool | None = None  # None without a checkbox
    children: Sequence[Block] = ()

    def with_children(self) -> str:
        below = (child.with_children().replace("\n", "\n  ") for child in self.children)
        return "\n- ".join([self.text, *below])

    def has_checkboxes_below(self) -> bool:
        return any(child.is_checked is not None or child.has_checkboxes_below() for child in self.children)


class Section(NamedTuple):
    headings: tuple[str, ...]  # from the outermost to its own
    blocks: list[Block]


def outline(text: str) -> list[Section]:
    """The first section is what comes before any heading. Raises RecursionError if the text is nested too deep."""
    # With HTML and link definitions off, `<T>` and `[1]: …` are text like any other.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _DEEPEST}).enable("table").disable("reference")
    sections, above = [Section((), [])], dict[int, str]()
    tokens = parser.parse(text)
    if any(token.level >= _DEEPEST - 2 for token in tokens):  # the parser would leave out what lies deeper
        raise RecursionError
    for node in Node(tokens).children:
        if level := _level(node):
            above = {outer: heading for outer, heading in above.items() if outer < level}
            above[level] = _inline(node).rstrip(":： ")
            sections.append(Section(tuple(above.values()), []))
        else:
            sections[-1].blocks.extend(_blocks(node))
    return sections


def _level(node: Node) -> int:
    """0 for what is no heading. A bold sentence is emphasis."""
    if node.type == "heading":
        return int(node.tag[1])
    is_bold = node.type == "paragraph" and _is_all_bold(node)
    return _BOLD_LEVEL if is_bold and not _inline(node).endswith((".", "!", "。")) else 0


def _is_all_bold(paragraph: Node) -> bool:
    parts = [part for part in paragraph.children[0].children if part.type != "text" or part.content.strip(":： ")]
    return [part.type for part in parts] == ["strong"] and len(_inline(paragraph)) <= _LONGEST_BOLD_HEADING


def _inline(node: Node) -> str:
    """On one line, without bold marks."""
    return _BREAK_IN_CHINESE_OR_JAPANESE.sub("", _rendered(node)).replace("\0", " ").strip()


def _rendered(node: Node) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\0"
    if node.type == "text":
        return node.content
    if node.type == "code_inline":
        return f"{node.markup}{node.content}{node.markup}"
    inside = "".join(map(_rendered, node.children))
    if node.type in ("link", "image"):
        address = str(node.attrs.get("href") or node.attrs.get("src") or "")
        return inside if address in ("", inside) else f"{inside} ({address})"
    # Other marks may be part of a name, as in `__init__.py` or `*.tmp`.
    return f"{node.markup}{inside}{node.markup}" if node.type in ("em", "strong") and node.markup != "**" else inside


def _blocks(node: Node) -> Iterator[Block]:
    if node.type in ("paragraph", "heading"):
        yield from _paragraph(node)
    elif node.type in ("fence", "code_block"):
        fence = node.markup or "```"
        yield Block(Form.CODE, f"{fence}{node.info}\n{node.content.rstrip()}\n{fence}")
    elif node.type == "table":
        yield from _rows(node)
    elif node.type == "list_item":
        yield _item(node)
    else:
        for child in node.children:
            yield from _blocks(child)


def _paragraph(node: Node) -> Iterator[Block]:
    """Lines that each start with a bold label or a checkbox are as good as a list."""
    lines = [""]
    for part in node.children[0].children:
        starts_anew = part.type == "strong" or (part.type == "text" and _CHECKBOX.match(part.content))
        if starts_anew and lines[-1].endswith("\0") and re.match(r"[^:：]{1,40}[:：]|\[", lines[-1]):
            lines.append("")
        lines[-1] += _rendered(part)
    for line in lines:
        text = _BREAK_IN_CHINESE_OR_JAPANESE.sub("", line).replace("\0", " ").strip()
        box = _CHECKBOX.match(text)
        yield Block(Form.ITEM, text[box.end() :], box[1] in "xX✓✔") if box else Block(Form.PARAGRAPH, text)


def _item(node: Node) -> Block:
    inner = [block for child in node.children for block in _blocks(child)]
    starts_with_text = bool(node.children) and node.children[0].type == "paragraph"
    first = inner.pop(0) if starts_with_text else Block(Form.ITEM, "")
    text = "\n".join(filter(None, [first.text, *(block.text for block in inner if block.form is not Form.ITEM)]))
    children = [block for block in inner if block.form is Form.ITEM]
    if children and starts_with_text and text == first.text and _is_all_bold(node.children[0]):
        text = text.rstrip(":：") + ":"
    return Block(Form.ITEM, text, first.is_checked, children)


def _rows(table: Node) -> Iterator[Block]:
    titles, *rows = ([_inline(cell) for cell in row.children] for part in table.children for row in part.children)
    for row in rows:
        cells = (f"{title}: {cell}" if title else cell for title, cell in zip(titles, row, strict=True) if cell)
        yield Block(Form.ITEM, "; ".join(cells))
    if not rows:
        yield Block(Form.ITEM, "; ".join(titles))
