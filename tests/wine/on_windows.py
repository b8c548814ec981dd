"""What Windows' paths, locks and sharing rules could break. It needs no git program; `python -m tests.wine` runs it."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from dulwich.repo import Repo

from gitstate import Store
from tests.hooks.events import event
from tests.support import GITSTATE, Server, cli, eventually, upkeep_is_idle


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "my home 家").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder / "AppData" / name))
    monkeypatch.chdir(folder)
    yield folder
    for store in tmp_path.rglob("gitstate-kept"):
        eventually(lambda store=store: upkeep_is_idle(store.parent.parent), 120)


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def origin(tmp_path):
    Repo.init_bare(tmp_path / "origin.git", mkdir=True, default_branch=b"main").close()
    return str(tmp_path / "origin.git")


def test_saving_under_names_that_windows_forbids(opened):
    store, names = opened(Store(background=False)), ["CON", "a:b", "clients/acme", "trailing.", "数据", "x" * 200]
    for name in names:
        store.save(name, current_focus="one", force=True)
        store.save(name, current_focus="two")
        assert store.load(name, at="~1").current_focus == "one"
    store.rename("数据", "Data")
    store.delete("CON")
    assert {each.name for each in store.projects().projects} == {"Data", *names[1:4], names[-1]}
    assert len(store.search("two").hits) == len(names) and "history whole" in cli("doctor")


def test_a_state_file_that_an_editor_holds_open(opened, home):
    (store := opened(Store(background=False))).save("p", facts=["one"])
    with open(home / ".claude_states/p/current_state.json", "rb"):
        store.save("p", facts=["two"])
        assert store.load("p").facts == ["one", "two"]
    store.save("p", facts=["three"])
    assert json.loads((home / ".claude_states/p/current_state.json").read_bytes())["facts"] == ["one", "two", "three"]


def test_three_servers_lose_and_refuse_nothing(opened):
    servers = [opened(Server()) for _ in range(3)]

    def save(number):
        for step in range(60):
            servers[number].save("p", facts=[f"server {number} step {step}"])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(save, range(3)))
    assert len(opened(Store()).load("p").facts) == 180 and "step 59" in servers[0].load("p")


def test_a_killed_server_loses_no_acknowledged_save(opened):
    for number in range(8):
        with Server() as server:
            server.save("p", facts=[f"acknowledged {number}"])
            server.send(
                "tools/call", {"name": "save_project_state", "arguments": {"project_name": "p", "facts": ["cut"]}}
            )
            time.sleep(number * 0.01)
    (store := opened(Store())).save("p", rules=["One more save"])
    assert sum("acknowledged" in fact for fact in store.load("p").facts) == 8


def test_hooks(home):
    Repo.init(folder := home / "shop", mkdir=True).close()

    def fire(sample, **fields):
        return cli("hook", input=event(sample, folder, **fields))

    fire("PostToolUse-Write", tool_input={"file_path": str(folder / "src" / "app.py")})
    fire("Stop")
    cli("save", "shop", "--focus", "结账", cwd=folder)
    briefing = json.loads(fire("SessionStart-startup"))["hookSpecificOutput"]["additionalContext"]
    assert "结账" in briefing and "src/app.py" in briefing and "problem" not in briefing


def test_installing(home):
    cli("install", "desktop")
    cli("install", "code")
    for path in (*home.rglob("claude_desktop_config.json"), home / ".claude.json"):
        entry = json.loads(path.read_bytes())["mcpServers"]["gitstate"]
        with Server([entry["command"], *entry["args"]]) as server:
            assert "p" in server.save("p", facts=[path.name])
    assert len(json.loads(cli("load", "p", "--json"))["facts"]) == 2 and "FAULT" not in cli("doctor")
    cli("uninstall", "code")
    assert "gitstate" not in (home / ".claude/settings.json").read_text("utf-8")


@pytest.mark.parametrize("round_", range(2))
def test_packing_beside_writers_and_readers(opened, round_):
    (store := opened(Store(background=False))).save("first")
    packer, reader, done = opened(Store(background=False)), opened(Store(background=False)), threading.Event()

    def repeat(job):
        while not done.is_set():
            job()

    jobs = (packer.upkeep, lambda: reader.history("first"), lambda: subprocess.run([*GITSTATE, "upkeep"], check=True))
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(repeat, job) for job in jobs]
        try:
            for step in range(100):
                store.save(f"project {step % 30}", facts=[f"Fact {step} " + "and its reason " * 5], force=True)
        finally:
            done.set()
        for each in running:
            each.result()
    assert len(store.history(size=200).versions) == 101


def test_sync_and_a_purge_beside_a_running_server(opened, origin, tmp_path):
    server, desktop = opened(Server()), opened(Store(tmp_path / "desktop", background=False))
    server.save("p", facts=["swordfish", "kept"])
    cli("remote", origin)
    cli("upkeep")
    desktop.set_remote(origin)
    desktop.save("p", facts=["from the desktop"])
    assert "swordfish" in server.call("search_project_states", query="swordfish")
    cli("purge", "--text", "swordfish", "--yes")
    desktop.sync()
    server.call("sync_states")
    assert desktop.load("p").facts == ["[PURGED]", "kept", "from the desktop"] and "from the desktop" in server.load(
        "p"
    )
    for store in (".claude_states", desktop.home, origin):
        with Repo(os.fspath(store)) as repo:
            assert not any(b"swordfish" in repo[each].as_raw_string() for each in repo.object_store)


def test_stores_and_an_import(home):
    (folder := home / "Job" / "billing").mkdir(parents=True)
    (folder / "HANDOFF.md").write_bytes("## Next steps\r\n- 請求書\r\n".encode("utf-16"))
    cli("store", "add", "work", "--for", str(folder.parent).lower())
    assert "billing@work" in cli("import", "HANDOFF.md", cwd=folder)
    cli("move", "billing", "default")
    assert "請求書" in cli("load", cwd=folder) and "report.html" in cli("report")
