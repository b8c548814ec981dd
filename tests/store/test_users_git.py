"""The user's own editor and git, at work in the store while a server runs."""

import json
import os
import re
import shutil
import time
from unittest.mock import patch

import pytest

from gitstate import Store, disk
from gitstate.errors import StoreBusy
from gitstate.git.repository import Repository
from tests.faults import before_each_step
from tests.support import assert_healthy, commit_count, committed, edit, git


@pytest.fixture
def running(server):
    """A server that has made three saves to `p`."""
    for step in "abc":
        server.save("p", current_focus=f"focus {step}", technical_decisions=[f"decision {step}{step}"])
    return server


def test_a_running_server_follows_a_revert(running, states):
    git(states, "revert", "--no-edit", "HEAD")
    assert "focus b" in running.load("p")


def test_a_running_server_forgets_what_was_reset_away(running, states):
    assert "decision cc" in running.call("search_project_states", query="cc")
    git(states, "reset", "-q", "--hard", "HEAD~2")
    assert "focus a" in running.load("p")
    assert "focus b" not in running.call("get_project_history", project_name="p")
    assert "Nothing matches" in running.call("search_project_states", query="cc")


def test_a_running_server_shows_an_edit_before_and_after_its_commit(running, states):
    edit(states, "p", current_focus="by hand")
    assert "by hand" in running.call("list_active_projects")
    assert "by hand" in running.call("search_project_states", query="hand")
    git(states, "commit", "-qam", "My edit")
    assert "My edit" in running.call("get_project_history", project_name="p")


def test_a_running_server_follows_a_move_and_a_collection(running, states):
    git(states, "mv", "p", "moved")
    git(states, "commit", "-qm", "Move")
    assert running.load("p").startswith("# moved\n")
    git(states, "reflog", "expire", "--expire=now", "--all")
    git(states, "gc", "-q", "--prune=now")
    running.save("moved", current_focus="after gc")
    assert "focus a" in running.call("get_project_history", project_name="moved")
    assert_healthy(states)


def test_a_running_server_follows_checkouts_and_saves_only_on_a_branch(running, states):
    git(states, "checkout", "-q", "HEAD~1")
    assert "focus b" in running.load("p")
    assert "git switch main" in running.refusal("save_project_state", project_name="p", current_focus="x")
    git(states, "checkout", "-q", "-b", "side")
    running.save("p", current_focus="on the side")
    git(states, "checkout", "-q", "main")
    assert "focus c" in running.load("p")


def test_a_running_server_restores_what_git_removed(running, states):
    git(states, "rm", "-rq", "p")
    git(states, "commit", "-qm", "Remove")
    assert "deleted" in running.refusal("load_project_state", project_name="p")
    running.call("restore_project_state", project_name="p", at="~1")
    assert "focus c" in running.load("p")
    assert_healthy(states)


def test_a_hand_edit_is_read_at_once_and_committed_by_the_next_save(store, states):
    store.save("p", current_focus="aaa", technical_decisions=["kept"])
    (states / "p/current_state.json").write_text('{"current_focus": "bbb"}')
    assert store.load("p").current_focus == "bbb" and commit_count(states) == 1
    store.save("p", next_actions=["n"])
    assert git(states, "log", "-1", "--format=%s", "HEAD~1") == "p: edited by hand, focus on bbb"
    assert committed(states, "p")["technical_decisions"] == ["kept"]
    assert_healthy(states)


@pytest.mark.parametrize("commits", [0, 1, 2])
def test_an_editor_left_open_does_not_undo_later_saves(store, states, commits):
    store.save("p", technical_decisions=["first", "unwanted"])
    buffer = committed(states, "p")
    store.save("p", technical_decisions=["saved meanwhile"])
    for number in range(60):
        store.checkpoint("p", "milestone", str(number))
    edit(states, "p", **buffer | {"technical_decisions": ["first", "typed"]})
    for number in range(commits):
        git(states, "commit", "-qam", "Mine")
        edit(states, "p", files_modified=[str(number)] * (commits - 1))
    assert "saved meanwhile" in store.load("p").technical_decisions
    store.save("p")
    assert sorted(committed(states, "p")["technical_decisions"]) == ["first", "saved meanwhile", "typed"]


