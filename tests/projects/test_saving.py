import json
import os
import stat

import pytest

from gitstate.errors import BadInput, NewerFormat, NotFound, SimilarName
from tests.support import TOKEN, assert_healthy, commit_count, committed, edit, git


def test_each_save_is_one_readable_commit(store, states):
    store.save("my-web-app", current_focus="setup", next_actions=["Write tests", "Ship"])
    saved = store.save(
        "my-web-app", current_focus="login flow", technical_decisions=["a", "b"], completed_actions=["tests"]
    )
    assert git(states, "log", "-1", "--format=%s") == "my-web-app: focus on login flow, +2 decisions, 1 action done"
    assert git(states, "log", "-1", "--format=%(trailers:keyonly,separator=%x20)") == "Trigger Client Machine"
    assert git(states, "rev-parse", "main").startswith(saved.version)
    assert commit_count(states) == 2
    assert '\n    "a",\n    "b"\n' in (states / "my-web-app/current_state.json").read_text()
    assert os.name == "nt" or stat.S_IMODE(states.stat().st_mode) == 0o700
    assert_healthy(states)


def test_a_partial_save_wipes_nothing_and_an_empty_one_commits_nothing(store, states):
    fields = {
        "current_focus": "f",
        "conversation_summary": "s",
        "technical_decisions": ["d"],
        "files_modified": ["a", "b"],
        "next_actions": ["n"],
    }
    first = store.save("p", **fields)
    for again in ({}, fields, {"current_focus": " ", "next_actions": [""]}, {"files_modified": ["a"]}):
        assert store.save("p", **again)[1:3] == (first.version, False)
    assert committed(states, "p").items() >= fields.items()
    assert commit_count(states) == 1


def test_a_plan_drops_only_what_its_author_saw(new_store):
    one, other = new_store(), new_store()
    one.save("p", next_actions=["mine", "stale"])
    assert "mine" in other.save("p", next_actions=["theirs"]).notes[0]
    assert "theirs" in one.save("p", next_actions=["new", "mine"]).notes[0]
    assert one.peek("p").next_actions == ["new", "mine", "theirs"]
    assert "## Backlog: left out of a plan, not completed\n- stale" in one.briefing("p")


def test_base_version_tells_threads_of_one_server_apart(store):
    base = store.save("p", current_focus="start", next_actions=["a", "b"]).version
    store.save("p", current_focus="thread one", next_actions=["a", "b", "c"], base_version=base)
    saved = store.save("p", current_focus="thread two", next_actions=["b", "d"], base_version=base)
    assert store.load("p").next_actions == ["b", "d", "c"]
    assert '"thread one"' in saved.notes[1]


def test_base_version_from_before_a_merge_of_projects(store):
    store.save("target", next_actions=["theirs"])
    base = store.save("source", next_actions=["mine"]).version
    store.merge("source", "target")
    store.save("source", next_actions=["new"], base_version=base)
    assert store.load("target").next_actions == ["new", "theirs"]


def test_actions_left_out_of_a_page_do_not_count_as_seen(new_store):
    actions = [f"Action number {n} of a long plan" for n in range(200)]
    new_store().save("p", next_actions=actions)
    reader = new_store()
    assert actions[-1] not in reader.briefing("p", max_tokens=300)
    reader.save("p", next_actions=["only this"])
    assert actions[-1] in reader.load("p").next_actions


def test_a_removed_item_comes_back_only_on_request(store, new_store):
    early = store.save("p", next_actions=["a", "b"], technical_decisions=["JWT"]).version
    late = store.save("p", completed_actions=["a"], retired_decisions=["jwt"]).version
    for base in (None, early, late):
        saved = store.save("p", next_actions=["a", "b"], technical_decisions=["JWT"], base_version=base)
        assert not saved.changes and 'reopen=["JWT", "a"]' in saved.notes[-1]
    assert 'reopen=["a"]' in store.briefing("p")
    store.save("p", reopen=["a"])
    new_store(is_person=True).save("p", technical_decisions=["JWT"])
    assert (store.load("p").next_actions, store.load("p").technical_decisions) == (["a", "b"], ["JWT"])
    assert "reopen" not in store.briefing("p")


