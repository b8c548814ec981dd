"""What a briefing has to say, section by section."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitstate.model.checkpoints import checkpoint_context
from gitstate.model.fields import Kind, Prose
from gitstate.model.marks import day_of, oldest_first
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, DECISIONS, FACTS, FOCUS, ISSUES, MAIN, RULES, SUMMARY, Item
from gitstate.model.tracks import track_label
from gitstate.projects.loading import Loaded
from gitstate.text.times import age, minute
from gitstate.text.wording import one_line, reopen_call, tokens
from gitstate.views.briefing.labels import Labels, as_plain_text, unmerged_tracks
from gitstate.workspace.branches import Fate

_SHOWN_CHECKPOINTS = 5
_SHOWN_OF_THE_BACKLOG = 5


class Entry(NamedTuple):
    headings: tuple[str, ...]
    place: tuple[int, str, int]  # among its section's entries, on whichever page they share
    text: str
    noun: str  # to count it by; for prose, the whole phrase
    is_prose: bool = False
    item: Item | None = None  # what a caller who is shown this has seen

    @property
    def digest(self) -> str:
        return digest(self.noun + self.text)


class Section(NamedTuple):
    entries: Iterable[Entry]  # those most needed first
    counts: Counter[str]  # by noun


_EMPTY = Section((), Counter())


def section_of(entries: Iterable[Entry]) -> Section:
    entries = list(entries)
    return Section(entries, Counter(entry.noun for entry in entries)) if entries else _EMPTY


def _bullet(text: str, label: str = "") -> str:
    return "- " + as_plain_text(text).replace("\n", "\n  ") + f"{label}\n"


def _listed(title: str, noun: str, texts: Sequence[str], *, newest_last: bool = False) -> Section:
    if not texts:
        return _EMPTY
    entries = [Entry((f"\n## {title}\n",), (0, "", number), _bullet(text), noun) for number, text in enumerate(texts)]
    return section_of(reversed(entries) if newest_last else entries)


def _prose(title: str, text: str, item: Item | None = None) -> Section:
    if not text:
        return _EMPTY
    entry = Entry((f"\n## {title}\n",), (0, "", 0), as_plain_text(text) + "\n", f"{title.lower()} text", True, item)
    return section_of([entry])


class Sections:
    """Of one track's briefing."""

    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self._state, self._labels = loaded, loaded.snapshot.state, Labels(loaded)
        self._part = self._state.part(loaded.track)
        self._leader = self._state.leader_of(loaded.track)
        self._leading = self._state.part(self._leader)
        self._whose = "" if self._leader == loaded.track else " of the main track"

    def least_tokens(self) -> float:
        """A quick bound, which spares a large state the attempt to show it whole."""
        state = self._state
        return tokens(
            "".join((*state.rules, *state.decisions, *state.facts, *state.issues, *self._leading.track.actions))
        )

    def all(self, *, ranked: bool = False) -> dict[str, Section]:
        """By name, in the order shown."""
        track, local = self._part.track, self._loaded.local
        files = [f"{path} (gone)" if path in local.missing_files else path for path in track.files]
        backlog, rest_of_backlog = self._backlog()
        return {
            "track": self._remarks(self._about_the_track()),
            "warnings": self._remarks(f"Warning: {one_line(each, 900)}" for each in self._loaded.snapshot.warnings),
            "conflicts": self._conflicts(),
            "rules": self._knowledge([RULES], ranked=ranked, is_dated=False),
            "focus": self._field(FOCUS, self._leader, self._whose),
            "plan": self._items(ACTIONS, self._leader, self._whose, self._labels.of_action),
            "skipped": self._skipped(),
            "issues": self._items(ISSUES, MAIN, "", self._labels.of_knowledge),
            "backlog": backlog,
            "rest of the backlog": rest_of_backlog,
            "tracks": _listed("Other tracks", "track", self._other_tracks()),
            "removed elsewhere": self._removed_elsewhere(),
            "checkpoints": _listed("Latest checkpoints", "checkpoint", self._checkpoints(), newest_last=True),
            "hand-off": _prose("Hand-off", local.handoff or track.handoff),
            "summary": self._field(SUMMARY, self._loaded.track, ""),
            "knowledge": self._knowledge([DECISIONS, FACTS], ranked=ranked, is_dated=True),
            "files": _listed("Files", "file", files, newest_last=True),
        }

    @staticmethod
    def _remarks(lines: Iterable[str]) -> Section:
        return section_of(Entry((), (0, "", number), f"{line}\n", "warning") for number, line in enumerate(lines))

    def _about_the_track(self) -> list[str]:
        state, track = self._state, self._loaded.track
        if not track and not state.tracks:
            return []
        line = f"Track: {one_line(track_label(track))}"
        if self._whose:
            return [f"{line}. It has no focus or plan of its own until you save one; the main track's follow."]
        if self._loaded.was_track_guessed:
            return [f"{line}, the one last saved. If the user means another, load that; send `track` when you save."]
        if not self._loaded.is_the_default_track:
            return [f"{line}. Send `track` when you save, or it goes to this folder's own."]
        fate = self._loaded.local.fates.get(track)
        return [f"{line}; {fate}." if fate else f"{line}."]

    def _conflicts(self) -> Section:
        def with_origin(noun: str, text: str) -> str:
            time, _, machine = self._part.conflict_origins.get(text, "").partition(" ")
            origin = ", ".join(filter(None, (one_line(machine, 60), time and one_line(minute(time)))))
            return f"{noun} ({origin}): {text}" if origin else f"{noun}: {text}"

        texts = [with_origin(noun, text) for noun, text in self._part.conflicting_texts()]
        return _listed("Conflicts: the other side's text, kept until you save that field", "conflict", texts)

    def _field(self, field: Prose, track: str, whose: str) -> Section:
        text = field.of(self._state.part(track))
        return _prose(field.title + whose, text, Item(field.key, text, track))

    def _items(self, kind: Kind, track: str, whose: str, label: Callable[[str], str]) -> Section:
        headings, texts = (f"\n## {kind.title}{whose}\n",), kind.of(self._state.part(track))
        entries = (
            Entry(headings, (0, "", number), _bullet(text, label(text)), kind.noun, item=Item(kind.key, text, track))
            for number, text in enumerate(texts)
        )
        return Section(entries, Counter({kind.noun: len(texts)}))

    def _knowledge(self, kinds: list[Kind], *, ranked: bool, is_dated: bool) -> Section:
        state = self._state
        counts = Counter({kind.noun: len(kind.of(state)) for kind in kinds})
        items = oldest_first(state, kinds)
        texts = [text for _, _, text in items]
        positions = self._in_order_of_need(texts, is_kept=is_dated) if ranked and items else range(len(items))

        def entry(kind: Kind, number: int, text: str) -> Entry:
            day = day_of(state, text) if is_dated else ""
            headings = (f"\n## {kind.title}\n", *([f"{day}:\n"] if day else []))
            line = _bullet(text, self._labels.of_knowledge(text))
            return Entry(headings, (kinds.index(kind), day, number), line, kind.noun, item=Item(kind.key, text))

        return Section((entry(*items[position]) for position in positions), counts)

    def _in_order_of_need(self, texts: list[str], *, is_kept: bool) -> Iterator[int]:
        track, sent_again = self._leading.track, self._state.sent_again
        rankings = self._loaded.local.rankings if is_kept else None

        def compute() -> Iterator[int]:
            from gitstate.text.likeness import WordIndex
            from gitstate.views.briefing.choice import in_order_of_need

            return in_order_of_need(
                texts, rankings.word_index(texts) if rankings else WordIndex(texts), track, sent_again
            )

        inputs = [repr((track.focus, track.actions, sent_again))]
        return rankings.order(self._leader, texts, inputs, compute) if rankings else compute()

    def prepare(self) -> None:
        """Work out the order of the decisions and facts now, so that the next first page finds it kept."""
        next(iter(self._knowledge([DECISIONS, FACTS], ranked=True, is_dated=True).entries), None)

    def _skipped(self) -> Section:
        title = "Sent again after being completed or retired, and skipped. Only if one is wanted, save with"
        waiting = [text for text in self._part.track.skipped if text not in self._part.track.actions]
        return _listed(title, "skipped item", [reopen_call([text]) for text in waiting], newest_last=True)

    def _backlog(self) -> tuple[Section, Section]:
        """The latest few, and those that a first page only counts."""
        track, marks = self._part.track, set(self._state.reworded)
        if not track.backlog:
            return _EMPTY, _EMPTY
        from gitstate.text.likeness import rewords

        successors = [*track.actions[:50], *track.completed.texts()]
        shown: list[Entry] = []
        others: list[Entry] = []
        for number, action in reversed(list(enumerate(track.backlog))):
            has_room = len(shown) < _SHOWN_OF_THE_BACKLOG
            if digest(action) in marks or (has_room and any(rewords(action, other) for other in successors)):
                heading = "\n## Backlog that later plans seem to have reworded\n"
                others.append(Entry((heading,), (1, "", number), _bullet(action), "reworded backlog action"))
            else:
                heading = "\n## Backlog: left out of a plan, not completed\n"
                line = _bullet(action, self._labels.of_a_failed_removal(action))
                (shown if has_room else others).append(Entry((heading,), (0, "", number), line, "backlog action"))
        return section_of(shown), section_of(sorted(others, key=lambda entry: entry.place[0]))

    def _other_tracks(self) -> list[str]:
        parts = {
            name: part for name, part in self._state.parts().items() if name not in (self._loaded.track, self._leader)
        }
        lines = []
        for name in sorted(parts, key=lambda name: parts[name].track.last_saved, reverse=True):
            track = parts[name].track
            if not name and not track.focus and not track.actions and not track.backlog:
                continue
            facts = [f"{len(track.actions)} to do", f"saved {age(track.work_saved or self._state.updated)}"]
            facts += ["conflict"] if parts[name].conflicts else []
            if fate := self._loaded.local.fates.get(name):
                # A branch that is not here may be another machine's, which has not pushed it yet.
                condition = ", so" if fate is Fate.MERGED else "; if the user says that its work is over,"
                facts.append(f"{fate}{condition} manage_project can close_track")
            focus = f": {one_line(track.focus, 80)}" if track.focus else ""
            lines.append(f"{one_line(track_label(name))}{focus} ({'; '.join(facts)})")
        return lines

    def _removed_elsewhere(self) -> Section:
        tracks = unmerged_tracks(self._loaded).items()
        lines = [f"{text} [on track {one_line(name, 60)}]" for name, part in tracks for text in part.track.removed_here]
        title = "Retired or resolved on a branch that is not merged yet"
        return _listed(title, "removal on another track", lines, newest_last=True)

    def _checkpoints(self) -> list[str]:
        """A decision that came as a checkpoint is here a second time, and must go when it is retired."""
        track, last = self._part.track, self._part.track.last_checkpoint
        entries = list(track.checkpoints) or ([f"{last.trigger or ''}: {last.context}"] if last.context else [])
        retired = self._state.track.retired.among(map(checkpoint_context, entries))
        return [entry for entry in entries if checkpoint_context(entry) not in retired][-_SHOWN_CHECKPOINTS:]
