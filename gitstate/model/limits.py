"""How much a state may hold."""

import json

from gitstate.errors import BadInput
from gitstate.model.json_values import dump_json
from gitstate.model.names import clean_name
from gitstate.model.state import CHECKPOINTS, EMPTY, KINDS, PROSE, State

LONGEST_TEXT = 100_000
LARGEST_STATE = 5_000_000
# A removed item that briefings mention is kept whole or not at all: a purge would miss a text that is cut in two.
LONGEST_REPEATED = 2000


def check_length(text: str, key: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"A text in {key} has {len(text):,} characters; the limit is {LONGEST_TEXT:,}.")


def too_large(size: int) -> BadInput:
    return BadInput(
        f"The state would hold {size:,} bytes; the limit is 5 MB ({LARGEST_STATE:,}). "
        "Retire rules, decisions or facts, complete actions or shorten the summary."
    )


def _sent(state: State) -> list[object]:
    """What counts. Records, marks and origins do not, because removing must always work."""
    parts = state.parts().values()
    texts = [field.of(part) for part in parts for field in (*PROSE, *KINDS, CHECKPOINTS)]
    return [*texts, *([*part.track.backlog, dict(part.unknown)] for part in parts)]


def _size(state: State) -> int:
    return len(dump_json(_sent(state)))


def check_size(before: State, after: State) -> None:
    """Raises BadInput if the state grows past the limit."""
    # Indentation at most triples the compact form, which is much quicker to measure.
    is_near_the_limit = len(json.dumps(_sent(after))) * 3 > LARGEST_STATE
    if is_near_the_limit and _size(after) > max(LARGEST_STATE, _size(before)):
        raise too_large(_size(after))


def check_limits(state: State) -> None:
    """Raises BadInput for a whole state from outside that a save could not have made."""
    for name, part in state.parts().items():
        if name:
            clean_name(name, "track")
        for field in PROSE:
            check_length(field.of(part), field.key)
        for kind in KINDS:
            check_length(max(kind.of(part), key=len, default=""), kind.key)
    check_size(EMPTY, state)
