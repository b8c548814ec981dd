"""A store that a released commit wrote opens whole, and machines can upgrade one at a time."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest

from gitstate.model.state_file import FORMAT
from tests import rich_store
from tests.installing import uv
from tests.support import ROOT, assert_healthy, cli, committed, converge, edit, git, work_repository

# By store format, the commit that released it.
RELEASES = {"2.0": "49179d5"}
DAY = 86400


@pytest.fixture(scope="session")
def installations():
    return {}


@pytest.fixture(params=RELEASES.values(), ids=RELEASES)
def released(request, installations, tmp_path_factory):
    """Runs Python with the released gitstate, and returns what it prints."""
    if request.param not in installations:
        folder = tmp_path_factory.mktemp("released")
        git(ROOT, "archive", "--prefix=gitstate/", "-o", source := folder / "gitstate.tar.gz", request.param)
        uv("pip", "install", "--no-deps", "--target", folder / "installed", source)
        installations[request.param] = str(folder / "installed")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": installations[request.param]}
        done = subprocess.run([sys.executable, "-P", *map(str, arguments)], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    assert run("-c", "import gitstate; print(gitstate.__file__)").startswith(installations[request.param])
    return run


def with_store(released, home, *lines, folder=None, days_ago=0):
    opening = [
        f"import time; clock = time.time; time.time = lambda: clock() - {days_ago * DAY}",
        "from gitstate import Store",
        f"store = Store({str(home)!r}, background=False, folder={folder and str(folder)!r})",
    ]
    return released("-c", "\n".join([*opening, *lines]))


def holds(today, then):
    """Whether today's description has all that the released one had. It may have more keys and fields."""
    if isinstance(then, dict):
        return all(key == "version" or holds(today[key], then[key]) for key in then)
    if isinstance(then, list):
        is_a_record = len(set(map(type, then))) > 1
        return (len(today) >= len(then) if is_a_record else len(today) == len(then)) and all(
            map(holds, today, then, strict=False)
        )
    return today == then


def test_a_released_commits_store_opens_whole(released, tmp_path, new_store):
    as_it_saw_it = json.loads(released(rich_store.__file__, tmp_path))
    assert holds(rich_store.describe(tmp_path), as_it_saw_it)
    shutil.rmtree(tmp_path / "store/.git/gitstate")
    assert holds(rich_store.describe(tmp_path), as_it_saw_it), "with the catalog rebuilt"

    here, there = new_store(tmp_path / "store"), new_store(tmp_path / "other")
    briefing = here.briefing("shop")
    assert all(
        text in briefing for text in ("focus: theirs", "- step 70.", "Two\nlines", "使用数据库", "The last words")
    )
    saved = here.save("shop", added_actions=["step 0.", "step 1", "Step 69", "today"], technical_decisions=["use JWT."])
    assert [change.text for change in saved.changes] == ["today"]
    here.save("shop", reopen=["step 3."])
    converge(here, there)
    assert there.load("shop").next_actions[0] == "step 3." and there.load("shop").next_actions[-1] == "today"
    assert committed(there.home, "shop")["version"] == f"{FORMAT}.0"
    assert committed(there.home, "renamed")["mine"] == {"kept": [1]}
    assert "FAULT" not in cli("doctor", env={"GITSTATE_HOME": here.home})
    assert_healthy(here.home)


def test_old_dates_come_from_history_and_not_from_a_hooks_note(released, states, home, new_store):
    code = work_repository(home / "shop")
    old = partial(with_store, released, states, folder=code)
    old("store.save('shop', next_actions=['Ship'], technical_decisions=['Use JWT'])", days_ago=40)
    old("store.save('shop', current_focus='Login')", days_ago=3)
    git(code, "commit", "-q", "--allow-empty", "-m", "More")
    old(f"store.record_activity([{str(code / 'app.py')!r}])")
    day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 40 * DAY))

    store = new_store(folder=code)
    for _ in range(2):
        briefing = store.resume()
        assert "focus saved 3 days ago, plan saved 40 days ago" in briefing and "1 commit later" in briefing
        assert f"{day}:\n- Use JWT" in briefing
        store.save("shop", facts=["A fact"])
    assert day in committed(states, "shop")["added_on"]


