"""The manual is true: its examples run, and nothing is missing from it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gitstate import Store
from gitstate.cli.commands import COMMANDS
from gitstate.model.state_file import KEYS
from gitstate.server.tools import TOOLS
from gitstate.store.settings import SETTINGS
from tests.support import ROOT

PAGES = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def page(name):
    return PAGES[ROOT / f"docs/{name}.md"]


def blocks(language):
    found = (
        (path.name, block)
        for path, text in PAGES.items()
        for block in re.findall(f"```{language}\n(.*?)```", text, re.S)
    )
    return [pytest.param(block, id=name) for name, block in found]


def without_particulars(text):
    return re.sub(r"\b[0-9a-f]{7,10}\b|\d{4}-\d\d-\d\d( \d\d:\d\dZ)?", "…", text).strip()


@pytest.mark.skipif(os.name != "posix", reason="the examples are for sh")
@pytest.mark.parametrize("block", blocks("console"))
def test_console_examples(block, home, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        output = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        ).stdout
        assert without_particulars(output.replace(str(home), "~")) == without_particulars(expected)


@pytest.mark.parametrize("block", blocks("python"))
def test_python_examples(block, states):
    exec(block, {})
    assert states.exists()


def test_every_tool_and_argument_is_documented():
    for name, tool in TOOLS.items():
        [line] = [line for line in page("tools").splitlines() if line.startswith(f"| `{name}`")]
        documented = re.findall(r"`(\w+)`(\*?)", line.split("|")[2])
        assert set(documented) == {(key, "*" * each.required) for key, each in tool.parameters.items()}


def test_every_command_option_setting_key_and_method_is_documented():
    for name, command in COMMANDS.items():
        assert re.search(f"`{name}[ `]", page("commands")) and f"gitstate {name}" in command.run.__doc__
        assert all(flag in page("commands") for each in command.arguments for flag in each.flags if flag[0] == "-")
    methods = [name for name, member in vars(Store).items() if callable(member) and name[0] != "_"]
    for names, topic in ((SETTINGS, "commands"), (KEYS, "store"), (methods, "api")):
        assert not [name for name in names if f"`{name}`" not in page(topic)]


def test_links_and_named_tests_exist():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve()
            headings = re.findall("(?m)^#+ (.*)", PAGES.get(linked, ""))
            assert linked.exists() and anchor in [
                "",
                *(re.sub(r"[^\w ]", "", each.lower()).replace(" ", "-") for each in headings),
            ]
    sources = "".join(
        path.read_text("utf-8") for path in [*ROOT.glob("tests/test_*.py"), *ROOT.glob("tests/*/test_*.py")]
    )
    assert not [name for name in re.findall(r"`(test_\w+)`", page("guarantees")) if f"def {name}(" not in sources]


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"(?m)^python3 .*pytest$", PAGES[ROOT / "README.md"])
    assert command in (ROOT / ".ci/run").read_text()


def test_the_briefing_shown_is_todays():
    run = subprocess.run([sys.executable, ROOT / "tests/views/example_briefing.py"], capture_output=True, text=True)
    assert without_particulars(run.stdout) == without_particulars(
        re.findall("```text\n(.*?)```", page("briefing"), re.S)[1]
    )
