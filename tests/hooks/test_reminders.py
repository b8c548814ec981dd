from tests.hooks.events import SAVE_TOOL
from tests.support import commit_count, committed, git


def edits_that_remind(fire, count, **fields):
    return [number for number in range(1, count + 1) if fire("PostToolUse-Edit", **fields)]


def test_every_tenth_message_checkpoints_and_reminds(fire, work, states, new_store, project):
    work()
    assert [bool(fire("UserPromptSubmit")) for _ in range(10)] == [False] * 9 + [True]
    assert committed(states, "shop")["auto_save_trigger"] == "message_count"
    (store := new_store(folder=project)).configure("checkpointEvery", "2")
    fire("UserPromptSubmit")
    store.save("shop", technical_decisions=["saved by the model"])
    assert fire("UserPromptSubmit") == "" and commit_count(states) == 4


def test_ten_edits_remind_and_an_ignored_reminder_backs_off(fire):
    assert edits_that_remind(fire, 9) == []
    assert 'no save after 10 edits. Call save_project_state for "shop"' in fire("PostToolUse-Edit")
    assert edits_that_remind(fire, 60) == [20, 60]
    fire("Stop", hook_event_name="PreToolUse", tool_name=SAVE_TOOL)
    assert edits_that_remind(fire, 10) == [10]
    assert edits_that_remind(fire, 10, session_id="two") == [10]


def test_a_commit_reminds_once_and_a_failed_one_never(fire, work, project):
    (project / ".git/logs/HEAD").write_text("")
    work()
    assert not fire("PostToolUse-Bash", tool_input={"command": "git commit -m nothing"})
    git(project, "commit", "-q", "--allow-empty", "-m", "Add login")
    assert "no save after 1 commit, 1 edit" in fire("PostToolUse-Bash", tool_input={"command": "git ci"})
    assert not fire("PostToolUse-Bash") and not fire("Stop")


def test_a_save_from_elsewhere_counts_and_the_edits_after_it_too(fire, project, new_store):
    edits_that_remind(fire, 6)
    new_store(folder=project).save("shop", current_focus="From the command line")
    assert edits_that_remind(fire, 10) == [10]


def test_a_subagents_edits_count_but_the_thread_is_the_one_reminded(fire):
    assert edits_that_remind(fire, 12, agent_id="helper") == []
    assert "13 edits" in fire("PostToolUse-Edit")


def test_reminders_can_be_turned_off(fire, store):
    store.configure("checkpointEvery", "0")
    assert edits_that_remind(fire, 12) == [] and not any(fire("UserPromptSubmit") for _ in range(12))
