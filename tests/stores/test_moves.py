import re
import shutil
from itertools import count

import pytest

from gitstate.errors import BadInput, Moved
from gitstate.purge import erasing
from gitstate.sync import purging
from tests.faults import killed_at, needs_fork
from tests.support import IS_THOROUGH, assert_healthy, cli, git, work_repository


@pytest.fixture
def shop(laptop, project, remotes):
    laptop.add("default", remotes["default"])
    laptop.save("shop", project, current_focus="Cart", next_actions=["Pay", "Ship"], facts=["kept", "embarrassing"])
    laptop.save("shop", project, retired_decisions=["embarrassing"])
    laptop.sync()
    laptop.add("work", remotes["work"])


@pytest.fixture
def desktop(shop, new_machine, remotes):
    machine = new_machine("desktop")
    machine.add("default", remotes["default"])
    return machine


def test_a_move_carries_the_present_and_leaves_the_past(laptop, shop, project, remotes):
    assert "gitstate purge --project shop@default" in cli("move", "shop", "work")
    laptop.save("shop", project, facts=["embarrassing", "new"])
    laptop.sync()
    assert laptop.names() == ["shop@work"] and laptop.load(folder=project).facts == ["kept", "new"]
    assert "embarrassing" not in git(remotes["work"], "show", "main~1")
    assert '"new"' not in git(remotes["default"], "log", "-p") and "embarrassing" in cli("log", "shop@default")
    laptop.move("shop", "default")
    assert laptop.names() == ["shop"] and laptop.load(folder=project).facts == ["kept", "new"]
    cli("save", "shop@work", "--force", "--fact", "another")
    with pytest.raises(BadInput, match="Nothing was moved"):
        laptop.move("shop@default", "work")


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_machine_without_the_store_starts_nothing_anew(laptop, desktop, remotes, fire, work, is_purged):
    laptop.move("shop", "work")
    laptop.sync()
    if is_purged:
        cli("purge", "--project", "shop@default", "--yes")
        assert "shop" not in git(remotes["default"], "log", "-p")
    desktop.sync()
    clone = work_repository(desktop.home / "shop", "git@example.com:me/shop.git")
    for name, folder in (("shop", None), ("shop@work", None), ("storefront", clone)):
        with pytest.raises(Moved, match="gitstate store add work URL"):
            desktop.save(name, folder, current_focus="f")
    desktop.add("local", None, desktop.home)
    assert "Skipped" in cli("import", "-", input='{"project_name": "shop"}', cwd=clone)
    work(clone)
    assert "gitstate store add work URL" in fire("SessionStart-startup", clone) and not desktop.names()
    desktop.add("job", remotes["work"])
    assert desktop.load(folder=clone).name == "shop@job"


def test_an_edit_made_meanwhile_on_another_machine_follows_the_project(laptop, desktop):
    desktop.save("shop", facts=["from the desktop"], completed_actions=["Pay"])
    desktop.add("work")  # another store, for all its name
    laptop.move("shop", "work")
    laptop.save("shop", current_focus="Checkout", added_actions=["Refund"])
    for machine in (laptop, desktop, laptop, desktop):
        machine.sync()
    project = laptop.load("shop")
    assert (project.name, project.current_focus, project.next_actions) == ("shop@work", "Checkout", ["Ship", "Refund"])
    assert project.facts == ["kept", "from the desktop"] and "conflicts" not in project.state and not desktop.names()


@needs_fork
def test_a_move_killed_at_any_step_loses_nothing(laptop, shop, project, home, tmp_path):
    folders = [home / ".claude_states", home / ".claude_states.stores"]
    for folder in folders:
        shutil.copytree(folder, tmp_path / folder.name)
    for step in count(1, 1 if IS_THOROUGH else 7):
        finished = killed_at(step, lambda: laptop.move("shop", "work"))
        laptop.save("shop", project, facts=["afterwards"])
        [name] = laptop.names()
        loaded = laptop.load(folder=project)
        assert (loaded.name, loaded.facts, loaded.next_actions) == (name, ["kept", "afterwards"], ["Pay", "Ship"])
        if finished:
            break
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / folder.name, folder)
    assert name == "shop@work" and step > 30
    assert_healthy(folders[0])
    assert_healthy(folders[1] / "work")


@pytest.mark.parametrize("is_pushed", [True, False])
def test_purging_the_past_spares_an_edit_that_is_on_its_way(laptop, desktop, remotes, is_pushed):
    laptop.move("shop", "work")
    laptop.sync()
    desktop.save("shop", facts=["from the desktop"], completed_actions=["Pay"])
    if is_pushed:
        desktop.sync()
        laptop.sit_down()
        assert "Nothing was erased" in cli("purge", "--project", "shop@default", "--yes", code=1)
    laptop.sit_down()
    cli("purge", "--project", "shop@default", "--yes")
    for machine in (desktop, laptop):
        machine.sync()
    project = laptop.load("shop")
    assert (project.facts, project.next_actions) == (["kept", "from the desktop"], ["Ship"])
    assert project.current_focus == "Cart" and not re.search("kept|Cart|Ship", git(remotes["default"], "log", "-p"))


def test_a_late_edit_survives_an_interrupted_purge_and_brings_no_purged_text_back(
    laptop, desktop, remotes, monkeypatch
):
    desktop.save("shop", facts=["embarrassing again", "from the desktop"])
    laptop.move("shop", "work")
    laptop.sync()
    cli("purge", "--text", "embarrassing", "--yes")
    with monkeypatch.context() as patch, laptop.stores() as stores:
        patch.setattr(purging, "unpushed", lambda _: False)  # it stops before its last push
        stores.on(lambda store, name: store.purge(project_name=name), "shop@default")
    with monkeypatch.context() as patch, desktop.stores() as stores, pytest.raises(ZeroDivisionError):
        patch.setattr(erasing, "integrate", lambda *_: 1 / 0)
        stores.sync()
    for machine in (desktop, laptop):
        machine.sync()
    assert "from the desktop" in laptop.load("shop").facts and "embarrassing" not in git(
        remotes["default"], "log", "-p"
    )


def test_a_moved_projects_past_can_be_read_and_not_restored(laptop, shop):
    laptop.move("shop", "work")
    assert "has moved" in cli("restore", "shop@default", "~3", code=1)
    assert 'Use "shop@work"' in cli("save", "shop@default", "--fact", "f", code=1)
    with laptop.stores() as stores:
        assert "embarrassing" in stores.report()