def test_old_removals_still_hold_but_take_little_room(store, states):
    actions = [f"Action {number} of a project that has gone on for years" for number in range(2000)]
    store.save("p", next_actions=actions)
    assert {change.verb for change in store.save("p", completed_actions=actions).changes} == {"done"}
    assert (states / "p/current_state.json").stat().st_size < 32_000
    assert not store.save(
        "p", next_actions=[f"{each.upper()}." for each in actions], completed_actions=actions[:9]
    ).changes
    store.save("p", reopen=["action 0 of"])
    assert not store.save("p", next_actions=actions[:2]).changes and store.load("p").next_actions == actions[:1]


def test_removals_are_never_guessed(store):
    store.save("p", next_actions=["Write tests", "Write tests for auth", "Write docs"])
    assert "several" in store.save("p", completed_actions=["Write"]).notes[0]
    assert "nothing in open_issues, next_actions" in store.save("p", completed_actions=["deploy"]).notes[0]
    store.save("p", completed_actions=["Write tests", "docs"])
    assert not store.save("p", completed_actions=["Write tests", "docs"]).committed
    assert store.load("p").next_actions == ["Write tests for auth"]


@pytest.mark.parametrize("decision", ["Use JWT", "Use JWT" + ", and why" * 50])
def test_a_fragment_spares_the_replacement_even_when_the_call_is_repeated(store, decision):
    store.save("p", technical_decisions=[decision])
    for _ in range(2):
        store.save("p", technical_decisions=["Cookies instead of JWT"], retired_decisions=["JWT"])
        assert store.load("p").technical_decisions == ["Cookies instead of JWT"]


def test_the_latest_200_files_are_kept(store):
    store.save("p", files_modified=[f"f{n}" for n in range(200)])
    store.save("p", files_modified=["f0", "new"])
    assert store.load("p").files_modified == ["f0", *(f"f{n}" for n in range(2, 200)), "new"]


def test_checkpoints(store, states):
    store.save("my-web-app", current_focus="f")
    store.checkpoint("my-web-app", "decision", "Use Redis")
    state = committed(states, "my-web-app")
    assert (state["technical_decisions"], state["auto_save_trigger"]) == (["Use Redis"], "decision")
    assert not state["validation_bypassed"]
    assert '"my-web-app"' in store.checkpoint("my-webapp", "anything").notes[0]


def test_similar_names_block_only_creation(store, states):
    store.save("my-web-app")
    store.save("希伯来评估 MVP")
    for name in ("my-webapp", "希伯来语评估 MVP", "my-web-app-v2"):
        with pytest.raises(SimilarName, match=r"\d+% similar.*force"):
            store.save(name)
    store.save("my-web-app-v2", force=True)
    assert store.save("my-web-app-v2", current_focus="x").committed
    assert store.save("my-web-app", current_focus="y").committed
    assert committed(states, "my-web-app-v2")["validation_bypassed"]


NAMES = [
    *("clients/acme", "clients%2Facme", "clients", "CON", "nul.txt", ".git", ".GIT ", "git~1", ".gitstate", "../x"),
    *(
        "..",
        ".",
        "/etc/passwd",
        "a\\b",
        "a:b",
        "dot.",
        "100%",
        "a\nb",
        "a\0b",
        ".g\u200cit",
        "长" * 200,
        "x" * 200,
        "-rf",
    ),
]


def test_every_name_stays_inside_the_store_and_is_its_own_project(store, states, home):
    names = list(dict.fromkeys(name.strip().lower() if "GIT" in name else name for name in NAMES))
    for name in names:
        store.save(name, current_focus=ascii(name), force=True)
    assert [store.load(name).current_focus for name in names] == list(map(ascii, names))
    assert {project.name for project in store.projects().projects} == set(names)
    assert os.listdir(home) == [".claude_states"]
    assert len(list(states.glob("*/current_state.json"))) == len(names)
    assert (states / "100%").is_dir() and (states / ("x" * 200)).is_dir()
    assert_healthy(states)


def test_spellings_of_one_name_are_one_project(store):
    store.save("Café", technical_decisions=["a"])
    store.save("  CAFE\u0301 ", technical_decisions=["b"])
    assert store.load("café")[0] == "Café" and store.load("café").technical_decisions == ["a", "b"]


