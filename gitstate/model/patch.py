"""What a save means: a patch, applied to the current state in the light of what its caller had seen."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gitstate.errors import BadInput
from gitstate.model.fields import Field, Kind, Prose, Record
from gitstate.model.items import NOTHING, Items, without_keys
from gitstate.model.json_values import as_items, as_text
from gitstate.model.limits import LARGEST_STATE, check_length, too_large
from gitstate.model.redact import holds_secrets, redact
from gitstate.model.removals import Matcher, removal_key
from gitstate.model.state import (
    ACTIONS,
    COMPLETED,
    DECISIONS,
    DROPPED,
    EMPTY,
    FILES,
    KINDS,
    PROSE,
    RECORDS,
    LastCheckpoint,
    State,
)
from gitstate.model.three_way import merge_lists
from gitstate.model.triggers import DECISION, checkpoint_entry
from gitstate.text.wording import quoted, some

MOST_FRAGMENTS = 500
KEPT_FILES = 200
KEPT_CHECKPOINTS = 10
KEPT_DROPPED = 50


class Patch(NamedTuple):
    """One save. Whatever is empty leaves the state as it is."""

    prose: Mapping[Prose, str] = NOTHING
    added: Mapping[Kind, Sequence[str]] = NOTHING
    plan: Sequence[str] = ()  # the whole list of actions, in place of those that the caller saw
    removed: Mapping[Record, Sequence[str]] = NOTHING  # by exact text or by fragment
    dropped: Sequence[str] = ()  # actions given up, by exact text
    trigger: str = ""  # makes the save a checkpoint
    context: str = ""
    handoff: str = ""

    def _mapped(self, change: Callable[[str, str], str]) -> "Patch":
        """The patch trimmed, with each text changed. `change` also gets the name of the text's argument."""

        def one(text: str, argument: str) -> str:
            return change(as_text(text), argument)

        def each(texts: Sequence[str], argument: str) -> Items:
            return Items(change(text, argument) for text in as_items(texts))

        return Patch(
            {field: one(text, field.key) for field, text in self.prose.items() if text},
            {kind: each(texts, kind.adding_argument) for kind, texts in self.added.items() if texts},
            each(self.plan, ACTIONS.key),
            {record: each(texts, record.key) for record, texts in self.removed.items() if texts},
            each(self.dropped, DROPPED.key),
            one(self.trigger, "trigger"),
            one(self.context, "context"),
            one(self.handoff, "handoff"),
        )

    def texts(self) -> list[str]:
        lists = (self.prose.values(), *self.added.values(), self.plan, *self.removed.values(), self.dropped)
        return [text for text in chain(*lists, (self.trigger, self.context, self.handoff)) if text]

    def cleaned(self, secrets: list[str]) -> "Patch":
        """The patch trimmed and redacted. Each secret's kind is added to `secrets`. Raises BadInput past a limit."""

        def checked(text: str, argument: str) -> str:
            check_length(text, argument)
            return text

        patch = self._mapped(checked)
        texts = patch.texts()
        if (size := sum(map(len, texts))) > 2 * LARGEST_STATE:
            raise too_large(size)
        if patch.trigger and patch.context:  # they are stored side by side, so `password` labels what follows it
            patch = patch._replace(context=redact(patch.context, secrets, label=patch.trigger))
        return patch._mapped(lambda text, _: redact(text, secrets)) if holds_secrets(texts) else patch

    @property
    def only_removes(self) -> bool:
        return any(self.removed.values()) and not self._replace(removed=NOTHING).texts()


class Caller(NamedTuple):
    """What the author of a patch knows. It may drop or bring back only that."""

    seen: State = EMPTY
    # The state at an explicit `base_version`. The caller knows of the removals in it, and so may undo them.
    base: State = EMPTY
    is_person: bool = False

    def seen_after(self, patch: Patch) -> State:
        """What it has seen once its patch is accepted."""
        actions = Items(patch.plan or self.seen.track.actions).plus(patch.added.get(ACTIONS, ()))
        prose = {field: patch.prose.get(field) or field.of(self.seen) for field in PROSE}
        return EMPTY.with_values({**prose, ACTIONS: actions})


class NotRemoved(str):
    """A note that says that a removal matched no single item."""


def apply_patch(state: State, patch: Patch, caller: Caller, now: str) -> tuple[State, list[str]]:
    """The new state, and notes on what the caller should know beyond the changes themselves."""
    edit = _Edit(state, caller, now)
    for field, text in patch.prose.items():
        if text:
            edit.replace(field, text)
    sent = dict(patch.added)
    if patch.trigger == DECISION:
        sent[DECISIONS] = Items([*sent.get(DECISIONS, ()), patch.context])
    added_actions = sent.pop(ACTIONS, ())
    edit.touch_files(sent.pop(FILES, ()))
    for kind, texts in sent.items():
        edit.add(kind, texts)
    plan = edit.add(ACTIONS, patch.plan)
    sent_actions = plan.plus(edit.add(ACTIONS, added_actions))
    for record in RECORDS:
        if patch.removed.get(record):
            edit.remove(record, patch.removed[record])
    if plan:
        edit.replace_actions(caller.seen.track.actions, sent_actions)
    if patch.dropped:
        edit.replace_actions(patch.dropped, ())
    edit.mention_unseen_actions(sent_actions)
    if patch.handoff:
        edit.state = edit.state.with_track(handoff=patch.handoff)
    if patch.trigger:
        edit.add_checkpoint(patch.trigger, patch.context)
    return edit.state.tidied(), edit.notes


