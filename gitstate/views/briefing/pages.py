"""Fitting a briefing's sections into pages. The budget always wins, and the pages together hold everything."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from math import inf
from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.model.items import NOTHING
from gitstate.model.state import DECISIONS, FACTS, RULES, Item
from gitstate.text.wording import counted, shortened, tokens
from gitstate.views.briefing.sections import Entry, Section, Sections, section_of

_ONLY_COUNTED = "rest of the backlog"
_RESERVED_ACTIONS = 3
# What is reserved on the first page, and then each section's first claim, as shares of the room that is left.
_RESERVED = (("track", 0.2), ("focus", 0.2), ("plan", 0.5), ("warnings", 0.3))
_CLAIMS = (
    *(("conflicts", 0.1), ("knowledge", 0.3), ("plan", 0.3), ("issues", 0.15), ("skipped", 0.05), ("backlog", 0.07)),
    *(("tracks", 0.08), ("removed elsewhere", 0.05), ("summary", 0.2), ("hand-off", 0.12), ("checkpoints", 0.06)),
    ("files", 0.05),
)
# What is still left goes to these first. Files come last.
_FILLING_FIRST = ("track", "warnings", "focus", "conflicts", "plan", "issues")
_LEAST_RESERVED = 25  # tokens, so that the smallest page still has a heading and a line
# Shares of a page: an item longer than this is cut, into stretches of the last size.
_LONGEST_RULE, _LONGEST_ITEM, _STRETCH = 0.3, 0.14, 0.06
_FAR_PAGE = 99_999  # all later pages leave room for a number this long, so that each finds the same breaks
_LONGEST_FOOTER = 0.25
_SENTENCE_TOKENS = 50
_MARKS_OF_A_CUT = "- ……\n"


class Page(NamedTuple):
    text: str
    shown: list[Item]
    extents: Mapping[str, int] = NOTHING  # by an entry's digest, how many of its characters are shown


class _Piece(NamedTuple):
    """An entry, or a stretch of one that is too long to place whole."""

    entry: Entry
    text: str
    start: int = 0

    @property
    def is_last(self) -> bool:
        return self.start + len(self.text) == len(self.entry.text)


def _cut(entry: Entry, most: float, start: int) -> list[_Piece]:
    pieces = []
    while start < len(entry.text):
        text = shortened(entry.text[start : start + int(most * 4)], most, ending="")
        if start + len(text) < len(entry.text):
            text = text[: text.rfind(" ", len(text) // 2) + 1] or text
        pieces.append(_Piece(entry, text, start))
        start += len(text)
    return pieces


class _Queue:
    """A section's pieces that no page has taken yet."""

    def __init__(self, section: Section, longest: float, stretch: float, shown: Mapping[str, int] = NOTHING) -> None:
        if shown:
            section = section_of(entry for entry in section.entries if shown.get(entry.digest, 0) < len(entry.text))
        self.left = Counter(section.counts)
        self._pieces = self._in_pieces(section, longest, stretch, shown)
        self.next = next(self._pieces, None)

    @staticmethod
    def _in_pieces(section: Section, longest: float, stretch: float, shown: Mapping[str, int]) -> Iterator[_Piece]:
        """The rest of a long item waits until the end, so that it cannot crowd out the items after it."""
        endings: deque[_Piece] = deque()
        for entry in section.entries:
            start = shown.get(entry.digest, 0) if shown else 0
            if not start and tokens(entry.text) <= (stretch if entry.is_prose else longest):
                yield _Piece(entry, entry.text)
            else:
                beginning, *rest = _cut(entry, stretch, start)
                yield beginning
                endings += rest
        yield from endings

    def take(self) -> None:
        if self.next and self.next.is_last:
            self.left[self.next.entry.noun] -= 1
        self.next = next(self._pieces, None)


class _Sheet:
    """One page as it is being filled."""

    def __init__(self, queues: dict[str, _Queue], room: float) -> None:
        self._queues, self.room = queues, room
        self.pieces: dict[str, list[_Piece]] = {name: [] for name in queues}
        self._headings: dict[str, set[tuple[str, ...]]] = {name: set() for name in queues}

    def _cost(self, name: str, piece: _Piece) -> float:
        headings, printed = piece.entry.headings, self._headings[name]
        new = [headings[depth] for depth in range(len(headings)) if headings[: depth + 1] not in printed]
        is_cut = piece.text != piece.entry.text
        is_begun_here = is_cut and any(other.entry is piece.entry for other in self.pieces[name])
        return tokens("".join(new) + piece.text + (_MARKS_OF_A_CUT if is_cut and not is_begun_here else ""))

    def fill(self, name: str, allowance: float = inf, most_pieces: float = inf) -> None:
        queue, pieces = self._queues[name], self.pieces[name]
        while (piece := queue.next) and len(pieces) < most_pieces:
            cost = self._cost(name, piece)
            if cost > min(self.room, allowance):
                return
            self._place(name, piece, cost)
            allowance -= cost

    def _place(self, name: str, piece: _Piece, cost: float) -> None:
        self._queues[name].take()
        self.pieces[name].append(piece)
        self._headings[name].update(piece.entry.headings[: depth + 1] for depth in range(len(piece.entry.headings)))
        self.room -= cost

    def make_progress(self) -> None:
        """On a very small page, a heading and one piece may not both fit. The piece then goes without."""
        for name, queue in self._queues.items():
            if queue.next and not any(self.pieces.values()):
                self._place(name, queue.next._replace(entry=queue.next.entry._replace(headings=())), 0)


