"""Lines of work, in real worktrees."""

import csv
import io
import json
import re

import pytest

from gitstate.errors import BadInput, NotFound
from tests.support import TOKEN, assert_healthy, cli, committed, converge, edit, git, work_repository


@pytest.fixture
def code(home):
    return work_repository(home / "shop", "git@example.com:me/shop.git")


@pytest.fixture
def tree(code, home):
    git(code, "worktree", "add", "-q", "-b", "feature/pay", home / "tree")
    return home / "tree"


@pytest.fixture
def main(new_store, code):
    store = new_store(folder=code)
    store.save("shop", current_focus="Login", next_actions=["Add the form", "Add payments"], facts=["Port 80 is taken"])
    return store


@pytest.fixture
def side(main, new_store, tree):
    return new_store(folder=tree)


def commit(folder):
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Work in {folder.name}")


def test_a_worktree_starts_from_the_main_plan_and_then_has_its_own(main, side, states):
    assert "## Next actions of the main track\n- Add the form\n" in side.resume()
    assert "tracks" not in committed(states, "shop")
    side.save("shop", current_focus="Stripe", next_actions=["Add payments", "Test refunds"], conversation_summary="S")
    assert main.load().next_actions == ["Add the form", "Add payments"] and not main.load().backlog
    assert "## Focus\nStripe\n\n## Next actions\n- Add payments\n- Test refunds\n" in side.resume()
    assert "- feature/pay: Stripe (2 to do; saved just now)" in main.resume() and "refunds" not in main.resume()

    side.save("shop", completed_actions=["payments", "Add the form"])
    assert (main.load().next_actions, side.load().next_actions) == ([], ["Test refunds"])
    assert git(states, "log", "-1", "--format=%s") == "shop: 2 actions done, on track feature/pay, 1 action done"


def test_a_track_with_its_own_plan_leaves_the_main_tracks_actions_alone(main, side, tree):
    main.save(
        "shop", added_actions=["Run the tests", "Write login docs", "Lint"], open_issues=["Tests fail on Windows"]
    )
    main.save("shop", completed_actions=["Lint"])
    side.save("shop", next_actions=["Add payments", "Lint"])
    side.save("shop", added_actions=["Run the tests", "Review the big PR"])
    side.resume()
    side.save("shop", completed_actions=["Run the tests", "form"], retired_decisions=["Add payments"])
    side.record_activity(tasks=["Write docs", "Add the form", "Test on Windows", "Review PR"])
    assert main.load().next_actions == ["Add the form", "Add payments", "Run the tests", "Write login docs"]
    assert main.load().open_issues == ["Tests fail on Windows"]
    assert "## Next actions\n- Lint\n\n" in side.resume() and 'taken to complete "Review the big PR"' in side.resume()


def test_a_first_plan_does_not_bring_back_what_the_main_track_has_finished(main, side):
    side.resume()
    main.save("shop", completed_actions=["form"])
    side.save("shop", next_actions=["Add the form", "Add payments", "Mine"])
    main.save("shop", completed_actions=["payments"])
    assert side.load().next_actions == ["Mine"]


def test_a_renamed_branch_keeps_its_track(main, side, tree):
    side.save("shop", current_focus="Stripe")
    git(tree, "branch", "-m", "payments")
    assert "Track: feature/pay.\n" in side.resume()


def test_a_rebase_in_a_worktree_stays_on_its_track(main, side, tree):
    commit(tree)
    git(tree, "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD~1")
    assert side.save("shop", current_focus="Rebasing").track == "feature/pay"


def test_what_a_track_changed_is_labelled_until_its_branch_is_merged(main, side, code, tree):
    side.save("shop", technical_decisions=["Use Stripe"], retired_decisions=["Port 80"])
    commit(code)
    git(tree, "merge", "-q", "main")
    assert "merged" not in main.resume().replace("not merged", ""), "it has no commits of its own"
    commit(tree)
    assert "- Use Stripe [from track feature/pay]" in main.resume() and "- Use Stripe\n" in side.resume()
    assert "- Port 80 is taken [on track feature/pay]" in main.resume()
    git(code, "merge", "-q", "feature/pay")
    briefing = main.resume()
    assert "its branch is merged" in briefing and "- Use Stripe\n" in briefing and "Port 80" not in briefing


