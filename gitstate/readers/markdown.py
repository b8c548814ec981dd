"""Notes that people and models write in Markdown: a hand-off, Claude Code's memory, a memory bank."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gitstate.readers.entries import Entry, Notes, Role
from gitstate.readers.headings import is_finished, meaning_of
from gitstate.readers.outline import Block, Form, Section, outline
from gitstate.text.wording import quoted

# What a section has beyond this becomes facts: every briefing shows the focus and the summary.
_LONGEST_PROSE = {Role.FOCUS: 600, Role.SUMMARY: 2000}
_CAN_BE_FINISHED = (Role.ACTION, Role.ISSUE, Role.BACKLOG)
_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?\n)---(?:\n|\Z)", re.DOTALL)
_LABEL = re.compile(r"([^:：\n]{2,30})[:：]\s*(\S.*)", re.DOTALL)
_DETAIL = re.compile(r"(?:rationale|reason|why|context|decision|cause|status|理由|이유|原因)\W", re.IGNORECASE)
_NOTHING = re.compile(
    r"\W*(?:none(?: yet| so far| currently| known)?|n/a|nothing|tbd|特に.?なし|なし|없음|无|暂无)\W*", re.I
)
_TICKED = re.compile(r"✅|✔|~~.*~~$")


class _Context(NamedTuple):
    """Where a block stands."""

    role: Role = Role.FACT  # DONE under a heading such as "Completed"
    headings: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()  # those of them that the role does not stand for

    def under(self, heading: str) -> "_Context":
        headings, meaning = (*self.headings, heading), meaning_of(heading)
        if meaning and meaning.role is Role.DONE:
            return _Context(Role.DONE, headings, self.needed)
        if is_finished(heading):
            return _Context(Role.DONE, headings, (*self.needed, heading))
        if meaning and self.role is not Role.DONE:
            return _Context(meaning.role, headings, (*self.needed, heading) if meaning.is_needed else self.needed)
        return _Context(self.role, headings, (*self.needed, heading))

    def entry(self, role: Role, text: str) -> Entry:
        above = " / ".join(filter(None, self.headings if role is Role.FACT else self.needed))
        return Entry(role, f"{above}: {text}" if above else text)


class Reader:
    """Reads any number of files for one project. The first focus and the first summary are the project's."""

    def __init__(self) -> None:
        self.notes = Notes([], [])
        self._prose_taken: set[Role] = set()

    def read(self, text: str) -> None:
        start = _Context()
        if front := _FRONT_MATTER.match(text):
            text, start = text[front.end() :], self._front_matter(front[1])
        sections = outline(text)
        title = _title(sections)
        for section, following in zip_longest(sections, sections[1:]):
            has_subsections = following is not None and len(following.headings) > len(section.headings)
            headings = section.headings
            # A title says nothing about one item, and what stands right under it introduces the file.
            if headings == (title,) and has_subsections and meaning_of(title):
                self._introduction(start, title, section.blocks)
                continue
            if title and len(headings) > 1 and not meaning_of(title):
                headings = headings[1:]
            if section.blocks:
                self._section(_context(start, headings), section.blocks)
            elif headings and not has_subsections and not meaning_of(headings[-1]):
                self._lone_heading(_context(start, headings[:-1]), headings[-1])

    def _front_matter(self, lines: str) -> _Context:
        """Claude Code gives each of its memories a name, a description and a type. Feedback is how to work."""
        values = dict(re.findall(r"(?m)^\s*([\w-]+): *[\"']?(.*?)[\"']?$", lines))
        if not {"name", "description"} <= values.keys():
            self._add(Entry(Role.FACT, lines.strip()))
            return _Context()
        context = _Context(Role.FACT, (values["name"],))
        self._add(context.entry(Role.RULE if values.get("type") == "feedback" else Role.FACT, values["description"]))
        return context

    def _add(self, entry: Entry) -> None:
        self.notes.entries.append(entry)

    def _introduction(self, start: _Context, title: str, blocks: Sequence[Block]) -> None:
        for block in blocks:
            context = start.under(title)
            self._block(context if block.form is Form.ITEM else context._replace(role=Role.FACT), block)

    def _lone_heading(self, context: _Context, heading: str) -> None:
        self._section(context, [Block(Form.ITEM, heading, True if is_finished(heading) else None)])

    def _section(self, context: _Context, blocks: list[Block]) -> None:
        if context.role in _LONGEST_PROSE:
            blocks, context = self._after_the_prose(context, blocks), context._replace(role=Role.FACT)
        elif _is_one_item(context, blocks):
            self._add(context.entry(context.role, _joined(blocks)))
            return
        has_a_list = any(block.form is Form.ITEM for block in blocks)
        for inner, block in _with_lead_ins(context, blocks):
            is_an_aside = block.form is Form.CODE or (block.form is Form.PARAGRAPH and has_a_list)
            self._block(inner._replace(role=Role.FACT) if is_an_aside else inner, block)

    def _after_the_prose(self, context: _Context, blocks: list[Block]) -> list[Block]:
        """Take the start of a section as the focus or the summary, if there is none yet. Returns the rest."""
        taken: list[Block] = []
        for block in blocks if context.role not in self._prose_taken else ():
            is_a_task = block.is_checked is not None or block.has_checkboxes_below()
            if is_a_task or (taken and len(_joined([*taken, block])) > _LONGEST_PROSE[context.role]):
                break
            taken.append(block)
        if taken and len(taken) < len(blocks) and taken[-1].text.endswith(":") and not taken[-1].children:
            taken.pop()
        if taken:
            self._prose_taken.add(context.role)
            self._add(context.entry(context.role, _joined(taken)))
        return blocks[len(taken) :]

    def _block(self, context: _Context, block: Block) -> None:
        is_a_label = block.is_checked is None and block.text.endswith((":", "：")) and "\n" not in block.text
        if block.children and (is_a_label or not block.text):
            self._section(context.under(block.text[:-1]) if block.text else context, list(block.children))
        elif block.has_checkboxes_below():
            self._item(context, block._replace(children=()))
            inner = _Context(context.role, (*context.headings, block.text), (*context.needed, block.text))
            for child in block.children:
                self._block(inner._replace(role=Role.DONE) if block.is_checked else inner, child)
        elif block.text:
            self._item(context, block)

    def _item(self, context: _Context, block: Block) -> None:
        role, text = context.role, block.with_children()
        if block.is_checked or (role in _CAN_BE_FINISHED and _TICKED.match(block.text)):
            role, text = Role.DONE, text.lstrip("✅✔\ufe0f ").replace("~~", "")
        elif block.is_checked is False:
            role = role if role in (*_CAN_BE_FINISHED, Role.RULE) else Role.ACTION
        elif role is Role.DONE:
            role = Role.FACT
        elif role is not Role.FACT and _NOTHING.fullmatch(text):
            self.notes.left_out.append(f"{quoted(text)} under {quoted(context.headings[-1])}")
            return
        elif role is Role.FACT and (labelled := _LABEL.fullmatch(text)) and _says_what_follows(labelled[1]):
            self._section(context.under(labelled[1]), [Block(Form.ITEM, labelled[2])])
            return
        self._add(context.entry(role, text))


