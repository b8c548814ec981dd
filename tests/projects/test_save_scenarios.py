"""What one save does, as a table. Every scenario starts from `START`, which its caller has loaded."""

from typing import NamedTuple

import pytest

from tests.support import TOKEN, commit_count, committed

FOCUS, PLAN, DECISIONS = "current_focus", "next_actions", "technical_decisions"
RULES, FACTS, ISSUES, BACKLOG = "rules", "facts", "open_issues", "dropped_actions"
DONE, RETIRE, ADD, REOPEN = "completed_actions", "retired_decisions", "added_actions", "reopen"
RULE = "Never touch the vendor folder"
START = {
    FOCUS: "login",
    PLAN: ["write tests", "write docs", "ship"],
    DECISIONS: ["use JWT"],
    RULES: [RULE],
    FACTS: [],
    ISSUES: ["CI is flaky"],
    "files_modified": ["a"],
}


class Scenario(NamedTuple):
    sent: dict
    changes: dict  # the fields of START that the save changes, with their new values
    note: str = ""  # part of the reply's notes; with none, there must be no note
    meanwhile: dict | None = None  # what another caller saves after this one's load
    loads_again: bool = False  # and sends that version as `base_version`


TESTS, DOCS, SHIP = START[PLAN]
SCENARIOS = {
    "nothing sent": Scenario({}, {}),
    "everything resent": Scenario(START, {}),
    "resent in another spelling": Scenario({DECISIONS: ["Use  jwt."], PLAN: ["Write tests.", DOCS, "SHIP"]}, {}),
    "blank texts": Scenario({FOCUS: " ", DECISIONS: [""]}, {}),
    "a new focus": Scenario({FOCUS: "signup"}, {FOCUS: "signup"}),
    "a decision is added": Scenario({DECISIONS: ["use Redis"]}, {DECISIONS: ["use JWT", "use Redis"]}),
    "a lookalike is kept and named": Scenario(
        {DECISIONS: ["do not use JWT"]}, {DECISIONS: ["use JWT", "do not use JWT"]}, 'resembles "use JWT"'
    ),
    "a decision becomes a rule": Scenario({RULES: ["Use JWT."]}, {DECISIONS: [], RULES: [RULE, "use JWT"]}),
    "a decision becomes a fact": Scenario({FACTS: ["use JWT"]}, {DECISIONS: [], FACTS: ["use JWT"]}),
    "resending never demotes": Scenario({DECISIONS: [RULE], FACTS: [RULE]}, {}),
    "a path is added once": Scenario({"files_modified": ["b", "./a", "b"]}, {"files_modified": ["a", "b"]}),
    "a plan replaces the one seen": Scenario({PLAN: [SHIP, "rest"]}, {PLAN: [SHIP, "rest"], BACKLOG: [TESTS, DOCS]}),
    "a plan takes from the backlog": Scenario(
        {PLAN: [SHIP, "Write docs."]},
        {PLAN: [SHIP, DOCS], BACKLOG: [TESTS]},
        meanwhile={PLAN: [SHIP]},
        loads_again=True,
    ),
    "an added action goes last": Scenario({ADD: ["rest"]}, {PLAN: [*START[PLAN], "rest"]}),
    "done by a fragment": Scenario({DONE: ["DOCS"]}, {PLAN: [TESTS, SHIP]}),
    "done in another word form": Scenario({DONE: ["writing the test"]}, {PLAN: [DOCS, SHIP]}),
    "done from the backlog": Scenario({DONE: [DOCS]}, {BACKLOG: [TESTS]}, meanwhile={PLAN: [SHIP]}, loads_again=True),
    "an ambiguous fragment": Scenario({DONE: ["write"]}, {}, "matches several items"),
    "a fragment starts at a word": Scenario({DONE: ["hip"]}, {}, "Not removed"),
    "no match gives the nearest": Scenario({DONE: ["publish the docs"]}, {}, f'The nearest: "{DOCS}"'),
    "an issue is resolved": Scenario({DONE: ["CI flaky"]}, {ISSUES: []}),
    "an issue and an action are given up": Scenario({RETIRE: ["flaky", SHIP]}, {ISSUES: [], PLAN: [TESTS, DOCS]}),
    "a decision is not completed": Scenario({DONE: ["use JWT"]}, {}, "Send it in retired_decisions"),
    "a rule resists a fragment": Scenario({RETIRE: ["vendor"]}, {}, f'only by its whole text, "{RULE}"'),
    "a rule leaves by its whole text": Scenario({RETIRE: [RULE.lower()]}, {RULES: []}),
    "done, though still in the plan sent": Scenario({PLAN: START[PLAN], DONE: [SHIP]}, {PLAN: [TESTS, DOCS]}),
    "a fragment spares the replacement": Scenario(
        {DECISIONS: ["cookies, not JWT"], RETIRE: ["JWT"]}, {DECISIONS: ["cookies, not JWT"]}
    ),
    "a secret": Scenario({FOCUS: f"use {TOKEN}"}, {FOCUS: "use [REDACTED GitHub token]"}, "Redacted"),
    "a wrong base_version": Scenario({FOCUS: "f", "base_version": "3.0"}, {FOCUS: "f"}, "base_version was ignored"),
    "another's action outlives a new plan": Scenario(
        {PLAN: ["mine"]}, {PLAN: ["mine", "theirs"], BACKLOG: START[PLAN]}, 'had not seen: "theirs"', {ADD: ["theirs"]}
    ),
    "unless it was seen": Scenario(
        {PLAN: ["mine"]}, {PLAN: ["mine"], BACKLOG: [*START[PLAN], "theirs"]}, "", {ADD: ["theirs"]}, loads_again=True
    ),
    "another's focus is quoted": Scenario({FOCUS: "mine"}, {FOCUS: "mine"}, '"theirs"', meanwhile={FOCUS: "theirs"}),
    "what others did is mentioned": Scenario(
        {}, {}, 'retired "use JWT"; replaced the focus with "theirs"', {FOCUS: "theirs", RETIRE: ["JWT"]}
    ),
    "what another finished stays finished": Scenario({PLAN: START[PLAN]}, {}, 'reopen=["ship"]', {DONE: [SHIP]}),
    "even if that was seen": Scenario({PLAN: START[PLAN]}, {}, "Skipped", {DONE: [SHIP]}, loads_again=True),
    "and in any spelling": Scenario({DECISIONS: ["Use JWT."]}, {}, "Skipped", {RETIRE: ["use JWT"]}),
    "a rewording of a retired item is named": Scenario(
        {FACTS: ["we use JWT tokens"]}, {FACTS: ["we use JWT tokens"]}, "was completed or retired", {RETIRE: ["JWT"]}
    ),
    "finished twice": Scenario({DONE: [SHIP]}, {}, 'completed "ship"', meanwhile={DONE: [SHIP]}),
    "reopened where it was": Scenario({REOPEN: ["docs"]}, {PLAN: START[PLAN]}, "", {DONE: [DOCS]}, loads_again=True),
    "a rule and an issue are reopened": Scenario(
        {REOPEN: [RULE, "flaky"]}, {RULES: [RULE], ISSUES: START[ISSUES]}, "", {RETIRE: [RULE], DONE: ["flaky"]}, True
    ),
    "reopened beside a plan that lacks it": Scenario(
        {REOPEN: [DOCS], PLAN: [SHIP, TESTS]}, {PLAN: [SHIP, TESTS, DOCS]}, "completed", {DONE: [DOCS]}
    ),
    "a reopen of several": Scenario({REOPEN: ["write"]}, {}, f'"{DOCS}"', {DONE: [TESTS, DOCS]}, loads_again=True),
    "a reopen of nothing": Scenario({REOPEN: ["ship it now"]}, {}, 'nearest: "ship"', {DONE: [SHIP]}, loads_again=True),
    "a reopen of a present item": Scenario({REOPEN: [SHIP, "JWT"]}, {}),
}


def _fields(states):
    state = committed(states, "p")
    return {key: state[key] for key in START} | {BACKLOG: list(state.get(BACKLOG, ()))}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_save(name, new_store, states):
    scenario, caller, other = SCENARIOS[name], new_store(), new_store()
    other.save("p", **START)
    caller.load("p")
    other.save("p", **scenario.meanwhile or {})
    base = {"base_version": caller.load("p").version} if scenario.loads_again else {}
    before, commits = _fields(states), commit_count(states)

    saved = caller.save("p", **scenario.sent, **base)

    after, notes = _fields(states), "\n".join(saved.notes)
    assert {key: after[key] for key in after if after[key] != before[key]} == scenario.changes
    labels_an_item = name in ("an ambiguous fragment", "no match gives the nearest")
    assert ("may be over" in other.briefing("p")) == labels_an_item
    is_for_briefings = "Skipped" in notes or labels_an_item
    assert commit_count(states) == (commits + 1 if scenario.changes or is_for_briefings else commits)
    assert scenario.note in notes and bool(scenario.note) == bool(notes)