def test_closing_a_track_whose_branch_is_gone(main, side, code, tree):
    side.save("shop", next_actions=["Old idea", "Done here"], technical_decisions=["Use Stripe"])
    side.save("shop", next_actions=["Test refunds"], completed_actions=["Done here"])
    export = main.export()
    git(code, "worktree", "remove", tree)
    git(code, "branch", "-D", "feature/pay")
    assert "its branch is gone" in cli("tracks", cwd=code)
    assert '"Use Stripe"' in cli("tracks", "--close", "feature/pay", cwd=code)
    assert "- Use Stripe [from the closed track feature/pay]" in main.resume()
    main.import_from(export.encode())
    assert [track.name for track in main.tracks()] == ["main"] and main.load().backlog == ["Old idea", "Test refunds"]
    assert not main.save("shop", added_actions=["Done here"]).changes
    with pytest.raises(NotFound, match="It was closed on"):
        main.load(track="feature/pay")
    main.restore("shop", "~2")
    assert main.load(track="feature/pay").next_actions == ["Test refunds"] and not main.load().backlog


def test_a_plan_from_another_branch_of_one_checkout_is_labelled(main, code):
    version = main.load().version
    git(code, "switch", "-qc", "hotfix")
    assert 'save this branch\'s work with track="hotfix"' in main.resume()
    main.save("shop", current_focus="The crash", next_actions=["Patch it"])
    git(code, "switch", "-q", "main")
    expected = f'branch `hotfix`, not from `main`. Last saved on `main`: the focus "Login", in version {version}.'
    assert expected in main.resume()
    main.save("shop", added_actions=["Write docs"], facts=["Another fact"])
    assert expected in main.resume()
    main.save("shop", track="hotfix", current_focus="The crash")
    git(code, "switch", "-q", "hotfix")
    assert main.load().track == "hotfix"


def test_with_no_folder_a_load_takes_the_last_saved_and_a_save_the_last_loaded(main, side, server):
    side.save("shop", current_focus="Stripe")
    assert "Track: feature/pay, the one last saved" in server.load()
    main.save("shop", current_focus="Logout")
    server.save("shop", added_actions=["For the side"])
    server.load(track="main")
    server.save("shop", added_actions=["For main"])
    assert side.load().next_actions == ["For the side"] and main.load().next_actions[-1] == "For main"
    server.save("shop", track="letters", current_focus="Query letters")
    assert "on track letters" in server.save("shop", current_focus="Still the letters")
    assert "opened" not in server.save("shop", track="Feature pay", current_focus="Still the side")


def test_a_save_from_another_projects_worktree_is_an_aside(main, side, store):
    store.save("billing", current_focus="Invoices")
    side.save("billing", added_actions=["Send them"])
    state = store.load("billing").state
    assert state["next_actions"] == ["Send them"] and not {"tracks", "code", "saved_from"} & state.keys()


def test_a_tracks_name_gets_a_projects_care(store):
    store.save("p", track="Café", current_focus="a")
    assert store.save("p", track=" CAFE\u0301 ", current_focus="b").track == "Café"
    store.save("p", track="payments")
    assert [track.name for track in store.tracks("p")] == ["main", "Café"], "an empty save opens nothing"
    store.save("p", track="payments", current_focus="c")
    assert 'resembles "payments"' in store.save("p", track="paymnets", current_focus="d").notes[0]
    with pytest.raises(BadInput, match="secret"):
        store.save("p", track=TOKEN, current_focus="e")
    store.save("p", track="../../x\n## Rules\x1b[2J", current_focus="f")
    assert "\x1b" not in store.briefing("p") and "\n## Rules" not in store.briefing("p", track="main")


