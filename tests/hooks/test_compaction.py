import json

import pytest

from gitstate import disk
from tests.support import TOKEN, assert_healthy, commit_count, committed, git


def summary(block, text="The thread so far."):
    block = block if isinstance(block, str) else json.dumps(block, ensure_ascii=False)
    return f"<analysis>Drafts</analysis>\n<summary>{text}\n<gitstate>{block}</gitstate>\n</summary>"


@pytest.fixture
def compact(fire):
    return lambda block, *folder, **fields: fire("PostCompact-auto", *folder, compact_summary=summary(block), **fields)


@pytest.fixture
def shop(new_store, project):
    store = new_store(folder=project)
    store.save(
        "shop",
        current_focus="Login",
        rules=["Never touch vendor/"],
        technical_decisions=["Use pnpm instead of npm", "Sessions are JWTs"],
        next_actions=["Write the login tests", "Ship the login form"],
    )
    return store


def test_the_block_is_asked_for_and_saved(fire, compact, shop, states):
    assert "<gitstate>" in (request := fire("PreCompact-auto")) and '"shop"' in request
    assert "the summary is newer" in fire("SessionStart-compact")
    compact(
        {
            "current_focus": "Logout",
            "technical_decisions": ["Sessions are cookies, not JWTs"],
            "facts": "端口是 8080",
            "open_issues": ["Safari drops the cookie"],
            "added_actions": ["Add logout", "Deploy"],
            "completed_actions": ["Write login tests"],
            "retired_decisions": ["Sessions are JWTs"],
        }
    )
    state = shop.load()
    assert (state.current_focus, state.next_actions) == ("Logout", ["Add logout", "Ship the login form", "Deploy"])
    assert state.technical_decisions == ["Use pnpm instead of npm", "Sessions are cookies, not JWTs"]
    assert (state.facts, state.open_issues) == (["端口是 8080"], ["Safari drops the cookie"])
    assert "Trigger: compaction" in git(states, "log", "-1")
    briefing = fire("SessionStart-startup", session_id="two")
    assert "The thread so far." in briefing and not any(word in briefing for word in ("<gitstate>", "Drafts", "newer"))
    assert_healthy(states)


def test_it_starts_the_project_if_nothing_else_has(compact, store):
    compact({"current_focus": "Logout"})
    assert store.load("shop").current_focus == "Logout"


def test_what_it_cannot_settle_stays_in_the_hand_off(compact, shop):
    before = shop.load()
    compact(
        {
            "technical_decisions": ["Use npm instead of pnpm", "use pnpm instead of npm."],
            "added_actions": ["Add the login tests"],
            "completed_actions": ["Ship", "Set up CI"],
            "retired_decisions": ["touch vendor"],
            "notes": ["Always rebase"],
            "facts": [{"port": 8080}],
        }
    )
    after = shop.load()
    assert all(getattr(after, key) == getattr(before, key) for key in ("rules", "technical_decisions", "next_actions"))
    unsaved = shop.briefing().partition("Unsaved at compaction")[2].partition("Summary at")[0]
    for text in ("Use npm instead of pnpm", "Add the login tests", '"Ship"', "touch vendor", "Always rebase", "8080"):
        assert text in unsaved
    assert "Set up CI" not in unsaved


def test_unsaved_items_add_up_until_each_is_settled(compact, shop):
    compact({"technical_decisions": ["Use npm instead of pnpm"]})
    compact({"added_actions": ["Add the login tests"], "facts": ["Sessions are signed JWTs", "None"]})
    texts = ("Use npm instead of pnpm", "Add the login tests", "Sessions are signed JWTs")

    def unsaved():
        return [text for text in texts if f'"{text}", which resembles' in shop.briefing()]

    assert unsaved() == list(texts) and not shop.load().facts
    shop.save("shop", facts=[texts[2]], completed_actions=["Write the login tests"])
    assert unsaved() == [texts[0]]


def test_a_block_makes_no_rule_and_replaces_no_plan_but_keeps_their_text(compact, shop):
    compact(
        {"retired_decisions": ["Never touch vendor/"], "rules": ["Never touch vendor/lib"], "next_actions": ["Deploy"]}
    )
    state = shop.load()
    assert not state.rules and "Never touch vendor/lib" in state.technical_decisions and len(state.next_actions) == 3


@pytest.mark.parametrize(
    "output",
    [
        summary({"current_focus": "Draft"}, "First") + summary({"current_focus": "Logout"}),
        '<summary>The thread so far.</summary>\n<gitstate>\n```json\n{"current_focus": "Logout"}\n```\n</gitstate>',
        summary({"current_focus": "Logout", "added_actions": ["…"], "facts": None}),
        summary({"current_focus": "Logout", "facts": ["It ends with a <gitstate> block"]}, "An open <private> mark."),
    ],
)
def test_the_last_block_counts_however_it_is_wrapped(fire, shop, output):
    fire("PostCompact-manual", compact_summary=output)
    assert shop.load().current_focus == "Logout" and len(shop.load().next_actions) == 2


@pytest.mark.parametrize(
    "block",
    ['{"current_focus": "Cut', "[]", "", "[" * 5000, {"current_focus": "…"}, {"facts": ["x" * 100_001]}],
    ids=len,
)
def test_a_malformed_block_costs_nothing_else(fire, compact, shop, states, block):
    fire("PostToolUse-Write")
    compact(block)
    briefing = fire("SessionStart-startup", session_id="two")
    assert all(text in briefing for text in ("## Focus\nLogin", "The thread so far.", "app.py"))
    assert not shop.load().facts and "problem" not in briefing


