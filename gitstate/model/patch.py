"""What a save means: a patch, applied to the current state in the light of what its caller had seen."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gitstate.errors import BadInput
from gitstate.model.merge import merge_lists
from gitstate.model.redact import holds_secrets, redact
from gitstate.model.removals import Removals, removal_key
from gitstate.model.state import (
    ACTIONS,
    CHECKPOINTS,
    CONFLICTS,
    DECISIONS,
    DROPPED,
    EMPTY,
    FILES,
    FOCUS,
    HANDOFF,
    LISTS,
    REMOVAL_KEYS,
    REMOVALS,
    SUMMARY,
    TEXTS,
    State,
    as_items,
    as_text,
    dump,
    texts_in,
    tidy,
    unique,
    without,
)
from gitstate.model.text import one_line, quoted, some
from gitstate.model.times import format_time, minute, parse_time

LONGEST_TEXT = 100_000
LARGEST_STATE = 5_000_000
MOST_FRAGMENTS = 500
KEPT_FILES = 200
KEPT_CHECKPOINTS = 10
KEPT_DROPPED = 50
DROPPED_SECONDS = 7 * 86400


class Patch(NamedTuple):
    """One save. Whatever is empty leaves its field as it is."""

    current_focus: str = ""
    conversation_summary: str = ""
    technical_decisions: Sequence[str] = ()
    files_modified: Sequence[str] = ()
    next_actions: Sequence[str] = ()
    added_actions: Sequence[str] = ()
    completed_actions: Sequence[str] = ()
    retired_decisions: Sequence[str] = ()
    trigger: str = ""
    context: str = ""
    handoff: str = ""
    dropped_actions: Sequence[str] = ()  # by exact text

    def cleaned(self, secrets: list[str]) -> "Patch":
        """The patch trimmed and redacted. Raises BadInput past a limit."""
        fields = {
            name: as_text(value) if self._field_defaults[name] == "" else as_items(value)
            for name, value in self._asdict().items()
        }
        texts = []
        for name, value in fields.items():
            for text in [value] if isinstance(value, str) else value:
                texts.append(text)
                _check_length(text, name)
        if (size := sum(map(len, texts))) > 2 * LARGEST_STATE:
            raise _too_large(size)
        if self.trigger and self.context:  # they are stored together, where the first can be the label of the second
            fields["context"] = redact(as_text(self.context), secrets, label=as_text(self.trigger))
        if not holds_secrets(texts):
            return Patch._make(fields.values())
        return Patch._make(
            redact(value, secrets) if isinstance(value, str) else unique(redact(text, secrets) for text in value)
            for value in fields.values()
        )


class Caller(NamedTuple):
    """What the author of a patch knows. It may drop or bring back only that."""

    seen: State = EMPTY
    # The state at an explicit `base_version`: removals in it are known to the caller, who may undo them.
    base: State = EMPTY
    is_person: bool = False

    def after(self, patch: Patch) -> State:
        """What it has seen once its patch is accepted."""
        plan = patch.next_actions or self.seen[ACTIONS]
        return {
            FOCUS: patch.current_focus or self.seen[FOCUS],
            SUMMARY: patch.conversation_summary or self.seen[SUMMARY],
            ACTIONS: unique([*plan, *patch.added_actions]),
        }


def _check_length(text: str, field: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"A text in {field} has {len(text):,} characters; the limit is {LONGEST_TEXT:,}.")


def check_limits(state: State) -> None:
    """Raises BadInput for a whole state from outside that a save could not have made."""
    for field in (*TEXTS, *LISTS):
        for text in texts_in(state[field]):
            _check_length(text, field)
    check_size(EMPTY, state)


def _too_large(size: int) -> BadInput:
    return BadInput(
        f"The state would hold {size:,} bytes; the limit is 5 MB ({LARGEST_STATE:,}). "
        "Retire decisions, complete actions or shorten the summary."
    )


def check_size(before: State, after: State) -> None:
    """Raises BadInput if the state grows past the limit. Records of removals are free: removing must always work."""

    def size(state: State) -> int:
        return len(dump(without(state, *REMOVAL_KEYS, DROPPED)))

    # Indentation at most triples the compact form, which is much quicker to measure.
    if len(json.dumps(after)) * 3 > LARGEST_STATE and size(after) > max(LARGEST_STATE, size(before)):
        raise _too_large(size(after))


def recently_dropped(state: State, now: str) -> dict[str, str]:
    oldest = format_time(max(0, (parse_time(now) or 0) - DROPPED_SECONDS))
    return {action: when for action, when in state.get(DROPPED, {}).items() if when >= oldest}


def apply_patch(state: State, patch: Patch, caller: Caller, now: str) -> tuple[State, list[str]]:
    """The new state, and what the caller should be told beyond the changes themselves."""
    notes: list[str] = []
    new = dict(state)
    for field, text in ((FOCUS, patch.current_focus), (SUMMARY, patch.conversation_summary)):
        if text:
            if state[field] not in ("", text, caller.seen[field]) and not caller.is_person:
                notes.append(f"Replaced a {field} that you had not seen: {quoted(state[field], 1000)}")
            new[field] = text
            new[CONFLICTS] = without(new.get(CONFLICTS, {}), field)

    decided = [patch.context] if patch.trigger == "decision" else []
    decisions = _admitted(state, DECISIONS, unique([*patch.technical_decisions, *decided]), caller, notes)
    new[DECISIONS] = unique(state[DECISIONS] + decisions)
    new[FILES] = _latest_files(state[FILES], patch.files_modified)

    plan = _admitted(state, ACTIONS, patch.next_actions, caller, notes)
    added = _admitted(state, ACTIONS, patch.added_actions, caller, notes)
    new[ACTIONS] = unique(state[ACTIONS] + plan + added)
    _remove(new, state, DECISIONS, patch.retired_decisions, now, notes)
    _remove(new, state, ACTIONS, patch.completed_actions, now, notes)
    if plan:
        _follow_plan(new, plan + added, caller.seen[ACTIONS], now)
    if patch.dropped_actions:
        _follow_plan(new, [], list(patch.dropped_actions), now)
    known = {*caller.seen[ACTIONS], *plan, *added}
    unseen = [action for action in new[ACTIONS] if action not in known]
    # Said on every save, because the version in the reply will count as having seen them.
    if unseen and not caller.is_person:
        notes.append(f"Kept actions that you had not seen: {some(unseen, 20)}")

    if patch.handoff:
        new[HANDOFF] = patch.handoff
    if patch.trigger:
        new |= {"auto_save_trigger": patch.trigger, "auto_save_context": patch.context, "checkpoint_time": now}
        if patch.context:
            entry = f"{minute(now)} {one_line(patch.trigger, 40)}: {patch.context}"
            new[CHECKPOINTS] = unique([*state.get(CHECKPOINTS, []), entry])[-KEPT_CHECKPOINTS:]
    return tidy(new), notes


def _latest_files(files: list[str], touched: Sequence[str]) -> list[str]:
    """A path keeps its place, so that sending it again changes nothing. The cap spares the paths just sent."""
    merged = unique([*files, *touched])
    if not touched or len(merged) <= KEPT_FILES:
        return merged
    kept = set(unique([*reversed(touched), *reversed(files)])[: max(KEPT_FILES, len(touched))])
    return [path for path in merged if path in kept]


def _admitted(state: State, field: str, items: Sequence[str], caller: Caller, notes: list[str]) -> list[str]:
    """The items, less those whose removal the caller does not know of."""
    record = REMOVALS[field]
    removed, known = Removals.of(state, record), Removals.of(caller.base, record)
    if caller.is_person:
        return list(items)
    gone = removed.among(items)
    # An item can be removed twice; the time tells which removal the caller saw.
    seen = {
        item
        for item in known.among(gone)
        if removed.recent.get(key := removal_key(item)) in (None, known.recent.get(key))
    }
    stale = [item for item in items if item in gone and item not in seen]
    if stale:
        notes.append(f"Skipped, already in {record}: {some(stale)}. To bring one back, resend with this base_version.")
    skipped = set(stale)
    return [item for item in items if item not in skipped]


def _remove(new: State, old: State, field: str, wanted: Sequence[str], now: str, notes: list[str]) -> None:
    if not wanted:
        return
    record = REMOVALS[field]
    removals = Removals.of(new, record)
    repeated, gone, fragments = removals.among(wanted), [], []
    dropped = old.get(DROPPED, {}) if field == ACTIONS else {}
    exact = {*new[field], *dropped}
    # A fragment never matches what the same save adds: "retire JWT, add 'Cookies instead of JWT'" is the usual call.
    folded = {item: item.casefold() for item in (*old[field], *dropped)}
    if len(set(wanted) - exact - repeated) > MOST_FRAGMENTS:  # each is compared with every item
        raise BadInput(f"Over {MOST_FRAGMENTS} texts in {record} are no item's exact text. Send exact texts, or fewer.")
    for text in wanted:
        if text in exact:
            matches = [text]
        elif text in repeated:
            continue
        else:
            fragment = text.casefold()
            matches = [item for item, lowered in folded.items() if fragment in lowered]
            # Had the fragment removed something before, this may be a repeat of that call, and must do nothing.
            earlier = [item for item in removals.recent if fragment in item.casefold()]
            if earlier and not matches:
                continue
            matches = [item for item in matches if folded[item] == fragment] or matches + earlier
        if len(matches) == 1:
            gone.append(matches[0])
            if removal_key(matches[0]) != matches[0] and text != matches[0]:
                fragments.append(f"…{text}…")  # a long item leaves only its hash, which a repeat would not match
        elif matches:
            notes.append(f"Not removed: {quoted(text)} matches several items: {some(matches, 5)}. Send the exact text.")
        else:
            notes.append(f"Not removed: nothing in {field} matches {quoted(text)}.")
    new[field] = merge_lists(gone, new[field], [])
    new |= (
        removals._replace(recent=removals.recent | dict.fromkeys(map(removal_key, gone + fragments), now))
        .folded()
        .as_fields(record)
    )
    if dropped:
        new[DROPPED] = without(dropped, *gone)


def _follow_plan(new: State, plan: list[str], seen: list[str], now: str) -> None:
    current = new[ACTIONS]
    present = set(current)
    new[ACTIONS] = merge_lists(present.intersection(seen), [action for action in plan if action in present], current)
    kept = set(new[ACTIONS])
    if dropped := [action for action in current if action not in kept]:
        record = recently_dropped(new, now) | dict.fromkeys(dropped, now)
        new[DROPPED] = dict(list(record.items())[-max(KEPT_DROPPED, len(dropped)) :])
