import json
import os
import sys
from pathlib import Path

import pytest

from gitstate import __version__
from gitstate.clients import code, desktop
from tests.support import ROOT, Server, cli, git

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
        path.write_text(path.read_text().replace(json.dumps(sys.executable), '"/no/such/python"'))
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
