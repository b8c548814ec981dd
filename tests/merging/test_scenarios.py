"""What a merge of two machines' commits gives, as a table. Each scenario runs with either machine merging.

Both machines start with `p`, which has the focus "start", the decision "d" and the actions "a" and "b".
"""

from operator import methodcaller as call

import pytest

from tests.support import assert_healthy, converge


def save(name, **fields):
    return call("save", name, **fields, force=True)


def decide(name, decision):
    return save(name, technical_decisions=[decision])


def project(focus="start", decisions=("d",), actions=("a", "b"), **other_keys):
    return {"current_focus": focus, "technical_decisions": [*decisions], "next_actions": [*actions], **other_keys}


def new_project(*decisions, **other_keys):
    return project("", decisions, (), **other_keys)


# What one machine does, what the other does later, and every project that both then have.
SCENARIOS = {
    "one side changed": ([], [decide("p", "e")], {"p": project(decisions="de")}),
    "different projects": (
        [decide("x", "1")],
        [decide("p", "e")],
        {"p": project(decisions="de"), "x": new_project("1")},
    ),
    "both add": ([decide("p", "1")], [decide("p", "2")], {"p": project(decisions="d12")}),
    "both add the same": ([decide("p", "e")], [decide("p", "e")], {"p": project(decisions="de")}),
    "each finishes an action": (
        [save("p", completed_actions=["a"])],
        [save("p", completed_actions=["b"])],
        {"p": project(actions="")},
    ),
    "a removal beats a resend": (
        [save("p", completed_actions=["a"])],
        [save("p", next_actions=["b", "a"])],
        {"p": project(actions="b")},
    ),
    "both set the focus": (
        [save("p", current_focus="early")],
        [save("p", current_focus="late")],
        {"p": project("late", conflicts={"current_focus": ["early"]})},
    ),
    "both create one project": ([decide("x", "1")], [decide("x", "2")], {"p": project(), "x": new_project("1", "2")}),
    "in two spellings": ([decide("X", "1")], [decide("x", "2")], {"p": project(), "X": new_project("1", "2")}),
    "an edit follows a rename": (
        [call("rename", "p", "q")],
        [decide("p", "e")],
        {"q": project(decisions="de", former_names=["p"])},
    ),
    "two renames": ([call("rename", "p", "q")], [call("rename", "p", "r")], {"q": project(former_names=["p", "r"])}),
    "an edit follows a merge": (
        [decide("x", "1"), call("merge", "p", "x")],
        [decide("p", "e")],
        {"x": project(decisions="d1e", former_names=["p"])},
    ),
    "a delete": ([call("delete", "p")], [decide("x", "1")], {"x": new_project("1")}),
    "both delete": ([call("delete", "p")], [call("delete", "p")], {}),
    "an edit beats a later delete": ([decide("p", "e")], [call("delete", "p")], {"p": project(decisions="de")}),
    "an archive and an edit": (
        [call("archive", "p")],
        [decide("p", "e")],
        {"p": project(decisions="de", archived=True)},
    ),
}
COMPARED = ("current_focus", "technical_decisions", "next_actions", "conflicts", "former_names", "archived")


@pytest.mark.parametrize("order", [1, -1], ids=["the later machine merges", "the earlier machine merges"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_merge(name, order, pair):
    *steps_by_machine, expected = SCENARIOS[name]
    for store, steps in zip(pair, steps_by_machine, strict=True):
        for step in steps:
            step(store)

    converge(*pair[::order])

    for store in pair:
        listed = store.projects().projects + store.projects(archived=True).projects
        found = {each.name: store.load(each.name).state for each in listed}
        assert {
            name: {key: state[key] for key in COMPARED if key in state} for name, state in found.items()
        } == expected
        assert_healthy(store.home)
