"""What a load gives: Markdown for a model, in pages that fit a budget of tokens."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.model.state import State
from gitstate.projects.reading import Snapshot
from gitstate.text.times import age, now
from gitstate.text.wording import counted, harmless, one_line, tokens

DEFAULT_TOKENS = 4000
FEWEST_TOKENS = 100
_SHOWN_CHECKPOINTS = 5
_FOOTER_TOKENS = 45
_MOST_TOKENS_A_CHARACTER = 2.4


class Page(NamedTuple):
    text: str
    shown_actions: Sequence[str]


class _Piece(NamedTuple):
    item: str
    text: str  # a list entry, or a stretch of one
    cost: float


class _Section:
    def __init__(
        self, title: str, share: float, items: Iterable[str], noun: str = "", *, newest_last: bool = False
    ) -> None:
        """`share` is its first claim on a page. With no `noun`, the one item is prose."""
        self.heading = f"\n## {title}\n"
        self.title, self.share, self.noun, self.newest_last = title, share, noun, newest_last
        self.items = [item for item in items if item]
        self.left: deque[_Piece] = deque()

    def _entry(self, item: str) -> str:
        return "- " + item.replace("\n", "\n  ") + "\n" if self.noun else item + "\n"

    def whole(self) -> str:
        return self.heading + harmless("".join(map(self._entry, self.items)))

    def cut(self, budget: float) -> None:
        """An item is cut only if no page could hold it; prose, wherever a page ends."""
        for item in reversed(self.items) if self.newest_last else self.items:
            entry = harmless(self._entry(item))
            is_kept_whole = tokens(entry) <= budget * (0.8 if self.noun else self.share)
            parts = [entry] if is_kept_whole else _stretches(entry, budget * 0.1)
            self.left.extend(_Piece(item, part, tokens(part)) for part in parts)

    def render(self, pieces: list[_Piece]) -> str:
        entries: dict[str, str] = {}
        for piece in pieces:
            entries[piece.item] = entries.get(piece.item, "") + piece.text
        texts = [text if text.endswith("\n") else f"{text}…\n" for text in entries.values()]
        return self.heading + "".join(reversed(texts) if self.newest_last else texts)

    def rest(self) -> str:
        count = len({piece.item for piece in self.left})
        return counted(count, self.noun) if self.noun else f"{self.title.lower()} text"


def _stretches(text: str, most_tokens: float) -> Iterator[str]:
    length = max(1, int(most_tokens * 3.5 if text.isascii() else most_tokens / _MOST_TOKENS_A_CHARACTER))
    start = 0
    while start < len(text):
        end = start + length
        if end < len(text):
            end = text.rfind(" ", start + length // 2, end) + 1 or end
        yield text[start:end]
        start = end


def _sections(state: State, handoff: str, missing: Collection[str]) -> list[_Section]:
    track, last = state.track, state.track.last_checkpoint
    conflicts = [f"{noun}: {text}" for noun, text in state.conflicting_texts()]
    checkpoints = track.checkpoints[-_SHOWN_CHECKPOINTS:]
    if not checkpoints and last.context:
        checkpoints = (f"{last.trigger or ''}: {last.context}",)
    dropped = track.recently_dropped(now())
    files = [f"{path} (gone)" if path in missing else path for path in track.files]
    sections = [
        _Section("Conflicts: the other side's text, kept until you save that field", 0.1, conflicts, "conflict"),
        _Section("Focus", 0.15, [track.focus]),
        _Section("Next actions", 0.4, track.actions, "action"),
        _Section("Dropped from the plan, not completed", 0.05, dropped, "dropped action", newest_last=True),
        _Section("Latest checkpoints", 0.08, checkpoints, "checkpoint", newest_last=True),
        _Section("Hand-off", 0.15, [handoff or track.handoff]),
        _Section("Summary", 0.2, [track.summary]),
        _Section("Decisions", 0.3, state.decisions, "decision", newest_last=True),
        _Section("Files", 0.08, files, "file", newest_last=True),
    ]
    return [section for section in sections if section.items]


def _fill(sections: list[_Section], budget: float) -> list[list[_Piece]]:
    """One page: first each section's share, then what is left, in order."""
    taken: list[list[_Piece]] = [[] for _ in sections]
    room = budget
    for is_first_round in (True, False):
        for section, pieces in zip(sections, taken, strict=True):
            allowance = budget * section.share if is_first_round else budget
            while section.left:
                cost = section.left[0].cost + (0 if pieces else tokens(section.heading) + 2)
                if cost > min(room, allowance) and (is_first_round or any(taken)):
                    break
                pieces.append(section.left.popleft())
                room, allowance = room - cost, allowance - cost
    return taken


def version_and_age(version: str, state: State) -> str:
    status = ", archived" if state.is_archived else ""
    return f"{version or 'none'}, saved {age(state.updated)}{status}"


def briefing(
    project: Snapshot, max_tokens: int = DEFAULT_TOKENS, page: int = 1, handoff: str = "", missing: Collection[str] = ()
) -> Page:
    if max_tokens < FEWEST_TOKENS:
        raise BadInput(f"max_tokens must be at least {FEWEST_TOKENS}, not {max_tokens}.")
    state = project.state
    header = f"# {one_line(state.name)}\nVersion {version_and_age(project.version, state)}.\n"
    header += "".join(f"Warning: {one_line(warning, 600)}\n" for warning in project.warnings)
    sections = _sections(state, handoff, missing)
    whole = header + "".join(section.whole() for section in sections)
    if tokens(whole) <= max_tokens:
        if page > 1:
            raise BadInput(f"There is no page {page}: everything is on page 1.")
        return Page(whole, state.track.actions)

    budget = max(max_tokens - tokens(header) - _FOOTER_TOKENS, 30)
    for section in sections:
        section.cut(budget)
    for number in count(1):
        taken = _fill(sections, budget)
        if number == page:
            break
        if not any(section.left for section in sections):
            raise BadInput(f"There is no page {page}: the last is {number}.")
    filled = [(section, pieces) for section, pieces in zip(sections, taken, strict=True) if pieces]
    rest = ", ".join(section.rest() for section in sections if section.left)
    footer = f"\nLeft out: {rest}. Load page {page + 1} for more.\n" if rest else "\nThis is the last page.\n"
    shown = [piece.item for section, pieces in filled if section.noun == "action" for piece in pieces]
    return Page(header + "".join(section.render(pieces) for section, pieces in filled) + footer, shown)