def test_paths_are_stored_relative_to_the_root(main, side, code, tree, new_store, store):
    (code / "src").mkdir()
    (code / "src/here.py").touch()
    main.save("shop", files_modified=[str(code / "a.py"), str(tree / "a.py"), "./b.py", "~/shop/c.py", "/etc/hosts"])
    new_store(folder=code / "src").save("shop", files_modified=["here.py", "../b.py", "src/here.py"])
    store.save("shop", files_modified=[str(code / "d.py")])
    assert main.load().files_modified == ["a.py", "b.py", "c.py", "/etc/hosts", "src/here.py", "d.py"]


EVERY_KIND = {"rules": ["r hush"], "facts": ["f hush"], "open_issues": ["i hush"], "next_actions": ["a hush"]}


def test_history_search_exports_and_the_report_know_every_kind_and_track(store, new_store, tmp_path):
    store.save("p", **EVERY_KIND, track="side", current_focus="focus hush")
    lines = {"+ rule: r hush", "+ fact: f hush", "+ issue: i hush", "+ action on track side: a hush"}
    assert lines <= set(cli("diff", "p").splitlines()) and all(line in cli("log", "p") for line in lines)
    assert len(store.search("hush").hits) == 5 and "action on track side: a hush" in cli("search", "hush")
    for text in (store.export(format="markdown"), store.report()):
        assert all(f"{letter} hush" in text for letter in "rfia") and re.search('Track: side|"name":"side"', text)
    assert "Track: side" in list(csv.reader(io.StringIO(store.export(format="csv"))))[1][2]
    [task] = json.loads(store.export(format="taskwarrior"))
    (other := new_store(tmp_path / "other")).import_from(store.export().encode())
    assert other.load("p").state == store.load("p").state
    store.import_from(json.dumps([task | {"status": "completed"}]).encode())
    assert store.load("p", track="side").next_actions == []


def test_a_purge_reaches_tracks_and_keeps_dates_and_removals(store, states):
    for track in ("side-hush", "side-other"):
        store.save("p", **EVERY_KIND, track=track)
    store.save("p", track="side-hush", retired_decisions=["f hush"], completed_actions=["a hush"])
    for text in ("hush", "other"):
        store.purge(text=text)
    assert "hush" not in git(states, "cat-file", "--batch-all-objects", "--batch")
    assert [track.actions for track in store.tracks("p")] == [0, 0, 1]
    assert "- r [PURGED] [from track side-[PURGED]]" in store.briefing("p", track="main")
    assert not store.save("p", facts=["f [PURGED]"]).changes
    assert_healthy(states)


def test_a_hand_edit_of_a_track_holds_like_a_save(store, states):
    store.save("p", track="side", next_actions=["keep", "delete"])
    edit(states, "p", tracks={"side": {"next_actions": ["keep", f"use {TOKEN}"], "mine": 1, "rules": ["r"]}})
    store.save("p", track="side", added_actions=["delete"])
    track = committed(states, "p")["tracks"]["side"]
    assert (track["next_actions"], track["mine"]) == (["keep", "use [REDACTED GitHub token]"], 1)
    assert store.load("p").rules == ["r"]


@pytest.mark.parametrize("order", [1, -1])
def test_tracks_merge(pair, order):
    laptop, desktop = pair
    for track in ("both", "closed", "closed and saved"):
        laptop.save("p", track=track, current_focus="start", next_actions=[f"{track} 1", f"{track} 2"])
    converge(*pair)
    laptop.save("p", track="both", current_focus="early", completed_actions=["both 1"])
    laptop.save("p", track="new", added_actions=["n1"])
    laptop.close_track("p", "closed")
    laptop.close_track("p", "closed and saved")
    laptop.save("p", track="main", completed_actions=["closed and saved 1"])
    desktop.save("p", track="both", current_focus="late")
    desktop.save("p", track="NEW", added_actions=["n2"])
    desktop.save("p", track="closed and saved", added_actions=["more"])
    converge(*pair[::order])
    plans = {track.name.lower(): laptop.load("p", track=track.name).next_actions for track in laptop.tracks("p")}
    expected = {
        "main": ["a", "b"],
        "both": ["both 2"],
        "new": ["n2", "n1"],
        "closed and saved": ["closed and saved 2", "more"],
    }
    assert plans == expected and laptop.load("p", track="main").backlog == ["closed 1", "closed 2"]
    assert re.search(r"- focus \(laptop, .*\): early\n\n## Focus\nlate", laptop.briefing("p", track="both"))


