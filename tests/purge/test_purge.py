import os
import pkgutil
import re
import shutil
import time
from itertools import count
from pathlib import Path

import pytest

from gitstate import Store
from gitstate.clients.doctor import mend
from gitstate.errors import BadInput, NotFound, StoreBusy, StoreFailure, SyncFailure
from gitstate.model.removals import digest
from gitstate.purge import erasing
from gitstate.sync.exchange import Exchange
from tests.faults import killed_at, needs_fork
from tests.support import (
    IS_THOROUGH,
    SAMPLES,
    TOKEN,
    assert_healthy,
    cli,
    commit_count,
    committed,
    converge,
    edit,
    git,
    work_repository,
)

SECRET = 'swordfish "暗号" pass'


def assert_erased(home, *words):
    places = {
        path: path.read_bytes() + bytes(path.relative_to(home)) for path in Path(home).rglob("*") if path.is_file()
    }
    places["objects"] = git(home, "cat-file", "--batch-all-objects", "--batch").encode()
    assert not [place for place, data in places.items() for word in words if word.encode() in data]
    assert_healthy(home)


def test_a_text_leaves_both_machines_and_the_remote(url, origin, machine):
    laptop = machine("laptop", url)
    laptop.save("p", technical_decisions=["before"])
    long_item = f"{SECRET} {'and so on ' * 40}end"
    laptop.save("p", current_focus=f"{'x' * 36} {SECRET}", technical_decisions=[f"Log in with {SECRET}", long_item])
    laptop.save("p", retired_decisions=["and so on"], next_actions=["kept"])
    laptop.tag("p", "v1")
    laptop.keep_handoff("p", "reply", SECRET)
    laptop.sync()
    desktop = machine("desktop", url)
    Path(desktop.home, "p/current_state.json").write_text(f"broken {SECRET}", encoding="utf-8")
    desktop.save("p", technical_decisions=["unpushed", f"{SECRET} again"])
    git(desktop.home, "gc", "-q")
    digest, _ = committed(laptop.home, "p")["retired_decisions"]

    assert laptop.purge(text=SECRET).plan[:2] == (2, ["p"])
    assert "Applied 1 purge" in desktop.sync().notes[0]
    converge(laptop, desktop)
    for store in (laptop, desktop):
        project = store.load("p")
        assert project.technical_decisions == ["before", "Log in with [PURGED]", "unpushed", "[PURGED] again"]
        assert store.load("p", at="v1").next_actions == ["kept"] and len(store.history("p").versions) == 4
        assert_erased(store.home, "swordfi", "暗号", digest)
    assert "swordfi" not in git(origin, "log", "--all", "-p")


def test_a_project_is_erased_under_all_its_names(pair, origin):
    laptop, desktop = pair
    laptop.save("moonshot", technical_decisions=["confidential"])
    laptop.tag("moonshot", "v1")
    laptop.rename("moonshot", "starshot")
    laptop.keep_handoff("starshot", "reply", "confidential")
    converge(*pair)
    desktop.save("p", technical_decisions=["unpushed"])
    laptop.purge(project_name="starshot")
    converge(desktop, laptop)
    for store in pair:
        assert store.load("p").technical_decisions == ["d", "unpushed"]
        assert_erased(store.home, "moonshot", "starshot", "confidential")
    assert "shot" not in git(origin, "log", "--all", "-p") + git(origin, "tag")


def test_no_digest_of_the_text_is_left(store, states):
    actions = ["swordfish", *(f"action {number}" for number in range(60))]
    store.save("p", next_actions=actions)
    store.save("p", completed_actions=actions)
    digest = committed(states, "p")["older_completed_actions"][0].split()[0]
    store.purge(text="swordfish")
    assert_erased(states, "swordfish", digest)


@pytest.mark.parametrize("command", [["fetch"], ["pull", "--no-edit", "--no-rebase", "--allow-unrelated-histories"]])
def test_a_clone_that_used_git_first_still_drops_the_text(pair, origin, tmp_path, new_store, command):
    laptop, _ = pair
    laptop.save("p", technical_decisions=["swordfish"])
    laptop.sync()
    git(tmp_path, "clone", "-q", origin, "clone")
    (clone := new_store(tmp_path / "clone")).save("p", technical_decisions=["unpushed"])
    laptop.purge(text="swordfish")
    git(clone.home, *command)
    clone.sync()
    assert sorted(clone.load("p").technical_decisions) == ["[PURGED]", "d", "unpushed"]
    assert_erased(clone.home, "swordfish")


