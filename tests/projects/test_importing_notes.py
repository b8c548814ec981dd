import json
import os
import time

import pytest

from gitstate.errors import BadInput
from tests.support import assert_healthy, cli, commit_count, git, work_repository

HANDOFF = """\
# Ferry booking: hand-off
_Paste this into a new chat._

## 1. Current focus
Moving seat holds
out of the web process.

## 2. **Key decisions**
- Holds live in Redis, because they expire
  - 15 minutes
- **Prices**: whole cents

### Keep `__init__.py` empty
- **Decision**: no imports there
- **Rationale**: start-up time

## Rejected decisions
- Use MongoDB

## Next steps, in priority order
1. Write the expiry job
2. Payments:
   - [x] Sandbox account
   - [ ] Refunds

### Step 3 — Dashboard ✅ DONE
- Built the table

### Deploy to staging

## Known issues
| Where | What |
|---|---|
| Safari | The calendar is blank |

**Blockers**

None.

## Don't
- Mock the database

## Commands
Run the tests with:
```sh
# not a heading
make test <T>
```
"""


@pytest.fixture
def folder(home):
    return work_repository(home / "code/ferry")


@pytest.fixture
def imported(new_store, folder):
    def run(text, name="HANDOFF.md"):
        (folder / name).write_text(text, "utf-8")
        store = new_store(folder=folder)
        [result] = store.import_from(folder / name)
        return store.load(), result.notes

    return run


def test_headings_and_checkboxes_decide_what_goes_where(imported):
    project, notes = imported(HANDOFF)
    assert (project.name, project.current_focus) == ("ferry", "Moving seat holds out of the web process.")
    assert project.technical_decisions == [
        "Holds live in Redis, because they expire\n- 15 minutes",
        "Prices: whole cents",
        "Keep `__init__.py` empty: - Decision: no imports there\n- Rationale: start-up time",
    ]
    assert project.next_actions == ["Write the expiry job", "Payments: Refunds", "Deploy to staging"]
    assert list(project.state["completed_actions"]) == ["Payments: Sandbox account"]
    assert project.open_issues == ["Where: Safari; What: The calendar is blank"]
    assert project.rules == ["Don't: Mock the database"]
    assert project.facts == [
        "Ferry booking: hand-off: _Paste this into a new chat._",
        "Rejected decisions: Use MongoDB",
        "Next steps, in priority order / Step 3 — Dashboard ✅ DONE: Built the table",
        "Commands / Run the tests with: ```sh\n# not a heading\nmake test <T>\n```",
    ]
    assert 'Left out: "None." under "Blockers".' in notes


@pytest.mark.parametrize(
    ("heading", "key"),
    [
        *(("現在のフォーカス", "current_focus"), ("次のステップ", "next_actions"), ("既知の問題", "open_issues")),
        *(("현재 작업 포커스", "current_focus"), ("주요 결정 및 고려사항", "technical_decisions")),
        *(("다음 단계", "next_actions"), ("下一步", "next_actions"), ("🚧 3) TODO", "next_actions")),
        *(("却下した決定", "facts"), ("未完了", "facts"), ("Resolved issues", "facts"), ("Business rules", "facts")),
        *(("What’s left to build", "next_actions"), ("Constraints & preferences", "rules")),
    ],
)
def test_what_a_heading_means(imported, heading, key):
    project, _ = imported(f"# Notes\n\n## {heading}\n\n- the one text\n")
    assert [name for name, value in project.state.items() if "the one text" in str(value)] == [key]


