"""A store that a released commit wrote opens whole."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests import rich_store
from tests.installing import uv
from tests.support import ROOT, assert_healthy, cli, committed, converge, git

# By store format, the commit that released it.
RELEASES = {"2.0": "49179d5"}


@pytest.mark.parametrize("commit", RELEASES.values(), ids=RELEASES)
def test_a_released_commits_store_opens_whole(commit, tmp_path, new_store):
    git(ROOT, "archive", "--prefix=gitstate/", "-o", source := tmp_path / "gitstate.tar.gz", commit)
    uv("pip", "install", "--no-deps", "--target", installed := tmp_path / "released", source)
    environment = os.environ | {"PYTHONPATH": str(installed)}
    run = subprocess.run([sys.executable, "-P", rich_store.__file__, tmp_path], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    program, as_it_saw_it = json.loads(run.stdout)
    assert program.startswith(str(installed))

    assert rich_store.describe(tmp_path) == as_it_saw_it
    shutil.rmtree(tmp_path / "store/.git/gitstate")
    assert rich_store.describe(tmp_path) == as_it_saw_it, "with the catalog rebuilt"

    here, there = new_store(tmp_path / "store"), new_store(tmp_path / "other")
    assert "Skipped" in here.save("shop", added_actions=["step 0.", "today"]).notes[0]
    converge(here, there)
    assert there.load("shop").next_actions[-1] == "today"
    assert committed(there.home, "renamed")["mine"] == {"kept": [1]}
    assert "FAULT" not in cli("doctor", env={"GITSTATE_HOME": here.home})
    assert_healthy(here.home)