def test_a_purge_made_without_the_remote_is_not_undone_by_it(pair, origin):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["swordfish"])
    converge(*pair)
    laptop.remove_remote()
    laptop.purge(text="swordfish")
    with pytest.raises(SyncFailure, match="purge` again"):
        laptop.set_remote(str(origin))
    laptop.purge(text="swordfish")
    converge(desktop, laptop)
    for store in pair:
        assert_erased(store.home, "swordfish")


def test_two_secrets_in_one_commit_are_purged_in_turn(pair, origin):
    laptop, _ = pair
    secrets = [TOKEN, TOKEN[:4] + TOKEN[:3:-1]]
    edit(laptop.home, "p", technical_decisions=secrets)
    git(laptop.home, "commit", "-qam", "Keys")
    for secret in secrets:
        laptop.purge(text=secret)
    assert "ghp_" not in git(origin, "cat-file", "--batch-all-objects", "--batch") and not laptop.status().unpushed


def test_a_project_purge_follows_an_offline_rename_and_spares_other_commits(pair):
    laptop, desktop = pair
    laptop.save("p", current_focus="think about python and acme")
    laptop.save("acme", technical_decisions=["confidential"])
    converge(*pair)
    laptop.save("python")
    desktop.rename("acme", "renamed")
    for name in ("python", "acme"):
        laptop.purge(project_name=name)
    converge(desktop, laptop)
    assert_erased(desktop.home, "confidential")
    assert "[PURGED]" not in git(desktop.home, "log")


def test_a_purge_destroys_nothing_else(store, states):
    for name in ("Acme", "Globex"):
        store.save(name, current_focus="swordfish")
    (notes := states / "notes.txt").write_text("")
    git(states, "add", "-A")
    git(states, "commit", "-qm", "Notes")
    for text in ("older stash", "newer stash"):
        notes.write_text(text)
        git(states, "stash", "-q")
    store.purge(text="Acme")
    with pytest.raises(BadInput, match="one name"):
        store.purge(text="Globex")
    assert "older stash" in git(states, "log", "--all", "-p", "-m") and store.projects().total == 2
    notes.write_text("uncommitted swordfish")
    store.purge(text="swordfish")
    assert notes.read_text() == "uncommitted [PURGED]"


def test_two_purges_that_a_machine_slept_through(pair):
    laptop, desktop = pair
    for word in ("first-secret", "second-secret"):
        laptop.save("p", technical_decisions=[f"{word} {len(word)}"])
    converge(*pair)
    for word in ("first-secret", "second-secret", "start"):
        laptop.purge(text=word)
    converge(desktop, laptop)
    assert_erased(desktop.home, "-secret")


def test_a_push_in_between_is_not_overwritten(pair, origin, monkeypatch):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["swordfish"])
    converge(*pair)
    desktop.save("p", technical_decisions=["in between"])
    push = Exchange.push

    def beaten_to_it(*arguments, **options):
        monkeypatch.setattr(Exchange, "push", push)
        desktop.sync()
        return push(*arguments, **options)

    monkeypatch.setattr(Exchange, "push", beaten_to_it)
    laptop.purge(text="swordfish")
    assert committed(origin, "p")["technical_decisions"] == ["d", "[PURGED]", "in between"]
    assert_erased(laptop.home, "swordfish")


def test_adopted_originals_stashes_and_reset_commits(states, store):
    shutil.copytree(SAMPLES / "thread-continuity-store", states)
    store.save("my-web-app", current_focus="only in the reflog")
    git(states, "reset", "-q", "--hard", "HEAD~1")
    (states / "checkpoint-only/current_state.json").write_text('{"current_focus": "Argon2id"}')
    git(states, "stash", "-q")
    for text in ("only in the reflog", "Argon2id"):
        store.purge(text=text)
        assert_erased(states, text)
    store.purge(project_name="clients/acme")
    assert_erased(states, "Invoice export", "acme")
    assert store.projects().total == 7


