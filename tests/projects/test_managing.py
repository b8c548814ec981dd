"""Renaming, merging, deleting and restoring."""

import pytest

from gitstate.errors import BadInput
from tests.support import assert_healthy, converge


def test_a_rename_keeps_history_and_the_old_name(store, states):
    store.save("old", current_focus="before")
    store.save("taken")
    with pytest.raises(BadInput, match="belongs to"):
        store.rename("old", "TAKEN")
    store.rename("old", "new")
    assert store.save("old", current_focus="after").name == "new"
    assert store.load("new", at="~2").current_focus == "before"
    assert not (states / "old").exists() and len(list(states.glob("new/backup_*"))) == 3
    store.rename("new", "old")
    store.rename("old", "OLD")
    assert store.load("new").state["former_names"] == ["new"] and store.load("OLD", at="~4").current_focus == "before"
    assert_healthy(states)


@pytest.mark.parametrize("undo_through", ["alpha", "beta"])
def test_a_merge_keeps_everything_and_can_be_undone(store, states, undo_through):
    for name in ("alpha", "beta"):
        store.save(name, current_focus=f"{name} focus", technical_decisions=[name, "shared"], next_actions=[name])
    store.merge("alpha", "beta")
    merged = store.load("alpha")
    assert (merged.name, merged.technical_decisions) == ("beta", ["alpha", "shared", "beta"])
    assert merged.state["conflicts"] == {"current_focus": ["alpha focus"]}
    assert len(store.history("beta").versions) == 3
    assert store.load("alpha", at="~1").technical_decisions == ["alpha", "shared"]
    store.restore(undo_through, "~1")
    assert (store.load("alpha").name, store.load("alpha").next_actions) == ("alpha", ["alpha"])
    assert undo_through == "alpha" or store.load("beta").technical_decisions == ["beta", "shared"]
    assert_healthy(states)


def test_saves_ago_follow_the_targets_own_line(store):
    for name, focus in (("shop", "one"), ("blog", "early"), ("shop", "two"), ("blog", "late")):
        store.save(name, current_focus=focus)
    store.merge("blog", "shop")
    assert [store.load("shop", at=f"~{steps}").current_focus for steps in (1, 2)] == ["two", "one"]
    assert [version.name for version in store.history("shop").versions[1:3]] == ["blog", "shop"]
    store.restore("shop", "~1")
    assert store.load("blog").current_focus == "late"


@pytest.mark.parametrize("change", ["restore", "delete"])
def test_a_removal_outlives_a_restore_or_a_delete(store, change):
    first = store.save("p", current_focus="f").version
    store.save("p", next_actions=["done"])
    store.save("p", completed_actions=["done"])
    store.restore("p", first) if change == "restore" else store.delete("p")
    store.save("p", next_actions=["done", "open"], force=True)
    assert store.load("p").next_actions == ["open"]


def test_a_committed_hand_off_leaves_a_project_archived(store):
    store.configure("commitHandoff", "true")
    store.save("p")
    store.archive("p")
    store.keep_handoff("p", "reply", "bye", is_final=True)
    state = store.load("p").state
    assert state["archived"] and "bye" in state["handoff"]
    with pytest.raises(BadInput, match="summary or reply"):
        store.keep_handoff("p", "other", "bye")


@pytest.mark.parametrize("last_save", [{"technical_decisions": ["oops"]}, {"current_focus": "oops"}])
def test_undoing_a_save_after_a_sync_loses_no_other_machines_focus(pair, last_save):
    laptop, desktop = pair
    laptop.save("p", current_focus="laptop")
    desktop.save("p", current_focus="desktop")
    desktop.save("p", **last_save)
    converge(*pair)
    laptop.restore("p", "~1")
    state = laptop.load("p").state
    assert (state["current_focus"], state["technical_decisions"]) == ("desktop", ["d"])
    assert state["conflicts"] == {"current_focus": ["laptop"]}
