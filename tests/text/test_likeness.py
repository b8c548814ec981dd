"""One item in several spellings, and items that only look alike. The pairs are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitstate.text.likeness import is_shortened, resemblance, rewords
from gitstate.text.spelling import canonical
from gitstate.text.words import holders_by_word, key_words
from tests.support import ROOT

ONE_ITEM = [
    ("Use JWT", "use  jwt."),
    ("NEVER touch vendor/", "Never touch\nvendor/"),
    ("Don't re-run `make`", "DON'T Re-run `make`."),
    ("使用 Redis 缓存。", "使用redis缓存"),
    ("Café", "cafe\u0301"),
]
TWO_ITEMS = [
    ("Rename userId", "Rename userid"),
    ("Set `code`", "Set `Code`"),
    ("Read README.md", "Read readme.md"),
    ("Use MAX_SIZE", "Use max_size"),
    ("Run git add .", "Run git add"),
    ("pnpm instead of npm", "npm instead of pnpm"),
    ("Ship it?", "Ship it"),
]


@pytest.mark.parametrize(("one", "other"), ONE_ITEM + TWO_ITEMS)
def test_spellings(one, other):
    assert (canonical(one) == canonical(other)) == ((one, other) in ONE_ITEM)


@given(st.lists(st.sampled_from([*"aB. `。库/İß", "\n", "userId", "NEVER", "e\u0301"]), max_size=8).map("".join))
def test_the_canonical_form_is_its_own(text):
    assert canonical(canonical(text)) == canonical(text)


@pytest.mark.parametrize(
    ("short", "item", "expected"),
    [
        ("Write unit tests for Range retry", "Write unit tests for the Range retry path", True),
        ("第五章习题", "完成第五章课后习题", True),
        ("Исправить ошибки входа", "Исправить главную ошибку входа", True),
        ("retry Range", "Range retry", False),
        ("Write tests", "Write unit tests for the Range retry path", False),
        ("Use the JWT library", "Do not use that JWT library", False),
        ("使用缓存", "不要使用本地缓存", False),
        ("Wrote tests", "Write the tests", True),
        ("给导师发了邮件", "给导师发邮件", True),
        ("完成第三章附录", "完成第十三章附录", False),
        ("Draft chapter one", "Draft chapter twenty-one", False),
        ("Fix bug 12", "Fix bug 13", False),
    ],
)
def test_a_shortened_text(short, item, expected):
    assert is_shortened(short, item) == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Write unit tests for the Range retry path", "Add tests covering Range retries", True),
        ("Deploy to staging", "Deploy the app to staging today", True),
        ("完成第五章课后习题", "第五章课后习题", True),
        ("Write tests for auth", "Write tests for billing", False),
        ("Port module 12 to the new parser", "Port module 13 to the new parser", False),
        ("Deploy to staging", "Deploy to production", False),
    ],
)
def test_a_rewording_is_told_from_a_sibling(one, other, expected):
    assert rewords(one, other) == rewords(other, one) == expected


def test_a_reversal_resembles_and_an_unrelated_decision_does_not():
    assert resemblance("Use pnpm instead of npm", "Use npm instead of pnpm")
    assert resemblance("The timeout is 30 seconds", "The timeout is 60 seconds")
    assert not resemblance("Use Redis for the cache", "Use JWT for sessions")


def test_the_index_has_the_words_of_each_text():
    texts = [*(ROOT / "tests/text/technical_prose.txt").read_text("utf-8").splitlines(), "C++ and C# userId HTTPServer"]
    holders = holders_by_word(texts, 0)
    for position, text in enumerate(texts):
        assert {word for word, positions in holders.items() if position in positions} == key_words(text)
