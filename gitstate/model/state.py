"""A project's state, and the table of its fields.

The table drives reading, writing, saving, merging, comparing, redacting, purging, search, the exports and the report.
docs/architecture.md lists the few other places that a new kind of item needs.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gitstate.model import fields
from gitstate.model.fields import Field, Kind, Option, Origin, Plan, Prose, Record, Verb
from gitstate.model.items import NOTHING, Dated, Items, without_keys
from gitstate.model.names import name_key
from gitstate.model.removals import Removals
from gitstate.text.spelling import canonical

# The main track has no name in the file, but callers need one.
MAIN, MAIN_NAME = "", "main"


class LastCheckpoint(NamedTuple):
    trigger: str | None = None
    context: str | None = None
    time: str | None = None


class Track(NamedTuple):
    """A line of work: what is being done, and what comes next."""

    focus: str = ""
    summary: str = ""
    actions: Items = Items()
    backlog: Dated = NOTHING  # actions that a new plan left out
    # The main track's two records also hold the removals of what belongs to the whole project.
    completed: Removals = Removals()
    retired: Removals = Removals()
    skipped: Items = Items()  # removed items that were sent again since the last plan
    files: Items = Items()
    checkpoints: Items = Items()
    last_checkpoint: LastCheckpoint = LastCheckpoint()
    handoff: str = ""

    last_saved: str = ""  # not by a hook
    code: Mapping[str, str] = NOTHING  # the working repository's branch and commit, then
    focus_origin: Origin = NOTHING
    summary_origin: Origin = NOTHING
    plan_origin: Origin = NOTHING
    left_branches: Dated = NOTHING  # the other branches that it was saved on, with the last time

    # These are for tracks other than the main one.
    forked_at: str = ""  # the default branch's commit when the track was opened
    from_main: Items = Items()  # digests of the actions that its first plan took from the main plan
    added_here: Items = Items()  # digests of the whole project's items
    removed_here: Items = Items()  # their texts

    @property
    def work_origin(self) -> Origin:
        """The plan's; with no plan, the focus's."""
        return self.plan_origin if self.actions else self.focus_origin

    @property
    def work_saved(self) -> str:
        """When its plan was saved; with no plan, its focus; with neither, anything."""
        return self.work_origin.get("time") or self.last_saved

    @property
    def standing_saved(self) -> str:
        """When it was last said where things stand: in the summary or in the plan."""
        return max(self.summary_origin.get("time", ""), self.plan_origin.get("time", ""))


class Item(NamedTuple):
    """One text that a state holds, with the key of its field."""

    field: str
    text: str
    track: str = MAIN


class KeyOrder(tuple[str, ...]):
    """The order of a file's keys, kept so that no save moves a line. It is not content, so all orders are equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KeyOrder)


