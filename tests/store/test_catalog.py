"""The catalog is derived: losing it, or waiting for it, changes no answer."""

import random
import shutil

import pytest

from gitstate.store.catalog import items
from gitstate.store.indexer import projects
from tests.support import cli, git, in_the_catalog


@pytest.mark.parametrize("damage", ["delete", "garbage", "truncate"])
def test_losing_the_catalog_changes_no_answer(new_store, states, damage, monkeypatch):
    def answers(store):
        searches = [store.search(query, page=page) for query in ("cache", "step 3") for page in (1, 2)]
        return store.projects(), store.history("beta"), searches, store.load("beta", at="~3"), store.validate("alphas")

    store = new_store()
    for step in range(12):
        for name in ("alpha", "other"):
            store.save(name, current_focus=f"step {step}", technical_decisions=[f"cache {step} {n}" for n in range(6)])
    store.rename("alpha", "beta")
    before = answers(store)
    store.close()
    catalog = states / ".git/gitstate/catalog.db"
    content = catalog.read_bytes()
    catalog.unlink() if damage == "delete" else catalog.write_bytes(
        b"x" * 9000 if damage == "garbage" else content[:9000]
    )
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 5)
    assert answers(new_store()) == before


def test_a_cold_start_does_not_wait_for_history(new_store, states, monkeypatch):
    for step in range(8):
        new_store().save("p", current_focus=f"step {step}")
    shutil.rmtree(states / ".git/gitstate")
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 2)
    monkeypatch.setattr("gitstate.api.store._COMMITS_WORTH_WAITING_FOR", 2)
    store = new_store(wait_for_history=False)
    version = store.load("p").version
    assert store.save("p", next_actions=["findable"], base_version=version).committed
    assert not store.history("p").is_complete
    results = store.search("findable")
    assert results.hits and not results.is_complete
    store.upkeep()
    assert len(store.history("p").versions) == 9 and store.search("step").is_complete


def test_a_save_waits_for_the_history_that_its_base_version_needs(new_store, states, monkeypatch):
    for step in range(8):
        new_store().save("p", added_actions=[f"step {step}"])
    shutil.rmtree(states / ".git/gitstate")
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 2)
    (store := new_store()).load("p")
    store.save("p", next_actions=["new plan"], base_version="~1")
    assert set(store.load("p").next_actions) == {"new plan", "step 7"}


def test_merging_the_search_indexes_changes_no_answer(store, monkeypatch):
    monkeypatch.setattr(items, "_PAGES_A_STEP", 1)
    for step in range(30):
        store.save("p", current_focus=f"step {step} " + " ".join(f"w{step}x{n}" for n in range(200)))
        before = store.search("step w3x7")

    def pieces():
        return in_the_catalog(store.home, "SELECT count(DISTINCT segid) FROM past_terms_idx")[0][0]

    assert pieces() > 1
    store.upkeep()
    assert pieces() == 1 and store.search("step w3x7") == before and before.hits


@pytest.mark.parametrize("seed", range(3))
def test_taking_commits_back_leaves_what_a_rebuild_would(store, states, new_store, seed):
    chance = random.Random(seed)
    tables = {
        "commits": "*",
        "revisions": "*",
        "gone": "key",
        "items": "key, field, text, place, added, left_at, last_seen",
    }

    def indexed(each):
        each.upkeep()
        return [sorted(in_the_catalog(states, f"SELECT {tables[name]} FROM {name}"), key=repr) for name in tables]

    for _ in range(4):
        for _ in range(8):
            name = chance.choice("ab")
            store.save(
                name, current_focus=f"focus {chance.randrange(9)}", facts=[f"fact {chance.randrange(99)}"], force=True
            )
            if chance.random() < 0.15:
                store.delete(name)
            if chance.random() < 0.5:
                store.search("fact")
        git(states, "reset", "-q", "--hard", f"@~{chance.randrange(4)}")
        git(states, "commit", "-q", "--amend", "--allow-empty", "-m", "Mine")
        taken_back = indexed(store)
        shutil.rmtree(states / ".git/gitstate")
        assert taken_back == indexed(new_store())


def test_taking_a_merge_back_keeps_the_removal_that_it_repeated(pair):
    laptop, desktop = pair
    laptop.save("p", retired_decisions=["d"])
    laptop.sync()
    desktop.save("p", facts=["mine"])
    desktop.sync()
    desktop.search("d")
    git(desktop.home, "reset", "-q", "--hard", "@^2")
    assert desktop.search("d").hits == laptop.search("d").hits


def test_an_open_store_sees_what_another_process_changed_since_its_last_call(store):
    store.save("first", current_focus="a")
    assert (store.projects().total, store.validate("secondary").is_allowed) == (1, True)
    cli("save", "secondarys", "--focus", "b")
    cli("archive", "first")
    cli("save", "third", "--focus", "c")
    listing = store.projects()
    assert (listing.total, listing.archived, store.validate("secondary").is_allowed) == (2, 1, False)