def test_twice_adds_nothing_removals_hold_and_one_restore_undoes_it(store, states, folder):
    (folder / "HANDOFF.md").write_text(HANDOFF, "utf-8")
    rehearsed = cli("import", "HANDOFF.md", "--dry-run", cwd=folder)
    assert "+ action: Write the expiry job" in rehearsed and not states.exists()
    undo = cli("import", "HANDOFF.md", cwd=folder).split("before it: gitstate ")[1].split()
    first = store.load("ferry")
    cli(*undo)
    assert not store.load("ferry").next_actions and "completed_actions" not in store.load("ferry").state
    cli("import", "HANDOFF.md", cwd=folder)
    assert store.load("ferry").next_actions == first.next_actions

    store.save("ferry", current_focus="mine", completed_actions=["expiry job"], retired_decisions=["whole cents"])
    count = commit_count(states)
    again = cli("import", "HANDOFF.md", cwd=folder)
    assert "Nothing new" in again and "Write the expiry job" in again and "Moving seat holds" in again
    (folder / "HANDOFF.md").write_text(HANDOFF.replace("[ ] Refunds", "[x] Refunds"), "utf-8")
    assert "1 action done" in cli("import", "HANDOFF.md", "--dry-run", cwd=folder) and commit_count(states) == count
    cli("import", "HANDOFF.md", cwd=folder)
    assert store.load("ferry").next_actions == ["Deploy to staging"]
    assert_healthy(states)


def test_old_notes_are_not_briefed_as_new(new_store, folder):
    (path := folder / "HANDOFF.md").write_text(HANDOFF, "utf-8")
    os.utime(path, (time.time() - 40.5 * 86400,) * 2)
    (store := new_store(folder=folder)).import_from(path)
    assert "40 days ago" in store.briefing() and "just now" not in store.briefing()


def test_our_markdown_comes_back_exactly(store, new_store, tmp_path):
    odd = ["<b>x</b> [a](b) \\* `c`", "two\n- lines\n\n# three\n```", "1. **bold** __x__", "[x] not done"]
    store.save("a <b>", current_focus=odd[1], conversation_summary=odd[0], facts=odd, next_actions=odd, rules=["r"])
    store.save("a <b>", track="fix", current_focus="f", next_actions=["old"], files_modified=["a_b/*.py"])
    store.save("a <b>", track="fix", next_actions=["new"], open_issues=["i"], technical_decisions=["d"])
    store.save("other", facts=["f"])
    exported = store.export(format="markdown")
    (other := new_store(tmp_path / "other")).import_from(exported.encode())
    assert other.export(format="markdown") == exported and other.load("a <b>", track="main").facts == odd
    assert not any(each.committed for each in store.import_from(exported.encode()))
    with pytest.raises(BadInput, match="several projects"):
        store.import_from(exported.encode(), "one")


def test_a_memory_bank_and_claude_codes_memory(store, folder):
    (bank := folder / "memory-bank").mkdir()
    (bank / "progress.md").write_text("# Progress\n## Current focus\nOlder\n## Done\n- [x] Login\n")
    (bank / "activeContext.md").write_text("# Active Context\n## Current Focus\nSeats\n## Next Steps\n- Login\n- Pay\n")
    (bank / "decisionLog.md").write_text("# Decision Log\n\nThis file records decisions.\n\n## Queue\n\nUse SQS.\n")
    (bank / "diagram.png").write_bytes(b"\x89PNG")
    assert "diagram.png" in cli("import", bank, "--project", "bank")
    project = store.load("bank")
    assert (project.current_focus, project.next_actions) == ("Seats", ["Pay"])
    assert project.technical_decisions == ["Queue: Use SQS."] and "Current focus: Older" in project.facts

    (folder / "MEMORY.md").write_text("- [Testing](feedback_tests.md) — real database\n- [Up](../secret.md)\n")
    front = "---\nname: Testing\ndescription: real database\ntype: feedback\n---\n"
    (folder / "feedback_tests.md").write_text(
        f"{front}\nNever mock the database.\n\n**Why:** mocks hid a broken migration\n"
    )
    (folder.parent / "secret.md").write_text("# Elsewhere\n")
    reply = cli("import", folder / "MEMORY.md", "--project", "memory")
    project = store.load("memory")
    assert (
        project.rules == ["Never mock the database."]
        and "../secret.md" in reply
        and "Elsewhere" not in str(project.state)
    )
    assert "Testing: Why: mocks hid a broken migration" in project.facts


