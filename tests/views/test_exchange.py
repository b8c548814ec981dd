import csv
import io
import json
import os
import shutil
import subprocess
from itertools import count

import pytest

from gitstate import Store
from tests.faults import killed_at, needs_fork
from tests.support import SAMPLES, assert_healthy, cli, commit_count, edit

OLD = SAMPLES / "thread-continuity-store"


def test_json_is_read_back_unchanged(store, states, new_store, tmp_path):
    store.import_from(OLD)
    edit(states, "my-web-app", mine=[1, {"a": None}])
    store.save("my-web-app", completed_actions=["Write tests"])
    store.rename("clients/acme", "acme")
    store.archive("acme")
    cli("export", "--format", "json", "-o", exported := tmp_path / "all.json")
    other = new_store(tmp_path / "other")
    assert len(other.import_from(exported)) == 8
    assert other.export() == exported.read_text("utf-8")
    assert "Nothing new" in cli("import", exported)


def test_an_import_merges_and_honours_removals(store, states):
    store.save("my-web-app", current_focus="mine", technical_decisions=["mine"], next_actions=["Write tests"])
    store.save("my-web-app", completed_actions=["Write tests"])
    assert store.import_from(OLD / "my-web-app/current_state.json")[0].committed
    project = store.load("my-web-app")
    assert (project.current_focus, project.next_actions) == ("mine", ["Finish step 8"])
    assert len(project.technical_decisions) == 8 and "step 7 of 7" in store.briefing()
    assert not store.import_from(OLD / "my-web-app/current_state.json")[0].committed
    store.delete("my-web-app")
    assert "deleted here" in cli("import", OLD / "my-web-app/current_state.json") and not store.projects().total
    assert_healthy(states)


@pytest.mark.parametrize("content", ["", "a,b", '{"name": "package"}', "[1]", '{"gitstate_export": 9, "projects": []}'])
def test_a_file_that_is_not_an_export(store, states, content):
    store.save("p")
    assert "is not a gitstate export" in cli("import", "-", input=content, code=1)
    assert commit_count(states) == 1


@needs_fork
def test_an_interrupted_import_is_all_or_nothing(tmp_path):
    for step in count(1, 25):
        with Store(home := tmp_path / str(step), background=False) as store:
            store.save("p")
        finished = killed_at(step, lambda home=home: Store(home, background=False).import_from(OLD))
        assert commit_count(home) in (1, 9)
        with Store(home, background=False) as store:
            store.import_from(OLD)
        assert commit_count(home) == 9
        assert_healthy(home)
        if finished:
            break


def test_markdown_is_a_checklist_in_which_text_stays_text(store):
    store.save("p", next_actions=["Ship", "<img src=x> ![a](http://localhost)\n# heading"])
    assert "- [ ] Ship\n- [ ] \\<img src=x> ![a]\\(http://localhost)\n  \\# heading\n" in cli("export", "p")
    assert "The formats are" in cli("export", "--format", "xml", code=1)


def test_no_csv_cell_is_a_formula(store):
    store.save("=name", next_actions=["=1+1", "+x", "-y", "@z", 'a, "b"\nc', "x" * 300])
    rows = list(csv.DictReader(io.StringIO(store.export(format="csv"))))
    assert [row["Summary"] for row in rows[:5]] == ["'=1+1", "'+x", "'-y", "'@z", 'a, "b" c']
    assert not any(cell[0] in "=+-@" for row in rows for cell in row.values())
    assert len(rows[5]["Title"]) <= 255 and "x" * 300 in rows[5]["Description"]


def test_json_holds_removals_as_digests_only(store, new_store, tmp_path):
    store.checkpoint("p", "decision", "Undercut the rival")
    store.save("p", next_actions=["Call the lawyer"])
    store.save("p", retired_decisions=["rival"], completed_actions=["lawyer"])
    assert "rival" not in store.export() and "lawyer" not in store.export()
    (other := new_store(tmp_path / "other")).import_from(store.export().encode())
    assert not other.save("p", technical_decisions=["Undercut the rival"], next_actions=["Call the lawyer"]).committed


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