def _says_what_follows(label: str) -> bool:
    """As in "Next step: deploy". A lone "Issue:" or "Summary:" is usually one line of a report on past work."""
    meaning = meaning_of(label)
    if not meaning or is_finished(label):
        return False
    if meaning.role in (Role.ISSUE, Role.SUMMARY):
        return " " in label.strip() or label.lower().startswith("blocker")
    return meaning.role is not Role.DONE


def _title(sections: list[Section]) -> str:
    """The first heading, if all others are under it."""
    outermost = [section.headings[0] for section in sections if len(section.headings) == 1]
    return outermost[0] if len(outermost) == 1 else ""


def _context(start: _Context, headings: Sequence[str]) -> _Context:
    for heading in headings:
        start = start.under(heading)
    return start


def _joined(blocks: Sequence[Block]) -> str:
    if len(blocks) == 1:
        return blocks[0].with_children()
    return "\n".join(("- " if block.form is Form.ITEM else "") + block.with_children() for block in blocks)


def _is_one_item(context: _Context, blocks: list[Block]) -> bool:
    """A subheading may name one decision, with its reasons below, or a group of several."""
    is_a_subheading = bool(context.headings) and not meaning_of(context.headings[-1])
    if not is_a_subheading or context.role not in (Role.DECISION, Role.ISSUE, Role.ACTION):
        return False
    if any(block.is_checked is not None or block.has_checkboxes_below() for block in blocks):
        return False
    return any(block.form is not Form.ITEM or _DETAIL.match(block.text) for block in blocks)


def _with_lead_ins(context: _Context, blocks: list[Block]) -> Iterator[tuple[_Context, Block]]:
    """A paragraph that ends in a colon is a heading for the list or the code that follows it."""
    inner = context
    for block, following in zip_longest(blocks, blocks[1:]):
        if block.form is Form.PARAGRAPH:
            inner = context
            is_short = len(block.text) <= 120
            if is_short and block.text.endswith((":", "：")) and following and following.form is not Form.PARAGRAPH:
                inner = context.under(block.text[:-1])
                continue
        yield inner, block
