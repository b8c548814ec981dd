import shutil
import time
from collections import Counter

import pytest

from gitstate.errors import BadInput, NotFound, SimilarName
from gitstate.store.catalog import items
from gitstate.store.indexer import projects
from gitstate.text.times import parse_time
from tests.support import assert_healthy, commit_count, committed, git, in_the_catalog


def test_history_through_a_server(server, states):
    server.save("p", current_focus="one", technical_decisions=["Use JWT"], next_actions=["Write tests"])
    server.save("other")
    server.save("p", current_focus="two", retired_decisions=["JWT"], completed_actions=["tests"])
    last, first = git(states, "log", "--format=%H", "p").split()
    git(states, "tag", "-am", "Mine", "v1", first)
    for version in ("~1", first, first[:6].upper(), "v1"):
        assert "Use JWT" in server.load("p", at=version)
    history = server.call("get_project_history", project_name="p")
    assert history.index(last[:10]) < history.index("- decision retired: Use JWT") < history.index(first[:10])
    assert "- action done: Write tests" in history
    assert git(states, "log", "-1", "--format=%(trailers:key=Machine,valueonly)") in history
    assert first[:10] not in server.call("get_project_history", project_name="p", since=first)
    assert f"load at {git(states, 'rev-parse', 'HEAD~1')[:10]}" in server.call(
        "search_project_states", query="why did we drop JWT?"
    )
    for focus in ("one", "two"):
        server.call("restore_project_state", project_name="p", at="~1")
        assert committed(states, "p")["current_focus"] == focus
    server.call("manage_project", action="merge", project_name="other", target="p")
    server.call("manage_project", action="rename", project_name="p", target="q")
    server.call("manage_project", action="archive", project_name="other")
    assert "- q " in server.call("list_active_projects", archived=True)
    server.call("manage_project", action="unarchive", project_name="q")
    assert 'now "q"' in server.call("validate_project_name", project_name="others")
    count = commit_count(states)
    for version in ("~99", "nonsense", "deadbeef", "1999-01-01", "../../HEAD"):
        server.refusal("restore_project_state", project_name="q", at=version)
    assert "same project" in server.refusal("manage_project", action="merge", project_name="p", target="q")
    assert "needs a target" in server.refusal("manage_project", action="rename", project_name="q")
    assert commit_count(states) == count
    assert_healthy(states)


def test_versions_by_date(store, monkeypatch):
    for moment in ("2026-03-02T10:00:30Z", "2026-03-06T09:00Z", "2026-03-06T18:00Z", "2026-03-09T12:00Z"):
        monkeypatch.setattr(time, "time", lambda moment=moment: parse_time(moment))
        store.save("p", current_focus=moment[8:13])
    for version, focus in {
        "2026-03-06": "06T18",
        "2026-03-06T12:00+02:00": "06T09",
        "2026-03-02 10:00Z": "02T10",
    }.items():
        assert store.load("p", at=version).current_focus == focus
    assert store.load("p", at="5 days ago").current_focus == "02T10"
    assert len(store.history("p", since="Friday").versions) == 3


def test_an_ambiguous_prefix_is_refused(store, states, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)  # so that the ids are the same on every run
    store.configure("machine", "laptop")
    store.save("p")
    commits = "".join(
        f"commit refs/heads/main\ncommitter A <a> 1 +0000\ndata 0\n{'from main^0' * (n == 0)}\n" for n in range(900)
    )
    git(states, "fast-import", "--quiet", input=commits.encode())
    prefixes = [commit[:4] for commit in git(states, "rev-list", "main").split()]
    [(shared, count)] = Counter(prefixes).most_common(1)
    assert count > 1
    with pytest.raises(BadInput, match="ambiguous"):
        store.load("p", at=shared)


