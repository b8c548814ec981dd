"""Stores made with `git clone --depth`, `--filter` or `--shared`."""

import pytest

from gitstate.errors import StoreFailure
from tests.purge.test_purge import assert_erased
from tests.support import assert_healthy, bare, commit_count, converge, git

KINDS = ["--depth=1", "--depth=2", "--filter=blob:none", "--filter=tree:0"]


@pytest.fixture
def laptop(machine, origin):
    store = machine("laptop", origin)
    store.save("other", technical_decisions=["its own history"])
    store.save("p", current_focus="only in the past: marlin", next_actions=["Log in with swordfish", "Ship"])
    store.tag("p", "v1")
    store.save("acme", technical_decisions=["confidential"])
    for number in range(3):
        store.save("p", current_focus=f"step {number}")
    store.sync()
    git(origin, "config", "uploadpack.allowFilter", "true")
    return store


@pytest.fixture(params=KINDS)
def clone(request, laptop, origin, tmp_path, new_store):
    git(tmp_path, "clone", "-q", request.param, origin.as_uri(), "clone")
    return new_store(tmp_path / "clone")


@pytest.mark.parametrize("text", ["swordfish", "marlin"])
def test_a_purge_from_one_keeps_all_of_history(clone, laptop, origin, text):
    assert clone.plan_purge(text=text).projects == ["p"]
    clone.purge(text=text)
    assert commit_count(origin) == 7
    converge(laptop, clone)
    for store in (laptop, clone):
        assert_erased(store.home, text)
        assert len(store.history("p").versions) == 4 and store.load("p", at="v1").next_actions[1] == "Ship"


def test_one_receives_purges_and_keeps_its_own_saves(clone, laptop, origin):
    clone.save("p", completed_actions=["swordfish"], technical_decisions=["unpushed, swordfish again"])
    clone.save("new here")
    laptop.purge(text="swordfish")
    laptop.purge(project_name="acme")
    laptop.purge(text="marlin")
    converge(clone, laptop)
    for store in (laptop, clone):
        assert_erased(store.home, "swordfish", "marlin", "confidential")
        project = store.load("p")
        assert (project.next_actions, project.technical_decisions) == (["Ship"], ["unpushed, [PURGED] again"])
        assert len(store.history("p").versions) == 5 and store.projects().total == 3
    git(origin, "fsck", "--strict")


def test_moving_one_to_another_remote_takes_all_of_history(clone, tmp_path):
    clone.set_remote(str(moved := bare(tmp_path / "moved.git")))
    assert commit_count(moved) == 6
    git(moved, "fsck", "--strict")


def test_without_its_remote_one_is_not_purged_but_can_go_on(clone, tmp_path):
    clone.remove_remote()
    with pytest.raises(StoreFailure, match="shallow or partial"):
        clone.purge(text="swordfish")
    clone.set_remote(str(moved := bare(tmp_path / "moved.git")))
    assert clone.load("p").current_focus == "step 2"
    git(moved, "fsck", "--strict")
    assert_healthy(clone.home)


def test_history_that_git_adds_below_a_shallow_clone_is_seen(laptop, origin, tmp_path, new_store):
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), "clone")
    clone = new_store(tmp_path / "clone")
    assert len(clone.history("p").versions) == 1
    git(clone.home, "fetch", "-q", "--unshallow")
    assert len(clone.history("p").versions) == 4


def test_a_clone_that_borrows_its_objects_stops_doing_so(laptop, tmp_path, new_store):
    git(tmp_path, "clone", "-q", "--shared", laptop.home, "clone")
    (clone := new_store(tmp_path / "clone")).remove_remote()
    clone.purge(text="swordfish")
    assert_erased(clone.home, "swordfish")
