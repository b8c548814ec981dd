"""Silence removes nothing, only a request brings an item back, and a hook's note is not a save."""

import time

import pytest

from tests.support import committed, converge, edit, git, work_repository

DAY = 86400


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + days * DAY)

    return advance


def test_the_version_of_a_reply_does_not_bring_finished_work_back(new_store):
    one, other = new_store(), new_store()
    other.save("p", next_actions=["a", "b"])
    one.save("p", completed_actions=["a"])
    version = other.save("p", current_focus="f").version
    other.save("p", next_actions=["a", "b"], base_version=version)
    assert one.load("p").next_actions == ["b"]


def test_a_version_does_not_count_for_what_its_page_left_out(store, days_pass):
    actions = [f"Action number {number} of a plan that is too long for one page" for number in range(60)]
    version = store.save("p", next_actions=actions).version
    text = store.briefing("p", max_tokens=900)
    shown = [action for action in actions if action in text]
    store.save("p", next_actions=[*shown[1:], "One more"], base_version=version)
    days_pass(400)
    store.save("p", next_actions=[*shown[1:], "One more", *actions[len(shown) :]])
    project = store.load("p")
    assert len(shown) < 55 and len(project.next_actions) == 60 and project.backlog == shown[:1]


def test_a_summary_counts_for_the_actions_that_it_prints(store, new_store):
    new_store().save("p", next_actions=list("abcde"))
    store.summary("p")
    store.save("p", next_actions=["z"])
    assert store.peek("p").next_actions == list("zde")


@pytest.mark.parametrize(
    "how", ["uncommitted", "committed", "committed and synced", "committed and pulled", "restored away"]
)
def test_an_item_that_a_person_took_out_stays_out(pair, how):
    laptop, desktop = pair
    laptop.save("p", rules=["r"], added_actions=["c"])
    converge(*pair)
    export = laptop.export().encode()
    if how == "restored away":
        laptop.restore("p", "~1")
    else:
        edit(laptop.home, "p", rules=[], next_actions=["a", "b"])
    if how.startswith("committed"):
        git(laptop.home, "commit", "-qam", "Tidy up")
        assert laptop.load("p").warnings == laptop.peek("p").warnings and "hand edit" not in laptop.briefing("p")
    if how.endswith("synced"):
        desktop.save("p", facts=["meanwhile"])
        converge(desktop, laptop)
    if how.endswith("pulled"):
        desktop.save("p", facts=["meanwhile"])
        desktop.sync()
        git(laptop.home, "pull", "-q", "--no-rebase")
    laptop.import_from(export)
    laptop.save("p", rules=["r"], next_actions=["a", "b", "c"])
    assert (laptop.load("p").rules, laptop.load("p").next_actions) == ([], ["a", "b"])
    laptop.save("p", reopen=["r", "c"])
    assert (laptop.load("p").rules, laptop.load("p").next_actions) == (["r"], ["a", "b", "c"])


def test_an_action_finished_here_and_replanned_away_there_is_finished(pair):
    laptop, desktop = pair
    laptop.save("p", completed_actions=["a"])
    desktop.load("p")
    desktop.save("p", next_actions=["new"])
    converge(*pair)
    assert (laptop.load("p").next_actions, laptop.load("p").backlog) == (["new"], ["b"])


def test_one_item_added_on_two_machines_is_there_once(pair):
    laptop, desktop = pair
    laptop.save("p", rules=["d"], technical_decisions=["Use JWT"], added_actions=["Ship"])
    desktop.save("p", facts=["d", "use JWT."], added_actions=["ship."])
    converge(*pair)
    project = laptop.load("p")
    assert (project.rules, project.facts, project.technical_decisions) == (["d"], ["use JWT."], [])
    assert len(project.next_actions) == 3


