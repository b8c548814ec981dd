"""The step of a save that takes a briefing's labels off the items that a caller has copied from it."""

import re

from gitstate.model.marks import all_items
from gitstate.model.patch import Patch
from gitstate.model.state import State
from gitstate.text.spelling import canonical

# How each label in `views/briefing/labels.py` starts.
_LABELS = r' \[(?:may be over: |a save meant to replace |resembles (?:the retired )?"|from (?:the closed )?track )'


def without_labels(patch: Patch, state: State) -> Patch:
    """Only where what is left is an item, so that a user's own brackets stay."""
    if not any(text.endswith("]") for text in patch.texts()):
        return patch
    held = set(map(canonical, all_items(state)))

    def unlabelled(text: str, _argument: str) -> str:
        bare = re.split(_LABELS, text, maxsplit=1)[0] if text.endswith("]") else text
        return bare if canonical(bare) in held and canonical(text) not in held else text

    return patch.mapped(unlabelled)
