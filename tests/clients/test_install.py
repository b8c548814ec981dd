import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from gitstate import __version__
from gitstate.clients import code, desktop
from gitstate.errors import BadInput
from gitstate.server.tools import TOOLS
from tests.support import ROOT, Server, cli, committed, eventually, git

BINS = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
ASKED_FOR = ("restore_project_state", "manage_project", "sync_states")
OLD = {"command": "python3", "args": ["/opt/claude-thread-continuity/server.py"]}


@pytest.fixture
def config():
    path = Path(desktop.config_paths()[0])
    path.parent.mkdir(parents=True)
    return path


def test_desktop_install_and_uninstall(config):
    mine = {"theme": "暗", "mcpServers": {"files": {"command": "x"}}}
    original = json.dumps(mine | {"mcpServers": mine["mcpServers"] | {"memory": OLD}}).encode("utf-8-sig")
    config.write_bytes(original)
    assert "Removed the claude-thread-continuity server (memory)" in cli("install", "desktop")
    assert [copy.read_bytes() for copy in config.parent.glob("*.before-gitstate-*")] == [original]
    installed = config.read_bytes()
    assert "Already" in cli("install", "desktop") and config.read_bytes() == installed
    entry = json.loads(installed)["mcpServers"]["gitstate"]
    with Server([entry["command"], *entry["args"]], env={"PATH": ""}, cwd=config.anchor) as server:
        assert os.path.isabs(entry["command"]) and "Saved" in server.save("p")
    cli("uninstall", "desktop")
    assert json.loads(config.read_bytes()) == mine


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"mcpServers": 3}'])
def test_an_unreadable_config_is_left_untouched(config, content):
    config.write_text(content)
    for command in ("install", "uninstall"):
        assert "left untouched" in cli(command, "desktop", code=1)
    assert config.read_text() == content


def test_desktops_config_on_each_system(home):
    def found(platform):
        return [Path(path).parent.relative_to(home).as_posix() for path in desktop.config_paths(platform)]

    assert (found("darwin"), found("linux")) == (["Library/Application Support/Claude"], [".config/Claude"])
    assert found("win32") == ["AppData/Roaming/Claude"]
    (home / "AppData/Local/Packages/Claude_pzs8sxrjxfjjc").mkdir(parents=True)
    assert found("win32") == ["AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"]


def test_code_install_keeps_other_settings(home):
    settings = home / ".claude/settings.json"
    settings.parent.mkdir()
    mine = {"model": "x", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    settings.write_text(json.dumps(mine))
    cli("install", "code")
    assert cli("install", "code").count("Already") == 2
    assert len(json.loads(settings.read_text())["hooks"]["Stop"]) == 2
    cli("uninstall", "code")
    assert json.loads(settings.read_text()) == mine and json.loads((home / ".claude.json").read_text()) == {}


@pytest.mark.parametrize(
    "mine",
    [
        {"allow": ["Bash(ls)", "mcp__gitstate__load_project_state"], "deny": ["mcp__gitstate__search_project_states"]},
        {"ask": ["mcp__gitstate__load_project_state", "mcp__gitstate__search_*"], "defaultMode": "plan"},
    ],
)
def test_install_says_what_it_grants_and_uninstall_takes_back_exactly_that(home, mine):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"permissions": mine}))
    said = cli("install", "code")
    granted = set(settings_in(home)["permissions"]["allow"]) - set(mine.get("allow", ()))
    names = {rule.removeprefix("mcp__gitstate__") for rule in granted}
    assert {name for name in TOOLS if name in said} == names
    assert set(TOOLS) - names == {*ASKED_FOR, "load_project_state", "search_project_states"}
    assert "Allowed" not in cli("install", "code") and "FAULT" not in cli("doctor")
    assert "Took back" in cli("uninstall", "code")
    assert settings_in(home) == {"permissions": mine} and os.listdir(home / ".claude") == ["settings.json"]


def test_the_manifests_agree_with_the_package():
    plugin_hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    assert {event: groups[0].get("matcher", "") for event, groups in plugin_hooks.items()} == code.HOOK_EVENTS
    for manifest in (".claude-plugin/plugin.json", "hooks/desktop/manifest.json"):
        assert json.loads((ROOT / manifest).read_text())["version"] == __version__


def test_doctor_names_each_fault_and_its_fix(config, home, states, store):
    store.save("p")
    cli("install", "code")
    assert cli("doctor").count("the server answers, with 11 tools") == 2
    config.write_text(json.dumps({"mcpServers": {"claude-continuity": OLD}}))
    for path in (home / ".claude.json", home / ".claude/settings.json"):
        path.write_text(path.read_text().replace(os.path.dirname(sys.executable), "/no/such"))
    git(states, "remote", "add", "origin", home / "missing.git")
    git(states, "config", "gitstate.threshold", "high")
    (states / "p/current_state.json").write_text("{")
    findings = json.loads(cli("doctor", "--json", code=1))
    assert [each["topic"] for each in findings if each["fix"]] == [
        "store",
        "store",
        "desktop",
        "code",
        "hooks",
        "remote",
    ]


