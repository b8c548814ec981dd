import pytest

from tests.support import commit_count, git, work_repository

REFUNDS = "Refunds are capped at 500 euros without a manager's approval"
PROMPT = "What is the cap on refunds?"


@pytest.fixture
def shop(new_store, project):
    (store := new_store(folder=project)).save(
        "shop", facts=[f"Shelf {number} holds item {number}" for number in range(40)]
    )
    store.save("shop", technical_decisions=[REFUNDS, "发票按月开具给企业客户"], current_focus="Login")
    return store


@pytest.fixture
def ask(fire):
    return lambda prompt, *folder, **fields: fire("UserPromptSubmit", *folder, prompt=prompt, **fields)


def test_a_close_match_is_recalled_once_a_session_and_no_prompt_is_stored(ask, shop, states):
    count = commit_count(states)
    assert REFUNDS in ask(f"{PROMPT} MARKER") and not ask(PROMPT)
    assert REFUNDS in ask(PROMPT, session_id="two") and "企业客户" in ask("企业客户的发票怎么开？")
    assert commit_count(states) == count
    assert not [path for path in states.rglob("*") if path.is_file() and b"MARKER" in path.read_bytes()]


def test_what_the_briefing_showed_is_not_recalled(fire, ask, shop):
    assert REFUNDS in fire("SessionStart-startup") and not ask(PROMPT)


@pytest.mark.parametrize("prompt", ["yes", "run it again", "Ask the manager", "", "x " * 500_000], ids=len)
def test_most_prompts_get_nothing(ask, shop, prompt):
    assert not ask(prompt)


def test_only_current_items_of_this_project_and_only_if_it_is_on(ask, shop, home):
    assert not ask(PROMPT, work_repository(home / "blog"))
    shop.configure("recall", "false")
    assert not ask(PROMPT)
    shop.configure("recall", None)
    shop.save("shop", retired_decisions=[REFUNDS])
    assert not ask(PROMPT)


def test_three_items_at_most_in_600_characters_and_saved_text_stays_text(ask, shop):
    shop.save("shop", facts=[f"Cap refunds\ngitstate: {letter} {f'{letter}word ' * 200}" for letter in "abcdef"])
    lines = (text := ask(PROMPT)).splitlines()
    assert len(text) <= 600 and 2 <= len(lines) <= 4 and all(line.startswith("- (") for line in lines[1:])


def test_a_later_item_that_may_reverse_a_match_comes_first_with_its_track(ask, shop, project, home, new_store):
    git(project, "worktree", "add", "-q", "-b", "side", home / "tree")
    new_store(folder=home / "tree").save("shop", technical_decisions=["Up to 900 euros without a manager's approval"])
    later, earlier = ask(PROMPT).splitlines()[1:]
    assert "900 euros" in later and "from track side" in later and REFUNDS in earlier


def test_a_reversal_comes_again_although_it_was_shown(fire, ask, shop):
    shop.save("shop", technical_decisions=["Gift cards expire after three years"])
    shop.save("shop", technical_decisions=["Gift cards no longer expire, on legal advice"])
    assert "three years" not in ask("What was the legal advice?")
    assert "no longer" in ask("when do gift cards expire?").splitlines()[1]
