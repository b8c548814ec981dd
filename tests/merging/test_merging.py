"""What two machines end up with, in cases too involved for the table of scenarios."""

import json
import os
from pathlib import Path

import pytest

from tests.support import assert_healthy, committed, converge, edit, git


def test_hostile_content_stays_out_and_stops_nothing(pair, origin, tmp_path):
    laptop, desktop = pair
    desktop.save("p", technical_decisions=["last good"])
    desktop.save("fine", current_focus="arrives")
    desktop.sync()

    def blob(data):
        return git(origin, "hash-object", "-w", "--stdin", input=data)

    def tree(*entries):
        raw = b"".join(
            b"%s %s\0%s" % (mode, name, bytes.fromhex(oid))
            for mode, name, oid in sorted(entries, key=lambda entry: entry[1])
        )
        return git(origin, "hash-object", "-w", "-t", "tree", "--literally", "--stdin", input=raw)

    def project(name, data, mode=b"100644"):
        return b"40000", name, tree((mode, b"current_state.json", blob(data)))

    outside = str(tmp_path / "outside").encode()
    root = tree(
        *(project(name, b"{}") for name in (b"..", b".git", b".GIT", b"a:b")),
        project(b"p", b'{"cut off'),
        project(b"huge", json.dumps({"current_focus": "x" * 26_000_000}).encode()),
        project(b"linked", outside, b"120000"),
        (b"120000", b"link", blob(outside)),
        (b"100644", b"../outside", blob(b"x")),
        (b"40000", b"fine", git(origin, "rev-parse", "main:fine")),
    )
    git(origin, "update-ref", "refs/heads/main", git(origin, "commit-tree", "-p", "main", "-m", "Hostile", root))
    before = set(os.listdir(tmp_path))
    assert len(laptop.sync().notes) == 8
    assert set(os.listdir(tmp_path)) == before and not Path(laptop.home, ".git/current_state.json").exists()
    assert sorted(os.listdir(laptop.home)) == [".git", "a%3Ab", "fine", "p"]
    assert laptop.load("p").technical_decisions == ["d", "last good"]
    assert git(laptop.home, "status", "--porcelain") == ""
    converge(laptop, desktop)


def test_a_file_never_displaces_a_project(pair):
    laptop, desktop = pair
    laptop.save("notes", current_focus="kept")
    Path(desktop.home, "notes").write_text("a file")
    git(desktop.home, "add", "-A")
    git(desktop.home, "commit", "-qm", "Notes")
    converge(desktop, laptop)
    assert [store.load("notes").current_focus for store in pair] == ["kept"] * 2
    assert_healthy(desktop.home)


def test_a_newer_format_on_the_remote_is_never_rewritten(pair):
    laptop, desktop = pair
    edit(desktop.home, "p", version="3.0")
    git(desktop.home, "commit", "-qam", "From a later release")
    desktop.sync()
    laptop.save("p", technical_decisions=["mine"])
    laptop.sync()
    assert committed(laptop.home, "p")["version"] == "3.0"
    assert "mine" in laptop.load(laptop.search("mine").hits[0].project).technical_decisions


def test_edits_follow_renames_and_beat_deletes(pair):
    laptop, desktop = pair
    laptop.rename("p", "q")
    desktop.save("p", technical_decisions=["during the rename"])
    converge(*pair)
    assert (desktop.load("p").name, desktop.projects().total) == ("q", 1)
    laptop.save("q", technical_decisions=["before the delete"])
    laptop.delete("q")
    desktop.save("q", completed_actions=["a"])
    converge(*pair)
    assert laptop.load("q").technical_decisions == ["d", "during the rename", "before the delete"]
    assert laptop.load("q").next_actions == ["b"]
    desktop.delete("q")
    converge(*pair)
    assert not laptop.projects().total and not Path(laptop.home, "q").exists()


def test_a_deliberate_return_survives_the_other_side_folding_its_removal(pair):
    laptop, desktop = pair
    laptop.save("p", completed_actions=["a"])
    converge(*pair)
    laptop.save("p", reopen=["a"])
    many = [f"action {number}" for number in range(60)]
    laptop.save("p", added_actions=many[:1])
    desktop.save("p", added_actions=many, completed_actions=many)
    converge(*pair)
    assert desktop.load("p").next_actions == ["a", "b"]


