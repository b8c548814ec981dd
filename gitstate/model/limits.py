"""How much a state may hold."""

import json

from gitstate.errors import BadInput
from gitstate.model.state import DROPPED, EMPTY, KINDS, PROSE, RECORDS, State
from gitstate.model.state_file import dump, to_json

LONGEST_TEXT = 100_000
LARGEST_STATE = 5_000_000


def check_length(text: str, key: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"A text in {key} has {len(text):,} characters; the limit is {LONGEST_TEXT:,}.")


def too_large(size: int) -> BadInput:
    return BadInput(
        f"The state would hold {size:,} bytes; the limit is 5 MB ({LARGEST_STATE:,}). "
        "Retire decisions, complete actions or shorten the summary."
    )


def _size(state: State) -> int:
    """Records of removals are left out, because removing must always work."""
    return len(dump(state.with_values({field: field.of(EMPTY) for field in (*RECORDS, DROPPED)})))


def check_size(before: State, after: State) -> None:
    """Raises BadInput if the state grows past the limit."""
    # Indentation at most triples the compact form, which is much quicker to measure.
    is_near_the_limit = len(json.dumps(to_json(after))) * 3 > LARGEST_STATE
    if is_near_the_limit and _size(after) > max(LARGEST_STATE, _size(before)):
        raise too_large(_size(after))


def check_limits(state: State) -> None:
    """Raises BadInput for a whole state from outside that a save could not have made."""
    for field in PROSE:
        check_length(field.of(state), field.key)
    for kind in KINDS:
        check_length(max(kind.of(state), key=len, default=""), kind.key)
    check_size(EMPTY, state)
