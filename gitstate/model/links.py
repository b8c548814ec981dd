"""A project's links to working folders.

A link names a folder by an identity: `host/path` of a remote, or `local:` and a hash of a path on one machine. For a
subfolder of a repository, `//` and its path follow.
"""

from collections.abc import Iterable, Sequence

from gitstate.model.items import without_keys
from gitstate.model.state import LINKS, State

LOCAL = "local:"
BY_SAVING, BY_HAND, UNLINKED = "saving", "hand", "unlinked"

# How a link was made or ended, and when.
type Link = tuple[str, str]


def with_subfolder(identity: str, subfolder: str) -> str:
    return f"{identity}//{subfolder}" if subfolder else identity


def split_identity(identity: str) -> tuple[str, str]:
    """The repository's identity, and the subfolder."""
    base, _, subfolder = identity.partition("//")
    return base, subfolder


def remotes_among(identities: Iterable[str]) -> set[str]:
    return {identity for identity in identities if not identity.startswith(LOCAL)}


def links_of(state: State) -> dict[str, Link]:
    """By identity. After a merge, a folder can be both linked and unlinked, and the later one holds."""
    links = {identity: (BY_SAVING, time) for identity, time in state.saved_from.items()}
    links |= {identity: (BY_HAND, time) for identity, time in state.linked_to.items()}
    for identity, time in state.unlinked.items():
        if identity not in links or links[identity][1] < time:
            links[identity] = UNLINKED, time
    return links


def linked_by_saving(state: State, identities: Sequence[str], now: str, *, is_new: bool) -> State:
    """`is_new` is false where the folder was the project's already, under other identities."""
    checked = {**state.checked_links, identities[0]: now} if is_new else state.checked_links
    return state._replace(saved_from={**state.saved_from, **dict.fromkeys(identities, now)}, checked_links=checked)


def linked_by_hand(state: State, identities: Sequence[str], now: str) -> State:
    return state._replace(
        linked_to={**state.linked_to, **dict.fromkeys(identities, now)},
        unlinked=without_keys(state.unlinked, identities),
    )


def without_links(state: State, identities: Iterable[str]) -> State:
    unwanted = list(identities)
    return state.with_values({field: without_keys(field.of(state), unwanted) for field in LINKS})


def unlinked(state: State, identities: Sequence[str], now: str) -> State:
    """It is recorded, so that no evidence links the folder again."""
    return without_links(state, identities)._replace(unlinked={**state.unlinked, **dict.fromkeys(identities, now)})
