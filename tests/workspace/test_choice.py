"""Which project is this folder's? One row for each scenario, over facts alone."""

from itertools import permutations

import pytest

from gitstate.workspace.choice import Candidate, Reason, choose


def p(**facts):
    return Candidate("p", **facts)


def rival(**facts):
    return Candidate("rival", **facts)


ELSEWHERE = {"has_other_links": True, "has_other_remote": True}
LATER = {"linked_at": "2027"}

# The candidates; then the reason for choosing `p`, or None if nothing is chosen.
SCENARIOS = {
    "no project": ([], None),
    "a clone": ([p(has_origin=True)], Reason.ORIGIN),
    "the same folder": ([p(has_path=True)], Reason.PATH),
    "a link by hand beats a later save": (
        [p(has_path=True, is_by_hand=True), rival(has_origin=True, **LATER)],
        Reason.BY_HAND,
    ),
    "the later link by hand": (
        [p(has_origin=True, is_by_hand=True, **LATER), rival(has_origin=True, is_by_hand=True)],
        Reason.BY_HAND,
    ),
    "the nearest link": ([p(has_origin=True), rival(distance=2, has_origin=True, is_by_hand=True)], Reason.ORIGIN),
    "a sure link beats a nearer guess": ([p(distance=2, has_origin=True), rival(has_commit=True)], Reason.ORIGIN),
    "another machine's hooks take nothing": (
        [p(has_origin=True), rival(has_origin=True, has_only_notes=True, **LATER)],
        Reason.ORIGIN,
    ),
    "nor does a copy set apart": (
        [p(has_origin=True), rival(has_origin=True, is_set_apart=True, **LATER)],
        Reason.ORIGIN,
    ),
    "unlinked": ([p(has_path=True, has_name=True, has_commit=True, was_unlinked=True)], None),
    "a new origin": ([p(has_path=True, has_lost_origin=True, has_commit=True, **ELSEWHERE)], Reason.COMMIT),
    "another clone at the same path": ([p(has_path=True, has_lost_origin=True, has_commit=False, **ELSEWHERE)], None),
    "even if that was linked by hand": ([p(has_path=True, is_by_hand=True, has_lost_origin=True, **ELSEWHERE)], None),
    "a new repository at the same path": ([p(has_path=True, has_commit=False)], Reason.ONLY_PATH),
    "until it is linked by hand": ([p(has_path=True, has_commit=False, is_by_hand=True)], Reason.BY_HAND),
    "a fork": ([p(has_name=True, shares_a_remote=True, has_other_checkout=True, **ELSEWHERE)], Reason.FORK),
    "a repository made from a template": ([p(shares_a_remote=True, **ELSEWHERE)], Reason.ONLY_REMOTE),
    "moved": ([p(has_name=True, has_commit=True, has_other_links=True)], Reason.COMMIT),
    "moved and renamed": ([p(has_commit=True, has_other_links=True)], Reason.ONLY_COMMIT),
    "copied": ([p(has_name=True, has_commit=True, has_other_checkout=True)], Reason.ONLY_COMMIT),
    "another client's api": ([p(has_name=True, has_commit=False, **ELSEWHERE)], None),
    "another folder of that name here": ([p(has_name=True, has_other_links=True, has_other_checkout=True)], None),
    "a folder of that name on another machine": ([p(has_name=True, has_other_links=True)], Reason.ONLY_NAME),
    "saved from Claude Desktop": ([p(has_name=True)], Reason.NAMESAKE),
    "the stronger guess": ([p(has_commit=True), rival(has_name=True, **LATER)], Reason.ONLY_COMMIT),
    "in a submodule": ([p(distance=3, has_origin=True, is_around_a_submodule=True)], Reason.SUPERPROJECT),
    "below a folder that was saved from": ([p(distance=1, has_path=True, is_a_plain_parent=True)], Reason.PATH),
    "below one with only notes": ([p(distance=1, has_path=True, is_a_plain_parent=True, has_only_notes=True)], None),
}
GUESSES = ("SUPERPROJECT", "ONLY_COMMIT", "ONLY_REMOTE", "ONLY_PATH", "NAMESAKE", "ONLY_NAME")


@pytest.mark.parametrize(("candidates", "reason"), SCENARIOS.values(), ids=SCENARIOS)
def test_the_choice(candidates, reason):
    for order in permutations(candidates):
        choice = choose(order)
        outcome = choice and (choice.candidate.project, choice.reason, choice.is_certain)
        assert outcome == (reason and ("p", reason, reason.name not in GUESSES))
