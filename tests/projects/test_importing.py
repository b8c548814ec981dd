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