def test_a_purge_that_cannot_be_made_changes_nothing(pair, origin):
    laptop, _ = pair
    head = git(laptop.home, "rev-parse", "HEAD")
    for arguments, error in (
        ({"text": "absent"}, NotFound),
        ({"project_name": "absent"}, NotFound),
        ({"text": "a"}, BadInput),
        ({"text": "current_focus"}, NotFound),
        ({}, BadInput),
    ):
        with pytest.raises(error):
            laptop.purge(**arguments)
    preview = cli("purge", "--text", input="star\n", code=1, env={"GITSTATE_HOME": laptop.home})
    assert "[PURGED]t" in preview and "--yes" in preview
    origin.rename(origin.with_name("away"))
    with pytest.raises(SyncFailure):
        laptop.purge(text="start")
    assert git(laptop.home, "rev-parse", "HEAD") == head


def test_the_command_reads_standard_input_and_gives_advice(store, states):
    store.save("p", current_focus="swordfish")
    output = cli("purge", "--text", "--yes", input="swordfish\n")
    assert "rotate" in output and "swordfish" not in output
    assert store.load("p").current_focus == "[PURGED]"
    assert_erased(states, "swordfish")


@needs_fork
@pytest.mark.parametrize("who", ["alone", "first", "follower"])
def test_an_interrupted_purge_is_finished_by_running_it_again(pair, origin, tmp_path, who):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["swordfish"])
    converge(*pair)
    if who == "follower":
        desktop.purge(text="swordfish")
    laptop.save("p", technical_decisions=["unpushed"])
    laptop.close()

    def work(home):
        with Store(home, background=False) as store:
            store.sync() if who == "follower" else store.purge(text="swordfish")

    for step in count(1, 1 if IS_THOROUGH else 19):
        home, remote = (shutil.copytree(path, tmp_path / f"{step}-{Path(path).name}") for path in (laptop.home, origin))
        git(home, "remote", *(["remove", "origin"] if who == "alone" else ["set-url", "origin", remote]))
        finished = killed_at(step, lambda home=home: work(home))
        assert committed(home, "p")["technical_decisions"][1:] in (["swordfish", "unpushed"], ["[PURGED]", "unpushed"])
        if not finished:
            try:
                work(home)
            except NotFound:
                assert who != "follower"
        assert committed(home, "p")["technical_decisions"] == ["d", "[PURGED]", "unpushed"], step
        assert_erased(home, "swordfish")
        assert commit_count(home) >= 4
        if finished:
            break


@pytest.mark.parametrize("name", ["claims", "damaged", "objects", "journal"])
def test_an_adopted_project_named_like_one_of_the_stores_own_folders(states, store, name):
    (states / name).mkdir(parents=True)
    (states / name / "current_state.json").write_text('{"current_focus": "a swordfish"}')
    store.purge(text="swordfish")
    assert_erased(states, "swordfish")


def test_success_is_reported_only_if_the_text_cannot_be_found_again(store, states, monkeypatch):
    store.save("p", current_focus="swordfish")
    (states / "notes.txt").write_text("swordfish")
    monkeypatch.setattr(erasing, "scrub_files", lambda *_: None)
    with pytest.raises(StoreFailure, match="still in 0 versions and 1 other place"):
        store.purge(text="swordfish")


def test_a_mistyped_text_matches_nothing_while_another_purge_is_pending(pair):
    laptop, desktop = pair
    laptop.purge(text="start")
    assert "Nothing in the store" in cli(
        "purge", "--text", "strat", "--yes", code=1, env={"GITSTATE_HOME": desktop.home}
    )
    assert desktop.load("p").current_focus == "[PURGED]"


def test_the_preview_sees_what_only_the_remote_has(pair):
    laptop, desktop = pair
    laptop.save("p", current_focus="swordfish")
    laptop.sync()
    assert desktop.plan_purge(text="swordfish").versions == 1