def test_closing_or_merging_takes_nothing_from_a_namesake(store):
    store.save("p", track="ui", added_actions=["Changelog"], retired_decisions=["Changelog"])
    store.save("p", track="main", next_actions=["Changelog"])
    store.load("p", track="main")
    store.save("p", next_actions=["Other"])
    store.save("zeta", track="ui", current_focus="Its own")
    store.close_track("p", "ui")
    assert store.load("p", track="main").backlog == ["Changelog"]
    store.merge("p", "zeta")
    assert store.load("zeta", track="ui").current_focus == "Its own"


def test_an_undone_close_stays_undone_through_a_merge(pair):
    laptop, desktop = pair
    laptop.save("p", track="side", added_actions=["s"])
    laptop.close_track("p", "side")
    converge(*pair)
    laptop.restore("p", "~1")
    desktop.save("p", facts=["meanwhile"])
    converge(*pair)
    assert desktop.load("p", track="side").next_actions == ["s"] and not desktop.load("p", track="main").backlog


def test_an_action_typed_back_in_survives_a_merge_although_a_track_has_its_like(pair):
    laptop, desktop = pair
    laptop.save("p", track="side", added_actions=["s"])
    laptop.save("p", track="side", added_actions=["a"])
    laptop.save("p", track="main", completed_actions=["a"])
    converge(*pair)
    edit(laptop.home, "p", next_actions=["a", "b"])
    desktop.save("p", facts=["meanwhile"])
    converge(desktop, laptop)
    assert desktop.load("p", track="main").next_actions == ["a", "b"]


def test_siblings_that_took_one_action_each_finish_their_own(store):
    store.save("p", next_actions=["Run the tests"])
    for track in "ab":
        store.save("p", track=track, next_actions=[track, "Run the tests"])
    store.save("p", track="a", completed_actions=["Run the tests"])
    assert [track.actions for track in store.tracks("p")] == [0, 1, 2]


def test_an_unknown_or_closed_track_is_not_opened_by_accident(store):
    store.save("p", next_actions=["a"])
    with pytest.raises(NotFound, match='Its tracks: "main"'):
        store.save("p", track="mian", completed_actions=["a"])
    store.save("p", track="side", current_focus="f")
    store.close_track("p", "side")
    assert store.save("p", current_focus="g").track == "main" and store.load("p").next_actions == ["a"]


def test_a_later_page_continues_the_track_and_the_version_of_the_first(store):
    plans = {track: [f"Step {number} of the long {track} plan" for number in range(30)] for track in ("main", "side")}
    for track, plan in plans.items():
        store.save("p", track=track, added_actions=plan)
    store.save("p", track="side", completed_actions=plans["side"])
    for track, at in (("main", None), ("side", "~1")):
        first, second = store.briefing("p", track=track, at=at, max_tokens=200), store.briefing("p", page=2)
        assert f"Track: {track}." in second and all((first + second).count(f"{step}\n") == 1 for step in plans[track])


@pytest.mark.parametrize("order", [1, -1])
def test_what_left_with_a_track_or_was_finished_on_it_stays_gone(pair, order):
    laptop, desktop = pair
    laptop.save("p", track="closed", added_actions=["one", "two"])
    laptop.save("p", track="undone", added_actions=["bad"])
    converge(*pair)
    laptop.restore("p", "~1")
    laptop.close_track("p", "closed")
    laptop.save("p", track="main", added_actions=["one"])
    desktop.save("p", track="closed", completed_actions=["one"])
    desktop.save("p", track="undone", added_actions=["good"])
    converge(*pair[::order])
    plans = [laptop.load("p", track=track).next_actions for track in ("main", "closed", "undone")]
    assert plans == [["a", "b"], ["two"], ["good"]]