def test_tags_belong_to_their_project_and_follow_a_rename(store):
    for name in ("one", "two words"):
        store.save(name, current_focus=name)
        store.tag(name, "v1")
        store.save(name, current_focus="later")
    store.rename("one", "uno")
    assert [store.load(name, at="v1").current_focus for name in ("uno", "two words")] == ["one", "two words"]
    assert store.history("uno").versions[-1].tags == ["v1"]
    for label in ("v1", "a b", "../x", "~1"):
        with pytest.raises(BadInput):
            store.tag("uno", label)


def test_diff(store):
    store.save("p", current_focus="a", next_actions=["x"])
    assert len(store.diff("p").changes) == 2
    store.save("p", current_focus="b", next_actions=["y"])
    assert [change[1:] for change in store.diff("p").changes] == [
        ("set", "b", "a"),
        ("added", "y", ""),
        ("dropped", "x", ""),
    ]


def test_a_rename_keeps_history_and_the_old_name(store, states):
    store.save("old", current_focus="before")
    store.save("taken")
    with pytest.raises(BadInput, match="belongs to"):
        store.rename("old", "TAKEN")
    store.rename("old", "new")
    assert store.save("old", current_focus="after").name == "new"
    assert store.load("new", at="~2").current_focus == "before"
    assert not (states / "old").exists() and len(list(states.glob("new/backup_*"))) == 3
    store.rename("new", "old")
    store.rename("old", "OLD")
    assert store.load("new").state["former_names"] == ["new"] and store.load("OLD", at="~4").current_focus == "before"
    assert_healthy(states)


@pytest.mark.parametrize("undo_through", ["alpha", "beta"])
def test_a_merge_keeps_everything_and_can_be_undone(store, states, undo_through):
    for name in ("alpha", "beta"):
        store.save(name, current_focus=f"{name} focus", technical_decisions=[name, "shared"], next_actions=[name])
    store.merge("alpha", "beta")
    merged = store.load("alpha")
    assert (merged.name, merged.technical_decisions) == ("beta", ["alpha", "shared", "beta"])
    assert merged.state["conflicts"] == {"current_focus": ["alpha focus"]}
    assert len(store.history("beta").versions) == 3
    assert store.load("alpha", at="~1").technical_decisions == ["alpha", "shared"]
    store.restore(undo_through, "~1")
    assert (store.load("alpha").name, store.load("alpha").next_actions) == ("alpha", ["alpha"])
    assert undo_through == "alpha" or store.load("beta").technical_decisions == ["beta", "shared"]
    assert_healthy(states)


def test_saves_ago_follow_the_targets_own_line(store):
    for name, focus in (("shop", "one"), ("blog", "early"), ("shop", "two"), ("blog", "late")):
        store.save(name, current_focus=focus)
    store.merge("blog", "shop")
    assert [store.load("shop", at=f"~{steps}").current_focus for steps in (1, 2)] == ["two", "one"]
    assert [version.name for version in store.history("shop").versions[1:3]] == ["blog", "shop"]
    store.restore("shop", "~1")
    assert store.load("blog").current_focus == "late"


def test_validation_says_what_became_of_a_name(store, states):
    for name in ("orchard", "lighthouse", "telescope"):
        store.save(name, technical_decisions=["d"])
    store.rename("orchard", "grove")
    store.archive("lighthouse")
    store.delete("telescope")
    shutil.rmtree(states / ".git/gitstate")
    fates = [store.validate(name).matches[0].fate[:11] for name in ("orchards", "light-house", "telescope")]
    assert fates == ['now "grove"', "archived", "deleted on "]
    assert [project.name for project in store.projects().projects] == ["grove"]
    with pytest.raises(SimilarName, match="Restore"):
        store.save("telescope")
    with pytest.raises(NotFound, match="deleted"):
        store.load("telescope")
    store.restore("telescope", "~1")
    assert store.load("telescope").technical_decisions == ["d"]
    store.restore("telescope", "~1")
    assert store.save("telescope", force=True).committed and not store.load("telescope").technical_decisions
    assert_healthy(states)


