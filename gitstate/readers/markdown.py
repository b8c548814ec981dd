"""Notes that people and models write in Markdown: a hand-off, Claude Code's memory, a memory bank."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from gitstate.readers.entries import Entry, Notes, Role
from gitstate.readers.headings import is_finished, is_outdated, meaning_of
from gitstate.readers.outline import Block, Form, Section, outline
from gitstate.text.wording import quoted

# What a section has beyond this becomes facts: every briefing shows the focus and the summary.
_LONGEST_PROSE = {Role.FOCUS: 600, Role.SUMMARY: 2000}
_LONGEST_PREFIX = 400
_CAN_BE_FINISHED = (Role.ACTION, Role.ISSUE, Role.BACKLOG)
_FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?\n)---(?:\n|\Z)", re.DOTALL)
_LABEL = re.compile(r"([^:：\n]{2,30})[:：]\s*(\S.*)", re.DOTALL)
_DETAIL = re.compile(r"(?:rationale|reason|why|context|decision|cause|status|理由|이유|原因)\W", re.IGNORECASE)
_NOTHING = re.compile(
    r"\W*(?:none(?: yet| so far| currently| known)?|n/a|nothing|tbd|特に.?なし|なし|없음|无|暂无)\W*", re.I
)
_TICKED = re.compile(
    r"^[✅✔]|[✅✔]\W{0,3}(?:done|完了|완료)?\W{0,3}$|[(\[](?:done|fixed|完了|완료)[)\]]\W{0,3}$", re.IGNORECASE
)
# Under the heading of one decision or issue, these are its parts.
_PART = re.compile(
    r"(?:decision|rationale|reason|why|context|status|implementation|implications?|consequences|impact|details|cause)"
    r"(?: details)?|理由|背景|이유|배경",
    re.IGNORECASE,
)


class _Context(NamedTuple):
    """Where a block stands."""

    role: Role = Role.FACT  # DONE under a heading such as "Completed"
    headings: tuple[str, ...] = ()
    needed: tuple[str, ...] = ()  # those of them that the role does not stand for
    is_history: bool = False  # nothing here is to be acted on

    def under(self, heading: str) -> _Context:
        headings, meaning = (*self.headings, heading), meaning_of(heading)
        if self.is_history or is_outdated(heading):
            return _Context(Role.FACT, headings, is_history=True)
        if meaning and meaning.role is Role.DONE:
            return _Context(Role.DONE, headings, self.needed)
        if is_finished(heading):
            return _Context(Role.DONE, headings, (*self.needed, heading))
        if meaning and self.role is not Role.DONE:
            return _Context(meaning.role, headings, (*self.needed, heading) if meaning.is_needed else self.needed)
        return _Context(self.role, headings, (*self.needed, heading))

    def entry(self, role: Role, text: str) -> Entry:
        above = " / ".join(filter(None, self.headings if role is Role.FACT else self.needed))
        if len(above) > _LONGEST_PREFIX:  # it is repeated in every item
            above = f"{above[: _LONGEST_PREFIX // 2]}…{above[-_LONGEST_PREFIX // 2 :]}"
        return Entry(role, f"{above}: {text}" if above else text)


class Reader:
    """Reads any number of files for one project. The first focus and the first summary are the project's."""

    def __init__(self) -> None:
        self.notes = Notes([], [])
        self._prose_taken: set[Role] = set()

    def read(self, text: str, *, has_the_plan: bool = True) -> None:
        """A file without `has_the_plan` is a log or a reference, whose "next steps" were those of some earlier day."""
        start, is_feedback = _Context(), False
        if front := _FRONT_MATTER.match(text):
            text, (start, is_feedback) = text[front.end() :], self._front_matter(front[1])
        if len(re.findall(r"(?m)^ *```", text)) % 2:
            self.notes.left_out.append("the headings after a ``` that is never closed; their text is in one fact")
        sections = _with_parts_joined(outline(text))
        if is_feedback and sections[0].blocks:
            self._add(Entry(Role.RULE, sections[0].blocks.pop(0).with_children()))
        title = _title(sections)
        # "Decision log" says what the whole file holds. "Summary" does not.
        title_counts = (meaning := meaning_of(title)) is not None and meaning.role not in _LONGEST_PROSE
        for previous, section, following in zip(
            [sections[0], *sections], sections, [*sections[1:], None], strict=False
        ):
            has_subsections = following is not None and len(following.headings) > len(section.headings)
            headings = section.headings
            if headings == (title,) and has_subsections and title_counts:
                self._introduction(start, title, section.blocks)
                continue
            if title and len(headings) > 1 and not title_counts:
                headings = headings[1:]
            context = _context(start, headings)
            is_a_later_subsection = previous.headings != section.headings[:-1]
            if context.role in _LONGEST_PROSE and is_a_later_subsection and not meaning_of(headings[-1]):
                context = context._replace(role=Role.FACT)
            if not has_the_plan and context.role in (Role.ACTION, *_LONGEST_PROSE):
                context = context._replace(role=Role.FACT, is_history=True)
            if section.blocks:
                self._section(context, section.blocks)
            elif headings and not has_subsections and not meaning_of(headings[-1]):
                self._lone_heading(_context(start, headings[:-1]), headings[-1])

    def _front_matter(self, lines: str) -> tuple[_Context, bool]:
        """Each memory of Claude Code's has a name, a description and a type. Also returns whether that is feedback."""
        values = dict(re.findall(r"(?m)^[ \t]*([\w-]+): *[\"']?(.*?)[\"']?$", lines))
        if not {"name", "description"} <= values.keys():
            self._add(Entry(Role.FACT, lines.strip()))
            return _Context(), False
        context = _Context(Role.FACT, (values["name"],))
        self._add(context.entry(Role.FACT, values["description"]))
        return context, values.get("type") == "feedback"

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
            inner = context._replace(headings=(*context.headings, block.text), needed=(*context.needed, block.text))
            for child in block.children:
                self._block(inner._replace(role=Role.DONE) if block.is_checked else inner, child)
        elif block.text:
            self._item(context, block)

    def _item(self, context: _Context, block: Block) -> None:
        role, text = context.role, block.with_children()
        if context.is_history or (_is_cancelled(role, text) and not block.is_checked):
            role, text = Role.FACT, {None: "", False: "[ ] ", True: "[x] "}[block.is_checked] + text
        elif block.is_checked or (role in _CAN_BE_FINISHED and _TICKED.search(block.text)):
            role, text = Role.DONE, _TICKED.sub("", text).strip("\ufe0f ").replace("~~", "")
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