class State(NamedTuple):
    """All that a project holds at one version. It is immutable, so caches can share it.

    Each track but the main one is held as a state of its own, with only `track`, `conflicts` and `unknown` filled in.
    So whatever reads, merges or compares the main track does the same for the others.
    """

    name: str = ""
    former_names: Items = Items()  # those of projects merged in, then its own, oldest first
    updated: str = ""  # any change moves this, even a hook's note
    track: Track = Track()
    tracks: Mapping[str, State] = NOTHING
    closed_tracks: Dated = NOTHING
    rules: Items = Items()
    decisions: Items = Items()
    facts: Items = Items()
    issues: Items = Items()

    # Marks on items. They name an item by its digest, so that the lists stay plain.
    added_on: Dated = NOTHING  # the day
    sent_again: Items = Items()  # by a caller who had not been shown it
    reworded: Items = Items()  # in the backlog, while a plan had it in other words
    disputed: Items = Items()  # a save seems to have meant to remove it, and did not name it well enough
    from_closed_tracks: Dated = NOTHING  # by track, a line of the digests of what it added and never merged
    kept_apart: Items = Items()  # it resembles a removed item, and was kept or sent when that one went

    conflicts: Mapping[str, Items] = NOTHING  # by key, the texts that lost a merge
    conflict_origins: Dated = NOTHING  # by text, its time and then its machine
    saved_from: Dated = NOTHING  # the folders that saves came from
    checked_links: Dated = NOTHING  # those of them that were linked under format 3's rules
    linked_to: Dated = NOTHING  # the folders linked by hand
    unlinked: Dated = NOTHING
    was_forced: bool = False  # whether it was created without a check of its name
    is_archived: bool = False
    is_deleted: bool = False
    moved_to: Mapping[str, str] = NOTHING  # another store; see `projects.moving`
    arrivals: Items = Items()  # the time of each move that has brought it to a store
    unknown: Mapping[str, Any] = NOTHING  # the keys that are not in the table, as JSON
    key_order: KeyOrder = KeyOrder()

    def with_values(self, values: Mapping[Any, Any]) -> State:
        """A copy with new values, given by field."""
        return _replaced(self, {field.path: value for field, value in values.items()})

    def with_track(self, **values: Any) -> State:
        return self._replace(track=self.track._replace(**values))

    def part(self, track: str) -> State:
        """The state that holds a track: this one for the main track, and an empty one for a track not opened yet."""
        return self.tracks.get(track, EMPTY) if track else self

    def with_part(self, track: str, part: State) -> State:
        return self._replace(tracks={**self.tracks, track: part}) if track else part

    def parts(self) -> dict[str, State]:
        """By track, the main one first."""
        return {MAIN: self, **self.tracks}

    def has_own_work(self, track: str) -> bool:
        """Until a track has had a focus or a plan, it goes by the main track's."""
        own = self.part(track).track
        return not track or bool(own.focus or own.actions or own.plan_origin)

    def leader_of(self, track: str) -> str:
        """The track whose focus and plan a track's briefing shows."""
        return track if self.has_own_work(track) else MAIN

    def closings_of(self, name: str) -> dict[str, str]:
        """When a track of this name was closed, under each spelling that is recorded."""
        return {track: time for track, time in self.closed_tracks.items() if name_key(track) == name_key(name)}

    def track_named(self, name: str) -> str | None:
        """An open track's own spelling of a name."""
        return next((track for track in self.tracks if name_key(track) == name_key(name)), None)

    def has_same_content(self, other: State) -> bool:
        return self._replace(updated=other.updated) == other

    def tidied(self) -> State:
        """Each item in one place. A list wins over the records and the backlog, and a record over the backlog."""
        values: dict[Field[Any], object] = {}
        not_in_the_backlog: list[str] = []
        planned = set(map(canonical, self.track.actions)) if self.track.backlog else set()
        for record in RECORDS:
            if present := record.of(self).among(self.items_of(record)):
                values[record] = record.of(self).without(present)
            not_in_the_backlog += record.of(self).among(self.track.backlog)
        not_in_the_backlog += [action for action in self.track.backlog if canonical(action) in planned]
        if not_in_the_backlog:
            values[BACKLOG] = without_keys(self.track.backlog, not_in_the_backlog)
        return self.with_values(values) if values else self

    def tidied_throughout(self) -> State:
        tracks = {name: part.tidied() for name, part in self.tracks.items()}
        return self.tidied()._replace(tracks=tracks or NOTHING)

    def items_of(self, record: Record) -> list[str]:
        """The present items that can be removed to a record, without the backlog and the other tracks."""
        return [text for kind in KINDS if record in kind.records for text in kind.of(self)]

    def without_items(self, record: Record, texts: Collection[str]) -> State:
        lists = {kind: kind.of(self).without(texts) for kind in KINDS if record in kind.records}
        return self.with_values({**lists, BACKLOG: without_keys(self.track.backlog, texts)}) if texts else self

    def with_removed(self, record: Record, items: Sequence[str], time: str) -> State:
        """The items leave their lists and the backlog, and go to the record in this order."""
        return self.without_items(record, items).with_values({record: record.of(self).plus(items, time)})

    def held_items(self) -> list[str]:
        """All that a save can remove by name, without the other tracks."""
        return [*self.items_of(RETIRED), *self.track.backlog]

    def removed_among(self, texts: Collection[str]) -> set[str]:
        return self.track.completed.among(texts) | self.track.retired.among(texts)

    def searchable_items(self) -> set[Item]:
        found = set()
        for track, part in self.parts().items():
            found |= {Item(field.key, text, track) for field in KINDS for text in field.of(part)}
            found |= {Item(CHECKPOINTS.key, text, track) for text in part.track.checkpoints}
            found |= {Item(BACKLOG.key, text, track) for text in part.track.backlog}
            found |= {Item(field.key, field.of(part), track) for field in PROSE if field.of(part)}
        return found

    def conflicting_texts(self) -> list[tuple[str, str]]:
        """Each text of this track that lost a merge, after the noun for its field."""
        return [(NOUNS.get(key, key), text) for key, texts in self.conflicts.items() for text in texts]

    @property
    def latest_track(self) -> str:
        """The one last saved."""
        parts = self.parts()
        return max(parts, key=lambda track: parts[track].track.last_saved)

    @property
    def last_saved(self) -> str:
        """On any track. Where that is not recorded, the time of the last change."""
        return self.part(self.latest_track).track.last_saved or self.updated

    @property
    def has_only_notes(self) -> bool:
        """Whether nothing but hooks has written to it."""
        return not self.tracks and not any(field.of(self) for field in READING_ORDER if field is not FILES)

    @property
    def is_the_hooks_own(self) -> bool:
        """Whether hooks made it, and nobody has saved to it since."""
        return self.was_forced and self.has_only_notes and not self.track.last_saved

    @property
    def names(self) -> list[str]:
        """Today's name, then the former ones, latest first."""
        return [self.name, *reversed(self.former_names)]

    @property
    def name_keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    def with_names(self, name: str, former: Iterable[str]) -> State:
        """No spelling of today's name counts as a former one."""
        others = Items(old for old in former if name_key(old) != name_key(name))
        return self._replace(name=name, former_names=others)

    def with_links_of(self, other: State) -> State:
        return self.with_values({field: field.of(other) for field in LINKS})

    def renamed(self, name: str) -> State:
        return self.with_names(name, [*self.former_names, self.name])


