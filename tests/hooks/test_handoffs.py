import pytest

from gitstate.errors import NotFound
from gitstate.text.last_words import is_a_pleasantry, trimmed_summary
from tests.hooks.events import SAVE_TOOL
from tests.support import converge

CAUSE = "The root cause is the cookie's max-age, which is in seconds."
TITLES = [
    "Primary Request and Intent",
    "Key Technical Concepts",
    "Files and Code Sections",
    "Errors and fixes",
    "Problem Solving",
    "All user messages",
    "Pending Tasks",
    "Current Work",
    "Optional Next Step",
]


@pytest.fixture
def shop(fire, new_store, project):
    (store := new_store(folder=project)).save("shop", current_focus="Login")
    fire("Stop", last_assistant_message=CAUSE)
    return store


@pytest.mark.parametrize(
    "reply", ["You're welcome!", "Glad it helped. Let me know if you need anything else!", "不客气！", "👍"]
)
def test_a_pleasantry_is_not_kept(fire, shop, reply):
    for session in ("one", "two"):
        fire("Stop", last_assistant_message=reply, session_id=session)
    assert CAUSE in shop.briefing() and reply not in shop.briefing()


@pytest.mark.parametrize(
    "reply",
    [
        CAUSE,
        "Thanks! The bug is in auth.py.",
        "Done: the tests pass.",
        "Got it, we will drop MySQL.",
        "Let me know whether to use Redis.",
        "Thanks, but the bug is in auth.py.",
    ],
)
def test_a_reply_that_says_something_is_no_pleasantry(reply):
    assert not is_a_pleasantry(reply)


def test_a_short_reply_stands_beside_the_last_and_a_working_turn_replaces_both(fire, work, shop):
    fire("Stop", last_assistant_message="Ole hyvä!")
    assert CAUSE in shop.briefing() and "Ole hyvä!" in shop.briefing()
    work()
    assert "Created app.py." in (briefing := shop.briefing()) and CAUSE not in briefing and "hyvä" not in briefing


def test_a_session_that_only_asks_a_question_leaves_a_working_ones_reply(fire, work, shop):
    work()
    fire("Stop", session_id="two", last_assistant_message="Text in <private> tags is left out. " + "Decorators. " * 30)
    assert "Created app.py." in shop.briefing() and "Decorators." in shop.briefing()


def test_a_headless_run_displaces_it_only_if_it_changed_something(fire, work, shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    fire("Stop", session_id="two", last_assistant_message="The repository has these files. " * 10)
    assert CAUSE in shop.briefing() and "these files" not in shop.briefing()
    work()
    assert CAUSE not in shop.briefing()


@pytest.mark.parametrize("heading", ["{n}. {title}:", "## {n}. {title}", "{n}. **{title}**:", "**{n}. {title}:**"])
def test_a_long_summary_keeps_what_the_next_thread_needs(heading):
    sections = [
        f"{heading.format(n=number, title=title)}\n   Start of {number}. {'Words. ' * (20 if number == 9 else 300)}"
        for number, title in enumerate(TITLES, 1)
    ]
    kept = trimmed_summary("\n\n".join(sections), 2500)
    assert [number for number in range(1, 10) if f"Start of {number}." in kept] == [4, 7, 8, 9]
    assert sections[-1].strip() in kept.partition("Current Work")[0] and len(kept) < 2600
    sections[5] = sections[5].replace("Start of 6.", "\n1. Current work: Start of 6.")
    short = trimmed_summary("\n".join(section[:70] for section in sections), 2500)
    assert [number for number in range(1, 10) if f"Start of {number}." not in short] == [6]


@pytest.mark.parametrize("later", [{"next_actions": ["Ship"]}, {"conversation_summary": "Fixed"}])
def test_it_is_shown_until_another_session_saves_the_summary_or_the_plan(fire, shop, new_server, project, later):
    call = {"project_name": "shop", "next_actions": ["Fix the cookie"]}
    fire("Stop", hook_event_name="PreToolUse", tool_name=SAVE_TOOL, tool_input=call)
    new_server(cwd=project).call("save_project_state", **call)
    shop.save("shop", facts=["A fact"])
    assert CAUSE in shop.briefing() and "wins where they differ" in shop.briefing()
    shop.save("shop", **later)
    assert "Hand-off" not in shop.briefing()


def test_a_summary_gives_way_to_a_later_session_that_works(fire, shop):
    fire("PostCompact-auto")
    fire("Stop", session_id="two", last_assistant_message="An answer to a question. " * 10)
    assert "tests remain" in shop.briefing()
    fire("PostToolUse-Write", session_id="two")
    fire("Stop", session_id="two")
    assert "tests remain" not in shop.briefing()


def test_it_is_searched_follows_a_rename_and_goes_with_its_project(work, shop, states):
    assert [(hit.project, hit.field) for hit in shop.search("cookie").hits] == [("shop", "handoff")]
    shop.rename("shop", "storefront")
    assert CAUSE in shop.briefing() and [hit.project for hit in shop.search("cookie").hits] == ["storefront"]
    work()
    assert shop.search("created").hits
    shop.delete("storefront")
    assert not shop.search("cookie created").hits and not list(states.glob(".git/gitstate-kept/handoffs/*"))


def test_it_goes_when_another_machine_deletes_the_project(pair):
    laptop, desktop = pair
    laptop.keep_handoff("p", "reply", CAUSE)
    desktop.delete("p")
    converge(desktop, laptop)
    assert not laptop.search("cookie").hits
    laptop.upkeep()
    laptop.restore("p", "~1")
    assert CAUSE not in laptop.briefing("p")


def test_a_purge_reaches_one_that_only_the_search_index_still_has(work, shop, states):
    assert shop.search("cookie").hits
    work()
    with pytest.raises(NotFound):
        shop.purge(text="max-age")
    assert not [path for path in states.rglob("*") if path.is_file() and b"max-age" in path.read_bytes()]