class _Edit:
    """The steps of one save. Each makes a new `state`, and may add to the `notes`."""

    def __init__(self, before: State, caller: Caller, now: str) -> None:
        self._before, self._caller, self._now = before, caller, now
        self.state = before
        self.notes: list[str] = []

    def set(self, field: Field[Any], value: object) -> None:
        self.state = self.state.with_values({field: value})

    def replace(self, field: Prose, text: str) -> None:
        """This also settles the field's conflict."""
        old = field.of(self.state)
        if old not in ("", text, field.of(self._caller.seen)) and not self._caller.is_person:
            self.notes.append(f"Replaced a {field.key} that you had not seen: {quoted(old, 1000)}")
        self.state = self.state._replace(conflicts=without_keys(self.state.conflicts, [field.key]))
        self.set(field, text)

    def touch_files(self, paths: Sequence[str]) -> None:
        """A path keeps its place, so that sending it again changes nothing. The cap spares the paths just sent."""
        if paths:
            earlier = self.state.track.files
            latest_first = Items([*reversed(paths), *reversed(earlier)])
            too_old = latest_first[max(KEPT_FILES, len(paths)) :]
            self.set(FILES, earlier.plus(paths).without(too_old))

    def add(self, kind: Kind, texts: Sequence[str]) -> Items:
        """Add the items, less those whose removal the caller does not know of. Returns those that were let in."""
        admitted = Items(texts)
        if admitted and kind.record and not self._caller.is_person:
            unknown = kind.record.of(self._before).unknown_to(kind.record.of(self._caller.base), admitted)
            if unknown:
                self.notes.append(
                    f"Skipped, already in {kind.record.key}: {some(unknown)}. "
                    "To bring one back, resend with this base_version."
                )
            admitted = admitted.without(unknown)
        if admitted:
            self.set(kind, kind.of(self.state).plus(admitted))
        return admitted

    def remove(self, record: Record, wanted: Sequence[str]) -> None:
        dropped = self._before.track.dropped if record is COMPLETED else NOTHING
        # A fragment never matches what the same save adds: "retire JWT, add 'Cookies instead of JWT'" is a usual call.
        matcher = Matcher(
            record.of(self.state),
            exact=[*self.state.items_of(record), *dropped],
            by_fragment=[*self._before.items_of(record), *dropped],
        )
        if matcher.count_fragments(wanted) > MOST_FRAGMENTS:  # each is compared with every item
            raise BadInput(
                f"Over {MOST_FRAGMENTS} texts in {record.key} are no item's exact text. Send exact texts, or fewer."
            )
        gone, fragments = [], []
        for text in wanted:
            match matcher.matches(text):
                case None:
                    continue
                case [item]:
                    gone.append(item)
                    if removal_key(item) != item and text != item:
                        # A long item is recorded only as a hash, which a repeat of this fragment would not match.
                        fragments.append(f"…{text}…")
                case []:
                    lists = " or ".join(kind.key for kind in KINDS if kind.record is record)
                    self.notes.append(NotRemoved(f"Not removed: nothing in {lists} matches {quoted(text)}."))
                case several:
                    cause = f"{quoted(text)} matches several items: {some(several, 5)}"
                    self.notes.append(NotRemoved(f"Not removed: {cause}. Send the exact text."))
        self.state = self.state.without_items(record, gone)
        self.set(record, record.of(self.state).plus(gone + fragments, self._now))
        if dropped:
            self.set(DROPPED, without_keys(dropped, gone))

    def replace_actions(self, replaced: Sequence[str], plan: Sequence[str]) -> None:
        """Put `plan` first, and drop those of `replaced` that it lacks. Other actions stay, after it."""
        current = self.state.track.actions
        present = set(current)
        actions = merge_lists(present.intersection(replaced), [text for text in plan if text in present], current)
        self.set(ACTIONS, actions)
        if left_out := current.without(actions):
            dropped = self.state.track.recently_dropped(self._now) | dict.fromkeys(left_out, self._now)
            self.set(DROPPED, dict(list(dropped.items())[-max(KEPT_DROPPED, len(left_out)) :]))

    def mention_unseen_actions(self, sent: Items) -> None:
        """Said on every save: once the caller sends this save's version back, they count as seen."""
        unseen = self.state.track.actions.without([*self._caller.seen.track.actions, *sent])
        if unseen and not self._caller.is_person:
            self.notes.append(f"Kept actions that you had not seen: {some(unseen, 20)}")

    def add_checkpoint(self, trigger: str, context: str) -> None:
        self.state = self.state.with_track(last_checkpoint=LastCheckpoint(trigger, context, self._now))
        if context:
            entries = self.state.track.checkpoints.plus([checkpoint_entry(self._now, trigger, context)])
            self.state = self.state.with_track(checkpoints=Items(entries[-KEPT_CHECKPOINTS:]))