@pytest.mark.parametrize("is_deliberate", [False, True])
def test_an_earlier_version_committed_while_indexing_is_behind(store, states, monkeypatch, is_deliberate):
    monkeypatch.setattr("gitstate.store.indexer.projects._INLINE_COMMITS", 3)
    store.save("p", technical_decisions=["first"])
    buffer = committed(states, "p")
    store.save("p", technical_decisions=["saved meanwhile"])
    for _ in range(5):
        git(states, "commit", "-qm", "More than a call indexes", "--allow-empty")
    edit(states, "p", **buffer | ({} if is_deliberate else {"technical_decisions": ["first", "typed"]}))
    git(states, "commit", "-qam", "Mine")
    git(states, "commit", "-qm", "And another", "--allow-empty")
    store.save("p", facts=["later"])
    expected = ["first"] if is_deliberate else ["first", "saved meanwhile", "typed"]
    assert sorted(committed(states, "p")["technical_decisions"]) == expected


@pytest.mark.parametrize(
    "reformat", [bytes, lambda data: json.dumps(json.loads(data), sort_keys=True).encode("utf-16")]
)
def test_an_uncommitted_copy_of_an_earlier_version_undoes_nothing(store, states, reformat):
    opened = store.save("p", technical_decisions=["a"]).version
    buffer = (path := states / "p/current_state.json").read_bytes()
    store.save("p", technical_decisions=["b"], current_focus="later")
    path.write_bytes(reformat(buffer))
    assert store.load("p").technical_decisions == ["a", "b"] and f"restore version {opened}" in store.briefing("p")
    assert store.projects().projects[0].current_focus == "later"
    assert opened in store.save("p", technical_decisions=["c"]).notes[0]
    assert committed(states, "p")["technical_decisions"] == ["a", "b", "c"] and commit_count(states) == 3
    assert_healthy(states)


@pytest.mark.parametrize("command", [["add", "-A"], ["commit", "-qam", "Back"], ["checkout", "HEAD~1", "--", "p"]])
def test_a_copy_that_is_staged_or_committed_goes_back(store, states, command):
    store.save("p", technical_decisions=["a"])
    store.save("p", technical_decisions=["b"], current_focus="later")
    shutil.copy(min(states.glob("p/backup_*")), states / "p/current_state.json")
    store.projects()
    git(states, *command)
    assert store.load("p").technical_decisions == ["a"] and store.projects().projects[0].current_focus == ""
    store.save("p", technical_decisions=["c"])
    assert committed(states, "p")["technical_decisions"] == ["a", "c"]


@pytest.mark.parametrize("more", [{}, {"files_modified": ["typed later"]}])
def test_saving_the_same_buffer_again_does_not_repeat_its_edit(store, states, more):
    store.save("p", next_actions=["a"])
    buffer = committed(states, "p") | {"current_focus": "typed", "next_actions": ["a", "typed"]}
    edit(states, "p", **buffer)
    store.load("p")
    store.save("p", current_focus="saved", next_actions=["a"])
    (states / "p/current_state.json").write_text(json.dumps(buffer | more))
    project = store.load("p")
    assert (project.current_focus, project.next_actions) == ("saved", ["a"])
    assert project.files_modified == more.get("files_modified", [])


@pytest.mark.parametrize("change", [lambda store: store.rename("p", "q"), lambda store: store.delete("p")])
def test_an_editor_that_saves_where_the_project_was_undoes_nothing(store, states, change):
    store.save("p", current_focus="old")
    buffer = (states / "p/current_state.json").read_bytes()
    change(store)
    before = store.projects()
    (states / "p").mkdir(exist_ok=True)
    (states / "p/current_state.json").write_bytes(buffer)
    assert store.projects() == before


