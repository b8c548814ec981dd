import json
import os
import re
import shutil
import socket
from itertools import count
from pathlib import Path

import pytest

from gitstate import GitstateError, Store
from gitstate.errors import SyncFailure
from gitstate.git.packing import copy_commits
from gitstate.sync.exchange import Exchange
from gitstate.sync.transports.base import Transport
from gitstate.text.wording import tokens
from tests.faults import killed_at, needs_fork
from tests.support import (
    TOKEN,
    assert_healthy,
    bare,
    cli,
    commit_count,
    committed,
    converge,
    edit,
    eventually,
    git,
    upkeep_is_idle,
)
from tests.sync.remotes import PASSWORD, new_key


@needs_fork
def test_the_promise(url, origin, machine, new_server):
    laptop = machine("laptop")
    laptop.configure("autoSync", "false")
    decisions = [f"Decision {n}: keep the {n}th module independent of the others, for testing" for n in range(299)]
    laptop.save("app", technical_decisions=[*decisions, "Use JWT"], next_actions=["Login", "Logout", "Deploy"])
    assert "+300 decisions" in laptop.set_remote(url).sent["app"]
    desktop = machine("desktop", url)
    desktop.configure("autoSync", "false")

    laptop.save("app", current_focus="cookies", retired_decisions=["JWT"], technical_decisions=["Use cookies"])
    desktop.save("app", current_focus="release", completed_actions=["Login", "Logout"])
    desktop.close()
    for step in count(30, 4):  # until a save has landed whose process died before it could answer
        assert not killed_at(step, lambda: Store(desktop.home, background=False).save("app", files_modified=["x"]))
        if committed(desktop.home, "app")["files_modified"]:
            break

    servers = [new_server(env={"GITSTATE_HOME": store.home}) for store in (laptop, desktop)]
    assert "Went out (1 save)" in servers[0].call("sync_states")
    assert 'Conflicts in "app"' in servers[1].call("sync_states")
    assert "2 actions done" in servers[0].call("sync_states")
    for server, store in zip(servers, (laptop, desktop), strict=True):
        briefing = server.load()
        assert tokens(briefing) <= 4000
        assert "## Next actions\n- Deploy\n\n" in briefing and re.search(
            r"- focus \(laptop, [\d-]+ [\d:]+Z\): cookies", briefing
        )
        assert committed(store.home, "app")["technical_decisions"] == [*decisions, "Use cookies"]
        assert git(store.home, "rev-parse", "HEAD") == git(origin, "rev-parse", "main")
        assert_healthy(store.home)
    git(origin, "fsck", "--strict")
    laptop.save("app", current_focus="release")
    assert "Conflicts" not in laptop.briefing("app")


@pytest.mark.parametrize("saves", [2, 30])
def test_a_second_machine_downloads_history_once(machine, url, monkeypatch, saves):
    laptop = machine("laptop")
    for number in range(saves):
        laptop.save("p", current_focus=str(number))
    version, downloads, fetch = laptop.set_remote(url).version, [], Transport.fetch

    def counted_fetch(transport, objects, haves, choose):
        return fetch(transport, objects, haves, lambda refs: downloads.extend(choose(refs)) or choose(refs))

    monkeypatch.setattr(Transport, "fetch", counted_fetch)
    desktop = machine("desktop", url)
    assert downloads == [git(laptop.home, "rev-parse", "HEAD")]
    assert desktop.load("p").version == version and commit_count(desktop.home) == saves
    assert_healthy(desktop.home)


def test_a_second_machine_with_projects_of_its_own(machine, origin):
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.save("Shared", next_actions=["done here", "open"], technical_decisions=["laptop"])
    laptop.save("Shared", completed_actions=["done here"])
    desktop.save("shared", next_actions=["done here"], technical_decisions=["desktop"])
    desktop.save("own")
    for store in (laptop, desktop):
        store.set_remote(str(origin))
    converge(laptop, desktop)
    project = laptop.load("shared")
    assert (project.next_actions, project.technical_decisions) == (["open"], ["laptop", "desktop"])
    assert laptop.projects().total == 2
    assert_healthy(laptop.home)


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_hosted_repository_with_a_readme_and_a_clone_of_it(tmp_path, machine, new_store, branch):
    origin = bare(tmp_path / "hosted.git", branch)
    git(tmp_path, "init", "-q", "-b", branch, seed := tmp_path / "seed")
    (seed / "README.md").write_text("# States")
    git(seed, "add", "-A")
    git(seed, "commit", "-qm", "Initial commit")
    git(seed, "push", "-q", origin, branch)
    laptop = machine("laptop")
    laptop.save("x")
    laptop.set_remote(str(origin))
    laptop.save("README.md")
    git(tmp_path, "clone", "-q", origin, "clone")
    clone = new_store(tmp_path / "clone")
    clone.save("from the clone")
    converge(clone, laptop)
    assert git(origin, "branch", "--format=%(refname:short)") == branch and laptop.projects().total == 3
    assert Path(laptop.home, "README.md").read_text() == "# States"
    assert_healthy(laptop.home)


