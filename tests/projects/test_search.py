"""Searching the present and the past."""

import random

import pytest

from gitstate.text.likeness import WordIndex
from gitstate.text.relevance import Relevance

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


# A query, and the one text that it must find among all of these.
FORMS = {
    "миграции": "Решили отложить миграцию до весны",
    "новая очередь": "Новый брокер для очередей",
    "Datenbank": "Wir sichern alle Datenbanken",
    "Häuser": "Das Haus bleibt leer",
    "Entscheidungen": "Eine Entscheidung fehlt",
    "journal": "Archiver les journaux",
    "choisir": "Nous choisissons Vue",
    "canción": "Subir las canciones",
    "migrar": "Migramos el lunes",
    "configuração": "Rever as configurações",
    "utente": "Avvisare gli utenti",
    "serwer": "Kopia na serwerach",
    "dosya": "Dosyaları yedekle",
    "قاعدة": "اخترنا القاعدة الجديدة",
    "الكتاب": "هذا كتاب مفيد",
    "مستخدم": "رسالة للمستخدمين",
    "שרת": "השרת החדש מוכן",
    "ฐานข้อมูล": "เราเลือกใช้ฐานข้อมูลใหม่",
    "किताब": "किताबों की सूची",
    "βιβλίο": "Λίστα βιβλίων",
    "데이터베이스": "데이터베이스를 바꾸기로 했다",
    "postgres": "Keep PostgreSQL",
    "auth": "Authentication comes first",
}


def test_word_forms_match_in_many_languages(store):
    store.save("p", facts=list(FORMS.values()))
    assert {query: [hit.text for hit in store.search(query).hits] for query in FORMS} == {
        query: [text] for query, text in FORMS.items()
    }


def test_a_current_item_wins_only_a_close_call(store):
    store.save("p", technical_decisions=["Tokens expire daily", "Refresh tokens rotate on use", "Tokens expire often"])
    store.save("p", retired_decisions=["Tokens expire often", "Refresh tokens rotate on use"])
    assert [hit.is_current for hit in store.search("tokens expire").hits] == [True, False, False]
    assert store.search("rotating refresh tokens").hits[0].text == "Refresh tokens rotate on use"


def test_a_replacement_that_gives_its_reason_still_comes_first(store):
    store.save("p", technical_decisions=["Transactional email goes through SendGrid"], track="zebra")
    new = "Transactional email goes through Postmark after deliverability trouble"
    store.save("p", retired_decisions=["SendGrid"], technical_decisions=[new])
    store.close_track("p", "zebra")
    assert store.search("email").hits[0].text == new and store.search("zebra").hits[0].text == "zebra (closed)"


def test_a_retired_item_shows_what_replaced_it(server):
    server.save("p", technical_decisions=["Use JWT", "Logs are kept for 7 days", "Deploy on Fridays", "No dark mode"])
    server.save("p", retired_decisions=["Use JWT"], technical_decisions=["Sessions live in cookies"])
    server.save("p", facts=["Logs are kept for 30 days", "The office is in Oslo"])
    server.save("p", retired_decisions=["Logs are kept for 7 days", "No dark mode"])
    server.save("p", retired_decisions=["Deploy on Fridays"], rules=["Use tabs", "Never deploy on Fridays"])

    def past(query):
        return next(line for line in server.call("search_project_states", query=query).splitlines() if "] past" in line)

    assert past("jwt").endswith('the same save added "Sessions live in cookies")')
    assert past("logs").endswith('apparently replaced by "Logs are kept for 30 days")')
    assert past("friday").endswith('apparently replaced by "Never deploy on Fridays")')
    assert '"' not in past("dark")


def test_the_names_of_projects_and_tracks_are_found(store):
    store.save("tide-tables", track="moon-phases", current_focus="f")
    store.rename("tide-tables", "almanac")
    found = [[(hit.project, hit.field) for hit in store.search(query).hits] for query in ("almanac", "tides", "moon")]
    assert found == [[("almanac", "project_name")]] * 2 + [[("almanac", "tracks")]]


def test_a_weak_result_asks_for_synonyms_and_extra_words_hide_nothing(server):
    server.save("p", technical_decisions=ITEMS)
    asks = [
        "synonyms" in server.call("search_project_states", query=each)
        for each in ("redis", "broker", "redis cost plan")
    ]
    assert asks == [False, True, True]
    padding = " ".join(f"unknown{number}" for number in range(150))
    assert ITEMS[9] in server.call("search_project_states", query=f"{padding} broker redis").splitlines()[0]


def test_the_best_scores_are_those_of_a_full_count():
    chance, words = random.Random(5), [f"word{number}" for number in range(40)]
    index = WordIndex([" ".join(chance.choices(words, [1 / (n + 1) for n in range(40)], k=6)) for _ in range(6000)])
    for _ in range(40):
        relevance = Relevance(index, " ".join(chance.sample(words[: chance.choice([8, 40])], chance.randint(1, 8))))
        expected = sorted(relevance.scores().values())[-50:]
        assert list(relevance.best(50).values()) == pytest.approx(expected)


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