def test_a_folder_that_is_moved_and_edited_keeps_everything(store, states):
    store.save("old", technical_decisions=["d"])
    (states / "old").rename(states / "new")
    store.projects()
    edit(states, "new", current_focus="typed")
    assert (store.load("new").current_focus, store.load("new").technical_decisions) == ("typed", ["d"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_editors_save_them(store, states, encoding):
    store.save("p", current_focus="f", files_modified=["x"])
    fields = {"current_focus": "数据", "next_actions": "one", "files_modified": None, "technical_decisions": [None, 16]}
    text = json.dumps(fields, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (states / "p/current_state.json").write_bytes(text.encode(encoding))
    project = store.load("p")
    assert (project.current_focus, project.next_actions) == ("数据", ["one"])
    assert (project.files_modified, project.technical_decisions) == ([], ["16"])


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (b'{\n"a": [1],\n}', r"line [23]"),
        (b"{\n<<<<<<< HEAD\n", "line 2: git conflict"),
        (b"", "line 1: the file is empty"),
        (b'{"a": %s}' % (b"[" * 600 + b"]" * 600), "line 1: values are nested"),
    ],
)
def test_a_broken_file_gives_the_last_good_version(store, states, broken, message, is_committed):
    store.save("p", current_focus="good")
    (states / "p/current_state.json").write_bytes(broken)
    if is_committed:
        git(states, "commit", "-qam", "Oops")
    project = store.load("p")
    assert project.current_focus == "good" and re.search(f"current_state.json, {message}", project.warnings[0])
    assert store.save("other").notes == []
    assert "last good version" in store.save("p", next_actions=["n"]).notes[0]
    assert committed(states, "p")["current_focus"] == "good"
    assert is_committed or [path.read_bytes() for path in states.glob(".git/gitstate-kept/set-aside/p/*")] == [broken]
    assert_healthy(states)


@pytest.mark.parametrize("index_format", [["--index-version", "2"], ["--index-version", "4"]])
def test_what_the_user_staged_stays_staged(store, states, index_format):
    store.save("p")
    for name in ("notes.txt", "later.txt"):
        (states / name).write_text("mine")
    git(states, "add", "notes.txt")
    git(states, "add", "--intent-to-add", "later.txt")
    git(states, "update-index", *index_format)
    store.save("p", current_focus="f")
    store.save("another")
    assert git(states, "status", "--porcelain").split() == ["A", "later.txt", "A", "notes.txt"]
    assert "notes.txt" not in git(states, "ls-tree", "HEAD")


def test_a_folder_moved_or_copied_without_git(store, states):
    store.save("old", technical_decisions=["d"])
    (states / "old").rename(states / "new")
    assert store.load("old").name == "new" and store.projects().total == 1
    store.save("new", current_focus="f")
    assert git(states, "ls-files") == "new/current_state.json"
    shutil.copytree(states / "new", states / "twin")
    assert [project.name for project in store.projects().projects] == ["new", "twin"]
    assert store.load("new").name == "new"
    store.save("twin", current_focus="copy")
    assert committed(states, "twin")["former_names"] == ["old"]


def test_the_users_own_merge_or_lock_refuses_the_write(new_store, states):
    store = new_store(patience=0.1)
    store.save("p")
    for name, advice in (
        ("MERGE_HEAD", "git merge --abort"),
        ("index.lock", "index.lock"),
        ("refs/heads/main.lock", "main.lock"),
    ):
        (states / ".git" / name).write_text("")
        with pytest.raises(StoreBusy, match=advice):
            store.save("p", current_focus="f")
        assert store.load("p").current_focus == ""
        (states / ".git" / name).unlink()
    assert_healthy(states)


def test_git_trusts_its_index_after_a_save_that_spans_two_seconds(store, states):
    store.save("p", current_focus="first")
    delays = [1.05]

    def slow_drive(_, name, arguments):
        if name == "replace" and arguments[1].endswith("heads/main"):
            time.sleep(delays.pop())

    with before_each_step(slow_drive):
        store.save("p", current_focus="second")
    assert not delays and git(states, "diff-files") == ""
    git(states, "reset", "--keep", "HEAD~1")
    assert store.load("p").current_focus == "first"


def test_the_first_search_after_a_hand_edit_finds_it(store, states):
    store.save("p")
    edit(states, "p", current_focus="typed by hand")
    results = store.search("typed")
    assert results.is_complete and [hit.text for hit in results.hits] == ["typed by hand"]


@pytest.mark.parametrize("command", [["commit", "--allow-empty", "-m", "Mine"], ["switch", "-c", "side"]])
def test_git_getting_in_just_before_a_save_lands(store, states, monkeypatch, command):
    store.save("p")
    lock, heads = Repository.lock, []

    def beaten_to_it(*arguments, **options):
        monkeypatch.setattr(Repository, "lock", lock)
        git(states, *command)
        heads.append(git(states, "rev-parse", "HEAD"))
        return lock(*arguments, **options)

    monkeypatch.setattr(Repository, "lock", beaten_to_it)
    store.save("p", current_focus="saved")
    assert committed(states, "p")["current_focus"] == "saved" and [git(states, "rev-parse", "HEAD~1")] == heads
    assert_healthy(states)


def test_an_edit_made_while_a_save_lands_is_not_overwritten(store, states):
    store.save("p")
    typed = json.dumps(committed(states, "p") | {"current_focus": "typed"})

    def editor(_, name, arguments):
        if name == "replace" and arguments[1].endswith("heads/main"):
            (states / "p/current_state.json").write_text(typed)

    with before_each_step(editor):
        store.save("p", technical_decisions=["saved"])
    assert (store.load("p").current_focus, store.load("p").technical_decisions) == ("typed", ["saved"])


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_nothing_is_read_or_written_through_a_link(store, states, home):
    store.save("p", current_focus="mine")
    (outside := home / "outside").mkdir()
    (outside / "current_state.json").write_text(content := '{"current_focus": "private"}')
    shutil.rmtree(states / "p")
    for name in ("p", "new"):
        (states / name).symlink_to(outside)
        store.save(name, technical_decisions=["d"])
    assert "private" not in git(states, "log", "-p")
    assert [path.read_text() for path in outside.iterdir()] == [content]


@pytest.mark.parametrize("stamp", [{}, {"last_updated": "2099-01-01T00:00:00Z"}])
def test_an_outdated_buffer_is_known_without_its_stamp(store, states, stamp):
    store.save("p", current_focus="old", technical_decisions=["first"], next_actions=["done"])
    buffer = committed(states, "p") | {"next_actions": ["done", "typed"]}
    del buffer["last_updated"]
    store.save("p", current_focus="new", technical_decisions=["second"], completed_actions=["done"])
    (states / "p/current_state.json").write_text(json.dumps(buffer | stamp))
    state = store.load("p")
    assert (state.current_focus, state.technical_decisions, state.next_actions) == (
        "new",
        ["first", "second"],
        ["typed"],
    )


def test_a_folder_stays_while_git_rewrites_its_file(states):
    store = Store(postpone=True)
    store.save("p", current_focus="one")
    (states / "p/current_state.json").unlink()
    (states / ".git/index.lock").touch()
    store.finish_postponed()
    assert (states / "p").is_dir()


def test_a_folder_moved_before_the_catalog_has_caught_up_stays_one_project(new_store, states):
    store = new_store(postpone=True)
    store.save("shop", current_focus="one")
    store.save("shop", next_actions=["a"])
    (states / "shop").rename(states / "market")
    store.finish_postponed()
    assert store.save("shop", current_focus="two").name == "market"
    assert [project.name for project in store.projects().projects] == ["market"]
    assert_healthy(states)


def test_history_takes_no_lock_for_a_hand_edit(new_store, states):
    new_store().save("p")
    edit(states, "p", current_focus="typed")
    store, locks = new_store(), []
    with patch.object(disk.Lock, "acquire", side_effect=locks.append):
        assert store.history("p").versions and not locks