@pytest.mark.parametrize(
    "text",
    [
        time.strftime("%Y"),
        "save",
        "decision",
        "Machine",
        "milestone",
        "focus on",
        "state",
        "tags",
        "time",
        "purge",
        ".json",
    ],
)
def test_only_the_users_text_changes(states, store, tmp_path, new_store, text):
    shutil.copytree(SAMPLES / "thread-continuity-store", states)
    originals = sorted(path.relative_to(states) for path in states.rglob("*.json") if text not in path.parent.name)
    store = new_store(folder=work_repository(tmp_path / "code"))
    store.save("earlier", current_focus="swordfish")
    store.purge(text="swordfish")
    store.save("p", current_focus="x", technical_decisions=[f"mine: {text}!", "old"], next_actions=["a"])
    store.save("p", retired_decisions=["old"], completed_actions=["a"])
    store.checkpoint("p", "milestone", "reached")
    store.tag("p", "v1")
    store.keep_handoff("p", "reply", f"mine: {text}!")
    before, log = committed(states, "p"), git(states, "log", "-4", "--format=%B")

    store.purge(text=text)
    [day] = before["added_on"]
    scrubbed = {"technical_decisions": ["mine: [PURGED]!"], "added_on": {day: digest("mine: [PURGED]!")}}
    assert committed(states, "p") == before | scrubbed
    assert git(states, "log", "-4", "--format=%B", "HEAD~1") == log
    assert git(states, "tag") == "p/v1" and len(git(states, "ls-files", ".gitstate/purges/*.json").split()) == 2
    assert all((states / ".git/gitstate-kept/adopted" / path).exists() for path in originals)
    assert re.search(r"Last reply, \d{4}-.*mine: \[PURGED\]!", store.briefing("p"))


def test_names_that_hold_the_text_change_and_nothing_under_them_is_lost(pair, origin):
    laptop, desktop = pair
    laptop.save("Acme shop", current_focus="kept")
    laptop.tag("Acme shop", "for-Acme")
    converge(*pair)
    Path(laptop.home, "Acme notes.txt").write_text("kept")
    laptop.purge(text="Acme")
    converge(desktop, laptop)
    for store in pair:
        assert store.load("[PURGED] shop", at="for-PURGED").current_focus == "kept"
    assert Path(laptop.home, "[PURGED] notes.txt").read_text() == "kept" and "acme" not in git(origin, "tag").lower()


@pytest.mark.parametrize("content", ['{"a": "swordfish", "a": "x"}', '{"a": "sword\\u0066ish"}', '{"pin": 4711081500}'])
def test_json_that_hides_the_text(pair, content):
    laptop, desktop = pair
    Path(laptop.home, "notes.json").write_text(content)
    git(laptop.home, "add", "-A")
    git(laptop.home, "commit", "-qm", "Notes")
    laptop.sync(allow_secrets=True)
    desktop.sync()
    laptop.purge(text="47110815" if "pin" in content else "swordfish")
    desktop.sync()
    assert_erased(desktop.home, "sword", "47110815")


def test_the_remotes_other_branches_and_tags_are_purged_too(url, origin, machine, tmp_path):
    laptop = machine("laptop", url)
    laptop.save("p", current_focus="start")
    laptop.sync()
    git(tmp_path, "clone", "-q", origin, other := tmp_path / "other")
    edit(other, "p", current_focus="swordfish")
    git(other, "commit", "-qam", "On the side")
    git(other, "tag", "-am", "With swordfish", "v1")
    git(other, "push", "-q", "origin", "HEAD:side", "v1")
    assert laptop.purge(text="swordfish").notes == []
    assert "swordfish" not in git(origin, "log", "--all", "-p") + git(origin, "tag", "-n")
    assert (
        committed(origin, "p", "side")["current_focus"] == committed(origin, "p", "v1")["current_focus"] == "[PURGED]"
    )
    git(origin, "fsck", "--strict")


@pytest.mark.parametrize("hook", [None, "post-receive"])
def test_a_path_remote_is_pruned(pair, origin, tmp_path, hook):
    laptop, _ = pair
    if hook:
        (origin / "hooks" / hook).write_text("#!/bin/sh\n")
        (origin / "hooks" / hook).chmod(0o755)
    laptop.save("p", current_focus="swordfish")
    laptop.sync()
    laptop.purge(text="swordfish")
    git(tmp_path, "clone", "-q", origin, "clone")
    assert_erased(tmp_path / "clone", "swordfish")


@pytest.mark.parametrize("order", [("acme", "p"), ("p", "acme")])
def test_a_merge_made_offline_with_a_purged_project_is_undone(pair, order):
    laptop, desktop = pair
    laptop.save("acme", current_focus="confidential plan", technical_decisions=["confidential"])
    converge(*pair)
    desktop.merge(*order)
    laptop.purge(project_name="acme")
    converge(desktop, laptop)
    for store in pair:
        assert (store.load("p").current_focus, store.load("p").technical_decisions) == ("start", ["d"])
        assert_erased(store.home, "confidential", "acme")


