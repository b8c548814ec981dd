"""Real Claude Code, from npm, under a scratch home and with no network. No permission for gitstate is given by hand."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.clients.conftest import NODE
from tests.clients.scripted_model import CONTEXT_IS_FULL
from tests.support import (
    IS_THOROUGH,
    ROOT,
    assert_healthy,
    cli,
    commit_count,
    eventually,
    git,
    upkeep_is_idle,
    work_repository,
)

ISOLATED = ["unshare", "--map-root-user", "--net"]
EDITS = ["--permission-mode", "acceptEdits"]
REMOTE = "git@example.com:me/shop.git"


@pytest.fixture
def claude(node, home, monkeypatch):
    programs = sorted(NODE.glob("node_modules/@anthropic-ai/claude-code-linux-*/claude"))
    if not programs or not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs Linux's network namespaces")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.chdir(work_repository(home / "my shop", REMOTE))

    def run(*plan, cwd=None):
        script = Path(__file__).with_name("scripted_model.py")
        command = [*ISOLATED, sys.executable, script, programs[0], json.dumps(plan)]
        return json.loads(subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=True).stdout)

    return run


def install(claude, way):
    """Returns the start of the tools' names."""
    if way == "settings":
        cli("install", "code")
        return "mcp__gitstate__"
    for name in ("hooks", ".claude-plugin"):
        shutil.copytree(ROOT / name, Path.home() / "the plugin" / name)
    commands = (["marketplace", "add", Path.home() / "the plugin"], ["install", "gitstate@gitstate"])
    claude(*([["plugin", *map(str, command)], []] for command in commands))
    return "mcp__plugin_gitstate_gitstate__"


def both_ways(quick):
    """Each start of the client takes seconds, so a quick run tries one way of installing in each test."""
    return pytest.mark.parametrize("way", ["settings", "plugin"] if IS_THOROUGH else [quick])


def write(name, folder=Path()):
    return ["Write", {"file_path": str((folder / name).absolute()), "content": "x = 1\n"}]


def context_of(request):
    return json.dumps([request["system"], request["messages"]], ensure_ascii=False)


def summary(text, **block):
    return f"<summary>{text}\n<gitstate>{json.dumps(block)}</gitstate></summary>"


def test_with_both_ways_installed_the_next_session_is_briefed_once(claude, states):
    for way in ("settings", "plugin"):
        install(claude, way)
    *_, [first, *_] = claude(
        [["plugin", "validate", str(ROOT)], []],
        [["-p", "Build it", *EDITS], [write("app.py"), write("db.py"), "Both files exist; tests come next."]],
        [["-p", "/compact", "--continue"], ["<summary>The shop has no tests yet.</summary>"]],
        [["-p", "Continue"], []],
    )
    for text in (r"- app.py\n- db.py", "tests come next", "The shop has no tests yet"):
        assert context_of(first).count(text) == 1, text
    assert len([tool for tool in first["tools"] if tool["name"].endswith("save_project_state")]) == 1
    assert commit_count(states) == 1
    assert_healthy(states)


@pytest.mark.parametrize("way", ["settings", "plugin"])  # each grants permissions in its own manner
def test_a_save_lands_unprompted_and_a_restore_does_not_and_the_users_rules_win(claude, way, store, home):
    tools = install(claude, way)

    def call(tool, **arguments):
        return [tools + tool, {"project_name": "my shop", **arguments}]

    saves = [call("save_project_state", current_focus=focus) for focus in ("Login", "Logout")]
    script = [*saves, call("restore_project_state", at="~1"), call("load_project_state"), "Saved."]
    [[first, *_, last]] = claude([["-p", "Save it"], script])
    assert r"save with project_name \"my shop\"" in context_of(first)
    assert store.load("my shop").current_focus == "Logout" and r"## Focus\nLogout" in context_of(last)
    assert context_of(last).count("haven't granted it") == 1
    (settings := Path(".claude/settings.json")).parent.mkdir()
    for kind in ("ask", "deny"):
        settings.write_text(json.dumps({"permissions": {kind: [f"{tools}save_project_state"]}}))
        claude([["-p", "Save it"], [call("save_project_state", current_focus=kind), "Refused."]])
        assert store.load("my shop").current_focus == "Logout"


@both_ways(quick="settings")
def test_a_long_turn_is_reminded_and_never_prolonged(claude, way):
    install(claude, way)
    [requests] = claude([["-p", "Build it", *EDITS], [*(write(f"{number}.py") for number in range(12)), "Built."]])
    assert [context_of(each).count("no save after 10 edits") for each in requests] == [0] * 10 + [1] * 3


@both_ways(quick="settings")
def test_a_session_that_never_saves_is_compacted_and_resumed_on_another_machine(
    claude, way, origin, states, tmp_path, monkeypatch
):
    install(claude, way)
    cli("remote", origin)
    block = {"current_focus": "Login", "technical_decisions": ["Cookies, not JWT"], "added_actions": ["Add logout"]}
    script = [write("a.py"), CONTEXT_IS_FULL, write("b.py"), summary("So far.", **block), "Carrying on."]
    [[*_, asked, after]] = claude([["-p", "Build it", *EDITS], script])
    assert "<gitstate>" in context_of(asked) and "the summary is newer" in context_of(after)
    eventually(lambda: "Trigger: compaction" in git(origin, "log", "--all") and upkeep_is_idle(states))

    monkeypatch.setenv("HOME", str(other_home := tmp_path / "other home"))
    monkeypatch.chdir(work_repository(other_home / "clone", REMOTE))
    install(claude, way)
    cli("remote", origin)
    [[first]] = claude([["-p", "Continue"], []])
    assert all(text in context_of(first) for text in (r"## Focus\nLogin", "- Add logout", "- Cookies, not JWT"))


@both_ways(quick="plugin")
def test_two_worktrees_compact_at_once_and_each_gets_its_own(claude, way, home, states):
    install(claude, way)
    trees = [home / "refunds", home / "search"]
    for tree in trees:
        git(Path.cwd(), "worktree", "add", "-q", "-b", tree.name, tree)

    def compact(tree):
        block = summary(
            f"Summary of {tree.name}.", current_focus=f"Focus of {tree.name}", added_actions=[f"Ship {tree.name}"]
        )
        return claude([["-p", "Build it", *EDITS], [CONTEXT_IS_FULL, write("a.py", tree), block]], cwd=tree)

    with ThreadPoolExecutor() as pool:
        list(pool.map(compact, trees))
    for own, other in (trees, trees[::-1]):
        [[first]] = claude([["-p", "Continue"], []], cwd=own)
        texts = (r"## Focus\nFocus of {}", "- Ship {}", "Summary of {}.")
        assert [
            (text.format(own.name) in (seen := context_of(first)), text.format(other.name) in seen) for text in texts
        ] == [(True, False)] * 3
    assert_healthy(states)


def test_the_server_learns_the_session_and_its_folder_from_the_hooks(claude, home, new_store):
    cli("install", "code")
    new_store(folder=(code := Path.cwd())).save("shop", next_actions=["Write tests", "Ship"])
    git(code, "worktree", "add", "-q", "-b", "side", code / "tree")

    def save(*plan):
        return ["mcp__gitstate__save_project_state", {"project_name": "shop", "next_actions": plan}]

    script = [save("Add tests", "Release"), ["Bash", {"command": "cd tree"}], save("Side work"), "Saved."]
    claude([["-p", "Replan", "--allowedTools", "Bash"], script])
    store = new_store()
    assert store.load("shop", track="main").next_actions == ["Add tests", "Release"]
    assert store.load("shop", track="side").next_actions == ["Side work"]
