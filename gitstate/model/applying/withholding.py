"""What a compaction's save leaves out. A summary restates saved work in other words, and nobody reads the reply."""

from collections.abc import Callable, Sequence

from gitstate.model.applying import removing
from gitstate.model.applying.edit import Edit
from gitstate.model.fields import Kind
from gitstate.model.patch import Unsaved
from gitstate.model.state import ACTIONS, LADDER, RECORDS
from gitstate.text.likeness import WordIndex, contradicts, rewords
from gitstate.text.spelling import canonical
from gitstate.text.wording import quoted

# Each new action is compared with each of these.
_MOST_ACTIONS_COMPARED = 200


def withhold_lookalikes(edit: Edit) -> None:
    """Take out of the patch each addition that resembles a present item, other than one that the patch removes."""
    trial = Edit(edit.state, edit.patch, edit.caller, edit.now)
    for record in RECORDS:
        removing.remove(trial, record, edit.patch.removed.get(record, ()))
    added: dict[Kind, list[str]] = {}
    for kind, texts in edit.patch.added.items():
        present = [text for each in (LADDER if kind in LADDER else (kind,)) for text in trial.items(each)]
        spellings, twin_of = set(map(canonical, present)), _finder(kind, present)
        added[kind] = []
        for text in texts:
            if canonical(text) in spellings or not (twin := twin_of(text)):
                added[kind].append(text)
            else:
                note = Unsaved(f"The {kind.noun} {quoted(text, 1000)}, which resembles {quoted(twin, 120)}.")
                note.item, note.twin = text, twin
                edit.notes.append(note)
                added[kind] += [twin] if kind is ACTIONS else []  # so that a later step does not take its turn
    edit.patch = edit.patch._replace(added=added)


def _finder(kind: Kind, present: Sequence[str]) -> Callable[[str], str]:
    if kind is ACTIONS:
        return lambda text: next((old for old in present[:_MOST_ACTIONS_COMPARED] if rewords(text, old)), "")
    index = WordIndex(present)

    def is_news(text: str, position: int) -> bool:
        """Without it, the next thread would be told only what no longer holds."""
        return contradicts(text, present[position])

    return lambda text: next(
        (present[position] for position in index.resembling(text) if not is_news(text, position)), ""
    )