def test_keys_that_were_the_users_in_format_2_survive(released, states, store):
    with_store(released, states, "store.save('p')")
    edit(states, "p", tracks=["Intro", "Outro"], facts={"bpm": 120}, rules=["No reverb"])
    with_store(released, states, "store.save('p', current_focus='album')")
    store.save("p", current_focus="mixing")
    expected = {"my_tracks": ["Intro", "Outro"], "my_facts": {"bpm": 120}, "rules": ["No reverb"]}
    assert committed(states, "p").items() >= expected.items()


def test_an_old_link_to_an_unlike_name_is_pointed_out_once(released, states, home, new_store):
    folders = {name: work_repository(home / folder) for name, folder in (("billing", "blog"), ("my-shop", "shop"))}
    for name, folder in folders.items():
        with_store(released, states, f"store.save({name!r}, technical_decisions=['d'])", folder=folder)
    new_store(folder=(folder := work_repository(home / "new"))).save("unlike", current_focus="f")
    warned = ["gitstate link" in new_store(folder=each).resume() for each in [*folders.values(), folder] * 2]
    assert warned == [True, False, False, False, False, False]


def test_a_released_install_is_brought_up_to_date_by_installing_again(released, home):
    released("-m", "gitstate", "install", "code")
    assert "from an earlier release" in (said := cli("doctor", code=1)) and "Run `gitstate install code`" in said
    assert "Allowed without a prompt" in cli("install", "code") and "FAULT" not in cli("doctor")
    cli("uninstall", "code")
    assert json.loads((home / ".claude/settings.json").read_text()) == {}


def test_old_links_still_hold_and_keep_two_repositories_of_one_name_apart(released, states, home, new_store):
    first, second, plain = work_repository(home / "a/api"), work_repository(home / "b/api"), home / "novel"
    plain.mkdir()
    git(first, "commit", "-q", "--allow-empty", "-m", "Only here")
    for folder in (first, plain):
        with_store(released, states, f"store.save({folder.name!r}, current_focus='old')", folder=folder)
    assert new_store(folder=second).save("api", current_focus="new").name == "api (b)"
    assert [new_store(folder=each).folder_project() for each in (first, plain / "part 1")] == ["api", "novel"]


@pytest.mark.parametrize("syncs_while_old", [True, False])
def test_two_machines_upgrade_one_at_a_time(released, tmp_path, origin, new_store, syncs_while_old):
    first_home, second_home = tmp_path / "first", tmp_path / "second"
    code = work_repository(tmp_path / "code", "git@example.com:me/shop")
    start = "store.save('shop', current_focus='start', technical_decisions=['d1', 'd2'], next_actions=['a', 'b', 'c'])"
    with_store(released, first_home, start, f"store.set_remote({str(origin)!r})", folder=code)
    with_store(released, second_home, f"store.set_remote({str(origin)!r})")

    first = new_store(first_home, folder=code)
    first.save("shop", rules=["r1"], completed_actions=["a"], retired_decisions=["d1"])
    first.save("shop", track="side", next_actions=["s"])
    first.sync()
    unpushed = "store.save('shop', current_focus='old', technical_decisions=['d3'], completed_actions=['b'])"
    with_store(released, second_home, unpushed)
    if syncs_while_old:
        apart = "[name] = [each.name for each in store.projects().projects if each.name != 'shop']"
        with_store(
            released, second_home, "store.sync()", apart, "store.save(name, added_actions=['e'])", "store.sync()"
        )
        first.sync()
        assert first.projects().total == 2 and "could not merge" in first.resume() and "- r1" in first.resume()
        first.archive(next(each.name for each in first.projects().projects if each.name != "shop"))
    first.save("shop", facts=["f1"])
    first.sync()

    second = new_store(second_home)
    converge(second, first)
    for store in (first, second):
        assert [each.name for each in store.projects().projects] == ["shop"]
        shop = store.load("shop", track="main")
        assert (shop.rules, shop.technical_decisions, shop.facts) == (["r1"], ["d2", "d3"], ["f1"])
        assert (shop.current_focus, shop.next_actions) == ("old", ["c", "e"] if syncs_while_old else ["c"])
        assert store.load("shop", track="side").next_actions == ["s"] and "conflicts" not in shop.state
        assert_healthy(store.home)
