import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitstate.model.state_file import from_json
from gitstate.projects.loading import Loaded
from gitstate.projects.reading import Snapshot
from gitstate.text.wording import tokens
from gitstate.views.briefing import briefing


def pages(fields, budget):
    project = Loaded(Snapshot(from_json(fields | {"project_name": "p"}), "0123456789"))
    texts = [briefing(project, budget).text]
    while f"Load page {len(texts) + 1} " in texts[-1]:
        texts.append(briefing(project, budget, len(texts) + 1).text)
    return texts


@pytest.mark.parametrize(
    "wording",
    ["Keep module {} apart from the others, so that it can be tested", "第{}个决定：使用数据库存储用户的数据"],
)
def test_300_decisions_load_within_budget_and_the_pages_give_each_once(wording):
    decisions = [wording.format(number) for number in range(300)]
    texts = pages({"current_focus": "F", "technical_decisions": decisions, "next_actions": ["Ship"]}, 4000)
    assert len(texts) > 1 and all(tokens(text) <= 4000 for text in texts)
    assert texts[0].index("Ship") < 100 and decisions[-1] in texts[0] and decisions[0] not in texts[0]
    assert f"Left out: {sum(decision not in texts[0] for decision in decisions)} decisions" in texts[0]
    assert [sum(f"- {decision}\n" in text for text in texts) for decision in decisions] == [1] * 300


def test_chinese_costs_at_least_a_token_a_character():
    assert tokens("数据" * 500) >= 1000


@settings(max_examples=40)
@given(
    st.lists(st.integers(1, 3000), max_size=8), st.integers(1, 9000), st.sampled_from("q数🚀"), st.integers(150, 3000)
)
def test_any_state_is_paged_whole_and_within_budget(lengths, summary, letter, budget):
    actions = [f"{number}{letter * length}" for number, length in enumerate(lengths)]
    texts = pages({"next_actions": actions, "conversation_summary": letter * summary}, budget)
    assert all(tokens(text) <= budget for text in texts)
    assert "".join(texts).count(letter) == sum(lengths) + summary