def _is_cancelled(role: Role, text: str) -> bool:
    """After a task that is struck out comes a remark. After such a decision comes the one that replaced it."""
    is_struck = text.startswith("~~") and (role in _CAN_BE_FINISHED or text.endswith("~~"))
    return is_struck or text.startswith("[-] ")


def _says_what_follows(label: str) -> bool:
    """As in "Next step: deploy". A lone "Issue:" or "Summary:" is usually one line of a report on past work."""
    meaning = meaning_of(label)
    if not meaning or is_finished(label):
        return False
    if meaning.role in (Role.ISSUE, Role.SUMMARY):
        return " " in label.strip() or label.lower().startswith("blocker")
    return meaning.role is not Role.DONE


def _with_parts_joined(sections: list[Section]) -> list[Section]:
    """A decision's "Rationale" belongs to that decision, and is not one of its own."""
    joined: list[Section] = []
    for section in sections:
        whole = joined[-1].headings if joined else ()
        is_a_part = whole and section.headings[:-1] == whole and _PART.fullmatch(section.headings[-1])
        if is_a_part and not meaning_of(whole[-1]) and _context(_Context(), whole).role in (Role.DECISION, Role.ISSUE):
            joined[-1].blocks.extend([Block(Form.PARAGRAPH, f"{section.headings[-1]}:"), *section.blocks])
        else:
            joined.append(section)
    return joined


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