def test_a_commit_made_with_git_during_a_purge_is_not_dropped(store, states, monkeypatch):
    store.save("p", current_focus="swordfish")
    with monkeypatch.context() as patch:
        patch.setattr(erasing, "scrub_files", lambda *_: git(states, "commit", "-q", "--allow-empty", "-m", "Mine"))
        with pytest.raises(StoreBusy, match="Run it again"):
            store.purge(text="swordfish")
    store.purge(text="swordfish")
    assert "Mine" in git(states, "log")
    assert_erased(states, "swordfish")


def test_the_objects_that_a_repair_kept_aside_go_too(store, states):
    store.save("p", current_focus="swordfish")
    oid = git(states, "rev-parse", "HEAD:p")
    store.close()
    (path := states / f".git/objects/{oid[:2]}/{oid[2:]}").chmod(0o600)
    path.write_bytes(b"")
    mend(store)
    assert (kept := states / ".git/gitstate-kept/damaged").exists()
    store.purge(text="swordfish")
    assert not kept.exists()  # they are compressed, so a search for the text would miss them


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_purge_spares_links_other_repositories_and_a_file_with_the_new_name(store, states, home):
    store.save("p", current_focus="swordfish")
    (home / "outside").mkdir()
    (states / "link").symlink_to(home / "outside")
    spared = [home / "outside/notes.txt", work_repository(states / "nested") / ".git/description"]
    for path in (*spared, states / "swordfish.txt"):
        path.write_text("swordfish")
    (states / "[PURGED].txt").write_text("another file")
    store.purge(text="swordfish")
    assert [path.read_text() for path in spared] == ["swordfish"] * 2
    assert sorted(path.read_text() for path in states.glob("*.txt*")) == ["[PURGED]", "another file"]


@pytest.mark.parametrize("saved_since", [False, True])
def test_an_editor_left_open_does_not_undo_a_purge(machine, origin, saved_since):
    laptop = machine("laptop", origin)
    laptop.save("p", technical_decisions=["Fly to Zanzibar"])
    buffer = (path := Path(laptop.home, "p/current_state.json")).read_bytes()
    if saved_since:
        laptop.save("p", next_actions=["later"])
    laptop.purge(text="Zanzibar")
    path.write_bytes(buffer)
    assert "from before a purge" in "".join(laptop.save("p", current_focus="on").notes)
    laptop.sync()
    assert "Zanzibar" not in git(origin, "cat-file", "--batch-all-objects", "--batch")

    edit(laptop.home, "p", technical_decisions=["Fly to an island"])
    assert laptop.load("p").technical_decisions == ["Fly to an island"]


def test_a_users_words_that_resemble_gitstates_own_leave_the_subject(store, states):
    store.save("p", current_focus="tidy up, 12 files deleted")
    store.purge(text="12 files deleted")
    assert "12 files deleted" not in git(states, "log", "--format=%B")


@pytest.mark.parametrize("step", ["purge.erasing.with_later_names", "git.pruning._repack"])
def test_a_save_during_a_purge_is_neither_refused_nor_lost(store, states, new_store, monkeypatch, step):
    store.save("p", facts=["swordfish", "kept"])
    store.save("abandoned", facts=["comes back"])
    abandoned = git(states, "rev-parse", "HEAD")
    git(states, "reset", "-q", "--hard", "@~1")
    real = pkgutil.resolve_name(f"gitstate.{step}")

    def with_a_save(*arguments):
        monkeypatch.setattr(f"gitstate.{step}", real)
        git(states, "checkout", abandoned, "--", "abandoned")  # objects that nothing reached when the purge began
        git(states, "commit", "-q", "-m", "Mine")
        new_store(patience=0).save("p", facts=["meanwhile"])
        return real(*arguments)

    monkeypatch.setattr(f"gitstate.{step}", with_a_save)
    store.purge(text="swordfish")
    assert store.load("p").facts == ["[PURGED]", "kept", "meanwhile"] and store.load("abandoned").facts == [
        "comes back"
    ]
    assert_erased(states, "swordfish")


def test_what_comes_in_with_a_purge_is_listed_and_other_capitals_are_mentioned(pair):
    laptop, desktop = pair
    laptop.save("p", facts=["Vexmoor", "see vexmoor.example"])
    converge(*pair)
    assert "other capitals" in str(laptop.purge(text="Vexmoor").notes)
    laptop.save("q", facts=["new"])
    laptop.sync()
    assert list(desktop.sync().received) == ["q"]
