import errno
import json
import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from queue import SimpleQueue

import pytest

from gitstate import GitstateError, Store, disk
from gitstate.clients.doctor import examine, mend
from gitstate.disk import batch
from tests.faults import Disk, before_each_step, killed_at, needs_fork
from tests.support import (
    IS_THOROUGH,
    SAMPLES,
    Server,
    assert_healthy,
    bare,
    commit_count,
    committed,
    edit,
    eventually,
    git,
    in_the_catalog,
)


def save(home, text, name="p"):
    with Store(home, background=False) as store:
        return store.save(name, technical_decisions=[text])


def assert_recovers(home, before, maybe, *, is_acknowledged):
    with Store(home, background=False) as store:
        found = store.load("p").technical_decisions
        assert found == [*before, maybe] or (found == before and not is_acknowledged)
        store.save("p", technical_decisions=["after"])
    assert committed(home, "p")["technical_decisions"] == [*found, "after"]
    assert_healthy(home)


def test_four_servers_lose_and_refuse_nothing(states):
    def write(number):
        with Server() as server:
            for step in range(50):
                server.save("p", technical_decisions=[f"{number}-{step}"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(committed(states, "p")["technical_decisions"]) == commit_count(states) == 200
    assert_healthy(states)


def test_pipelined_calls_are_all_answered_even_if_input_ends(server, states):
    for step in range(20):
        arguments = {"project_name": "p", "technical_decisions": [str(step)]}
        server.send("tools/call", {"name": "save_project_state", "arguments": arguments})
    server.process.stdin.close()
    server.process.stdin = None
    assert [server.receive()["isError"] for _ in range(20)] == [False] * 20
    assert committed(states, "p")["technical_decisions"] == list(map(str, range(20)))


@needs_fork
@pytest.mark.parametrize("has_hand_edit", [False, True])
def test_a_kill_at_every_step_of_a_save(tmp_path, has_hand_edit):
    save(original := tmp_path / "original", "old")
    if has_hand_edit:
        edit(original, "p", technical_decisions=["old", "typed"])
    for step in count(1):
        home = shutil.copytree(original, tmp_path / str(step))
        finished = killed_at(step, lambda home=home: save(home, "new"))
        assert_recovers(home, ["old", "typed"][: 1 + has_hand_edit], "new", is_acknowledged=finished)
        if finished:
            break
    assert step > 30


@needs_fork
def test_a_kill_at_every_step_of_creating_and_adopting(tmp_path):
    for step in count(1, 1 if IS_THOROUGH else 5):
        home = tmp_path / str(step)
        shutil.copytree(SAMPLES / "thread-continuity-store/clients", home / "clients")
        finished = killed_at(step, lambda home=home: save(home, "new"))
        save(home, "after")
        assert len(git(home, "log", "--format=%H", "clients%2Facme").split()) == 2
        assert_healthy(home)
        if finished:
            break


@needs_fork
def test_a_hand_edit_of_a_file_left_stale_by_a_crash_keeps_the_save(tmp_path):
    save(original := tmp_path / "original", "old")
    for step in count(1):
        home = shutil.copytree(original, tmp_path / str(step))
        killed_at(step, lambda home=home: save(home, "new"))
        if commit_count(home) == 2:
            break
    edit(home, "p", current_focus="typed")
    save(home, "after")
    state = committed(home, "p")
    assert (state["current_focus"], state["technical_decisions"]) == ("typed", ["old", "new", "after"])


def test_kills_at_random_moments(states):
    chance, acknowledged = random.Random(1), []
    for life in range(6):
        with Server() as server, suppress(BrokenPipeError):
            for step in count():
                server.save("p", technical_decisions=[f"{life}-{step}"])
                acknowledged.append(f"{life}-{step}")
                if not step:
                    threading.Timer(chance.uniform(0.01, 0.2), server.process.kill).start()
        assert f"{life}-0" in acknowledged
    save(states, "last")
    assert set(acknowledged) <= set(committed(states, "p")["technical_decisions"])
    assert_healthy(states)


@pytest.mark.parametrize(("code", "lasts"), [(errno.ENOSPC, True), (errno.EACCES, False)])
def test_each_write_flush_and_rename_failing_in_turn(tmp_path, code, lasts):
    save(original := tmp_path / "original", "old")
    for step in count(1):
        home, failures = shutil.copytree(original, tmp_path / str(step)), []

        def fail(number, name, _, step=step, failures=failures):
            if number == step or (lasts and number > step and name in ("write", "mkdir", "link")):
                failures.append(name)
                raise OSError(code, os.strerror(code))

        try:
            with before_each_step(fail):
                saved = save(home, "new")
            is_saved = saved.committed
            assert failures[:1] != ["fsync"] or os.strerror(code) in saved.notes[0]
        except GitstateError as error:
            is_saved = False
            assert os.strerror(code) in str(error)
        assert commit_count(home) == 1 + is_saved, failures
        assert_recovers(home, ["old"], "new", is_acknowledged=is_saved)
        if not failures:
            break


def test_a_file_held_open_delays_only_that_file(store, states):
    store.save("p", technical_decisions=["old"])

    def held_open(_, name, arguments):
        if name == "replace" and arguments[1].endswith("p/current_state.json"):
            raise PermissionError(errno.EACCES, "The file is in use")

    with before_each_step(held_open):
        assert "commit is safe" in store.save("p", technical_decisions=["new"]).notes[0]
        store.save("other")
        store.save("p", technical_decisions=["newer"])
        assert store.load("p").technical_decisions == ["old", "new", "newer"]
    assert_recovers(states, ["old", "new"], "newer", is_acknowledged=True)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("names_survive", [False, True])
@pytest.mark.parametrize("has_helpers", [False, True])
def test_a_power_cut_at_every_flush(tmp_path, monkeypatch, names_survive, has_helpers):
    save(home := tmp_path / "live", "old")
    if not has_helpers:  # each flush then comes as late as it can
        monkeypatch.setattr(batch, "_HELPERS", 0)
        monkeypatch.setattr(batch, "_helpers", [])
        monkeypatch.setattr(batch, "_jobs", SimpleQueue())
    cuts, is_cutting = [], False

    def cut():
        cuts.append(tmp_path / f"cut-{len(cuts)}")
        disk.after_power_cut(cuts[-1], names_survive=names_survive)

    def watch(_, name, arguments):
        nonlocal is_cutting
        if name == "fsync" and not is_cutting:
            is_cutting = True
            cut()
            disk.flushed(arguments[0])
            is_cutting = False

    with closing(Disk(home)) as disk:
        with before_each_step(watch):
            save(home, "new")
        cut()
    assert len(cuts) > 12
    # Before any recovery, which could make up for a lost commit from the working file, or the other way round.
    assert commit_count(cuts[-1]) == 2 and git(cuts[-1], "status", "--porcelain") == ""
    for after in cuts:
        assert_recovers(after, ["old"], "new", is_acknowledged=after == cuts[-1])


def test_a_save_while_python_exits(states):
    program = "import atexit, gitstate; atexit.register(lambda: gitstate.Store().save('p', current_focus='last'))"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    assert committed(states, "p")["current_focus"] == "last"
    assert_healthy(states)


def test_a_transaction_of_many_files_keeps_few_open(tmp_path, states):
    pytest.importorskip("resource")
    program = f"""if True:
        import gitstate, json, os, resource, threading, time
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
        close = os.close
        os.close = lambda file: threading.current_thread().daemon and time.sleep(0.05) or close(file)
        for decision in ("created", "replaced"):
            projects = [dict(project_name=f"p{{n}}", technical_decisions=[decision]) for n in range(300)]
            export = json.dumps(dict(gitstate_export=1, projects=projects))
            assert not gitstate.Store({str(states)!r}, background=False).import_from(export.encode())[0].notes
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
    assert committed(states, "p299")["technical_decisions"] == ["created", "replaced"]
    assert_healthy(states)


def test_a_copy_made_of_hard_links_shares_no_save(new_store, states, tmp_path):
    store = new_store(postpone=True)
    for focus in "abcde":  # as many as there are backups, so that the next save replaces one
        store.save("p", current_focus=focus)
    store.finish_postponed()
    eventually((states / ".git/gitstate/staged-backup").exists)
    store.close()
    shutil.copytree(states, copy := tmp_path / "copy", copy_function=os.link)
    backups = {path: path.read_bytes() for path in copy.glob("p/backup_*")}
    save(states, states.name)
    assert len(backups) == 5 and backups == {path: path.read_bytes() for path in backups}
    save(copy, copy.name)
    for home in (states, copy):
        assert committed(home, "p")["technical_decisions"] == [home.name]
        assert git(home, "status", "--porcelain") == ""
        git(home, "fsck", "--strict", "--no-reflogs")  # the two share their reflogs, as they would under git


def test_a_server_killed_as_it_replies_leaves_nothing_behind(states):
    for number in range(7):
        with Store(background=False, postpone=True) as store:
            version = store.save("p", technical_decisions=[f"choice{number}"]).version
        commits = git(states, "log", "-5", "--format=%H").split()
        backups = sorted(states.glob("p/backup_*.json"), reverse=True)
        assert [json.loads(path.read_bytes()) for path in backups] == [committed(states, "p", at) for at in commits]
        assert_healthy(states)
    [(followed,)] = in_the_catalog(states, "SELECT value FROM meta WHERE key = 'head'")
    assert not followed.startswith(version)
    with Store(background=False) as store:
        assert store.load("p").version == store.history("p").versions[0].version == version
        assert store.search("choice6").hits[0].added
    assert sorted(states.glob("p/backup_*.json"), reverse=True) == backups


def truncate(path):
    path.chmod(0o600)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("name", ["index", "gitstate-kept/journal", "gitstate/catalog.db", "gitstate/settings.json"])
def test_a_truncated_file_that_is_derived_recovers_by_itself(states, name):
    save(states, "other", "other")
    save(states, "old")
    save(states, "new")
    truncate(states / ".git" / name) if "journal" not in name else (states / ".git" / name).write_bytes(b"[[")
    assert_recovers(states, ["old"], "new", is_acknowledged=True)


def test_a_lost_journal_does_not_leave_the_last_save_unwritten(states):
    save(states, "old")
    stale = {path: path.read_bytes() for path in (states / "p/current_state.json", states / ".git/index")}
    save(states, "new")
    for path, content in (stale | {states / ".git/gitstate-kept/journal": b"[["}).items():
        path.write_bytes(content)
    save(states, "other", "other")
    assert_healthy(states)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_packs_and_files_set_aside_survive_a_power_cut(store, states, tmp_path):
    store.save("p", technical_decisions=["old"])
    (states / "p/current_state.json").write_text("half typed")
    with closing(Disk(states)) as disk:
        with before_each_step(lambda _, name, arguments: name == "fsync" and disk.flushed(arguments[0])):
            store.save("p", technical_decisions=["new"])
            store.upkeep()
        disk.after_power_cut(cut := tmp_path / "cut", names_survive=False)
    for folder in cut.glob(".git/objects/??"):  # their removal may have reached the disk unflushed
        shutil.rmtree(folder)
    git(cut, "fsck", "--strict")
    assert [path.read_text() for path in cut.glob(".git/gitstate-kept/set-aside/p/*")] == ["half typed"]


@pytest.mark.parametrize("has_remote", [False, True])
@pytest.mark.parametrize(
    "victim",
    ["ref", "HEAD", "HEAD^{tree}", "HEAD:p", "HEAD:p/current_state.json", "HEAD~6", "HEAD~6:p/current_state.json"],
)
def test_doctor_names_and_repairs_damage(store, states, tmp_path, victim, has_remote):
    decisions = [f"d{n}" for n in range(8)]
    for decision in decisions:
        store.save("p", technical_decisions=[decision])
    if has_remote:
        store.configure("autoSync", "false")
        store.set_remote(str(bare(tmp_path / "remote.git")))
    head, oid = git(states, "rev-parse", "HEAD"), git(states, "rev-parse", victim.replace("ref", "HEAD"))
    store.close()
    truncate(states / (".git/refs/heads/main" if victim == "ref" else f".git/objects/{oid[:2]}/{oid[2:]}"))
    with Store(background=False) as damaged:
        assert next(finding for finding in examine(damaged) if finding.fix).fix == "Run `gitstate doctor --repair`."
        mend(damaged)
    if has_remote or victim in ("ref", "HEAD:p", "HEAD:p/current_state.json"):
        assert git(states, "rev-parse", "HEAD") == head
    assert commit_count(states) >= 7
    assert_recovers(states, decisions[:-1], "d7", is_acknowledged=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs mount namespaces")
def test_a_really_full_or_read_only_disk(tmp_path):
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("this user may not make mount namespaces")
    (disk := tmp_path / "disk").mkdir()
    script = f"""
        mount -t tmpfs -o size=2m none {disk}; export GITSTATE_HOME={disk}/store
        gitstate() {{ "{sys.executable}" -m gitstate "$@" 2>&1; }}
        gitstate save p --focus before
        cat /dev/zero > {disk}/filler 2>/dev/null
        gitstate save p --focus full; gitstate summary p
        rm {disk}/filler; mount -o remount,ro {disk}
        gitstate save p --focus read-only; gitstate summary p
        mount -o remount,rw {disk}
        gitstate save p --focus after; git -C $GITSTATE_HOME status --short; git -C $GITSTATE_HOME log --format=%s
    """
    output = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True).stdout
    assert output.count("Nothing was saved") == output.count("Focus: before") == 2, output
    assert "Read-only" in output and ("No space" in output or "full" in output), output
    assert output.endswith("after.\np: focus on after\np: focus on before\n")


@needs_fork
def test_a_file_system_without_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", refuse)
    save(original := tmp_path / "original", "old")
    for step in count(1):
        home = shutil.copytree(original, tmp_path / str(step))
        finished = killed_at(step, lambda home=home: save(home, "new"))
        assert_recovers(home, ["old"], "new", is_acknowledged=finished)
        if finished:
            break
    (home / ".git/index.lock").write_text("")
    with pytest.raises(GitstateError, match="git is working"), Store(home, background=False, patience=0.05) as store:
        store.save("p", current_focus="f")
    assert (home / ".git/index.lock").exists()


@pytest.mark.parametrize("lost", ["HEAD", "HEAD^{tree}"])
def test_an_intact_project_loads_although_the_latest_commit_is_damaged(states, lost):
    save(states, "kept")
    save(states, "other", "other")
    oid = git(states, "rev-parse", lost)
    (states / ".git/objects" / oid[:2] / oid[2:]).unlink()
    os.utime(states / "p/current_state.json", (1, 1))
    with Store(background=False) as store:
        assert "kept" in store.briefing("p")


def test_a_save_empties_the_drives_cache_once_and_only_orders_the_rest(store, states, monkeypatch):
    store.save("p", current_focus="one")
    before, requests = git(states, "rev-parse", "HEAD"), []

    def noting(name):
        return lambda _: requests.append((name, before in (states / ".git/refs/heads/main").read_text()))

    monkeypatch.setattr(disk, "empty_drive_cache", noting("full"))
    monkeypatch.setattr(disk, "order_writes", noting("barrier"))
    store.save("p", current_focus="two")
    assert requests == [("barrier", True), ("barrier", True), ("full", False), ("barrier", False)]
