import json
import shutil

import pytest

from gitstate.errors import BadInput, SimilarName, StoreFailure
from tests.support import cli, git, work_repository


@pytest.fixture
def job(laptop, home):
    """A repository in the folder of the store `work`."""
    folder = work_repository(home / "job/billing", "git@example.com:acme/billing.git")
    laptop.add("work", None, home / "job")
    return folder


def test_where_a_new_project_goes(laptop, job, home):
    assert 'in the store "work"' in cli("save", "billing", "--focus", "Invoices", cwd=job)
    laptop.save("diary", current_focus="Monday")
    laptop.save("payroll@work", facts=["f"])
    laptop.save("recipes@default", job, facts=["f"])
    assert laptop.names() == ["billing@work", "diary", "payroll@work", "recipes"]
    assert cli("load", cwd=job).startswith("# billing@work") and laptop.load("payroll").name == "payroll@work"
    assert "diary" not in cli("list", "--store", "work") and "billing@work:" in cli("log")
    with pytest.raises(SimilarName, match="payroll@work"):
        laptop.save("payrolls", facts=["f"])
    with pytest.raises(BadInput, match='no store "wrok"'):
        laptop.save("secrets@wrok", facts=["f"])
    assert "cannot be merged" in cli("merge", "diary", "billing", code=1)
    assert "--store NAME" in cli("export") and "Invoices" not in cli("export")


def test_a_save_to_another_stores_project_takes_nothing_from_the_folder(laptop, job, states, work):
    laptop.save("diary", facts=["f"])
    laptop.save("diary", job, current_focus="A long day")
    work(job)
    assert laptop.load(folder=job).files_modified == ["app.py"] and laptop.names() == ["billing@work", "diary"]
    assert "billing" not in git(states, "log", "-p")


def test_one_name_in_two_stores(laptop, job, project):
    laptop.save("api", job, current_focus="of the job")
    laptop.save("api@default", current_focus="my own")
    assert laptop.names() == ["api@default", "api@work"] and laptop.load("api", job).current_focus == "of the job"
    with pytest.raises(BadInput, match='"api@default", "api@work"'):
        laptop.save("api", facts=["whose?"])
    found = cli("search", "job", "own")
    assert "[api@work] focus: of the job" in found and "[api@default] focus: my own" in found


def test_a_namesake_of_a_work_repository_stays_out_of_work(laptop, job, home):
    laptop.save("billing", job, current_focus="of the job")
    own = work_repository(home / "hobby/billing", "git@example.com:me/billing.git")
    assert laptop.save("billing", own, current_focus="my own").name == "billing@default"


def test_hooks_follow_the_folder(laptop, job, project, fire, work, home):
    git(job, "worktree", "add", "-q", "-b", "fix", worktree := home / "elsewhere/fix")
    work(worktree)
    work(project)
    fire("PostToolUse-Write", project, tool_input={"file_path": str(job / "ledger.py")})
    fire("Stop", project)
    assert laptop.names() == ["billing@work", "shop"]
    assert laptop.load("shop").files_modified == ["app.py"] and "ledger.py" in str(laptop.load("billing").state)
    assert "# billing@work" in fire("SessionStart-startup", job)


def test_a_running_server_sees_a_new_store(server, home):
    server.call("save_project_state", project_name="diary", current_focus="Monday")
    cli("store", "add", "work")
    assert "billing@work" in server.call("save_project_state", project_name="billing@work", current_focus="Invoices")
    assert "Invoices" in server.call("load_project_state") and "diary" in server.call("list_active_projects")


@pytest.mark.parametrize("fate", ["missing", "damaged", "removed"])
def test_a_store_that_is_away_stops_no_other_and_nothing_takes_its_place(laptop, job, project, home, fire, work, fate):
    laptop.save("billing", job, current_focus="Invoices")
    laptop.save("shop@work", project, current_focus="Linked from outside the job's folder")
    laptop.save("diary", current_focus="Monday")
    folder = home / ".claude_states.stores/work"
    if fate == "missing":
        folder.rename(home / "away")
    elif fate == "damaged":
        shutil.rmtree(folder / ".git/gitstate")
        for path in (folder / ".git/objects").glob("??"):
            shutil.rmtree(path)
    else:
        assert "Nothing was deleted" in cli("store", "remove", "work")
    for answer in (cli("list"), cli("search", "Monday")):
        assert "diary" in answer and ("incomplete" in answer) == (fate != "removed")
    for name, where in (("billing", None), ("another", job), ("shop 2", project)):
        with pytest.raises(StoreFailure, match='"work"'):
            laptop.save(name, where, current_focus="f")
    work(job)
    work(project)
    assert '"work"' in fire("SessionStart-startup", job)
    laptop.save("garden", current_focus="Roses")
    assert laptop.names() == ["diary", "garden"]
    if fate == "removed":
        cli("store", "add", "work")
        assert laptop.load(folder=job).current_focus == "Invoices"


def test_adding_a_store(laptop, project, remotes, home):
    laptop.save("shop", project, current_focus="f")
    laptop.add("default", remotes["default"])
    assert "remote of the store" in cli("store", "add", "work", remotes["default"], code=1)
    cli("store", "add", "work", home / "nowhere.git", code=1)
    assert "cannot name a store" in cli("store", "add", "../up", code=1) and "work" not in cli("store", "list")
    added = cli("store", "add", "work", remotes["work"], "--for", project.parent)
    assert "is trusted with this store" in added and "gitstate move shop@default work" in added
    assert cli("config", "autoSync", "--store", "work") == "false\n"
    assert json.loads(cli("status", "--json"))["stores"].keys() == {"default", "work"}


def test_a_text_is_purged_from_every_store(laptop, job, states, home):
    laptop.save("billing", job, facts=["the word is plover"])
    laptop.save("diary", facts=["plover again"])
    cli("report")
    cli("purge", "--text", "plover", "--yes")
    assert not [path for path in home.rglob("*") if path.is_file() and b"plover" in path.read_bytes()]
    assert "plover" not in git(states, "log", "-p") + git(home / ".claude_states.stores/work", "log", "-p")


def test_a_removed_stores_folder_does_not_fall_back_on_a_namesake(laptop, job):
    laptop.save("billing", current_focus="my own")
    laptop.save("billing", job, current_focus="of the job")
    cli("store", "remove", "work")
    with pytest.raises(StoreFailure, match="was removed"):
        laptop.save("billing", job, current_focus="of the job, again")
    assert laptop.load("billing").current_focus == "my own"


def test_a_clone_outside_the_stores_folders_counts_as_its_own(laptop, job, home):
    laptop.save("billing", job, current_focus="f")
    clone = work_repository(home / "scratch/copy", "git@example.com:acme/billing.git")
    assert laptop.save("refunds", clone, current_focus="f").name == "refunds@work"
    assert "--store says" in cli("save", "refunds@work", "--store", "default", code=1)
