"""The short texts that the tools and the commands share."""

from typing import TYPE_CHECKING

from gitstate.model import state as model
from gitstate.model.changes import NOUNS, Change, headline
from gitstate.model.terms import fold, query_terms
from gitstate.model.text import counted, harmless, one_line, quoted, some
from gitstate.model.times import age, minute
from gitstate.views.briefing import version_and_age

if TYPE_CHECKING:
    from gitstate.store.history import Difference, History, Version
    from gitstate.store.projects import Listing, Project
    from gitstate.store.saving import Saved
    from gitstate.store.search import Hit, Results
    from gitstate.store.validation import Validation
    from gitstate.sync.engine import Synced
    from gitstate.sync.status import Status

_INCOMPLETE = "History is still being indexed in the background, so this answer is incomplete."
_LONGEST_LIST = 8000
_MOST_NOTES = 20


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _next_page(page: int, has_more: bool) -> str:
    return f"More on page {page + 1}." if has_more else ""


def saved(result: "Saved") -> str:
    summary = headline(result.changes)
    first = f"Saved {quoted(result.name)} as version {result.version}{': ' * bool(summary)}{summary}."
    if not result.committed:
        first = f"Nothing changed in {quoted(result.name)}; its version is {result.version}."
    removed = {
        verb: [change.text for change in result.changes if change.verb == verb]
        for verb in ("done", "retired", "dropped")
    }
    more = len(result.notes) - _MOST_NOTES
    return _lines(
        first,
        *(f"{verb.capitalize()}: {some(texts, 5, 100)}" for verb, texts in removed.items() if texts),
        *map(harmless, result.notes[:_MOST_NOTES]),
        f"…and {more} more notes like these." if more > 0 else "",
    )


def listing(result: "Listing", *, archived: bool = False) -> str:
    kind = "archived project" if archived else "active project"
    if not result.total:
        return f"No {kind}s." + (f" {result.archived} archived." if result.archived else "")
    if not result.projects:
        return f"There is no page {result.page}: the last is {result.pages}."
    title = counted(result.total, kind) + (f", page {result.page} of {result.pages}" if result.pages > 1 else "")
    title += f"; {result.archived} archived" if result.archived and not archived else ""
    lines = [
        f"- {one_line(name)} ({age(updated)}{f', {actions} to do' if actions else ''}{', conflict' * bool(conflicts)})"
        f"{': ' * bool(focus)}{focus}"
        for name, updated, focus, actions, conflicts in result.projects
    ]
    if result.pages > 1 and sum(map(len, lines)) > _LONGEST_LIST - 200:
        lines = [f"- {one_line(project.name, 190)}" for project in result.projects]
    return _lines(f"{title}, latest first:", *lines, _next_page(result.page, result.page < result.pages))


def summary(project: "Project") -> str:
    state = project.state
    counts = ", ".join(
        counted(len(state[field]), NOUNS[field]) for field in (model.ACTIONS, model.DECISIONS, model.FILES)
    )
    return _lines(
        f"{one_line(project.name)}: version {version_and_age(project)}; {counts}.",
        *(f"Warning: {one_line(warning, 600)}" for warning in project.warnings),
        "Warning: it has conflicts; load it to see them." * (model.CONFLICTS in state),
        state[model.FOCUS] and f"Focus: {one_line(state[model.FOCUS], 300)}",
        state[model.ACTIONS] and f"Next: {some(state[model.ACTIONS], 3)}",
        state[model.DECISIONS] and f"Latest decisions: {some(state[model.DECISIONS][-3:])}",
    )


def validation(result: "Validation") -> str:
    if result.existing:
        similar = f" Similar names: {', '.join(map(str, result.matches))}." if result.matches else ""
        return f"{quoted(result.name)} is the existing project {quoted(result.existing)}; a save goes there.{similar}"
    if result.is_allowed:
        return f"{quoted(result.name)} is free: no name is {result.threshold:.0%} or more like it."
    return result.obstacle()


def _change(change: Change, width: int) -> str:
    noun, text = NOUNS[change.field], one_line(change.text, width)
    if change.field == model.NAME:
        return f"* {change.verb}" + (f" from {one_line(change.was)} to {text}" if change.was else "")
    if change.verb == "set":
        return f"* {noun}: {text}"
    if change.verb == "reordered":
        return f"* {noun}s reordered"
    return f"+ {noun}: {text}" if change.verb == "added" else f"- {noun} {change.verb}: {text}"


