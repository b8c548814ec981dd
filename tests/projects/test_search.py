"""Searching the present and the past."""

import pytest

ITEMS = [
    "Migrating the users table",
    "Café menu in Zürich",
    "Write the core in C++",
    "Plain C for the driver",
    "Edit app/auth.py",
    "Add a rate_limit to login",
    "使用数据库存储用户",
    "東京のサーバー",
    "Call getUserProfile once",
    "Redis was chosen for the queue",
]


@pytest.mark.parametrize(
    ("query", "index"),
    {
        "migration": 0,
        "cafe zurich": 1,
        "C++": 2,
        "auth.py": 4,
        "rate-limit": 5,
        "库": 6,
        "用户": 6,
        "为什么使用数据库？": 6,
        "東京": 7,
        "profile": 8,
        "getuserprofile": 8,
        "Why did we go with Redis?": 9,
        'NOT "queue* OR (x) NEAR: ^-': 9,
    }.items(),
)
def test_search_finds(store, query, index):
    store.save("p", technical_decisions=ITEMS)
    assert [hit.text for hit in store.search(query).hits] == [ITEMS[index]]


def test_search_gives_each_item_once_and_current_ones_first(store):
    store.save("alpha", technical_decisions=["JWT in headers", "JWT is banned"])
    store.save("beta", technical_decisions=["JWT elsewhere"])
    store.save("alpha", retired_decisions=["headers"])
    store.rename("alpha", "gamma")
    current, past = store.search("jwt", "gamma").hits
    assert (current.project, current.text, current.is_current) == ("gamma", "JWT is banned", True)
    assert past.left and past.text in store.load(past.project, at=past.version).technical_decisions
    assert len(store.search("jwt").hits) == 3


def test_an_old_item_is_found_behind_many_newer_partial_matches(store):
    store.save("p", technical_decisions=["cache the database"])
    store.save("p", technical_decisions=[f"{word} number {n}" for word in ("cache", "database") for n in range(200)])
    assert store.search("database cache").hits[0].text == "cache the database"


def test_every_match_of_a_common_word_can_be_paged_to(store):
    store.save("p", technical_decisions=[f"cache number {n}" for n in range(130)])
    pages = [store.search("cache", page=page) for page in range(1, 14)]
    assert len({hit.text for page in pages for hit in page.hits}) == 130
    assert [page.has_more for page in pages] == [True] * 12 + [False]
