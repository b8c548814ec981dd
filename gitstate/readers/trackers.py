"""beads' `issues.jsonl` and the MCP memory server's `memory.jsonl`: one JSON object a line."""

from collections import Counter
from typing import Any

from gitstate.model.json_values import as_items, as_text
from gitstate.readers.entries import Entry, Notes, Role
from gitstate.text.wording import counted

type Record = dict[str, Any]

_USUAL_PRIORITY = 2
_ROLE_BY_STATUS = {"closed": Role.DONE, "deferred": Role.BACKLOG}
_DETAILS = ("description", "design", "acceptance_criteria", "notes")


def _is_an_issue(record: Record) -> bool:
    return bool(record.get("id") and record.get("title")) and ("status" in record or "issue_type" in record)


def _is_a_memory(record: Record) -> bool:
    if record.get("type") == "relation":
        return {"from", "to"} <= record.keys()
    return record.get("type") == "entity" and "name" in record


def is_known(record: object) -> bool:
    return isinstance(record, dict) and (_is_an_issue(record) or _is_a_memory(record))


def read_records(records: list[Any]) -> Notes:
    known = list(filter(is_known, records))
    entries, left_out = _issues([record for record in known if _is_an_issue(record)])
    for record in known:
        if not _is_an_issue(record):
            entries += [Entry(Role.FACT, text) for text in _memories(record)]
    if unknown := len(records) - len(known):
        left_out.append(f"{counted(unknown, 'line')} with neither an issue, an entity nor a relation")
    return Notes(entries, left_out)


def _memories(record: Record) -> list[str]:
    if record["type"] == "relation":
        return [" ".join(as_text(record.get(key)) for key in ("from", "relationType", "to"))]
    subject = as_text(record["name"])
    if kind := as_text(record.get("entityType")):
        subject += f" ({kind})"
    return [f"{subject}: {observation}" for observation in as_items(record.get("observations"))] or [subject]


def _urgency(issue: Record) -> tuple[int, bool]:
    priority = as_text(issue.get("priority")).upper().removeprefix("P")
    is_a_number = priority.isdecimal() and len(priority) < 4
    return int(priority) if is_a_number else _USUAL_PRIORITY, issue.get("status") != "in_progress"


def _is_blocked(issue: Record, by_ticket: dict[str, Record]) -> bool:
    links = issue["dependencies"] if isinstance(issue.get("dependencies"), list) else []
    tickets = (
        as_text(each.get("depends_on_id")) for each in links if isinstance(each, dict) and each.get("type") == "blocks"
    )
    blockers = [by_ticket[ticket] for ticket in tickets if ticket in by_ticket]
    return issue.get("status") == "blocked" or any(
        each.get("status") not in ("closed", "tombstone") for each in blockers
    )


def _issues(records: list[Record]) -> tuple[list[Entry], list[str]]:
    latest = {as_text(record["id"]): record for record in records}  # a merge can leave an issue there twice
    entries, unread = [], Counter[str]()
    for ticket, issue in sorted(latest.items(), key=lambda pair: (_is_blocked(pair[1], latest), _urgency(pair[1]))):
        status, title = as_text(issue.get("status")), as_text(issue["title"])
        if status == "tombstone":
            unread["deleted issues"] += 1
            continue
        role = _ROLE_BY_STATUS.get(status, Role.ACTION)
        entries.append(Entry(role, f"{title} ({ticket})", ticket=ticket))
        details = "\n".join(as_items([issue.get(key) for key in _DETAILS]))
        if details and role is Role.DONE:
            unread["descriptions of closed issues"] += 1
        elif details:
            entries.append(Entry(Role.FACT, f'About the task "{title}": {details} ({ticket})', ticket=ticket))
        unread["statuses other than open"] += role is Role.ACTION and status not in ("", "open")
        for key in ("comments", "dependencies", "labels"):
            unread[key] += len(issue[key]) if isinstance(issue.get(key), list) else 0
    return entries, [f"{what} ({count:,}), which stay in beads" for what, count in unread.items() if count]
