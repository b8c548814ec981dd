import json
import shutil

import pytest

from gitstate.errors import StoreFailure
from tests.support import SAMPLES, TOKEN, assert_healthy, commit_count, committed, edit, git, work_repository

OLD = SAMPLES / "thread-continuity-store"


@pytest.fixture
def old(states):
    return shutil.copytree(OLD, states)


def test_backups_become_dated_commits(old, store):
    assert store.projects().total == 8
    log = git(old, "log", "--reverse", "--format=%H %aI", "my-web-app").splitlines()
    originals = [json.loads(path.read_bytes()) for path in sorted(OLD.glob("my-web-app/backup_*"))]
    assert len(log) == len(originals)
    for line, original in zip(log, originals, strict=True):
        commit, date = line.split()
        assert date[:19] == original["last_updated"][:19]
        assert committed(old, "my-web-app", commit)["technical_decisions"] == original["technical_decisions"]
    assert store.load("clients/acme").current_focus == "Invoice export v2"
    assert "Never saved, only checkpointed" in store.briefing("checkpoint-only")
    assert store.load("my-web-app").state["memory_sync_enabled"]
    assert not (old / "clients").exists()
    for path in OLD.rglob("*.json"):
        assert (old / ".git/gitstate-kept/adopted" / path.relative_to(OLD)).read_bytes() == path.read_bytes()
    assert len(list(old.glob("my-web-app/backup_*"))) == 5
    assert_healthy(old)


def test_fields_that_the_old_server_wiped_are_recovered(old, store):
    project = store.load("wiped-by-partial-save")
    assert project.current_focus == "Tune consumer count"
    assert project.technical_decisions == ["Redis streams", "At-least-once delivery"]


def test_awkward_folders(old, store):
    (old / "empty").mkdir()
    (old / "my-web-app/backup_20270102_071128.json").write_text("{ cut off")
    (old / "my-web-app-v2/current_state.json").write_text("")
    (old / "hopeless").mkdir()
    (old / "hopeless/current_state.json").write_text("{")
    edit(old, "Q3 Marketing Site", conversation_summary=TOKEN)
    assert store.load("my-web-app-v2").current_focus
    assert len(store.history("my-web-app").versions) == 4
    assert "line 1" in store.load("hopeless").warnings[0]
    assert (old / ".git/gitstate-kept/adopted/my-web-app/backup_20270102_071128.json").read_text() == "{ cut off"
    assert TOKEN not in git(old, "log", "-p")


def test_an_enclosing_repository_is_left_alone(old, home, store):
    git(home, "init", "-q")
    git(home, "add", "-A")
    git(home, "commit", "-qm", "Dotfiles")
    before = {path: path.read_bytes() for path in (home / ".git").rglob("*") if path.is_file()}
    store.save("my-web-app", current_focus="new")
    assert before == {path: path.read_bytes() for path in (home / ".git").rglob("*") if path.is_file()}
    assert committed(old, "my-web-app")["current_focus"] == "new"


def test_a_folder_that_the_user_already_kept_in_git(old, store):
    git(old, "init", "-q", "-b", "master")
    git(old, "add", "-A")
    git(old, "commit", "-qm", "Mine")
    store.save("my-web-app", current_focus="new")
    assert "backup_" not in git(old, "ls-files") and "Mine" in git(old, "log")
    assert store.projects().total == 8
    assert_healthy(old)


def test_a_repository_of_something_else_is_refused_untouched(home, new_store):
    code = work_repository(home / "code")
    (code / "src").mkdir()
    (code / "src/backup_prod.json").write_text('{"db": 1}')
    git(code, "add", "-A")
    git(code, "commit", "-qm", "Code")
    for call in (new_store(code).projects, lambda: new_store(code).save("p")):
        with pytest.raises(StoreFailure, match="something else"):
            call()
    assert commit_count(code) == 2 and not list(code.glob(".git/gitstate*"))


def test_a_clone_is_not_adopted_again(old, store, new_store, tmp_path):
    store.projects()
    git(tmp_path, "clone", "-q", old, "clone")
    assert new_store(tmp_path / "clone").projects().total == 8
    assert commit_count(tmp_path / "clone") == commit_count(old)


def test_the_old_server_running_on_wipes_nothing(old, store):
    store.projects()
    partial = json.dumps({"project_name": "my-web-app", "current_focus": "from the old server", "version": "1.2"})
    (old / "my-web-app/current_state.json").write_text(partial)
    (old / "my-web-app/backup_20270103_000000.json").write_text(partial)
    store.save("my-web-app", files_modified=["x"])
    state = committed(old, "my-web-app")
    assert (state["current_focus"], len(state["technical_decisions"])) == ("from the old server", 7)
    assert list((old / ".git/gitstate-kept/set-aside").rglob("*backup_20270103_000000.json"))