needs_sh = pytest.mark.skipif(os.name != "posix", reason="uses shell scripts and links")


def settings_in(home):
    return json.loads((home / ".claude/settings.json").read_text())


@needs_sh
def test_a_running_desktop_must_be_quit_first(config, home):
    (program := home / "Claude.app/Contents/MacOS/Claude").parent.mkdir(parents=True)
    shutil.copy(shutil.which("cat"), program)
    with subprocess.Popen([program], stdin=subprocess.PIPE):
        eventually(desktop.is_running)
        assert "Quit it fully" in cli("install", "desktop", code=1) and not os.listdir(config.parent)
    cli("install", "desktop")
    config.write_text("{}")
    assert "has since been taken out" in cli("doctor", code=1)
    cli("uninstall", "desktop")
    assert os.listdir(config.parent) == [config.name]


def test_desktop_is_told_from_claude_code():
    assert desktop.is_desktop(r"C:\Users\a\AppData\Local\AnthropicClaude\app-1.0\claude.exe")
    assert desktop.is_desktop(r"C:\Program Files\WindowsApps\Claude_1.0_x64__pzs8sxrjxfjjc\app\Claude.exe")
    assert desktop.is_desktop("/usr/lib/claude-desktop/electron")
    assert not any(map(desktop.is_desktop, [r"C:\Users\a\.local\bin\claude.exe", "/usr/local/bin/claude"]))


def test_microsoft_store_python_is_refused_with_the_reason(config, monkeypatch):
    python = r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12_3.12.0_x64__qbz5n2kfra8p0"
    assert not desktop.writes_are_private("win32", r"C:\Python312")
    monkeypatch.setattr(desktop, "writes_are_private", partial(desktop.writes_are_private, "win32", python))
    with pytest.raises(BadInput, match="Microsoft Store Python"):
        desktop.install()
    assert not config.exists()


@needs_sh
def test_hooks_need_no_args_and_a_client_too_old_for_them_is_named(home, monkeypatch):
    (claude := home / "bin/claude").parent.mkdir()
    monkeypatch.setenv("PATH", f"{claude.parent}:{os.environ['PATH']}")
    claude.write_text("#!/bin/sh\necho '2.1.100 (Claude Code)'\n")
    claude.chmod(0o755)
    cli("install", "code")
    assert "args" not in json.dumps(settings_in(home))
    claude.write_text("#!/bin/sh\necho '2.1.50 (Claude Code)'\n")
    for command in (["install", "code"], ["doctor"]):
        assert "Claude Code 2.1.76 or later, and this is 2.1.50" in cli(*command, code=1)


@needs_sh
def test_a_launcher_that_outlasts_an_upgrade_is_preferred(home, monkeypatch):
    folders = [home / "Cellar/gitstate/0.1.0/bin", home / "another copy", home / "stable bin"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "gitstate").symlink_to(shutil.which("cat" if "copy" in folder.name else "gitstate", path=BINS))
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    cli("install", "code")
    assert settings_in(home)["hooks"]["Stop"][0]["hooks"][0]["command"] == f"'{folders[2]}/gitstate' hook"
    assert (
        json.loads((home / ".claude.json").read_text())["mcpServers"]["gitstate"]["command"] == f"{folders[2]}/gitstate"
    )


@needs_sh
@pytest.mark.parametrize("mine", [{}, {"env": {"GITSTATE_HOME": "/mine"}}])
def test_another_store_reaches_the_hooks_and_leaves_no_trace(home, mine):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(mine))
    cli("install", "code", env={"GITSTATE_HOME": str(home / "my store")})
    cli("install", "code")
    (home / "app").mkdir()
    command = settings_in(home)["hooks"]["Stop"][0]["hooks"][0]["command"]
    for event in ({"hook_event_name": "TaskCompleted", "task_subject": "Done"}, {"hook_event_name": "Stop"}):
        subprocess.run(command, shell=True, input=json.dumps(event).encode(), cwd=home / "app", check=True)
    assert committed(home / "my store", "app")["checkpoints"]
    cli("uninstall", "code")
    assert settings_in(home) == mine


def test_an_install_by_the_first_release_is_taken_out_whole(home):
    hook = {"type": "command", "command": "/old/python", "args": ["-P", "-m", "gitstate", "hook"]}
    variable = {"env": {"GITSTATE_HOME": "/store"}}
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}} | variable))
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"gitstate": variable}}))
    cli("uninstall", "code")
    assert settings_in(home) == {}
