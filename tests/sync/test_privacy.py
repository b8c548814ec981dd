"""Nothing leaves for a public remote, or before the user has been told what is not known."""

import os
import subprocess
import time

import pytest

from gitstate.errors import SyncFailure
from tests.support import GITSTATE, bare, cli, commit_count, eventually, git, upkeep_is_idle
from tests.sync.remotes import PASSWORD


@pytest.mark.parametrize("rule", ["insteadOf", "pushInsteadOf"])
def test_a_public_address_that_a_rule_sends_over_ssh(https, ssh, origin, machine, home, tmp_path, monkeypatch, rule):
    monkeypatch.setenv("GITSTATE_TOKEN", PASSWORD)
    git(home, "config", "--global", f"url.storage:{tmp_path}/.{rule}", f"{https.url}/")
    https.is_public = True
    (laptop := machine("laptop")).save("p")
    with pytest.raises(SyncFailure, match="is public"):
        laptop.set_remote(f"{https.url}/origin.git")
    assert not git(origin, "for-each-ref")
    https.is_public = False
    assert laptop.set_remote(f"{https.url}/origin.git").notes == [] and commit_count(origin) == 1


def test_a_remote_that_is_made_public_later(https, origin, machine, monkeypatch):
    monkeypatch.setenv("GITSTATE_TOKEN", PASSWORD)
    laptop = machine("laptop", f"{https.url}/origin.git")
    https.is_public, later = True, time.time() + 3700
    monkeypatch.setattr(time, "time", lambda: later)
    laptop.save("p")
    with pytest.raises(SyncFailure, match="is public"):
        laptop.sync()
    assert laptop.set_remote(f"{https.url}/origin.git", allow_public=True).saves_sent == 1


def test_a_check_that_cannot_be_made_is_said_before_anything_leaves(ssh, origin, machine):
    said = []
    laptop = machine("laptop", warn=lambda warning: said.append((warning, git(origin, "for-each-ref"))))
    laptop.save("p")
    laptop.set_remote(f"storage:{origin}")
    [(warning, on_the_remote)] = said
    assert "could not be checked" in warning and not on_the_remote and commit_count(origin) == 1


@pytest.mark.parametrize("through", ["command", "tool"])
def test_the_background_waits_until_someone_has_been_told(ssh, origin, states, home, new_server, through):
    git(home, "clone", "-q", f"storage:{origin}", states)
    cli("save", "p")
    eventually(lambda: "could not be checked" in cli("status"))
    cli("config", "autoSync", "false")
    eventually(lambda: upkeep_is_idle(states))
    server = new_server() if through == "tool" else None
    assert server is None or "could not be checked" in server.refusal("sync_states")
    assert not git(origin, "for-each-ref")
    assert "could not be checked" in (server.call("sync_states") if server else cli("sync"))
    assert git(origin, "for-each-ref")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "code"), [(b"\n", 1), (b"y\n", 0)])
def test_on_a_terminal_the_projects_are_listed_first(store, origin, answer, code):
    for name in ("diary", "taxes"):
        store.save(name)
    store.delete("taxes")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    run = subprocess.run([*GITSTATE, "remote", origin], stdin=terminal, capture_output=True, text=True)
    os.close(keyboard)
    os.close(terminal)
    assert run.returncode == code and "2 projects" in run.stderr and "\n  diary\n  taxes\n" in run.stderr
    assert bool(git(origin, "for-each-ref")) == bool(store.status().remote) == (code == 0)


@pytest.mark.parametrize(
    "answer", [(200, "text/html", "Sign in"), (403, "text/plain", "Slow down"), (503, "text/plain", "")]
)
def test_an_answer_that_proves_nothing_is_a_doubt_and_is_asked_again(
    https, ssh, origin, machine, home, tmp_path, answer
):
    git(home, "config", "--global", f"url.storage:{tmp_path}/.insteadOf", f"{https.url}/")
    https.is_public, https.answer = True, answer
    laptop = machine("laptop")
    assert "could not be checked" in laptop.set_remote(f"{https.url}/origin.git").notes[0]
    https.answer = None
    laptop.save("p")
    with pytest.raises(SyncFailure, match="is public"):
        laptop.sync()


def test_a_short_name_that_fetches_in_public_and_pushes_over_ssh(https, ssh, origin, machine, home, tmp_path):
    git(home, "config", "--global", f"url.{https.url}/.insteadOf", "mine:")
    git(home, "config", "--global", f"url.storage:{tmp_path}/.pushInsteadOf", "mine:")
    https.is_public = True
    with pytest.raises(SyncFailure, match=f"^{https.url}/origin.git is public"):
        machine("laptop", "mine:origin.git")


def test_insisting_on_one_public_address_allows_no_other(https, origin, machine, tmp_path, monkeypatch):
    monkeypatch.setenv("GITSTATE_TOKEN", PASSWORD)
    https.is_public, other = True, bare(tmp_path / "other.git")
    (laptop := machine("laptop")).set_remote(f"{https.url}/origin.git", allow_public=True)
    git(laptop.home, "remote", "set-url", "origin", f"{https.url}/other.git")
    laptop.save("p")
    with pytest.raises(SyncFailure, match="is public"):
        laptop.sync()
    assert not git(other, "for-each-ref")