def _lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_beads(imported):
    issues = [
        {"id": "bd-1", "title": "Docs", "status": "open", "priority": 3},
        {"id": "bd-2", "title": "Crash", "status": "open", "priority": 0, "description": "On save", "comments": [{}]},
        {"id": "bd-3", "title": "Schema", "status": "closed", "priority": 1},
        {"id": "bd-4", "title": "Themes", "status": "deferred"},
        {"id": "bd-5", "title": "Gone", "status": "tombstone"},
    ]
    project, notes = imported(_lines(*issues), "issues.jsonl")
    assert (project.next_actions, project.backlog) == (["Crash (bd-2)", "Docs (bd-1)"], ["Themes (bd-4)"])
    assert list(project.state["completed_actions"]) == ["Schema (bd-3)"] and "On save" in project.facts[0]
    assert "comments (1)" in str(notes) and "deleted issues (1)" in str(notes)
    issues[0]["title"], issues[1]["title"], issues[1]["status"] = "Manual", "Crash on save", "closed"
    project, _ = imported(_lines(*issues), "issues.jsonl")
    assert (project.next_actions, project.facts) == (["Docs (bd-1)"], [])


def test_the_memory_servers_graph(imported):
    entity = {"type": "entity", "name": "Ferry API", "entityType": "service", "observations": ["Runs on 8080"]}
    relation = {"type": "relation", "from": "Ferry API", "to": "Redis", "relationType": "uses"}
    project, notes = imported(_lines(entity, relation, {"type": "other"}), "memory.jsonl")
    assert project.facts == ["Ferry API (service): Runs on 8080", "Ferry API uses Redis"] and "1 line" in str(notes)
    with pytest.raises(BadInput, match="line 2"):
        imported(_lines(entity) + '{"type": "ent', "memory.jsonl")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notes_as_windows_saves_them(store, encoding):
    store.import_from(HANDOFF.encode(), "clean")
    store.import_from(HANDOFF.replace("\n", "\r\n").encode(encoding), "windows")
    assert store.export("windows", format="markdown")[9:] == store.export("clean", format="markdown")[7:]


def test_secrets_stay_out_and_a_folder_without_a_project_is_asked_for_one(store, states):
    text = "# Notes\n<private>\n\nmy salary\n\n## More\n</private>\n\n## Password\n- hunter2!xQ9z\n"
    assert "--project NAME" in cli("import", "-", input=text, code=1)
    store.import_from(text.encode(), "p")
    assert "salary" not in git(states, "log", "-p") and "hunter2" not in git(states, "log", "-p")
    assert not store.import_from(text.encode(), "p")[0].committed


def test_what_is_cancelled_finished_or_past_is_not_briefed_as_live(imported):
    project, _ = imported(
        "# Summary\n## Next steps\n- [-] Cancelled\n- ~~Struck~~ later\n- Login ✅ DONE\n- Live\n"
        "## Decisions\n### Use SQS\n#### Rationale\n- Cheap\n### Rejected\n- Kafka\n"
        "## Previous session\n### Current focus\nOld\n### Next steps\n- [ ] Delete the bucket\n"
    )
    assert (project.next_actions, project.current_focus, project.conversation_summary) == (["Live"], "", "")
    assert project.technical_decisions == ["Use SQS: Rationale:\n- Cheap"] and len(project.facts) == 5
    assert list(project.state["completed_actions"]) == ["Login"]
    with pytest.raises(BadInput, match="line 2: git conflict markers"):
        imported("# Notes\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")


@pytest.mark.parametrize(
    "text", ["- " + "Note: " * 400 + "x", "".join("  " * depth + "- a:\n" for depth in range(150))], ids=len
)
def test_what_is_nested_too_deep_is_refused(imported, text):
    with pytest.raises(BadInput, match="nested too deep"):
        imported(text)
