"""Which project is this folder's? One pure function decides, from the facts that `evidence` gathers."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from gitstate.text.wording import link_call, quoted


class Candidate(NamedTuple):
    """What is known about one project and one place around the folder."""

    project: str
    distance: int = 0  # of the place: 0 for the nearest
    is_a_plain_parent: bool = False
    is_around_a_submodule: bool = False

    # The project's link to the place.
    has_origin: bool = False
    has_path: bool = False
    has_lost_origin: bool = False  # the path had a remote when it was linked, and has another now
    is_by_hand: bool = False
    was_unlinked: bool = False
    linked_at: str = ""

    # Signs that it is the same repository all the same.
    has_name: bool = False
    shares_a_remote: bool = False  # one other than `origin`
    has_commit: bool | None = None  # one that the project was saved from; None if there is none to look for

    # The project's links to other repositories and folders.
    has_other_links: bool = False
    has_other_remote: bool = False
    has_other_checkout: bool = False  # on this machine

    has_only_notes: bool = False
    is_set_apart: bool = False  # a copy that a sync could not merge, which has the original's links

    @property
    def is_anothers(self) -> bool:
        """Whether it takes a link by hand to make it this folder's."""
        is_other_code = self.has_other_links and self.has_commit is False
        return self.was_unlinked or self.has_other_remote or self.has_other_checkout or is_other_code


class Reason(Enum):
    # These settle it.
    BY_HAND = "it was linked by hand"
    ORIGIN = "it is linked to this repository's origin"
    PATH = "it was linked by the first work in this folder"
    FORK = "the repository has the same name, and one of its other remotes is the project's"
    COMMIT = "the repository has the same path or name, and holds a commit that the project was saved from"
    # These only make it likely.
    SUPERPROJECT = "this is a submodule of that project's repository"
    ONLY_COMMIT = "this repository holds a commit that it was saved from"
    ONLY_REMOTE = "one of this repository's other remotes is that project's"
    ONLY_PATH = "it was saved from this path, but from commits that this repository lacks"
    NAMESAKE = "it has this folder's name, and no folder yet"
    ONLY_NAME = "it was saved from a folder with this name"
    ASIDE = "a save from this folder started it"


_CERTAIN = (Reason.BY_HAND, Reason.ORIGIN, Reason.PATH, Reason.FORK, Reason.COMMIT)


class Choice(NamedTuple):
    candidate: Candidate
    reason: Reason

    @property
    def is_certain(self) -> bool:
        return self.reason in _CERTAIN

    @property
    def suggestion(self) -> str:
        """For a choice that is only likely."""
        name = self.candidate.project
        return f"It may be {quoted(name)}: {self.reason.value}. If so, load it, and link it: {link_call(name)}."


def choose(candidates: Iterable[Candidate]) -> Choice | None:
    """The folder's project; failing that, the likeliest."""
    choices = [Choice(candidate, reason) for candidate in candidates if (reason := _reason_for(candidate))]
    return max(choices, key=_rank, default=None)


def _rank(choice: Choice) -> tuple[object, ...]:
    candidate = choice.candidate
    return (
        choice.is_certain,
        -candidate.distance if choice.is_certain else 0,
        choice.reason is Reason.BY_HAND,
        not candidate.is_set_apart,
        not candidate.has_only_notes,  # hooks on another machine may have made it before they knew of the real one
        -list(Reason).index(choice.reason),
        -candidate.distance,
        candidate.linked_at,
        candidate.project,
    )


def _reason_for(candidate: Candidate) -> Reason | None:
    if candidate.was_unlinked:
        return None
    certain = _certain_reason(candidate)
    if candidate.is_a_plain_parent:  # one edit in Documents must not claim all that is in it
        return certain if candidate.is_by_hand or not candidate.has_only_notes else None
    if candidate.is_around_a_submodule:
        return Reason.SUPERPROJECT if certain else None
    return certain or _likely_reason(candidate)


def _certain_reason(candidate: Candidate) -> Reason | None:
    has_unchanged_path = candidate.has_path and not candidate.has_lost_origin
    if candidate.is_by_hand and (candidate.has_origin or has_unchanged_path):
        return Reason.BY_HAND
    if candidate.has_origin:
        return Reason.ORIGIN
    if has_unchanged_path and candidate.has_commit is not False:
        return Reason.PATH
    if candidate.has_name and candidate.shares_a_remote:
        return Reason.FORK
    if (candidate.has_path or candidate.has_name) and candidate.has_commit and not candidate.has_other_checkout:
        return Reason.COMMIT
    return None


def _likely_reason(candidate: Candidate) -> Reason | None:
    if candidate.has_commit:
        return Reason.ONLY_COMMIT
    if candidate.shares_a_remote:
        return Reason.ONLY_REMOTE
    if candidate.has_other_remote or candidate.has_other_checkout:
        return None
    if candidate.has_path:
        return Reason.ONLY_PATH
    if candidate.has_name:
        return Reason.ONLY_NAME if candidate.has_other_links else Reason.NAMESAKE
    return None
