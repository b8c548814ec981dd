import time
from collections import Counter

import pytest

from gitstate.errors import BadInput
from gitstate.text.times import parse_time
from tests.support import git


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
    assert [change[1:4] for change in store.diff("p").changes] == [
        ("set", "b", "a"),
        ("added", "y", ""),
        ("dropped", "x", ""),
    ]
