"""The few lines that recall adds to a prompt."""

from gitstate.model.marks import day_of
from gitstate.model.state import NOUNS, Item
from gitstate.projects.loading import Loaded
from gitstate.text.wording import one_line
from gitstate.views.briefing.labels import Labels

LONGEST_RECALL = 600
_OPENING = "gitstate: saved notes that may bear on this:"
_LONGEST_LABEL = 70


def recall_text(loaded: Loaded, items: list[Item]) -> str:
    state, labels = loaded.snapshot.state, Labels(loaded)
    lines, room = {}, LONGEST_RECALL - len(_OPENING)
    for done, item in enumerate(sorted(items, key=lambda item: len(item.text))):  # the longer get what is left
        facts = ", ".join(filter(None, (NOUNS[item.field], day_of(state, item.text))))
        label = one_line(labels.of_knowledge(item.text), _LONGEST_LABEL)
        start = f"\n- ({facts}{f' {label}' if label else ''}) "
        lines[item] = start + one_line(item.text, room // (len(items) - done) - len(start))
        room -= len(lines[item])
    return _OPENING + "".join(lines[item] for item in items)
