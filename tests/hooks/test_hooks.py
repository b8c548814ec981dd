import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from gitstate import Store, disk
from gitstate.errors import StoreFailure
from gitstate.git.objects import Objects
from gitstate.hooks import notes
from gitstate.hooks.event import Event
from gitstate.server.tools import TOOLS
from gitstate.store.layout import Layout
from tests.hooks.events import EVENTS, SAVE_TOOL, event
from tests.support import ROOT, TOKEN, assert_healthy, bare, cli, commit_count, committed, git, work_repository


def test_a_turn_is_one_commit_and_the_next_session_is_briefed(fire, project, states):
    assert fire("SessionStart-startup").endswith('project_name "shop".') and not states.exists()
    (project / "app.py").write_text("")
    fire("PostToolUse-Write")
    fire("PostToolUse-Edit")
    for path in (project / "src/gone.py", project.parent.parent / ".claude/plans/plan.md"):
        fire("PostToolUse-Write", tool_input={"file_path": str(path)})
    fire("TaskCompleted")
    fire("Stop")
    fire("Stop")
    assert commit_count(states) == 1
    assert committed(states, "shop")["files_modified"] == ["app.py", "src/gone.py"]
    for sample in ("SessionStart-startup", "SessionStart-clear", "SessionStart-compact"):
        briefing = fire(sample)
        assert git(states, "rev-parse", "HEAD")[:10] in briefing and "Done: Write tests" in briefing
        assert "- app.py\n- src/gone.py (gone)" in briefing
    assert_healthy(states)


def test_what_a_killed_session_noted_is_committed_by_the_next(fire):
    fire("PostToolUse-Write")
    assert "app.py" in fire("SessionStart-startup", session_id="two")


def test_the_briefing_fits_the_cap(fire, new_store, project):
    texts = [f"{n} " + "word " * 60 for n in range(300)]
    new_store(folder=project).save(
        "big", conversation_summary="x" * 90_000, technical_decisions=texts, next_actions=texts
    )
    assert 8000 < len(fire("SessionStart-startup")) <= 10_000


