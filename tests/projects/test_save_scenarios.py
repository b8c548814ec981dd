"""What one save does, as a table. Every scenario starts from `START`, which its caller has loaded."""

from typing import NamedTuple

import pytest

from tests.support import TOKEN, commit_count, committed

FOCUS, PLAN, DECISIONS = "current_focus", "next_actions", "technical_decisions"
DONE, RETIRE, ADD = "completed_actions", "retired_decisions", "added_actions"
START = {FOCUS: "login", PLAN: ["write tests", "write docs", "ship"], DECISIONS: ["use JWT"], "files_modified": ["a"]}


class Scenario(NamedTuple):
    sent: dict
    changes: dict  # the fields of START that the save changes, with their new values
    note: str = ""  # part of the only note in the reply
    meanwhile: dict | None = None  # what another caller saves after this one's load
    loads_again: bool = False  # and sends that version as `base_version`


SCENARIOS = {
    "nothing sent": Scenario({}, {}),
    "everything resent": Scenario(START, {}),
    "blank texts": Scenario({FOCUS: " ", DECISIONS: [""]}, {}),
    "a new focus": Scenario({FOCUS: "signup"}, {FOCUS: "signup"}),
    "a decision is added": Scenario({DECISIONS: ["use Redis"]}, {DECISIONS: ["use JWT", "use Redis"]}),
    "a path is added once": Scenario({"files_modified": ["b", "a", "b"]}, {"files_modified": ["a", "b"]}),
    "a plan replaces the one seen": Scenario({PLAN: ["ship", "rest"]}, {PLAN: ["ship", "rest"]}),
    "an added action goes last": Scenario({ADD: ["rest"]}, {PLAN: [*START[PLAN], "rest"]}),
    "done by a fragment": Scenario({DONE: ["DOCS"]}, {PLAN: ["write tests", "ship"]}),
    "an ambiguous fragment": Scenario({DONE: ["write"]}, {}, "matches several items"),
    "a fragment of nothing": Scenario({RETIRE: ["Redis"]}, {}, "nothing in technical_decisions"),
    "done, though still in the plan sent": Scenario({PLAN: START[PLAN], DONE: ["ship"]}, {PLAN: START[PLAN][:2]}),
    "a fragment spares the replacement": Scenario(
        {DECISIONS: ["cookies, not JWT"], RETIRE: ["JWT"]}, {DECISIONS: ["cookies, not JWT"]}
    ),
    "a secret": Scenario({FOCUS: f"use {TOKEN}"}, {FOCUS: "use [REDACTED GitHub token]"}, "Redacted"),
    "another's action outlives a new plan": Scenario(
        {PLAN: ["mine"]}, {PLAN: ["mine", "theirs"]}, 'had not seen: "theirs"', meanwhile={ADD: ["theirs"]}
    ),
    "unless it was seen": Scenario({PLAN: ["mine"]}, {PLAN: ["mine"]}, meanwhile={ADD: ["theirs"]}, loads_again=True),
    "another's focus is quoted": Scenario({FOCUS: "mine"}, {FOCUS: "mine"}, '"theirs"', meanwhile={FOCUS: "theirs"}),
    "what another finished stays finished": Scenario({PLAN: START[PLAN]}, {}, "Skipped", meanwhile={DONE: ["ship"]}),
    "unless that was seen": Scenario(
        {PLAN: START[PLAN]}, {PLAN: START[PLAN]}, meanwhile={DONE: ["ship"]}, loads_again=True
    ),
    "finished twice": Scenario({DONE: ["ship"]}, {}, meanwhile={DONE: ["ship"]}),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_save(name, new_store, states):
    scenario, caller, other = SCENARIOS[name], new_store(), new_store()
    other.save("p", **START)
    caller.load("p")
    other.save("p", **scenario.meanwhile or {})
    base_version = caller.load("p").version if scenario.loads_again else None
    before, commits = committed(states, "p"), commit_count(states)

    saved = caller.save("p", **scenario.sent, base_version=base_version)

    after = committed(states, "p")
    assert {key: after[key] for key in START if after[key] != before[key]} == scenario.changes
    assert commit_count(states) == (commits + 1 if scenario.changes else commits)
    assert [scenario.note in note for note in saved.notes] == ([True] if scenario.note else [])
