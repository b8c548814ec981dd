"""A project's state, and the table of its fields.

The table drives reading, writing, saving, merging, comparing, redacting, purging, search, the exports and the report.
docs/architecture.md lists the few other places that a new kind of item needs.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from gitstate.model import fields
from gitstate.model.fields import Field, Kind, Option, Plan, Prose, Record, Verb
from gitstate.model.items import NOTHING, Dated, Items, without_keys
from gitstate.model.names import name_key
from gitstate.model.removals import Removals
from gitstate.text.times import format_time, parse_time

_DROPPED_SECONDS = 7 * 86400


class LastCheckpoint(NamedTuple):
    trigger: str | None = None
    context: str | None = None
    time: str | None = None


class Track(NamedTuple):
    """A line of work: what is being done, and what comes next."""

    focus: str = ""
    summary: str = ""
    actions: Items = Items()
    dropped: Dated = NOTHING  # actions that a new plan left out
    completed: Removals = Removals()
    files: Items = Items()
    checkpoints: Items = Items()
    last_checkpoint: LastCheckpoint = LastCheckpoint()
    code: Mapping[str, str] = NOTHING  # the working repository's branch and commit
    handoff: str = ""

    def recently_dropped(self, now: str) -> dict[str, str]:
        oldest = format_time(max(0, (parse_time(now) or 0) - _DROPPED_SECONDS))
        return {action: time for action, time in self.dropped.items() if time >= oldest}


class Item(NamedTuple):
    """One text that a state holds, with the key of its field."""

    field: str
    text: str


class KeyOrder(tuple[str, ...]):
    """The order of a file's keys, kept so that no save moves a line. It is not content, so all orders are equal."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KeyOrder)


class State(NamedTuple):
    """All that a project holds at one version. It is immutable, so caches can share it."""

    name: str = ""
    former_names: Items = Items()  # those of projects merged in, then its own, oldest first
    updated: str = ""
    track: Track = Track()
    decisions: Items = Items()
    retired: Removals = Removals()
    conflicts: Mapping[str, Items] = NOTHING  # by key, the texts that lost a merge
    saved_from: Dated = NOTHING  # the folders that saves came from
    linked_to: Dated = NOTHING  # the folders linked by hand
    was_forced: bool = False  # whether it was created without a check of its name
    is_archived: bool = False
    is_deleted: bool = False
    unknown: Mapping[str, Any] = NOTHING  # the keys that are not in the table, as JSON
    key_order: KeyOrder = KeyOrder()

    def with_values(self, values: Mapping[Any, Any]) -> "State":
        """A copy with new values, given by field."""
        return _replaced(self, {field.path: value for field, value in values.items()})

    def with_track(self, **values: Any) -> "State":
        return self._replace(track=self.track._replace(**values))

    def has_same_content(self, other: "State") -> bool:
        return self._replace(updated=other.updated) == other

    def tidied(self) -> "State":
        """Without any record that a present item was removed or dropped."""
        values: dict[Field[Any], object] = {}
        for record in RECORDS:
            if present := record.of(self).among(self.items_of(record)):
                values[record] = record.of(self).without(present)
        if self.track.dropped:
            values[DROPPED] = without_keys(self.track.dropped, self.track.actions)
        return self.with_values(values) if values else self

    def items_of(self, record: Record) -> list[str]:
        """The present items that would go to a record if they were removed."""
        return [text for kind in KINDS if kind.record is record for text in kind.of(self)]

    def without_items(self, record: Record, texts: Collection[str]) -> "State":
        return self.with_values({kind: kind.of(self).without(texts) for kind in KINDS if kind.record is record})

    def searchable_items(self) -> set[Item]:
        listed = {Item(field.key, text) for field in (*KINDS, CHECKPOINTS) for text in field.of(self)}
        return listed | {Item(field.key, field.of(self)) for field in PROSE if field.of(self)}

    def conflicting_texts(self) -> list[tuple[str, str]]:
        """Each text that lost a merge, after the noun for its field."""
        return [(NOUNS.get(key, key), text) for key, texts in self.conflicts.items() for text in texts]

    @property
    def names(self) -> list[str]:
        """Today's name, then the former ones, latest first."""
        return [self.name, *reversed(self.former_names)]

    @property
    def name_keys(self) -> list[str]:
        return [name_key(name) for name in self.names]

    def with_names(self, name: str, former: Iterable[str]) -> "State":
        """No spelling of today's name counts as a former one."""
        others = Items(old for old in former if name_key(old) != name_key(name))
        return self._replace(name=name, former_names=others)

    def renamed(self, name: str) -> "State":
        return self.with_names(name, [*self.former_names, self.name])