def test_custom_rules(store, states):
    store.save("megacorp billing")
    store.save("parsers")
    assert not store.validate("megacorp").is_allowed and not store.validate("parser").is_allowed
    store.configure("ignore-words", "megacorp, other")
    assert store.validate("megacorp").is_allowed
    store.configure("threshold", "0.99")
    assert store.validate("parser").is_allowed
    git(states, "config", "gitstate.namePattern", "[a-z-]+")
    with pytest.raises(SimilarName, match="pattern"):
        store.save("Capitals")
    assert store.save("megacorp billing", current_focus="f").committed
    for setting, value in (("threshold", "2"), ("namePattern", "("), ("nothing", "1")):
        with pytest.raises(BadInput):
            store.configure(setting, value)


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


@pytest.mark.parametrize("damage", ["delete", "garbage", "truncate"])
def test_losing_the_catalog_changes_no_answer(new_store, states, damage, monkeypatch):
    def answers(store):
        searches = [store.search(query, page=page) for query in ("cache", "step 3") for page in (1, 2)]
        return store.projects(), store.history("beta"), searches, store.load("beta", at="~3"), store.validate("alphas")

    store = new_store()
    for step in range(12):
        for name in ("alpha", "other"):
            store.save(name, current_focus=f"step {step}", technical_decisions=[f"cache {step} {n}" for n in range(6)])
    store.rename("alpha", "beta")
    before = answers(store)
    store.close()
    catalog = states / ".git/gitstate/catalog.db"
    content = catalog.read_bytes()
    catalog.unlink() if damage == "delete" else catalog.write_bytes(
        b"x" * 9000 if damage == "garbage" else content[:9000]
    )
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 5)
    assert answers(new_store()) == before


def test_a_cold_start_does_not_wait_for_history(new_store, states, monkeypatch):
    for step in range(8):
        new_store().save("p", current_focus=f"step {step}")
    shutil.rmtree(states / ".git/gitstate")
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 2)
    monkeypatch.setattr("gitstate.api.store._COMMITS_WORTH_WAITING_FOR", 2)
    store = new_store(wait_for_history=False)
    version = store.load("p").version
    assert store.save("p", next_actions=["findable"], base_version=version).committed
    assert not store.history("p").is_complete
    results = store.search("findable")
    assert results.hits and not results.is_complete
    store.upkeep()
    assert len(store.history("p").versions) == 9 and store.search("step").is_complete


def test_a_save_waits_for_the_history_that_its_base_version_needs(new_store, states, monkeypatch):
    for step in range(8):
        new_store().save("p", added_actions=[f"step {step}"])
    shutil.rmtree(states / ".git/gitstate")
    monkeypatch.setattr(projects, "_INLINE_COMMITS", 2)
    (store := new_store()).save("p", next_actions=["new plan"], base_version="~1")
    assert set(store.load("p").next_actions) == {"new plan", "step 7"}


def test_merging_the_search_indexes_changes_no_answer(store, monkeypatch):
    monkeypatch.setattr(items, "_PAGES_A_STEP", 1)
    for step in range(30):
        store.save("p", current_focus=f"step {step} " + " ".join(f"w{step}x{n}" for n in range(200)))
        before = store.search("step w3x7")

    def pieces():
        return in_the_catalog(store.home, "SELECT count(DISTINCT segid) FROM past_terms_idx")[0][0]

    assert pieces() > 1
    store.upkeep()
    assert pieces() == 1 and store.search("step w3x7") == before and before.hits


@pytest.mark.parametrize("change", ["restore", "delete"])
def test_a_removal_outlives_a_restore_or_a_delete(store, change):
    first = store.save("p", current_focus="f").version
    store.save("p", next_actions=["done"])
    store.save("p", completed_actions=["done"])
    store.restore("p", first) if change == "restore" else store.delete("p")
    store.save("p", next_actions=["done", "open"], force=True)
    assert store.load("p").next_actions == ["open"]