def test_the_focus_and_the_plan_age_from_their_own_saves(new_store, home, days_pass):
    store = new_store(folder=(code := work_repository(home / "shop")))
    store.save("shop", current_focus="Login", next_actions=["Write the login form tests", "Ship"])
    days_pass(40)
    for _ in range(30):
        git(code, "commit", "-q", "--allow-empty", "-m", "More")
    store.record_activity([str(code / "app.py")], ["Write login form tests", "Shi"])
    store.checkpoint("shop", "message_count")
    briefing = store.resume()
    assert ", saved 40 days ago" in briefing and "focus and the plan were saved: 30 commits later" in briefing
    assert store.load().next_actions == ["Ship"] and "40 days ago" in store.summary("shop")
    assert store.projects().projects[0].last_updated < committed(store.home, "shop")["last_updated"]

    store.save("shop", current_focus="Login")
    briefing = store.resume()
    assert "focus saved just now, plan saved 40 days ago" in briefing and "since the plan was saved: 30" in briefing
    store.save("shop", added_actions=["Rest"])
    assert "saved just now; the oldest action is from" in store.resume() and "30 commits later" in store.resume()


@pytest.fixture
def hooked(machine, origin, home):
    """Two machines that share `shop`, each with a clone of its repository."""
    clones = [work_repository(home / name / "shop", "git@example.com:me/shop") for name in "ab"]
    first = machine("laptop", origin, folder=clones[0])
    first.save("shop", current_focus="start", next_actions=["Ship it", "Rest"])
    first.sync()
    return first, machine("desktop", origin, folder=clones[1])


def note(store):
    store.record_activity([f"{store.session.folder}/app.py"], ["Ship it"])
    store.checkpoint("shop", "message_count")


@pytest.mark.parametrize("order", [1, -1])
def test_a_note_wins_no_merge(hooked, order):
    laptop, desktop = hooked
    laptop.save("shop", current_focus="earlier")
    desktop.save("shop", current_focus="later")
    note(laptop)
    converge(*hooked[::order])
    assert laptop.load().current_focus == "later"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("removal", ["delete", "archive"])
def test_a_note_brings_no_project_back(hooked, order, removal):
    laptop, desktop = hooked
    getattr(laptop, removal)("shop")
    note(desktop)
    converge(*hooked[::order])
    desktop.record_activity([f"{desktop.session.folder}/later.py"])
    assert laptop.projects().total == desktop.projects().total == 0


def test_a_note_opens_no_track_and_a_hand_off_stays_with_its_own(hooked, home, new_store):
    laptop, _ = hooked
    git(laptop.session.folder, "worktree", "add", "-q", "-b", "side", home / "tree")
    laptop.configure("commitHandoff", "true")
    note(side := new_store(laptop.home, folder=home / "tree"))
    side.keep_handoff("shop", "reply", "Words from the side", is_final=True)
    assert "tracks" not in laptop.load().state
    assert "Words from the side" in side.resume() and "Words from the side" not in laptop.resume()


def test_a_folder_keeps_its_project(new_store, store, home):
    blog = new_store(folder=work_repository(home / "blog"))
    blog.record_activity([str(home / "blog/post.md")])
    store.save("billing", current_focus="Invoices")
    blog.save("billing", technical_decisions=["An aside"], current_focus="Still invoices")
    blog.save("groceries", facts=["Milk"])
    (notes := home / "notes").mkdir()
    for name in ("novel", "taxes"):
        new_store(folder=notes).save(name, current_focus=name)
    assert (blog.folder_project(), new_store(folder=notes).folder_project()) == ("blog", "novel")


@pytest.mark.parametrize("syncs_first", [False, True])
def test_an_item_swapped_back_in_and_committed_with_git_stays(pair, syncs_first):
    laptop, desktop = pair
    laptop.save("p", technical_decisions=["e"], retired_decisions=["d"])
    converge(*pair)
    edit(laptop.home, "p", technical_decisions=["d"])
    git(laptop.home, "commit", "-qam", "Back to d")
    if syncs_first:
        converge(*pair)
        laptop.save("p", track="side", current_focus="f")
    desktop.save("p", facts=["meanwhile"])
    converge(desktop, laptop)
    assert desktop.load("p").technical_decisions == ["d"]