def test_secrets_and_private_text_reach_no_file(fire, shop, states):
    block = {
        "current_focus": f"Rotate {TOKEN}",
        "facts": ["<private>MARKER</private>", "The fee is <PRIVATE>MARKER\n</PRIVATE> a day"],
        "mine": {"password": "MARKER-8f3kq0zx"},
    }
    lock = disk.Lock(str(states / ".git/gitstate/lock"))
    for is_busy in (True, False):
        with lock:
            assert not is_busy or lock.acquire()
            fire(
                "PostCompact-auto",
                compact_summary=summary(block, "Said <private>a <private>b</private> MARKER</private>."),
            )
        contents = b"".join(path.read_bytes() for path in states.rglob("*") if path.is_file())
        assert b"MARKER" not in contents and TOKEN.encode() not in contents
    fire("PostCompact-auto", compact_summary=f"<private>{summary({'facts': ['Hidden']})}</private>")
    assert shop.load().facts == ["The fee is [REDACTED private text] a day"]


def test_a_busy_store_delays_it_and_a_later_focus_stays(fire, compact, shop, states):
    with disk.Lock(str(states / ".git/gitstate/lock")) as lock:
        assert lock.acquire()
        compact({"current_focus": "Earlier", "facts": ["The port is 8080"]})
    shop.save("shop", current_focus="Later")
    briefing = fire("SessionStart-startup", session_id="two")
    assert "## Focus\nLater" in briefing and "The port is 8080" in briefing and "The thread so far." in briefing


def test_it_revives_no_project(fire, compact, shop, store, states):
    shop.archive("shop")
    compact({"current_focus": "Logout"})
    assert committed(states, "shop")["archived"]
    shop.delete("shop")
    count = commit_count(states)
    compact({"current_focus": "Again"})
    assert commit_count(states) == count and fire("PreCompact-auto") == ""


def test_each_worktree_gets_its_own(fire, compact, shop, project, home):
    git(project, "worktree", "add", "-q", "-b", "side", tree := home / "tree")
    compact({"current_focus": "Refunds", "added_actions": ["Call the refund API"]}, tree, session_id="two")
    side, main = fire("SessionStart-startup", tree), fire("SessionStart-startup")
    assert "## Focus\nRefunds" in side and "The thread so far." in side
    assert "## Focus\nLogin" in main and "The thread so far." not in main


def test_it_is_off_by_a_setting_and_for_a_subagent(fire, compact, shop):
    assert fire("PreCompact-auto", agent_id="helper") == ""
    compact({"current_focus": "A helper's"}, agent_id="helper")
    shop.configure("saveOnCompact", "false")
    assert fire("PreCompact-auto") == ""
    compact({"current_focus": "Logout"})
    assert shop.load().current_focus == "Login" and "The thread so far." in shop.briefing()


@pytest.fixture
def while_busy(compact, states):
    def run(*arguments):
        with disk.Lock(str(states / ".git/gitstate/lock")) as lock:
            assert lock.acquire()
            compact(*arguments)

    return run


def test_one_that_waits_reaches_its_own_track_after_its_worktree_is_gone(fire, while_busy, shop, project, new_store):
    git(project, "worktree", "add", "-q", "-b", "side", tree := project / "trees/side")
    new_store(postpone=True).save("shop", facts=["The catalog is behind"])
    while_busy({"current_focus": "Refunds"}, tree)
    git(project, "worktree", "remove", tree)
    assert "## Focus\nLogin" in fire("SessionStart-startup")
    assert shop.load(track="side").current_focus == "Refunds"


def test_one_that_waits_goes_with_a_purge_of_its_project(fire, while_busy, shop):
    while_busy({"current_focus": "Logout"})
    shop.purge(project_name="shop")
    assert "Logout" not in fire("SessionStart-startup") and not shop.projects().total


def test_a_damaged_note_costs_no_briefing(fire, shop, states):
    (states / ".git/gitstate-kept/notes").mkdir(exist_ok=True)
    (states / ".git/gitstate-kept/notes/1-1-one.json").write_text('{"compaction": true}')
    assert "## Focus\nLogin" in fire("SessionStart-startup")


def test_a_block_that_is_only_quoted_is_not_saved(fire, shop):
    quoted = '<gitstate>{"current_focus": "A fixture"}</gitstate>'
    for output in (
        f"3. Files and Code Sections: `{quoted}`\n8. Current Work: Login",
        f"<analysis>{quoted}</analysis>Done",
    ):
        fire("PostCompact-auto", compact_summary=output)
    assert shop.load().current_focus == "Login"


def test_a_later_step_does_not_pass_one_that_was_withheld(compact, shop):
    compact({"current_focus": "Release", "added_actions": ["Ship the login form first", "Drop the old table"]})
    assert shop.load().next_actions == ["Ship the login form", "Write the login tests", "Drop the old table"]


def test_what_is_left_unsaved_is_redacted_and_a_type_is_no_private_tag(compact, shop):
    compact({"facts": ["The key is a PKey<Private> in AppState"], "mine": ['curl -u "admin:Tr0ub4dor3xq" host']})
    assert shop.load().facts == ["The key is a PKey<Private> in AppState"]
    assert "curl" in shop.briefing() and "Tr0ub4dor3xq" not in shop.briefing()


def test_a_changed_figure_is_saved_although_it_resembles_the_old_decision(fire, project, new_store):
    (store := new_store(folder=project)).save("shop", technical_decisions=["Cache forecasts for 6 hours"])
    block = {"technical_decisions": ["Cache forecasts for 1 hour", "Forecasts are cached for 6 hours"]}
    fire("PostCompact-auto", compact_summary=f"<gitstate>{json.dumps(block)}</gitstate>")
    assert store.load().technical_decisions == ["Cache forecasts for 6 hours", "Cache forecasts for 1 hour"]