def test_secrets_reach_no_object(new_store, states):
    store = new_store(client=TOKEN)
    saved = store.save("p", current_focus=f"use {TOKEN}", technical_decisions=["postgres://bob:hunter2@db/x"])
    store.checkpoint("p", TOKEN, TOKEN)
    edit(states, "p", notes={"key": TOKEN})
    store.save("p", next_actions=["x"])
    with pytest.raises(BadInput, match="secret"):
        store.save(TOKEN)
    everything = git(states, "cat-file", "--batch-all-objects", "--batch")
    assert TOKEN[:12] not in everything and "hunter2" not in everything
    assert "Redacted" in saved.notes[0]
    assert not [path for path in states.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_saved_text_cannot_forge_a_trailer_or_reach_the_terminal(store, states):
    store.checkpoint("p\n\nMachine: evil", "x\nMachine: evil", "\x1b[2J\u2028\n\nMachine: evil")
    assert git(states, "log", "--format=%(trailers:key=Machine)").count("Machine") == 1
    assert "\x1b" not in git(states, "log") + store.briefing()


def test_limits_from_both_sides(store, states):
    store.save("n" * 200, conversation_summary="s" * 100_000)
    store.save("p", technical_decisions=[f"{n} " + "d" * 99_990 for n in range(49)])
    for name, fields, limit in (
        ("n" * 201, {}, "200"),
        ("p", {"current_focus": "f" * 100_001}, "100,000"),
        ("p", {"next_actions": ["a" * 100_001]}, "100,000"),
        ("p", {"next_actions": ["a" * 100_000, "b" * 100_000]}, "5 MB"),
    ):
        with pytest.raises(BadInput, match=limit):
            store.save(name, **fields)
    assert commit_count(states) == 2
    edit(states, "p", next_actions=[letter * 100_000 for letter in "abc"])
    assert store.save("p", completed_actions=["a" * 100_000]).committed
    assert len(store.load("p").next_actions) == 2


def test_unknown_keys_survive_and_a_newer_format_is_left_alone(store, states):
    store.save("p")
    edit(states, "p", mine={"a": [1]})
    store.save("p", current_focus="f")
    assert committed(states, "p")["mine"] == {"a": [1]}
    before = edit(states, "p", version="4.0").read_bytes()
    for call in (store.save, store.load):
        with pytest.raises(NewerFormat, match="Upgrade"):
            call("p")
    assert (states / "p/current_state.json").read_bytes() == before
    assert store.save("other").committed


def test_reads_create_nothing(store, states):
    assert store.projects().total == 0 and store.validate("p").is_allowed and not store.search("x").hits
    with pytest.raises(NotFound):
        store.load("p")
    assert not states.exists()
    store.save("my-web-app")
    with pytest.raises(NotFound, match='nearest names: "my-web-app"'):
        store.load("web")
    assert sorted(os.listdir(states)) == [".git", "my-web-app"]


def test_backups_are_the_last_five_commits_of_that_project(store, states):
    for step in range(8):
        store.save("p", current_focus=f"step {step}")
        store.save("other", current_focus=f"other {step}")

    def backups():
        return [json.loads(path.read_bytes()) for path in sorted(states.glob("p/backup_*.json"), reverse=True)]

    expected = [committed(states, "p", commit) for commit in git(states, "log", "-5", "--format=%H", "p").split()]
    assert backups() == expected
    git(states, "clean", "-fdxq")
    store.load("p")
    assert backups() == expected


@pytest.mark.parametrize("read", ["load", "peek"])
def test_changing_a_loaded_state_changes_nothing(store, states, read):
    store.save("p", technical_decisions=["d"])
    state = getattr(store, read)("p").state
    state["technical_decisions"].append("sneaked in")
    state["next_actions"].append("sneaked in")
    store.save("p", current_focus="f")
    store.save("other")
    assert "sneaked in" not in git(states, "log", "-p")


def test_every_path_that_is_sent_reaches_a_commit(store, states):
    store.save("p", files_modified=(paths := [f"{number}.py" for number in range(250)]))
    assert committed(states, "p")["files_modified"] == paths


def test_a_name_that_is_not_utf_8_loads_as_it_was_saved(store):
    store.save("bad\udcff", current_focus="f")
    assert store.briefing("bad\udcff").startswith("# bad?\n")
