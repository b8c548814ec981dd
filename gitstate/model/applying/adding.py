"""The steps of a save that add."""

from collections.abc import Sequence

from gitstate.model.applying.edit import Edit
from gitstate.model.checkpoints import checkpoint_entry
from gitstate.model.fields import Kind, Prose
from gitstate.model.items import Items, without_keys
from gitstate.model.limits import LONGEST_REPEATED
from gitstate.model.removals import digest
from gitstate.model.state import ACTIONS, DECISIONS, FACTS, FILES, LADDER, MAIN, RECORDS, LastCheckpoint, State
from gitstate.text.spelling import canonical, one_spelling_each
from gitstate.text.wording import quoted, reopen_call, some

KEPT_FILES = 200
KEPT_CHECKPOINTS = 10
_KEPT_SKIPPED = 10
_KEPT_SENT_AGAIN = 30
# More than this many items sent again are a whole list, which says nothing about any one of them.
_MOST_SENT_AGAIN = 10
# Decisions and facts of fewer characters than this fit any briefing, so none needs to be preferred.
_ALWAYS_SHOWN = 2000


def replace(edit: Edit, field: Prose, text: str) -> None:
    """This also settles the field's conflict."""
    part, old = edit.part, field.of(edit.part)
    if old not in ("", text) and not edit.was_shown(field, old) and not edit.caller.is_person:
        edit.notes.append(f"Replaced a {field.key} that you had not seen: {quoted(old, 1000)}")
    edit.part = part.with_values({field: text})._replace(
        conflicts=without_keys(part.conflicts, [field.key]),
        conflict_origins=without_keys(part.conflict_origins, part.conflicts.get(field.key, ())),
    )
    edit.note_known(field, [text])


def touch_files(edit: Edit, paths: Sequence[str]) -> None:
    """A path keeps its place, so that sending it again changes nothing. The cap spares the paths just sent."""
    if paths:
        earlier = edit.items(FILES)
        latest_first = Items([*reversed(paths), *reversed(earlier)])
        edit.set(FILES, earlier.plus(paths).without(latest_first[max(KEPT_FILES, len(paths)) :]))


def add(edit: Edit, kind: Kind, texts: Sequence[str]) -> Items:
    """Add the items, less those that were removed. Returns those that were let in, as the state spells them."""
    if not texts:
        return Items()
    held = _held(edit, kind)
    removed = set() if edit.caller.is_person else _removed(edit, kind, [t for t in texts if canonical(t) not in held])
    admitted, new, resent = [], [], []
    for text in texts:
        if text in removed:
            edit.skipped.append(text)
            continue
        if canonical(text) not in held:
            held[canonical(text)] = kind, text
            new.append(text)
        holder, spelling = held[canonical(text)]
        if kind in LADDER and LADDER.index(holder) >= LADDER.index(kind):
            resent.append(spelling)
            admitted += [spelling] if holder is kind else []
        else:
            admitted.append(spelling)
    _put(edit, kind, admitted, new)
    if kind in (DECISIONS, FACTS):
        _mark_sent_again(edit, Items(resent).without(new))
    _confirm(edit, kind, resent if kind in LADDER else admitted)
    edit.note_known(kind, admitted + resent)
    return Items(admitted)


def _held(edit: Edit, kind: Kind) -> dict[str, tuple[Kind, str]]:
    """By canonical form, the items that a text sent as this kind may be already, each with its present kind."""
    backlog = edit.part.track.backlog if kind is ACTIONS else ()
    held = {canonical(text): (kind, text) for text in backlog}
    for each in LADDER if kind in LADDER else (kind,):
        held |= {canonical(text): (each, text) for text in edit.items(each)}
    return held


def _removed(edit: Edit, kind: Kind, texts: list[str]) -> set[str]:
    found = _among_removals(edit.before.part(edit.track_of(kind)), kind, texts)
    if edit.track_of(kind) != MAIN:
        # Each track can have its own "Run the tests". But the main track's is finished, and so is a closed track's.
        was_shown = edit.caller.was_shown
        seen = [text for text in texts if was_shown(MAIN, text) or was_shown(edit.caller.track, text)]
        found |= _among_removals(edit.before, kind, seen)
    return found


