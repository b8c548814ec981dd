"""Whatever is typed or sent, what gitstate parses itself gives an answer or a GitstateError."""

import io
import json
import re
import sys

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gitstate import hooks
from gitstate.errors import BadInput, NotFound, SimilarName, SyncFailure
from gitstate.model.json_values import as_text
from gitstate.model.merge import merge_states
from gitstate.model.names import clean_name, folder_for, is_portable, name_for
from gitstate.model.state_file import FORMAT, KEYS, dump, from_json, parse, to_json
from gitstate.server.arguments import read_arguments
from gitstate.server.tools import TOOLS
from tests.support import assert_healthy

TRICKY = st.sampled_from(
    [
        "%41",
        "%~",
        ".git",
        "con",
        "~1",
        "..",
        "/",
        " ",
        ".",
        "\u200c",
        "长" * 40,
        "2027-01-02",
        "abcd",
        '"',
        "\ud800",
        "@{",
        "0001-01-01",
        "9" * 30,
    ]
)
TEXT = st.lists(st.text(max_size=4) | TRICKY, max_size=4).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
FIELDS = st.dictionaries(st.sampled_from(sorted(KEYS)) | TEXT, JSON, max_size=6)
ITEMS = st.lists(st.sampled_from("abcdef"), unique=True)
STATES = st.fixed_dictionaries(
    {"current_focus": st.sampled_from(["", "x", "y", "z"]), "next_actions": ITEMS, "technical_decisions": ITEMS}
).map(from_json)


@settings(max_examples=400)
@given(TEXT)
def test_every_name_has_a_portable_folder_that_leads_back_to_it(text):
    assume(text.strip())
    name = clean_name(text)
    folder = folder_for(name)
    assert is_portable(folder) and name_for(folder, name) == name
    assert "%~" in folder or name_for(folder, "") == name


@given(STATES, STATES, STATES)
def test_a_merge_is_symmetric_and_loses_nothing(base, one, other):
    merged = merge_states(base, one, other)
    assert merged == merge_states(base, other, one) and merge_states(base, one, base) == one
    base, one, other, merged = map(to_json, (base, one, other, merged))
    for field in ("next_actions", "technical_decisions"):
        was, first, second = (set(side[field]) for side in (base, one, other))
        assert set(merged[field]) == (first & second) | (first - was) | (second - was)
    written = {side["current_focus"] for side in (one, other)} - {base["current_focus"], ""}
    assert written <= {merged["current_focus"], *merged.get("conflicts", {}).get("current_focus", [])}


def is_of_a_later_format(fields):
    major = as_text(fields.get("version")).partition(".")[0]
    return major.isdecimal() and int(major) > FORMAT


@given(FIELDS)
def test_any_state_file_settles_after_one_reading(fields):
    assume(not is_of_a_later_format(fields))
    written = dump(parse(json.dumps(fields).encode()))
    assert dump(parse(written)) == written


def test_any_hand_edit_or_import_leaves_the_store_usable(store, states):
    store.save("p")

    @settings(max_examples=60)
    @given(FIELDS)
    def check(fields):
        assume(not is_of_a_later_format(fields))
        (states / "p/current_state.json").write_text(json.dumps(fields))
        assert store.briefing("p").startswith("# p\n")
        store.save("p", current_focus="f")
        assert store.load("p").current_focus == "f"
        [imported] = store.import_from(json.dumps(fields | {"project_name": "imported"}).encode())
        assert store.load("imported").name == imported.name
        assert store.status().projects and store.report() and store.search("f").is_complete

    check()


def test_any_tool_call_gets_an_answer_or_a_clear_error(store, states):
    store.save("p", technical_decisions=["abcd"])
    answered = set()

    @settings(max_examples=400)
    @given(st.sampled_from(sorted(TOOLS)), st.data())
    def check(name, data):
        values = {key: st.just("p") | TEXT | JSON for key in TOOLS[name].parameters}
        required = {key: values.pop(key) for key, each in TOOLS[name].parameters.items() if each.required}
        arguments = data.draw(st.fixed_dictionaries(required, optional=values))
        try:
            reply = TOOLS[name].call(store, **read_arguments(TOOLS[name].parameters, arguments))
        except (BadInput, NotFound, SimilarName, SyncFailure):
            return
        answered.add(name)
        assert reply and not re.search("[\x00-\x08\x0b-\x1f]", reply)

    check()
    # The others need a remote, a version or an action, which chance seldom gives.
    assert answered >= TOOLS.keys() - {"sync_states", "restore_project_state", "manage_project"}
    assert_healthy(states)


def test_any_hook_event_is_handled_or_ignored(monkeypatch, states, home):
    (home / "work").mkdir()
    monkeypatch.chdir(home / "work")
    names = ["SessionStart", "PostToolUse", "UserPromptSubmit", "Stop", "PostCompact", "TaskCompleted", "SessionEnd"]
    keys = ["session_id", "task_subject", "compact_summary", "last_assistant_message", "tool_response", "duration_ms"]
    tool_input = JSON | st.dictionaries(st.sampled_from(["file_path", "command", "todos"]), JSON)
    always = {"hook_event_name": st.sampled_from(names), "tool_name": st.sampled_from(["Write", "Bash", "TodoWrite"])}

    @given(st.fixed_dictionaries(always | {"tool_input": tool_input}, optional=dict.fromkeys(keys, JSON)))
    def check(event):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        assert hooks.main([]) == 0
        assert not [path.read_text() for path in states.glob(".git/gitstate-kept/problems*")]

    check()
