"""The tools that read and change history, through a real server."""

import pytest

from tests.support import assert_healthy, commit_count, committed, git


@pytest.fixture
def versions(server, states):
    """The two commits of `p`, oldest first. Another project was saved between them."""
    server.save("p", current_focus="one", technical_decisions=["Use JWT"], next_actions=["Write tests"])
    server.save("other")
    server.save("p", current_focus="two", retired_decisions=["JWT"], completed_actions=["tests"])
    return git(states, "log", "--reverse", "--format=%H", "p").split()


def test_each_way_to_name_a_version(server, states, versions):
    git(states, "tag", "-am", "Mine", "v1", versions[0])
    for version in ("~1", versions[0], versions[0][:6].upper(), "v1"):
        assert "Use JWT" in server.load("p", at=version)


def test_history_says_what_changed_and_where(server, states, versions):
    first, last = (commit[:10] for commit in versions)
    history = server.call("get_project_history", project_name="p")
    assert history.index(last) < history.index("- decision retired: Use JWT") < history.index(first)
    assert "- action done: Write tests" in history
    assert git(states, "log", "-1", "--format=%(trailers:key=Machine,valueonly)") in history
    assert first not in server.call("get_project_history", project_name="p", since=first)


def test_search_names_a_version_that_holds_a_retired_item(server, states, versions):
    answer = server.call("search_project_states", query="why did we drop JWT?")
    assert f"load at {git(states, 'rev-parse', 'HEAD~1')[:10]}" in answer


def test_restoring_twice_undoes_the_restore(server, states, versions):
    for focus in ("one", "two"):
        server.call("restore_project_state", project_name="p", at="~1")
        assert committed(states, "p")["current_focus"] == focus


def test_a_managed_project_is_reached_by_its_former_names(server, states, versions):
    server.call("manage_project", action="merge", project_name="other", target="p")
    server.call("manage_project", action="rename", project_name="p", target="q")
    server.call("manage_project", action="archive", project_name="other")
    assert "- q " in server.call("list_active_projects", archived=True)
    server.call("manage_project", action="unarchive", project_name="q")
    assert 'now "q"' in server.call("validate_project_name", project_name="others")
    assert_healthy(states)


def test_a_refused_restore_or_merge_commits_nothing(server, states, versions):
    for version in ("~99", "nonsense", "deadbeef", "1999-01-01", "../../HEAD"):
        server.refusal("restore_project_state", project_name="p", at=version)
    assert "same project" in server.refusal("manage_project", action="merge", project_name="p", target="P")
    assert "needs a target" in server.refusal("manage_project", action="rename", project_name="p")
    assert commit_count(states) == 3