_Holder = TypeVar("_Holder", bound=NamedTuple)


def _replaced(holder: _Holder, values: Mapping[str, Any]) -> _Holder:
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

_DONE = Option("--done", "complete an action", "Finished actions")
_RETIRE = Option("--retire", "retire a decision", "Reversed decisions")
COMPLETED = Record("completed_actions", "track.completed", Verb.DONE, _DONE)
RETIRED = Record("retired_decisions", "retired", Verb.RETIRED, _RETIRE)
RECORDS = (RETIRED, COMPLETED)
RECORD_PARTS = tuple(part for record in RECORDS for part in (record.recent, record.older))

_FOCUS = Option("--focus", "replace the current focus", "What is being worked on now")
FOCUS = Prose("current_focus", "track.focus", "focus", "Focus", _FOCUS)

_SUMMARY = Option("--summary", "replace the summary", "What a new thread must know; replaces the last")
SUMMARY = Prose("conversation_summary", "track.summary", "summary", "Summary", _SUMMARY)

_DECISION = Option("--decision", "add a decision", "Decisions to add, each with its reason")
DECISIONS = Kind("technical_decisions", "decisions", "decision", "Decisions", _DECISION, RETIRED)

_FILE = Option("--file", "add a modified file", "Paths to add")
FILES = Kind("files_modified", "track.files", "file", "Files", _FILE, record=None)

_NEXT = Option("--next", "add a next action", "The whole plan, in order; replaces the plan you saw")
ACTIONS = Plan("next_actions", "track.actions", "action", "Next actions", _NEXT, COMPLETED)

PROSE = (FOCUS, SUMMARY)
KINDS = (DECISIONS, FILES, ACTIONS)

NAME = Field[str]("project_name", "name", fields.TEXT)
UPDATED = Field[str]("last_updated", "updated", fields.TIME)
CONFLICTS = Field[Mapping[str, Items]]("conflicts", "conflicts", fields.LISTS_BY_KEY)
DROPPED = Field[Dated]("dropped_actions", "track.dropped", fields.DATED)
CHECKPOINTS = Field[Items]("checkpoints", "track.checkpoints", fields.CHECKPOINT_LIST)

FIELDS: tuple[Field[Any], ...] = (
    *(NAME, *PROSE, *KINDS, UPDATED, Field("validation_bypassed", "was_forced", fields.FLAG), CONFLICTS),
    *RECORD_PARTS,
    DROPPED,
    Field("handoff", "track.handoff", fields.TEXT),
    Field("auto_save_trigger", "track.last_checkpoint.trigger", fields.TRIGGER),
    Field("auto_save_context", "track.last_checkpoint.context", fields.TEXT),
    Field("checkpoint_time", "track.last_checkpoint.time", fields.TIME_OR_TEXT),
    CHECKPOINTS,
    Field("saved_from", "saved_from", fields.DATED),
    Field("code", "track.code", fields.CODE_POSITION),
    Field("linked_to", "linked_to", fields.DATED),
    Field("former_names", "former_names", fields.LIST),
    Field("archived", "is_archived", fields.FLAG),
    Field("deleted", "is_deleted", fields.FLAG),
)

# As an export and the report show them.
READING_ORDER: tuple[Prose | Kind, ...] = (FOCUS, ACTIONS, SUMMARY, *(kind for kind in KINDS if kind is not ACTIONS))
NOUNS = {NAME.key: "name", CHECKPOINTS.key: "checkpoint"} | {field.key: field.noun for field in READING_ORDER}
