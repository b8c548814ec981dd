"""Name similarity on model-labelled pairs. Run with `-n 0 -s` to see the figures."""

import csv
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from gitstate.text.similarity import Names

with Path(__file__).with_name("name_pairs.tsv").open(encoding="utf-8") as file:
    PAIRS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
# Only the first half may be looked at when changing the rules.
PARTS = {"tuning": PAIRS[: len(PAIRS) // 2], "held out": PAIRS[len(PAIRS) // 2 :]}


def is_blocked(one, other):
    return bool(Names([one]).similar_to(other, 0.7))


def is_blocked_by_difflib(one, other):
    return SequenceMatcher(None, other.lower(), one.lower()).ratio() >= 0.7


def precision_and_recall(pairs, judge):
    blocked = [pair["label"] == "same" for pair in pairs if judge(pair["one"], pair["other"])]
    return sum(blocked) / len(blocked), sum(blocked) / sum(pair["label"] == "same" for pair in pairs)


@pytest.mark.parametrize("part", PARTS)
def test_better_than_difflib_on_both_measures(part):
    ours, plain = (precision_and_recall(PARTS[part], judge) for judge in (is_blocked, is_blocked_by_difflib))
    print(f"\n{part}: precision {ours[0]:.2f}, recall {ours[1]:.2f}; difflib {plain[0]:.2f}, {plain[1]:.2f}")
    assert ours[0] > plain[0] and ours[1] > plain[1]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("backend api", "api-backend", True),
        ("Hebrew MVP", "Hebrew Speaking Evaluation MVP", True),
        ("orchard", "orchard-for-shopify", True),
        ("希伯来评估", "希伯来语口语评估系统", True),
        ("my-web-app", "my-web-app-v2", True),
        ("billing-api", "shipping-api", False),
        ("api", "billing-api", False),
        ("cat project", "tax project", False),
        ("库存管理系统", "客户管理系统", False),
    ],
)
def test_the_documented_cases(one, other, expected):
    assert is_blocked(one, other) == is_blocked(other, one) == expected