def test_source_code_and_working_copies_are_refused_without_a_trace(tmp_path, machine, origin):
    git(tmp_path, "init", "-q", "-b", "develop", code := tmp_path / "code")
    (code / "main.py").write_text("pass")
    git(code, "add", "-A")
    git(code, "commit", "-qm", "Code")
    git(code, "push", "-q", origin, "develop")
    laptop = machine("laptop")
    for url, cause in (
        (origin, "main.py"),
        (code, "not a bare"),
        (tmp_path / "no", "no git repo"),
        ("ftp://127.0.0.1/x", "not an SSH"),
    ):
        with pytest.raises(SyncFailure, match=cause):
            laptop.set_remote(str(url))
    assert not laptop.status().remote and git(laptop.home, "count-objects").startswith("0 ")
    with pytest.raises(SyncFailure, match="No remote"):
        laptop.sync()


def test_a_public_remote_is_refused_unless_the_user_insists(https, origin, machine, monkeypatch, tmp_path, new_store):
    monkeypatch.setenv("GITSTATE_TOKEN", PASSWORD)
    https.is_public = True
    laptop = machine("laptop")
    laptop.save("p")
    with pytest.raises(SyncFailure, match="is public"):
        laptop.set_remote(f"{https.url}/origin.git")
    assert not git(origin, "for-each-ref")
    laptop.set_remote(f"{https.url}/origin.git", allow_public=True)
    git(tmp_path, "clone", "-q", f"{https.url}/origin.git", "clone")
    (clone := new_store(tmp_path / "clone")).save("q")
    with pytest.raises(SyncFailure, match="is public"):
        clone.sync()
    assert commit_count(origin) == 1


def test_an_ssh_address_is_checked_through_its_https_twin(https, ssh, origin, machine, home, tmp_path):
    # Both spellings are rewritten to this machine's own servers.
    git(home, "config", "--global", f"url.storage:{tmp_path}/.insteadOf", "git@github.com:me/")
    git(home, "config", "--global", f"url.{https.url}/.insteadOf", "https://github.com/me/")
    laptop = machine("laptop")
    assert laptop.set_remote("git@github.com:me/origin.git").notes == []
    assert "could not be checked" in laptop.set_remote(f"storage:{origin}").notes[0]
    https.is_public = True
    with pytest.raises(SyncFailure, match="is public"):
        laptop.set_remote("git@github.com:me/origin.git")


def assert_fails_and_stays_usable(store, cause):
    store.save("p", technical_decisions=[os.urandom(4).hex()])
    with pytest.raises(SyncFailure, match=cause) as failure:
        store.sync()
    assert "not pushed. Cannot sync" in store.briefing("p") and store.status().retry_in
    assert_healthy(store.home)
    return str(failure.value)


def test_a_wrong_key_and_an_unknown_host(ssh, origin, machine):
    laptop = machine("laptop", f"ssh://storage{origin}")
    (ssh / "authorized").write_text(new_key(ssh / "another"))
    assert_fails_and_stays_usable(laptop, "did not accept your SSH key")
    (ssh / "known_hosts").write_text("")
    assert_fails_and_stays_usable(laptop, "Host key verification failed")


def test_a_wrong_password_or_certificate(https, origin, machine, home):
    laptop = machine("laptop", f"{https.url.replace('//', f'//user:{PASSWORD}@')}/origin.git")
    git(laptop.home, "remote", "set-url", "origin", f"{https.url.replace('//', '//user:wrong-secret@')}/origin.git")
    assert "wrong-secret" not in assert_fails_and_stays_usable(laptop, "password was refused") + str(laptop.status())
    holders = [
        path.name for path in Path(laptop.home).rglob("*") if path.is_file() and b"wrong-secret" in path.read_bytes()
    ]
    assert holders == ["config"]
    git(laptop.home, "remote", "set-url", "origin", f"{https.url}/origin.git")
    assert_fails_and_stays_usable(laptop, "no credentials were found")
    git(home, "config", "--global", "--unset", "http.sslCAInfo")
    assert_fails_and_stays_usable(laptop, "certificate verify failed")


