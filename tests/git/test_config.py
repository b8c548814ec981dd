"""git's configuration, with `git` as the oracle."""

import subprocess

import pytest

from gitstate.git.config import Config
from tests.support import git

NAME = '[user]\n\tname = "Work  Name"\n\temail = work@example.invalid\n'
FILES = {
    "a tab before a subsection": '[url\t"https://example.invalid/"]\n\tinsteadOf = ex:\n',
    "a key before any section": "early = 1\n[mine]\nflag\n",
    "a BOM and CRLF": '\ufeff[A "b.C\\"d"] Key = x  y ;\r\n o = "a#b" \\\r\n more\\t\r\n[old.Style]\r\nk=\r\n',
    "an include": "[include]\npath = work.inc\n[user]\nemail = last@example.invalid\n",
    "gitdir": '[includeIf "gitdir:~/.claude_states/"]\npath = ~/work.inc\n',
    "gitdir, relative": '[includeIf "gitdir:./.cl*/"]\npath = work.inc\n',
    "gitdir, anywhere": '[includeIf "gitdir/i:.CLAUDE_states/.git"]\npath = work.inc\n',
    "gitdir, elsewhere": '[includeIf "gitdir:~/work/"]\npath = work.inc\n',
    "onbranch": '[includeIf "onbranch:ma[hi]?"]\npath = work.inc\n',
    "hasconfig": '[includeIf "hasconfig:remote.*.url:/srv/**"]\npath = work.inc\n',
}


def run_git(states, *arguments):
    return subprocess.run(["git", "-C", states, *arguments], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("case", FILES)
def test_the_values_and_the_author_are_gits(store, states, home, case):
    store.save("p")
    git(states, "remote", "add", "origin", "/srv/git/states.git")
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/config").write_text("[user]\nname = Home\nemail = home@example.invalid\n")
    (home / "work.inc").write_text(NAME)
    (home / ".gitconfig").write_bytes(FILES[case].encode())
    listed = [entry.partition("\n") for entry in run_git(states, "config", "--list", "-z").split("\0")[:-1]]
    assert Config(f"{states}/.git").values == [(key, value if has_one else "true") for key, has_one, value in listed]
    store.save("p", current_focus="f")
    author = run_git(states, "cat-file", "commit", "HEAD").partition("author ")[2].partition(">")[0]
    name, email = (run_git(states, "config", key).strip() for key in ("user.name", "user.email"))
    assert author == f"{name} <{email}"


def test_a_running_store_follows_a_change_of_identity(store, states, home):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/config").write_text("[include]\npath = ~/work.inc\n")
    for name in ("First", "The second"):
        (home / "work.inc").write_text(NAME.replace("Work  Name", name))
        store.save("p", current_focus=name)
        assert git(states, "log", "-1", "--format=%an") == name


def test_a_config_that_git_refuses_stops_no_save(store, home):
    (home / ".gitconfig").write_text("[unclosed\n")
    assert store.save("p").committed


def test_a_setting_leaves_the_rest_of_the_file_as_written(store, states):
    store.save("p")
    mine = '# Mine\n[url\t"x"] insteadOf = y ; why\n[gitstate]\n\tMachine = old # since May\n'
    with open(states / ".git/config", "a") as file:
        file.write(mine)
    for value in ('a "b" \\ #c', "plain", None):
        store.configure("machine", value)
        assert git(states, "config", "--get-all", "gitstate.machine", check=False) == (value or "")
    assert mine[:37] in (states / ".git/config").read_text()