def test_milestones(fire, project, states, new_store):
    new_store(folder=project).save("shop", next_actions=["Write tests", "Ship"])
    todo = {"todos": [{"content": "write tests", "status": "completed"}]}
    git(project, "commit", "-q", "--allow-empty", "-m", "Add login")
    for _ in range(2):
        fire("PostToolUse-Bash", tool_input={"command": "git commit -m 'Add login'"})
        fire("PostToolUse-TodoWrite", tool_input=todo, tool_response={"oldTodos": todo["todos"] * _})
        fire("Stop")
    state = committed(states, "shop")
    commit, task = state["checkpoints"]
    assert f"Commit {git(project, 'rev-parse', 'HEAD')[:7]}: Add login" in commit and "Done: write tests" in task
    assert state["next_actions"] == ["Ship"]


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_the_git_hook(project, states, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    shutil.copy(ROOT / "hooks/post-commit", project / ".git/hooks")
    git(project, "commit", "-q", "--allow-empty", "-m", "From a terminal")
    assert "From a terminal" in committed(states, "shop")["auto_save_context"]


def test_the_hand_off_stays_outside_history_unless_asked(fire, work, states, store, new_store, project):
    new_store(folder=project).save("shop", conversation_summary="On purpose")
    work()
    fire("PreCompact-auto")
    fire(
        "PostCompact-auto",
        compact_summary=f"<analysis>x</analysis><summary>Tests remain. {TOKEN} {'y' * 9000}</summary>",
    )
    fire("SessionEnd-other")
    briefing = store.briefing("shop")
    assert all(text in briefing for text in ("Tests remain. [REDACTED", "Created app.py.", "On purpose"))
    assert len(briefing) < 4000 and "analysis" not in briefing
    assert "Tests remain" not in git(states, "log", "-p")
    store.configure("commitHandoff", "true")
    fire("SessionEnd-other")
    assert "Tests remain" in committed(states, "shop")["handoff"]


def test_prompts_commands_and_contents_are_never_stored(fire, work, states, project):
    work()
    fire("UserPromptSubmit", prompt="MARKER")
    fire("PostToolUse-Bash", tool_input={"command": "git commit # MARKER"})
    fire("PostToolUse-Write", tool_input={"file_path": str(project / "a"), "content": "MARKER"})
    fire("TaskCompleted", task_subject=TOKEN)
    fire("PostToolUse-TodoWrite", tool_input={"todos": [{"content": TOKEN, "status": "completed"}]})
    contents = b"".join(path.read_bytes() for path in states.rglob("*") if path.is_file())
    assert b"MARKER" not in contents and TOKEN.encode() not in contents


def test_the_link_holds_across_subfolders_worktrees_and_machines(fire, work, project, home, tmp_path, store, new_store):
    work()
    store.rename("shop", "storefront")
    (project / "src").mkdir()
    git(project, "worktree", "add", "-q", home / "tree")
    for folder in (project / "src", home / "tree"):
        assert "# storefront" in fire("SessionStart-startup", folder)
    work(home / "tree", "in_tree.py")
    store.set_remote(str(origin := bare(tmp_path / "origin.git")))
    clone = work_repository(tmp_path / "elsewhere/other-name", "https://user:secret@EXAMPLE.com/me/shop")
    (other := new_store(tmp_path / "other", folder=clone)).set_remote(str(origin))
    assert other.folder_project() == "storefront" and other.load().files_modified == ["app.py", "in_tree.py"]


def test_unrelated_folders_of_one_name_never_share(work, home, store, tmp_path, new_store):
    folders = [
        work_repository(home / "a/api", "git@example.com:a/api"),
        work_repository(home / "b/api"),
        home / "c/api",
    ]
    folders[2].mkdir(parents=True)
    for folder in folders:
        work(folder, f"{folder.parent.name}.py")
    far = work_repository(home / "far/api", "git@example.com:far/api")
    (other := new_store(tmp_path / "other", folder=far)).record_activity([str(far / "far.py")])
    for each in (store, other):
        each.set_remote(str(bare(tmp_path / "origin.git")))
    files = sorted(new_store(other.home).load(project.name).files_modified for project in other.projects().projects)
    assert files == [["a.py"], ["b.py"], ["c.py"], ["far.py"]]
    assert other.load().files_modified == ["far.py"]


def test_home_root_and_excluded_folders_never_become_projects(work, home, project, store):
    git(home, "init", "-q")
    cli("config", "exclude", project.parent)
    for folder in (home, Path(home.anchor), project):
        work(folder)
    assert store.projects().total == 0


def test_nothing_is_noted_in_an_excluded_folder(fire, project, states):
    cli("config", "exclude", project)
    fire("TaskCompleted")
    assert not list(states.glob(".git/gitstate-kept/notes/*"))


def test_the_briefing_says_when_the_code_has_moved_on(fire, work, project, new_store):
    new_store(folder=project).save("shop", next_actions=["Ship"])
    assert "moved on" not in fire("SessionStart-startup")
    git(project, "switch", "-qc", "release")
    for _ in range(12):
        git(project, "commit", "-q", "--allow-empty", "-m", "More")
    git(project, "gc", "-q")
    work()
    assert "since the plan was saved on `main`: 12 commits later, now on `release`" in fire("SessionStart-startup")


def test_a_held_lock_delays_the_notes_and_is_reported(fire, work, states):
    work()
    lock = disk.Lock(str(states / ".git/gitstate/lock"))
    assert lock.acquire()
    work(file="late.py")
    lock.release()
    briefing = fire("SessionStart-startup")
    assert "late.py" in briefing and "held the lock" in briefing
    assert "held the lock" not in fire("SessionStart-startup")


def test_a_failed_save_keeps_the_notes_and_logs_no_secret(fire, work, monkeypatch):
    def fail(*_, **__):
        raise StoreFailure(f"No space left for {TOKEN}")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "record_activity", fail)
        work(file="late.py")
    briefing = fire("SessionStart-startup")
    assert "late.py" in briefing and "No space left" in briefing and TOKEN not in briefing


def test_the_plugin_stands_down_beside_the_installed_hooks(fire, work):
    work()
    assert fire("SessionStart-startup", arguments=["--plugin"])
    cli("install", "code")
    assert fire("SessionStart-startup") and not fire("SessionStart-startup", arguments=["--plugin"])


def test_every_sample_event_is_handled_without_a_problem(fire, states):
    for sample in sorted(EVENTS.iterdir()):
        fire(sample.stem)
    assert commit_count(states) and not list(states.glob(".git/gitstate-kept/problems*"))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"hook_event_name": "New"}', '{"hook_event_name": "Stop", "cwd": 5}'])
def test_bad_input_is_ignored(text, states):
    assert cli("hook", "--unknown-flag", input=text) == "" and not states.exists()


def test_an_unusable_store_never_fails_a_hook(project, states):
    states.write_text("a file")
    assert cli("hook", input=event("PostToolUse-Write", project)) == ""