def _replaced[Holder: NamedTuple](holder: Holder, values: Mapping[str, Any]) -> Holder:
    """`_replace` for dotted paths into nested tuples."""
    own: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for path, value in values.items():
        name, _, rest = path.partition(".")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            own[name] = value
    for name, inner in nested.items():
        own[name] = _replaced(getattr(holder, name), inner)
    return holder._replace(**own)


EMPTY = State()

_DONE = Option("--done", "complete an action or an issue", "Finished actions and resolved issues, by their text")
_RETIRE = Option(
    "--retire",
    "retire a rule, decision or fact, or give up an action or an issue",
    "Rules, decisions or facts that no longer hold, and abandoned actions or issues, by their text. "
    "When one replaces another, retire the old in the same call",
)
COMPLETED = Record("completed_actions", "track.completed", Verb.DONE, _DONE)
RETIRED = Record("retired_decisions", "track.retired", Verb.RETIRED, _RETIRE)
RECORDS = (RETIRED, COMPLETED)
RECORD_PARTS = tuple(part for record in RECORDS for part in (record.recent, record.older))

FOCUS_ORIGIN = Field[Origin]("focus_saved", "track.focus_origin", fields.ORIGIN)
SUMMARY_ORIGIN = Field[Origin]("summary_saved", "track.summary_origin", fields.ORIGIN)
PLAN_ORIGIN = Field[Origin]("plan_saved", "track.plan_origin", fields.ORIGIN)

_FOCUS = Option("--focus", "replace the current focus", "What is being worked on now")
FOCUS = Prose("current_focus", "track.focus", "focus", "Focus", _FOCUS, FOCUS_ORIGIN)

_SUMMARY = Option(
    "--summary", "replace the summary", "Where things stand. Overwrites the last: put nothing lasting here"
)
SUMMARY = Prose("conversation_summary", "track.summary", "summary", "Summary", _SUMMARY, SUMMARY_ORIGIN)

_RULE = Option(
    "--rule", "add a rule", "Add what must always be known: constraints, preferences, approaches that failed"
)
RULES = Kind("rules", "rules", "rule", "Rules", _RULE, (RETIRED,))

_DECISION = Option("--decision", "add a decision", "Add choices, each with its reason")
DECISIONS = Kind("technical_decisions", "decisions", "decision", "Decisions", _DECISION, (RETIRED,))

_FACT = Option("--fact", "add a fact", "Add lasting knowledge: people, characters, commands, figures")
FACTS = Kind("facts", "facts", "fact", "Facts", _FACT, (RETIRED,))

_ISSUE = Option("--issue", "add an open issue", "Add known problems, blockers and open questions")
ISSUES = Kind("open_issues", "issues", "issue", "Open issues", _ISSUE, RECORDS)

_FILE = Option("--file", "add a modified file", "Add paths")
FILES = Kind("files_modified", "track.files", "file", "Files", _FILE, records=())

