"""Checking a new name."""

import shutil

import pytest

from gitstate.errors import BadInput, NotFound, SimilarName
from tests.support import assert_healthy, git


def test_validation_says_what_became_of_a_name(store, states):
    for name in ("orchard", "lighthouse", "telescope"):
        store.save(name, technical_decisions=["d"])
    store.rename("orchard", "grove")
    store.archive("lighthouse")
    store.delete("telescope")
    shutil.rmtree(states / ".git/gitstate")
    fates = [store.validate(name).matches[0].fate[:11] for name in ("orchards", "light-house", "telescope")]
    assert fates == ['now "grove"', "archived", "deleted on "]
    assert [project.name for project in store.projects().projects] == ["grove"]
    with pytest.raises(SimilarName, match="Restore"):
        store.save("telescope")
    with pytest.raises(NotFound, match="deleted"):
        store.load("telescope")
    store.restore("telescope", "~1")
    assert store.load("telescope").technical_decisions == ["d"]
    store.restore("telescope", "~1")
    assert store.save("telescope", force=True).committed and not store.load("telescope").technical_decisions
    assert_healthy(states)


def test_custom_rules(store, states):
    store.save("megacorp billing")
    store.save("parsers")
    assert not store.validate("megacorp").is_allowed and not store.validate("parser").is_allowed
    store.configure("ignore-words", "megacorp, other")
    assert store.validate("megacorp").is_allowed
    store.configure("threshold", "0.99")
    assert store.validate("parser").is_allowed
    git(states, "config", "gitstate.namePattern", "[a-z-]+")
    with pytest.raises(SimilarName, match="pattern"):
        store.save("Capitals")
    assert store.save("megacorp billing", current_focus="f").committed
    for setting, value in (("threshold", "2"), ("namePattern", "("), ("nothing", "1")):
        with pytest.raises(BadInput):
            store.configure(setting, value)