def _among_removals(part: State, kind: Kind, texts: list[str]) -> set[str]:
    # Format 2's digests know only one spelling, so the commonest other one is tried too.
    with_the_other_ending = {text[:-1] if text.endswith(".") else f"{text}.": text for text in texts}
    found = set()
    for record in kind.records:
        found |= record.of(part).among(texts)
        found.update(map(with_the_other_ending.__getitem__, record.of(part).among(with_the_other_ending)))
    return found


def _put(edit: Edit, kind: Kind, admitted: list[str], new: list[str]) -> None:
    for weaker in LADDER[: LADDER.index(kind)] if kind in LADDER else ():
        edit.set(weaker, edit.items(weaker).without(admitted))
    edit.set(kind, edit.items(kind).plus(admitted))
    edit.added.setdefault(kind, []).extend(new)
    if edit.caller.track and new and not kind.is_of_a_track:
        edit.set_track(added_here=edit.part.track.added_here.plus(list(map(digest, new))))


def _confirm(edit: Edit, kind: Kind, resent: list[str]) -> None:
    """An item that is sent again still holds, so it loses its labels. A dispute ends only if the caller has seen it."""
    state = edit.state
    if not state.disputed and not state.from_closed_tracks:
        return
    confirmed = set(map(digest, resent))
    lines = {name: " ".join(Items(line.split()).without(confirmed)) for name, line in state.from_closed_tracks.items()}
    judged = (digest(text) for text in resent if edit.caller.is_person or edit.was_shown(kind, text))
    edit.state = state._replace(disputed=state.disputed.without(judged), from_closed_tracks=lines)


def _mark_sent_again(edit: Edit, resent: Items) -> None:
    """The caller needed these and had not been shown them, so later briefings prefer them."""
    state = edit.state
    unseen = [text for text in resent.without(state.rules) if not edit.was_shown(DECISIONS, text)]
    if 0 < len(unseen) <= _MOST_SENT_AGAIN and sum(map(len, state.decisions + state.facts)) > _ALWAYS_SHOWN:
        marks = state.sent_again.plus(list(map(digest, unseen)))
        edit.state = state._replace(sent_again=Items(marks[-_KEPT_SENT_AGAIN:]))


def mention_skipped(edit: Edit) -> None:
    """The caller may not retry, so briefings repeat this until the next plan."""
    named_as_removed = {canonical(text) for record in RECORDS for text in edit.patch.removed.get(record, ())}
    skipped = one_spelling_each(text for text in edit.skipped if canonical(text) not in named_as_removed)
    if skipped:
        more = f" (and {len(skipped) - _KEPT_SKIPPED} more)" if len(skipped) > _KEPT_SKIPPED else ""
        call = reopen_call([text[:LONGEST_REPEATED] for text in skipped[:_KEPT_SKIPPED]])
        edit.notes.insert(0, f"Skipped, because already completed or retired{more}. Only if wanted again: {call}.")
    earlier = () if edit.patch.plan else edit.part.track.skipped
    waiting = one_spelling_each(
        [*earlier, *(text for text in skipped[:_KEPT_SKIPPED] if len(text) <= LONGEST_REPEATED)]
    )
    back = {canonical(text) for texts in edit.added.values() for text in texts}
    edit.set_track(skipped=Items([text for text in waiting if canonical(text) not in back][-_KEPT_SKIPPED:]))


def add_checkpoint(edit: Edit, trigger: str, context: str) -> None:
    if edit.removed_by_part:  # a hook's, whose reply nobody reads
        context += f"; taken to complete {some(edit.removed_by_part, 20, LONGEST_REPEATED)}"
    edit.set_track(last_checkpoint=LastCheckpoint(trigger, context, edit.now))
    if context:
        entries = edit.part.track.checkpoints.plus([checkpoint_entry(edit.now, trigger, context)])
        edit.set_track(checkpoints=Items(entries[-KEPT_CHECKPOINTS:]))