def _version(version: "Version", name: str, most_changes: int | None) -> str:
    tags = "".join(f" [{one_line(tag)}]" for tag in version.tags)
    subject = f" {quoted(version.subject)}" if version.trigger not in ("save", "import", "adoption") else ""
    subject = subject or f" as {quoted(version.name)}" * (version.name != name)
    shown = version.changes[:most_changes]
    more = len(version.changes) - len(shown)
    return _lines(
        f"{version.version} {minute(version.time)} on {one_line(version.machine, 60)}{tags}{subject}",
        *(f"  {_change(change, 200)}" for change in shown),
        f"  …and {counted(more, 'more change')}; load this version to see it whole." if more else "",
    )


def history(result: "History", most_changes: int | None = 12) -> str:
    if not result.name:  # of all projects
        entries = [f"{each.version} {minute(each.time)} {one_line(each.subject)}" for each in result.versions]
    else:
        entries = [_version(version, result.name, most_changes) for version in result.versions]
    return _lines(
        f"History of {quoted(result.name) if result.name else 'all projects'}, newest first:",
        *(entries or ["No versions match."]),
        _next_page(result.page, result.has_more),
        "" if result.is_complete else _INCOMPLETE,
    )


def difference(result: "Difference") -> str:
    lines = []
    for change in result.changes:
        if change.verb == "set":
            sides = (("-", change.was), ("+", change.text))
            lines += [f"{sign} {NOUNS[change.field]}: {one_line(text, 100_000)}" for sign, text in sides if text]
        else:
            lines.append(_change(change, 100_000))
    return _lines(
        f"{quoted(result.name)} from {result.start or 'nothing'} to {result.end}:", *(lines or ["No difference."])
    )


def _excerpt(text: str, query: str) -> str:
    if len(text) <= 240:
        return one_line(text, 240)
    folded = fold(text)
    places = [place for terms in query_terms(query) if (place := folded.find(terms[0][:6])) >= 0]
    start = max(0, min(places, default=0) - 60)
    return "…" * bool(start) + one_line(text[start:], 240)


def _hit(hit: "Hit", query: str) -> str:
    facts = [f"added {hit.added[:10]}"] * bool(hit.added)
    if not hit.is_current:
        facts.append(f"left {hit.left[:10] or 'by an uncommitted edit'}, load at {hit.version}")
    kind = NOUNS[hit.field] if hit.is_current else f"past {NOUNS[hit.field]}"
    return f"- [{one_line(hit.project)}] {kind}: {_excerpt(hit.text, query)}" + (
        f" ({'; '.join(facts)})" if facts else ""
    )


def results(result: "Results") -> str:
    return _lines(
        *(
            [_hit(hit, result.query) for hit in result.hits]
            or [f"Nothing{' more' * (result.page > 1)} matches {quoted(result.query)}."]
        ),
        _next_page(result.page, result.has_more),
        "" if result.is_complete else _INCOMPLETE,
    )


def _by_project(title: str, changes: dict[str, str]) -> list[str]:
    lines = [f"  {one_line(name)}: {text}" for name, text in list(changes.items())[:_MOST_NOTES]]
    more = len(changes) - len(lines)
    return [title, *lines, f"  …and {counted(more, 'more project')}" * bool(more)] if lines else []


def _conflicts(names: list[str]) -> str:
    return f"Conflicts in {some(names)}: load to see both texts, and save the field to settle it." if names else ""


def synced(result: "Synced") -> str:
    if not result.version:
        return _lines(f"Connected to {result.remote}. Neither side has a save yet.", *result.notes)
    return _lines(
        f"In sync with {result.remote} at {result.version}.",
        *(_by_project("Came in:", result.received) or ["Nothing came in."]),
        *(_by_project(f"Went out ({counted(result.saves_sent, 'save')}):", result.sent) or ["Nothing went out."]),
        _conflicts(result.conflicts),
        *result.notes[:_MOST_NOTES],
    )


def status(result: "Status") -> str:
    remote = f"Remote: {result.remote}, automatic sync {'on' if result.automatic else 'off'}"
    return _lines(
        f"Store: {result.home}, {counted(result.projects, 'project')}",
        remote if result.remote else "No remote: nothing leaves this machine.",
        result.remote and f"Last sync: {age(result.last_sync) if result.last_sync else 'never'}",
        result.remote
        and (
            f"{counted(result.unpushed, 'save')} not pushed"
            if result.unpushed
            else ""
            if result.error
            else "Every save is pushed"
        ),
        result.error,
        f"Next automatic attempt: in {result.retry_in:.0f} seconds or later"
        if result.retry_in and result.automatic
        else "",
        _conflicts(result.conflicts),
        *result.notes[:_MOST_NOTES],
    )
