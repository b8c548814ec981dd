"""Round trips through the real Taskwarrior."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import TOKEN, cli, edit, git


@pytest.fixture
def task(home):
    if not shutil.which("task"):
        pytest.skip("Taskwarrior is not installed (Debian: taskwarrior)")
    (home / ".taskrc").write_text("confirmation=off\n")

    def run(*arguments, input=""):
        environment = os.environ | {"TASKDATA": str(home / "tasks")}
        return subprocess.run(
            ["task", *arguments], input=input, env=environment, capture_output=True, encoding="utf-8", check=True
        ).stdout

    return run


def round_trip(store, task):
    """As documented. Returns Taskwarrior's tasks by description."""
    store.import_from(task("export").encode())
    task("import", input=store.export(format="taskwarrior"))
    return {each["description"]: each for each in json.loads(task("export"))}


def test_tasks_keep_their_ids_through_renames(store, task):
    store.save("my app", next_actions=["Write tests", '写 "文档" due:today\nnow', "Ship"])
    task("add", "Unrelated")
    for name in ("renamed", "again"):
        task("import", input=store.export(format="taskwarrior"))
        store.rename("my app", name)
    tasks = json.loads(task("export"))
    assert len(tasks) == 4
    task(next(each["uuid"] for each in tasks if "文档" in each["description"]), "done")
    assert "1 action done" in cli("import", "-", input=task("export"))
    assert store.load("again").next_actions == ["Write tests", "Ship"]


def test_both_sides_changes_survive_the_round_trip(store, task):
    store.save("p", next_actions=["edited", "deleted there", "done there", "done here", "dropped here"])
    ids = {text: each["uuid"] for text, each in round_trip(store, task).items()}
    for text in ("edited", "done here"):
        task(ids[text], "modify", "due:2030-01-01", "+mine")
        task(ids[text], "annotate", "a note")
    task(ids["deleted there"], "delete")
    task(ids["done there"], "done")
    store.save("p", completed_actions=["done here"], next_actions=["edited", "deleted there", "done there", "new"])
    for _ in range(2):
        tasks = round_trip(store, task)
        assert {text: each["status"][0] for text, each in tasks.items()} == {
            **{
                "edited": "p",
                "new": "p",
                "deleted there": "d",
                "dropped here": "d",
                "done there": "c",
                "done here": "c",
            }
        }
        for each in (tasks["edited"], tasks["done here"]):
            assert each["due"] and "mine" in each["tags"] and each["annotations"][0]["description"] == "a note"
        assert store.load("p").next_actions == ["edited", "new"]

    task(ids["done here"], "modify", "status:pending")
    cli("save", "p", "--next", "done there")
    tasks = round_trip(store, task)
    assert tasks["done here"]["status"] == tasks["done there"]["status"] == "pending"
    assert store.load("p").next_actions == ["edited", "new", "done there", "done here"]


def test_what_gitstate_sent_is_not_read_back_as_the_users_change(store, task):
    store.save("p", next_actions=["again"])
    task(uuid := round_trip(store, task)["again"]["uuid"], "done")
    round_trip(store, task)
    cli("save", "p", "--next", "again")
    assert round_trip(store, task)["again"]["status"] == "pending"
    store.save("p", completed_actions=["again"])
    assert round_trip(store, task)["again"]["status"] == "completed"
    task(uuid, "modify", "status:pending")
    assert round_trip(store, task)["again"]["status"] == "pending"


def test_a_secret_that_was_committed_with_git_is_not_exported(store, states):
    store.save("p")
    edit(states, "p", next_actions=[f"deploy with {TOKEN}"])
    git(states, "commit", "-qam", "Mine")
    assert json.loads(store.export(format="taskwarrior"))[0]["description"] == "deploy with [REDACTED GitHub token]"
