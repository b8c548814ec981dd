"""Whatever is typed or sent, the ways in give an answer or a GitstateError."""

import io
import json
import re
import sys

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gitstate import hooks
from gitstate.errors import BadInput, NotFound, SimilarName, SyncFailure
from gitstate.server.arguments import read_arguments
from gitstate.server.tools import TOOLS
from gitstate.stores import Stores
from tests.model.test_properties import FIELDS, JSON, TEXT, is_of_a_later_format
from tests.support import assert_healthy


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


def test_any_tool_call_gets_an_answer_or_a_clear_error(store, states, opened):
    stores = opened(Stores(background=False))
    store.save("p", technical_decisions=["abcd"])
    answered = set()

    @settings(max_examples=400)
    @given(st.sampled_from(sorted(TOOLS)), st.data())
    def check(name, data):
        values = {key: st.just("p") | TEXT | JSON for key in TOOLS[name].parameters}
        required = {key: values.pop(key) for key, each in TOOLS[name].parameters.items() if each.required}
        arguments = data.draw(st.fixed_dictionaries(required, optional=values))
        try:
            reply = TOOLS[name].call(stores, **read_arguments(TOOLS[name].parameters, arguments))
        except BadInput, NotFound, SimilarName, SyncFailure:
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