_NEXT = Option(
    "--next", "add a next action", "The WHOLE remaining plan, in order; what you leave out goes to the backlog"
)
ACTIONS = Plan("next_actions", "track.actions", "action", "Next actions", _NEXT, RECORDS)

PROSE = (FOCUS, SUMMARY)
KINDS = (RULES, DECISIONS, FACTS, ISSUES, FILES, ACTIONS)
# An item is in only one of these. Sending it as a later one moves it there, and as an earlier one does not.
LADDER = (DECISIONS, FACTS, RULES)
ORIGINS: dict[Field[Any], Field[Origin]] = {FOCUS: FOCUS_ORIGIN, SUMMARY: SUMMARY_ORIGIN, ACTIONS: PLAN_ORIGIN}

NAME = Field[str]("project_name", "name", fields.TEXT)
UPDATED = Field[str]("last_updated", "updated", fields.TIME)
CONFLICTS = Field[Mapping[str, Items]]("conflicts", "conflicts", fields.LISTS_BY_KEY)
CONFLICT_ORIGINS = Field[Dated]("conflicts_saved", "conflict_origins", fields.DATED)
BACKLOG = Field[Dated]("dropped_actions", "track.backlog", fields.DATED)
CHECKPOINTS = Field[Items]("checkpoints", "track.checkpoints", fields.CHECKPOINT_LIST)
HANDOFF = Field[str]("handoff", "track.handoff", fields.TEXT)
ADDED_ON = Field[Dated]("added_on", "added_on", fields.DAYS)
FROM_CLOSED_TRACKS = Field[Dated]("from_closed_tracks", "from_closed_tracks", fields.DATED)
MARKS = tuple(Field[Items](name, name, fields.MARKS) for name in ("sent_again", "reworded", "disputed", "kept_apart"))
LINKS = tuple(
    Field[Dated](name, name, fields.DATED) for name in ("saved_from", "checked_links", "linked_to", "unlinked")
)

FIELDS: tuple[Field[Any], ...] = (
    *(NAME, *PROSE, *KINDS, UPDATED, Field("validation_bypassed", "was_forced", fields.FLAG)),
    *(CONFLICTS, CONFLICT_ORIGINS, *RECORD_PARTS, BACKLOG),
    Field("skipped", "track.skipped", fields.LIST),
    HANDOFF,
    Field("auto_save_trigger", "track.last_checkpoint.trigger", fields.TRIGGER),
    Field("auto_save_context", "track.last_checkpoint.context", fields.TEXT),
    Field("checkpoint_time", "track.last_checkpoint.time", fields.TIME_OR_TEXT),
    CHECKPOINTS,
    Field("last_saved", "track.last_saved", fields.LATEST_TIME),
    Field("code", "track.code", fields.ORIGIN),
    *(FOCUS_ORIGIN, SUMMARY_ORIGIN, PLAN_ORIGIN),
    Field("left_branches", "track.left_branches", fields.DATED),
    Field("forked_at", "track.forked_at", fields.COMMIT),
    Field("from_main", "track.from_main", fields.MARKS),
    Field("added_here", "track.added_here", fields.MARKS),
    Field("removed_here", "track.removed_here", fields.LIST),
    ADDED_ON,
    FROM_CLOSED_TRACKS,
    *MARKS,
    Field("closed_tracks", "closed_tracks", fields.DATED),
    *LINKS,
    Field("former_names", "former_names", fields.LIST),
    Field("archived", "is_archived", fields.FLAG),
    Field("deleted", "is_deleted", fields.FLAG),
    Field("moved_to_store", "moved_to", fields.MOVE),
    Field("store_arrivals", "arrivals", fields.DIGESTS),
)
# What each entry under this key holds.
TRACKS_KEY = "tracks"
TRACK_FIELDS = tuple(field for field in FIELDS if field.is_of_a_track or field in (CONFLICTS, CONFLICT_ORIGINS))

# As an export and the report show them.
READING_ORDER: tuple[Prose | Kind, ...] = (RULES, FOCUS, ACTIONS, ISSUES, SUMMARY, DECISIONS, FACTS, FILES)
NOUNS = {
    NAME.key: "name",
    TRACKS_KEY: "track",
    CHECKPOINTS.key: "checkpoint",
    BACKLOG.key: "backlog action",
    HANDOFF.key: "hand-off",
    **{field.key: field.noun for field in READING_ORDER},
}
