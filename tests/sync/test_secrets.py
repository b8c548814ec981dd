"""What may leave the machine."""

import json
from pathlib import Path
from unittest.mock import patch

import pytest

from gitstate.errors import BadInput, SyncFailure
from gitstate.model import redact
from tests.support import TOKEN, bare, cli, commit_count, committed, converge, edit, git, work_repository

LINE = "Set DB_PASSWORD=Zx9Qw8Er7Ty6Ui5O"


def everything_on(origin):
    return git(origin, "cat-file", "--batch-all-objects", "--batch") + git(origin, "for-each-ref")


def without_patterns():
    """As in a release that did not know this kind of secret."""
    return patch.multiple(redact, _find=lambda text: [], _clean=set())


@pytest.mark.parametrize("branch", ["sk-PROJ-142-fix-login-redirect", f"try-{TOKEN}"])
def test_nothing_that_gitstate_commits_stops_its_own_push(machine, origin, tmp_path, branch):
    code = work_repository(tmp_path / "code", remote=f"https://git.example.com/{TOKEN}/app.git")
    git(code, "checkout", "-qb", branch)
    laptop = machine("laptop", origin, folder=code)
    laptop.configure("machine", TOKEN)
    laptop.save("p", next_actions=["Rotate the password", LINE], files_modified=[f"keys/{TOKEN}"])
    laptop.save("p", completed_actions=["Rotate the password", LINE])
    laptop.checkpoint("p", "password", "Zx9Qw8Er7Ty6Ui5O!")
    edit(laptop.home, "p", database={"password": 73910462, "api_keys": [TOKEN[4:]]})
    laptop.import_from(json.dumps({"project_name": TOKEN}).encode())
    laptop.sync()
    assert [text for text in (TOKEN[4:], "73910462") if text in everything_on(origin)] == []
    assert "Zx9Qw8Er7Ty6Ui5O" not in json.dumps(committed(origin, "p"))
    assert committed(origin, "p")["completed_actions"]["Rotate the password"].endswith("Z")
    assert "moved on" not in laptop.briefing("p")


def test_a_token_is_no_tag(pair, origin):
    laptop, _ = pair
    with pytest.raises(BadInput, match="looks like a secret"):
        laptop.tag("p", TOKEN)
    git(laptop.home, "tag", TOKEN)
    assert "stays on this machine" in laptop.sync().notes[0] and TOKEN not in everything_on(origin)


def test_a_secret_that_was_pushed_before_it_was_known_strands_nothing(pair, origin, tmp_path):
    laptop, desktop = pair
    with without_patterns():
        laptop.save("p", current_focus=LINE, technical_decisions=[LINE])
        converge(*pair)
        desktop.save("p", conversation_summary=f"{LINE} again, and not pushed")
        desktop.rename("p", "q")
    laptop.save("p", next_actions=["more"])
    converge(*pair)
    laptop.save("q", technical_decisions=[LINE])
    assert laptop.load("q").technical_decisions == ["d", "Set DB_PASSWORD=[REDACTED password]"]

    laptop.sync()
    edit(laptop.home, "q", technical_decisions=["d", LINE])
    git(laptop.home, "commit", "-qam", "Put it back")
    laptop.sync()
    git(origin, "update-ref", "-d", "refs/heads/main")
    laptop.sync(rejoin=True)
    laptop.set_remote(str(moved := bare(tmp_path / "moved.git")))
    assert commit_count(moved) == commit_count(origin) == commit_count(laptop.home)


def test_one_that_never_left_stops_the_push_until_the_user_decides(machine, origin):
    laptop = machine("laptop")
    with without_patterns():
        laptop.save("p", technical_decisions=[LINE])
    variables = {"GITSTATE_HOME": laptop.home}
    laptop.configure("autoSync", "false")
    assert "seems to hold a secret (password)" in cli("doctor", env=variables)
    with pytest.raises(SyncFailure, match=r"has a secret.*--allow-secrets"):
        laptop.set_remote(str(origin))
    assert not everything_on(origin)
    assert "Went out" in cli("sync", "--allow-secrets", env=variables)


def test_a_secret_in_a_files_name_stops_the_push(pair):
    laptop, _ = pair
    Path(laptop.home, f"{TOKEN}.txt").write_text("")
    git(laptop.home, "add", "-A")
    git(laptop.home, "commit", "-qm", "Notes")
    with pytest.raises(SyncFailure, match="has a secret") as failure:
        laptop.sync()
    assert TOKEN not in str(failure.value)


def test_a_secret_in_a_commits_message_stops_the_push(pair, origin):
    laptop, _ = pair
    git(laptop.home, "commit", "-q", "--allow-empty", "-m", f"Try {TOKEN}")
    with pytest.raises(SyncFailure, match=r"has a secret.*in its message"):
        laptop.sync()
    assert TOKEN not in everything_on(origin)


def test_a_secret_merged_by_the_driver_still_stops_the_push(pair):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["laptop"])
    laptop.sync()
    edit(desktop.home, "p", current_focus=TOKEN)
    git(desktop.home, "commit", "-qam", "Mine")
    git(desktop.home, "pull", "--no-edit")
    with pytest.raises(SyncFailure, match="--allow-secrets"):
        desktop.sync()


def test_a_pushed_secret_stays_through_merges_and_saves_but_not_in_an_export(machine, origin):
    with without_patterns():
        laptop = machine("laptop", origin)
        laptop.save("p", technical_decisions=[LINE])
        laptop.sync()
    desktop = machine("desktop", origin)
    desktop.save("p", technical_decisions=["Use tabs"])
    laptop.save("p", technical_decisions=[f"Deploy with {TOKEN}"])
    converge(desktop, laptop)
    laptop.restore("p", "~1")
    assert LINE in laptop.load("p").technical_decisions and LINE in desktop.load("p").technical_decisions
    assert all("DB_PASSWORD=[REDACTED" in laptop.export(format=format) for format in ("json", "markdown"))