def _page(header: str, by_section: Collection[list[_Piece]], footer: str) -> Page:
    pieces = [piece for pieces in by_section for piece in pieces]
    # Prose counts as shown once it is begun, and an item once it has ended.
    shown = [piece.entry.item for piece in pieces if piece.entry.item and (piece.entry.is_prose or piece.is_last)]
    extents = {piece.entry.digest: piece.start + len(piece.text) for piece in pieces}
    return Page(header + "".join(map(_rendered, filter(None, by_section))) + footer, shown, extents)


def _rendered(pieces: list[_Piece]) -> str:
    pieces = sorted(pieces, key=lambda piece: (piece.entry.place, piece.start))
    parts: list[str] = []
    headings: tuple[str, ...] = ()
    for number, piece in enumerate(pieces):
        entry = piece.entry
        parts += [
            each for depth, each in enumerate(entry.headings) if entry.headings[: depth + 1] != headings[: depth + 1]
        ]
        headings = entry.headings
        if piece.start and (not number or pieces[number - 1].entry.place != entry.place):
            parts.append("…" if entry.is_prose else "- …")
        parts.append(piece.text)
        if not piece.is_last and (number + 1 == len(pieces) or pieces[number + 1].entry.place != entry.place):
            parts.append("…\n")
    return "".join(parts)


def _left_in(queues: dict[str, _Queue]) -> Counter[str]:
    return sum((queue.left for queue in queues.values()), Counter())


def _left_out(left: Counter[str], page: int, most_tokens: float) -> str:
    if not left:
        return "\nThis is the last page.\n" if page > 1 else ""
    listed = ", ".join(noun if noun.endswith(" text") else counted(number, noun) for noun, number in left.items())
    rules = " The rules did not all fit, and those left out hold too." if RULES.noun in left else ""
    search = " Search finds them." if DECISIONS.noun in left or FACTS.noun in left else ""
    footer = f"\nLeft out: {listed}.{rules}{search} Load page {page + 1} for more.\n"
    return footer if tokens(footer) <= most_tokens else f"\nLoad page {page + 1} for more.\n"


def _whole_page(header: str, sections: dict[str, Section]) -> Page:
    footer = _left_out(sections.pop(_ONLY_COUNTED).counts, 1, inf)
    return _page(header, [[_Piece(entry, entry.text) for entry in each.entries] for each in sections.values()], footer)


def _first_sheet(queues: dict[str, _Queue], room: float, max_tokens: int) -> _Sheet:
    sheet = _Sheet(queues, room)
    for name, share in _RESERVED:
        sheet.fill(name, max(room * share, _LEAST_RESERVED), _RESERVED_ACTIONS if name == "plan" else inf)
    sheet.fill("rules", max_tokens / 2)
    free = sheet.room
    for name, share in _CLAIMS:
        sheet.fill(name, free * share)
    for name in dict.fromkeys((*_FILLING_FIRST, *queues)):
        if name not in ("rules", _ONLY_COUNTED):
            sheet.fill(name)
    return sheet


def _queues(
    header: str, sections: dict[str, Section], max_tokens: int, shown: Mapping[str, int] = NOTHING
) -> dict[str, _Queue]:
    stretch = max(max_tokens * _STRETCH, _LEAST_RESERVED / 3)
    # Half a sentence can say the opposite of the whole, so a short one stays whole if the page can hold it at all.
    sentence = min(_SENTENCE_TOKENS, max_tokens * (1 - _LONGEST_FOOTER) - tokens(header) - 2)
    return {
        name: _Queue(
            section, max(sentence, max_tokens * (_LONGEST_RULE if name == "rules" else _LONGEST_ITEM)), stretch, shown
        )
        for name, section in sections.items()
    }


def _room(header: str, queues: dict[str, _Queue], max_tokens: int, page: int) -> tuple[float, float]:
    """For the sections, and for the footer, which is at its longest before anything is taken."""
    footer_tokens = tokens(_left_out(_left_in(queues), page, max_tokens * _LONGEST_FOOTER)) + 2
    return max_tokens - tokens(header) - footer_tokens, footer_tokens


def _first_page(header: str, sections: Sections, max_tokens: int) -> Page:
    if (
        sections.least_tokens() <= max_tokens
        and tokens((whole := _whole_page(header, sections.all())).text) <= max_tokens
    ):
        return whole
    queues = _queues(header, sections.all(ranked=True), max_tokens)
    room, footer_tokens = _room(header, queues, max_tokens, 1)
    return _page(
        header, _first_sheet(queues, room, max_tokens).pieces.values(), _left_out(_left_in(queues), 1, footer_tokens)
    )


def paged(
    first_header: str, header: str, sections: Sections, max_tokens: int, page: int, first_page: Mapping[str, int]
) -> Page:
    """Raises BadInput if there is no such page."""
    if page == 1:
        return _first_page(first_header, sections, max_tokens)
    shown = first_page or _first_page(first_header, sections, max_tokens).extents
    queues = _queues(header, sections.all(ranked=True), max_tokens, shown)
    room, footer_tokens = _room(header, queues, max_tokens, _FAR_PAGE)
    for last in range(1, page):
        if not any(queue.next for queue in queues.values()):
            cause = f"the last is {last}" if last > 1 else "everything is on page 1"
            raise BadInput(f"There is no page {page}: {cause}.")
        sheet = _Sheet(queues, room)
        for name in queues:
            sheet.fill(name)
        sheet.make_progress()
    return _page(header, sheet.pieces.values(), _left_out(_left_in(queues), page, footer_tokens))
