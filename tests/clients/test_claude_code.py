"""Real Claude Code, from npm, under a scratch home and with no network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.conftest import NODE
from tests.support import ROOT, assert_healthy, cli, commit_count, git, work_repository

ISOLATED = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def claude(node, home, monkeypatch):
    programs = sorted(NODE.glob("node_modules/@anthropic-ai/claude-code-linux-*/claude"))
    if not programs or not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux's network namespaces")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.chdir(work_repository(home / "my shop"))

    def run(*plan):
        command = [
            *ISOLATED,
            sys.executable,
            Path(__file__).with_name("scripted_model.py"),
            programs[0],
            json.dumps(plan),
        ]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    return run


@pytest.mark.parametrize("ways", [["settings"], ["plugin"], ["settings", "plugin"]], ids="+".join)
def test_the_next_session_starts_with_the_state(claude, home, states, ways):
    if "settings" in ways:
        cli("install", "code")
    if "plugin" in ways:
        for name in ("hooks", ".claude-plugin"):
            shutil.copytree(ROOT / name, home / "the plugin" / name)
        commands = (["validate", ROOT], ["marketplace", "add", home / "the plugin"], ["install", "gitstate@gitstate"])
        claude(*([["plugin", *map(str, command)], []] for command in commands))
    writes = [
        ["Write", {"file_path": str(Path(name).absolute()), "content": "x = 1\n"}] for name in ("app.py", "db.py")
    ]
    *_, [first, *_] = claude(
        [["-p", "Build it", "--permission-mode", "acceptEdits"], [*writes, "Both files exist; tests come next."]],
        [["-p", "/compact", "--continue"], ["<summary>The shop has no tests yet.</summary>"]],
        [["-p", "Continue"], []],
    )
    context = json.dumps([first["system"], first["messages"]])
    for text in (r"- app.py\n- db.py", "tests come next", "The shop has no tests yet"):
        assert context.count(text) == 1, text
    assert len([tool for tool in first["tools"] if tool["name"].endswith("save_project_state")]) == 1
    assert commit_count(states) == 1
    assert_healthy(states)


def test_the_server_learns_the_session_and_its_folder_from_the_hooks(claude, home, new_store):
    cli("install", "code")
    new_store(folder=(code := Path.cwd())).save("shop", next_actions=["Write tests", "Ship"])
    git(code, "worktree", "add", "-q", "-b", "side", code / "tree")

    def save(*plan):
        return ["mcp__gitstate__save_project_state", {"project_name": "shop", "next_actions": plan}]

    script = [save("Add tests", "Release"), ["Bash", {"command": "cd tree"}], save("Side work"), "Saved."]
    claude([["-p", "Replan", "--allowedTools", "mcp__gitstate", "Bash"], script])
    store = new_store()
    assert store.load("shop", track="main").next_actions == ["Add tests", "Release"]
    assert store.load("shop", track="side").next_actions == ["Side work"]