def test_an_action_finished_a_second_time_stays_finished(pair):
    laptop, desktop = pair
    version = laptop.save("p", completed_actions=["a"]).version
    converge(*pair)
    for store in pair:
        assert store.save("p", added_actions=["a"], base_version=version).committed
    laptop.save("p", completed_actions=["a"])
    converge(*pair)
    assert desktop.load("p").next_actions == ["b"]


def test_a_revived_project_has_its_last_version_when_the_delete_came_through_a_merge(pair):
    laptop, desktop = pair
    desktop.save("unrelated")
    desktop.sync()
    laptop.save("p", technical_decisions=["last"], completed_actions=["a"])
    laptop.delete("p")
    laptop.sync()
    desktop.save("p", files_modified=["edit"])
    converge(desktop, laptop)
    assert (laptop.load("p").technical_decisions, laptop.load("p").next_actions) == (["d", "last"], ["b"])


def test_an_editor_left_open_does_not_undo_what_a_sync_brought(pair):
    laptop, desktop = pair
    desktop.save("p", technical_decisions=["desktop"], completed_actions=["a"])
    desktop.sync()
    laptop.save("p", files_modified=["x"])
    buffer = committed(laptop.home, "p")
    laptop.sync()
    edit(laptop.home, "p", **buffer | {"current_focus": "typed"})
    project = laptop.load("p")
    assert (project.current_focus, project.technical_decisions, project.next_actions) == (
        "typed",
        ["d", "desktop"],
        ["b"],
    )


def test_the_users_own_pull_merges_by_item(pair):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["laptop"], completed_actions=["a"])
    desktop.save("p", technical_decisions=["desktop"], completed_actions=["b"])
    for store in pair:
        store.save("new", technical_decisions=[store.home])
    laptop.sync()
    git(desktop.home, "pull", "--no-edit")
    git(desktop.home, "push")
    assert (desktop.load("p").technical_decisions, desktop.load("p").next_actions) == (["d", "laptop", "desktop"], [])
    assert len(desktop.load("new").technical_decisions) == 2 and not desktop.status().unpushed


def test_criss_cross_histories(pair):
    laptop, desktop = pair
    for store, name in zip(pair, ("laptop", "desktop"), strict=True):
        store.save("p", technical_decisions=[name])
    for store, other in (pair, pair[::-1]):
        git(store.home, "fetch", other.home, "main")
    for store, other in (pair, pair[::-1]):
        git(store.home, "merge", "-m", f"Merge {other.home}", "FETCH_HEAD")
    edit(laptop.home, "p", technical_decisions=["d", "laptop"])
    edit(desktop.home, "p", technical_decisions=["d", "desktop", "new"])
    converge(*pair)
    assert laptop.load("p").technical_decisions == ["d", "new"]


def test_unknown_keys_merge_by_entry_or_show_a_conflict(pair):
    laptop, desktop = pair
    edit(laptop.home, "p", mine={"links": ["a", "gone"], "owner": "nobody"})
    converge(*pair)
    edit(laptop.home, "p", mine={"links": ["a", {"b": 1}], "owner": "laptop", "x": 1})
    edit(desktop.home, "p", mine={"links": ["a", "gone", "c"], "owner": "desktop", "y": 2})
    converge(*pair)
    assert laptop.load("p").state["mine"] == {"links": ["a", {"b": 1}, "c"], "owner": "desktop", "x": 1, "y": 2}
    assert "- mine: owner: laptop" in laptop.briefing("p")
    edit(laptop.home, "p", mine={"owner": "settled"})
    assert "Conflicts" not in laptop.briefing("p")


@pytest.mark.parametrize("merged_by", ["gitstate", "git"])
def test_an_outdated_buffer_that_was_committed_and_pushed_with_git(pair, merged_by):
    laptop, desktop = pair
    buffer = committed(laptop.home, "p")
    laptop.save("p", technical_decisions=["saved meanwhile"])
    converge(*pair)
    edit(laptop.home, "p", **buffer | {"technical_decisions": ["d", "typed"]})
    git(laptop.home, "commit", "-qam", "Mine")
    git(laptop.home, "push", "-q")
    desktop.save("p", technical_decisions=["desktop"])
    desktop.sync() if merged_by == "gitstate" else git(desktop.home, "pull", "--no-edit")
    assert sorted(desktop.load("p").technical_decisions) == ["d", "desktop", "saved meanwhile", "typed"]