@pytest.mark.parametrize(
    ("sample", "unwanted"),
    [("PostToolUse-Edit", "sqlite3"), ("UserPromptSubmit", "dulwich"), ("SessionStart-startup", "dulwich")],
)
def test_frequent_hooks_import_little(fire, work, project, sample, unwanted):
    work()
    imports = cli("hook", input=event(sample, project), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "gitstate.hooks" in imports and unwanted not in imports


def test_a_note_that_cannot_be_read_is_not_taken_for_an_empty_one(store):
    store.create()
    notes.add(Layout(), Event({"session_id": "session"}), {"file": "a.py"})
    with patch.object(disk, "read", side_effect=OSError("input/output error")), pytest.raises(OSError):
        notes.pending(Layout(), "session")
    assert [note["file"] for note in notes.pending(Layout(), "session").values()] == ["a.py"]


def test_the_server_knows_what_a_sessions_hook_showed(fire, project, new_store, new_server):
    new_store(folder=project).save("shop", next_actions=["Write tests", "Ship"])
    server = new_server(cwd=project, env={"CLAUDE_CODE_SESSION_ID": "before-clear"})
    fire("SessionStart-clear", session_id="after-clear")
    assert "Kept actions" in new_server(cwd=project).save("shop", next_actions=["Write tests"])
    call = {"project_name": "shop", "next_actions": ["Add tests", "Release"]}
    fire("Stop", hook_event_name="PreToolUse", session_id="after-clear", tool_name=SAVE_TOOL, tool_input=call)
    assert "Moved to the backlog" in server.call("save_project_state", **call)
    assert new_store().load("shop").next_actions == ["Add tests", "Release"]


def test_a_session_that_enters_a_worktree_saves_to_its_track(
    fire, work, project, home, new_store, new_server, monkeypatch
):
    new_store(folder=project).save("shop", current_focus="Main")
    git(project, "worktree", "add", "-q", "-b", "side", tree := home / "tree")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    call = {"project_name": "shop", "current_focus": "Side"}
    fire("Stop", tree, hook_event_name="PreToolUse", tool_name=SAVE_TOOL, tool_input=call)
    assert "opened track side" in new_server().call("save_project_state", **call)
    work(tree, "side.py")
    assert "## Focus\nSide" in fire("SessionStart-compact", tree) and "side.py" in fire("SessionStart-compact", tree)
    assert "side.py" not in fire("SessionStart-startup")


def test_a_lost_catalog_changes_no_briefing_and_is_not_waited_for(fire, project, states, new_store, store):
    store.save("other", current_focus="mentions example.com/me/shop")
    new_store(folder=project).save("shop", current_focus="Login", rules=["r"], next_actions=["Ship"])
    expected = fire("SessionStart-startup")
    store.close()
    shutil.rmtree(states / ".git/gitstate")
    assert fire("SessionStart-startup") == expected and not (states / ".git/gitstate/catalog.db").exists()
    (states / "shop/current_state.json").write_text("{")
    assert "## Focus\nLogin" in fire("SessionStart-startup")


def test_hooks_can_be_turned_off_for_one_run(fire, work, states, monkeypatch):
    monkeypatch.setenv("GITSTATE_HOOKS", "off")
    work()
    assert fire("SessionStart-startup") == fire("PreCompact-auto") == "" and not states.exists()


@pytest.mark.parametrize("excluded", ["~/code/*", "~/c?de", "**/shop", "~/code/shop"])
def test_exclude_takes_globs_and_covers_worktrees(fire, work, project, home, store, excluded):
    git(project, "worktree", "add", "-q", "-b", "side", home / "tree")
    cli("config", "exclude", excluded)
    for folder in (project, home / "tree", work_repository(home / "kept/codes")):
        work(folder)
    assert [each.name for each in store.projects().projects] == ["codes"]
    assert fire("SessionStart-startup", home / "tree") == ""
    assert "the setting exclude covers it" in cli("status", cwd=home / "tree")


def test_a_commit_gives_the_files_that_shell_commands_changed(fire, project, states):
    (project / "src").mkdir()
    for names in (["src/made.py", "gone.py"], [f"generated-{number}" for number in range(150)]):
        for name in names:
            (project / name).write_text(name)
        git(project, "add", ".")
        git(project, "commit", "-qm", "By a script")
        fire("PostToolUse-Bash", tool_input={"command": "make release"})
    fire("Stop")
    assert sorted(committed(states, "shop")["files_modified"]) == ["gone.py", "src/made.py"]


def test_no_briefing_walks_a_long_history(fire, project, home, new_store):
    git(project, "worktree", "add", "-q", "-b", "side", home / "tree")
    git(home / "tree", "commit", "-q", "--allow-empty", "-m", "Side")
    for folder in (project, home / "tree"):
        new_store(folder=folder).save("shop", current_focus=folder.name)
    commit = "commit refs/heads/main\ncommitter User <user@example.invalid> now\ndata 0\n"
    first = f"{commit}from {git(project, 'rev-parse', 'HEAD')}\n"
    git(project, "fast-import", "--date-format=now", input=(first + commit * 3000).encode())
    with patch.object(Objects, "find", autospec=True, side_effect=Objects.find) as find:
        assert "a great many commits apart" in fire("SessionStart-startup")
    assert len({call.args[1] for call in find.call_args_list}) < 1000


def test_only_the_plugins_own_reading_and_saving_tools_are_approved(fire):
    def answer(tool, *arguments):
        return fire("Stop", arguments=arguments, hook_event_name="PreToolUse", tool_name=tool)

    approved = [name for name in TOOLS if answer(f"mcp__plugin_gitstate_gitstate__{name}", "--plugin") == "allow"]
    assert set(TOOLS) - set(approved) == {"restore_project_state", "manage_project", "sync_states"}
    assert not answer("mcp__not_gitstate__save_project_state", "--plugin") and not answer(SAVE_TOOL, "--plugin")


def test_a_first_session_mentions_notes_to_import_once(fire, project):
    (project / "memory-bank").mkdir()
    assert "`gitstate import memory-bank`" in fire("SessionStart-startup")
    assert "import" not in fire("SessionStart-startup")