@pytest.mark.skipif(os.name != "posix", reason="uses a shell hook")
def test_a_rejected_push(url, origin, machine):
    laptop = machine("laptop", url)
    (hook := origin / "hooks/pre-receive").write_text(f"#!/bin/sh\necho Over quota for {TOKEN}\nexit 1\n")
    hook.chmod(0o755)
    assert TOKEN not in assert_fails_and_stays_usable(laptop, "rejected the push.*Over quota")
    hook.unlink()
    assert laptop.sync().saves_sent == 1 and not laptop.status().error


@pytest.mark.parametrize("scheme", ["ssh", "https"])
def test_a_server_that_hangs(machine, scheme, monkeypatch):
    if not shutil.which("ssh"):
        pytest.skip("ssh is not installed")
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F none")
    laptop = machine("laptop")
    laptop.configure("timeout", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        git(laptop.home, "remote", "add", "origin", f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/x.git")
        assert_fails_and_stays_usable(laptop, "timed out")


@needs_fork
def test_a_kill_at_each_stage_of_a_sync(pair, origin, tmp_path):
    laptop, desktop = pair
    for store in pair:
        store.save("p", technical_decisions=[store.status().home[-3:] + str(len(store.home))])
    desktop.sync()
    laptop.close()
    for step in count(1, 4):
        home, remote = (shutil.copytree(path, tmp_path / f"{step}-{Path(path).name}") for path in (laptop.home, origin))
        git(home, "remote", "set-url", "origin", remote)
        finished = killed_at(step, lambda home=home: Store(home, background=False).sync())
        with Store(home, background=False) as store:
            store.sync()
        assert len(committed(remote, "p")["technical_decisions"]) == 3
        assert_healthy(home)
        git(remote, "fsck", "--strict")
        if finished:
            break


def test_a_lost_race_is_retried(url, machine, origin, monkeypatch):
    laptop, desktop = machine("laptop", url), machine("desktop", url)
    for store in (laptop, desktop):
        store.save("p", technical_decisions=[store.home])
    push = Exchange.push

    def beaten_to_it(*arguments):
        monkeypatch.setattr(Exchange, "push", push)
        desktop.sync()
        return push(*arguments)

    monkeypatch.setattr(Exchange, "push", beaten_to_it)
    assert laptop.sync().received
    assert len(committed(origin, "p")["technical_decisions"]) == 2


def test_a_push_by_git_while_objects_are_copied_is_not_overwritten(pair, origin, monkeypatch):
    laptop, desktop = pair
    for store in pair:
        store.save("p", technical_decisions=[store.home])

    def beaten_to_it(source, destination, *arguments):
        if Path(destination.folder).parent == origin and commit_count(origin) == 1:
            git(desktop.home, "push", "-q")
        copy_commits(source, destination, *arguments)

    monkeypatch.setattr("gitstate.sync.transports.local.copy_commits", beaten_to_it)
    laptop.sync()
    assert set(committed(origin, "p")["technical_decisions"]) == {"d", laptop.home, desktop.home}


@pytest.mark.parametrize("fate", ["rewritten", "emptied"])
def test_a_rewritten_remote_stops_sync_until_the_user_chooses(pair, origin, fate):
    laptop, _ = pair
    laptop.save("p", technical_decisions=["second"])
    laptop.sync()
    git(origin, "update-ref", *(["refs/heads/main", "main~1"] if fate == "rewritten" else ["-d", "refs/heads/main"]))
    git(laptop.home, "fetch", "--prune")
    before = git(origin, "for-each-ref")
    with pytest.raises(SyncFailure, match=f"was {fate}.*--rejoin"):
        laptop.sync()
    assert git(origin, "for-each-ref") == before
    laptop.sync(rejoin=True)
    assert committed(origin, "p")["technical_decisions"] == ["d", "second"]


def test_a_secret_known_by_its_key_stops_the_push(pair):
    laptop, _ = pair
    Path(laptop.home, "headers.json").write_text(json.dumps({"Authorization": f"Bearer {TOKEN[4:]}"}))
    git(laptop.home, "add", "-A")
    git(laptop.home, "commit", "-qm", "Headers")
    with pytest.raises(SyncFailure, match="has a secret"):
        laptop.sync()
    edit(laptop.home, "p", headers={"Authorization": f"Bearer {TOKEN[4:]}"}, conversation_summary=f"key {TOKEN}")
    assert TOKEN[4:] not in str(laptop.search("key")) + str(laptop.load("p"))


def test_undoing_the_last_save_spares_what_a_sync_merged_in(pair):
    laptop, desktop = pair
    desktop.save("p", technical_decisions=["good"], completed_actions=["a"])
    laptop.save("p", technical_decisions=["oops"], current_focus="oops")
    converge(desktop, laptop)
    assert [len(version.changes) for version in laptop.history("p").versions[:3]] == [0, 2, 2]
    laptop.restore("p", "~1")
    project = laptop.load("p")
    assert (project.current_focus, project.technical_decisions, project.next_actions) == ("start", ["d", "good"], ["b"])


def test_a_tag_made_differently_on_two_machines_is_reported(pair):
    for store in pair:
        store.save("p", files_modified=[store.home])
        store.tag("p", "v1")
    assert "names another version" in [store.sync() for store in pair][1].notes[0]


def test_hand_edits_and_tags_travel(pair):
    laptop, desktop = pair
    laptop.tag("p", "v1")
    edit(laptop.home, "p", current_focus="typed")
    desktop.save("p", technical_decisions=["e"])
    converge(desktop, laptop)
    assert (desktop.load("p").current_focus, desktop.load("p", at="v1").current_focus) == ("typed", "start")


def test_a_secret_committed_with_git_stops_the_push(pair, origin):
    laptop, _ = pair
    laptop.save("p", current_focus="x")
    edit(laptop.home, "p", current_focus=TOKEN)
    git(laptop.home, "commit", "-qa", "--amend", "--no-edit")
    with pytest.raises(SyncFailure, match="gitstate purge") as failure:
        laptop.sync()
    assert TOKEN not in str(failure.value) and commit_count(origin) == 1
    laptop.purge(text=TOKEN)
    assert TOKEN not in git(origin, "cat-file", "--batch-all-objects", "--batch")
    assert not laptop.status().unpushed


def test_automatic_sync(pair, origin, new_server):
    laptop, desktop = pair
    cli("save", "p", "--decision", "pushed after the process ended", env={"GITSTATE_HOME": laptop.home})
    eventually(lambda: commit_count(origin) == 2)
    desktop.configure("fetchInterval", "0")
    server = new_server(env={"GITSTATE_HOME": desktop.home})
    briefing = server.load("p")
    assert "pushed after the process ended" in briefing or "within two seconds" in briefing
    eventually(lambda: "pushed after the process ended" in server.load("p"))

    laptop.save("new on the laptop")
    laptop.sync()
    eventually(lambda: "new on the laptop" in server.call("list_active_projects"))

    origin.rename(away := origin.with_name("away"))
    for number in range(3):
        server.save("p", technical_decisions=[f"offline {number}"])
    eventually(lambda: "3 saves not pushed. Cannot sync" in server.load("p"))
    away.rename(origin)
    eventually(lambda: commit_count(origin) == 6)

    eventually(lambda: upkeep_is_idle(desktop.home))
    desktop.configure("autoSync", "false")
    server.save("p", technical_decisions=["stays here"])
    assert upkeep_is_idle(desktop.home) and "automatic sync is off" in server.load("p")


def test_a_tag_made_just_after_a_sync_is_pushed_by_itself(pair, origin):
    cli("tag", "p", "v1", env={"GITSTATE_HOME": pair[0].home})
    eventually(lambda: git(origin, "tag") == "p/v1", 10)


def test_a_damaged_object_on_a_path_remote_stays_there(pair, origin):
    laptop, desktop = pair
    laptop.save("p", current_focus="new")
    laptop.sync()
    old, new = (git(origin, "rev-parse", f"{at}:p/current_state.json") for at in ("main~1", "main"))
    (path := origin / "objects" / new[:2] / new[2:]).chmod(0o600)
    path.write_bytes((origin / "objects" / old[:2] / old[2:]).read_bytes())
    with pytest.raises(GitstateError, match="does not match its id"):
        desktop.sync()
    assert desktop.load("p").current_focus == "start"
    assert_healthy(desktop.home)
