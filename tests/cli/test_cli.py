import json
import os
import re
import subprocess
import sys

import pytest

from gitstate import __version__
from gitstate.cli.commands import COMMANDS
from tests.support import GITSTATE, cli, committed


def test_save_and_load_at_the_command_line():
    cli("save", "p", "--focus", "Login", "--next", "Write tests", "--decision", "JWT", "--file", "a.py")
    cli("save", "p", "--next", "Ship", "--retire", "jwt")
    state = json.loads(cli("load", "--json"))
    assert (state["next_actions"], state["technical_decisions"]) == (["Write tests", "Ship"], [])
    assert json.loads(cli("list", "--json"))["projects"][0]["current_focus"] == "Login"
    assert "- decision retired: JWT" in cli("diff", "p")


def test_a_blocked_name_and_a_failed_removal_exit_with_1(store):
    store.save("my-web-app")
    assert "% similar" in cli("validate", "my-webapp", code=1)
    assert "Not removed" in cli("save", "my-web-app", "--done", "nothing like it", code=1)


def test_the_version():
    assert cli("--version") == f"gitstate {__version__}\n"


def test_help_lists_each_command_once_with_the_everyday_ones_first():
    listed = re.findall(r"(?m)^  ([a-z-]+)  +[A-Z]", cli("--help"))
    assert sorted(listed) == sorted(COMMANDS) and listed[:3] == ["load", "save", "list"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["load", "none"], 1),
        (["save", ""], 1),
        (["save", "p", "--done", "x"], 1),
        (["sync"], 1),
        (["save"], 2),
        (["nonsense"], 2),
        ([], 2),
    ],
)
def test_an_error_is_one_line(arguments, code, states):
    assert cli(*arguments, code=code).count("\n") == 1
    assert not list(states.glob("*/current_state.json"))


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_the_largest_state_and_a_far_larger_one_under_a_cap_on_memory_and_time(store):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)

    def state(count, length):
        return json.dumps({"project_name": "p", "technical_decisions": [f"{n:0{length}}" for n in range(count)]})

    cli("import", "-", input=state(45_000, 100), preexec_fn=cap)
    assert "Left out" in cli("load", preexec_fn=cap)
    assert "5 MB" in cli("import", "-", input=state(500, 100_000), code=1, preexec_fn=cap)


def test_commands_do_not_import_the_sdk():
    for command in (["save", "p"], ["load"], ["list"], ["summary", "p"], ["validate", "q"], ["checkpoint", "p", "x"]):
        imports = cli(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "gitstate.api" in imports and "mcp" not in imports


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_colour_only_on_a_terminal_and_saved_escapes_never(store):
    store.save("p", current_focus="\x1b]0;title\x07 \x9b2J")
    assert "\x1b" not in cli("load") and "\x9b" not in cli("load", "--json")
    screen, terminal = os.openpty()
    subprocess.run([*GITSTATE, "load"], stdout=terminal, check=True)
    shown = os.read(screen, 9999)
    os.close(screen)
    os.close(terminal)
    assert b"\x1b[1m# p" in shown and rb"\x1b]0;title\x07" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such locale")
def test_under_a_locale_that_is_not_utf_8(states, new_server):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli("save", "数据", "--focus", "שלום", env=plain)
    assert committed(states, "数据")["current_focus"] == "שלום"
    assert "שלום" in cli("load", "数据", env=plain) and "数据" in cli("list", env=plain)
    assert "Saved" in new_server(env=plain).save("数据", current_focus="é")
    assert cli("list").count("数据") == 1
