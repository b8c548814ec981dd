"""The short texts that the tools and the commands share."""

from typing import TYPE_CHECKING

from gitstate.model.changes import Change, headline
from gitstate.model.fields import Kind, Verb
from gitstate.model.removals import digest
from gitstate.model.state import (
    ACTIONS,
    COMPLETED,
    DECISIONS,
    FOCUS,
    MAIN_NAME,
    NAME,
    NOUNS,
    READING_ORDER,
    TRACKS_KEY,
    Item,
)
from gitstate.model.tracks import track_label
from gitstate.model.triggers import Trigger
from gitstate.text.terms import fold
from gitstate.text.times import age, minute
from gitstate.text.wording import counted, harmless, one_line, quoted, some
from gitstate.text.words import query_words
from gitstate.views.briefing import version_and_ages
from gitstate.views.briefing.pages import Page

if TYPE_CHECKING:
    from gitstate.projects.folder_status import FolderStatus
    from gitstate.projects.history import Difference, History, Version
    from gitstate.projects.listing import Listing
    from gitstate.projects.loading import Loaded
    from gitstate.projects.saving import Saved
    from gitstate.projects.search import Results
    from gitstate.projects.tracks import TrackListing
    from gitstate.projects.validation import Validation
    from gitstate.store.catalog.projects import Listed
    from gitstate.store.catalog.search import Hit
    from gitstate.sync.engine import Synced
    from gitstate.sync.overview import Status

_INCOMPLETE = "History is still being indexed in the background, so this answer is incomplete."
_TRY_SYNONYMS = "It may be saved in other words: search again with synonyms and likely names added."
_EXCERPT = 240
_LONGEST_LIST = 8000
_MOST_NOTES = 20


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _with_detail(text: str, detail: str) -> str:
    return f"{text}: {detail}" if detail else text


def _next_page(page: int, has_more: bool) -> str:
    return f"More on page {page + 1}." if has_more else ""


def _named(result: Saved, verb: Verb) -> str:
    """The items that left in one way, each with its track if that is not the caller's."""
    names = []
    for change in result.changes:
        if change.verb == verb:
            is_elsewhere = change.field == ACTIONS.key and track_label(change.track) != result.track
            names.append(
                quoted(change.text, 100) + (f" (on {one_line(track_label(change.track))})" if is_elsewhere else "")
            )
    return ", ".join(names[:_MOST_NOTES]) + (
        f" and {len(names) - _MOST_NOTES} more" if len(names) > _MOST_NOTES else ""
    )


def saved(result: Saved) -> str:
    if not result.committed:
        first = f"Nothing changed in {quoted(result.name)}; its version is {result.version}."
    else:
        first = _with_detail(f"Saved {quoted(result.name)} as version {result.version}", headline(result.changes)) + "."
    if result.track != MAIN_NAME and not any(change.track or change.field == TRACKS_KEY for change in result.changes):
        first += f" Track: {one_line(result.track)}."
    done, retired, shelved = (_named(result, verb) for verb in (Verb.DONE, Verb.RETIRED, Verb.DROPPED))
    more = len(result.notes) - _MOST_NOTES
    return _lines(
        first,
        f"Done: {done}" if done else "",
        f"Retired: {retired}" if retired else "",
        f"Moved to the backlog: {shelved}. Is any of it done? Then send it in {COMPLETED.key}." if shelved else "",
        *map(harmless, result.notes[:_MOST_NOTES]),
        f"…and {more} more notes like these." if more > 0 else "",
    )


def linked(result: Saved) -> str:
    return _lines(*result.notes)


def _listed(project: Listed) -> str:
    to_do = f", {project.actions} to do" if project.actions else ""
    conflict = ", conflict" if project.conflicts else ""
    line = f"- {one_line(project.name)} ({age(project.last_updated)}{to_do}{conflict})"
    return _with_detail(line, project.current_focus)


def listing(result: Listing, *, archived: bool = False) -> str:
    return _lines(_listing(result, archived), result.note)


def _listing(result: Listing, archived: bool) -> str:
    kind = "archived project" if archived else "active project"
    if not result.total:
        return f"No {kind}s." + (f" {result.archived} archived." if result.archived else "")
    if not result.projects:
        return f"There is no page {result.page}: the last is {result.pages}."
    title = counted(result.total, kind) + (f", page {result.page} of {result.pages}" if result.pages > 1 else "")
    title += f"; {result.archived} archived" if result.archived and not archived else ""
    lines = list(map(_listed, result.projects))
    if result.pages > 1 and sum(map(len, lines)) > _LONGEST_LIST - 200:
        lines = [f"- {one_line(project.name, 190)}" for project in result.projects]
    return _lines(f"{title}, latest first:", *lines, _next_page(result.page, result.page < result.pages))


def summary(loaded: Loaded) -> Page:
    (state, version, warnings), track = loaded.snapshot, loaded.track
    part = state.part(track)
    focus, actions, decisions = part.track.focus, part.track.actions, state.decisions
    sizes = {
        kind: len(kind.of(part if kind.is_of_a_track else state)) for kind in READING_ORDER if isinstance(kind, Kind)
    }
    counts = ", ".join(counted(size, kind.noun) for kind, size in sizes.items() if size) or "no items"
    others = [track_label(name) for name in state.parts() if name != track]
    name = one_line(state.name) + loaded.name_suffix
    disputed = [item for item in (*actions[:3], *decisions[-3:]) if digest(item) in state.disputed]
    text = _lines(
        f"{name}: version {version_and_ages(version, state, part.track)}; {counts}.",
        *(f"Warning: {one_line(warning, 600)}" for warning in warnings),
        "Warning: it has conflicts; load it to see them." if part.conflicts else "",
        f"Track: {one_line(track_label(track))}; also {some(others)}" if others else "",
        f"Focus: {one_line(focus, 300)}" if focus else "",
        f"Next: {some(actions, 3)}" if actions else "",
        f"Latest decisions: {some(decisions[-3:])}" if decisions else "",
        f"May be over, because a save tried to remove it: {some(disputed)}" if disputed else "",
    )
    shown = [Item(FOCUS.key, focus, track), *(Item(ACTIONS.key, action, track) for action in actions[:3])]
    return Page(text, shown + [Item(DECISIONS.key, decision) for decision in decisions[-3:]])


def tracks(listing: list[TrackListing]) -> str:
    def line(track: TrackListing) -> str:
        facts = "; ".join(filter(None, (f"{track.actions} to do", f"saved {age(track.last_saved)}", track.branch)))
        return _with_detail(
            f"{'*' if track.is_current else '-'} {one_line(track.name)} ({facts})", one_line(track.current_focus, 90)
        )

    return _lines(*map(line, listing))


def validation(result: Validation) -> str:
    if result.existing:
        similar = f" Similar names: {', '.join(map(str, result.matches))}." if result.matches else ""
        return f"{quoted(result.name)} is the existing project {quoted(result.existing)}; a save goes there.{similar}"
    if result.is_allowed:
        return f"{quoted(result.name)} is free: no name is {result.threshold:.0%} or more like it."
    return result.obstacle()


def _noun(field: str, track: str) -> str:
    return f"{NOUNS[field]} on track {one_line(track, 60)}" if track else NOUNS[field]


def _change(change: Change, width: int) -> str:
    noun, text = _noun(change.field, change.track), one_line(change.text, width)
    if change.field == NAME.key:
        return f"* {change.verb}" + (f" from {one_line(change.was)} to {text}" if change.was else "")
    if change.verb == Verb.SET:
        return f"* {noun}: {text}"
    if change.verb == Verb.REORDERED:
        return f"* {noun.replace(NOUNS[change.field], f'{NOUNS[change.field]}s', 1)} reordered"
    if change.field == TRACKS_KEY:
        return f"* {change.verb} track {text}"
    return f"+ {noun}: {text}" if change.verb == Verb.ADDED else f"- {noun} {change.verb}: {text}"


def _version(version: Version, name: str, most_changes: int | None) -> str:
    tags = "".join(f" [{one_line(tag)}]" for tag in version.tags)
    if version.trigger not in (Trigger.SAVE, Trigger.IMPORT, Trigger.ADOPTION):
        subject = f" {quoted(version.subject)}"
    else:
        subject = "" if version.name == name else f" as {quoted(version.name)}"
    shown = version.changes[:most_changes]
    more = len(version.changes) - len(shown)
    return _lines(
        f"{version.version} {minute(version.time)} on {one_line(version.machine, 60)}{tags}{subject}",
        *(f"  {_change(change, 200)}" for change in shown),
        f"  …and {counted(more, 'more change')}; load this version to see it whole." if more else "",
    )


def history(result: History, most_changes: int | None = 12) -> str:
    if not result.name:  # of all projects
        entries = [f"{each.version} {minute(each.time)} {one_line(each.subject)}" for each in result.versions]
    else:
        entries = [_version(version, result.name, most_changes) for version in result.versions]
    return _lines(
        f"History of {quoted(result.name) if result.name else 'all projects'}, newest first:",
        *(entries or ["No versions match."]),
        _next_page(result.page, result.has_more),
        "" if result.is_complete else _INCOMPLETE,
        result.note,
    )


def difference(result: Difference) -> str:
    lines = []
    for change in result.changes:
        if change.verb == Verb.SET:
            sides = (("-", change.was), ("+", change.text))
            lines += [
                f"{sign} {_noun(change.field, change.track)}: {one_line(text, 100_000)}" for sign, text in sides if text
            ]
        else:
            lines.append(_change(change, 100_000))
    return _lines(
        f"{quoted(result.name)} from {result.start or 'nothing'} to {result.end}:", *(lines or ["No difference."])
    )


def imported(results: list[Saved], *, is_dry_run: bool) -> str:
    changed = [each for each in results if each.committed]
    title = f"{'Would import' if is_dry_run else 'Imported'} into {counted(len(changed), 'project')}:"
    lines = [title if changed else "Nothing new to import."]
    for each in changed:
        lines.append(f"  {one_line(each.name)}: {headline(each.changes) or 'updated'}")
        if is_dry_run:
            lines += [f"    {_change(change, 200)}" for change in each.changes]
    return _lines(*lines, *(note for each in results for note in each.notes))


def _excerpt(text: str, query: str) -> str:
    """Of a long text, the stretch that has most of the query's words."""
    if len(text) <= _EXCERPT:
        return one_line(text, _EXCERPT)
    folded, words = fold(text), [stem[:6] for stem in query_words(query)]
    starts = sorted({0, *(max(0, place - 60) for word in words if (place := folded.find(word)) >= 0)})
    start = max(starts, key=lambda start: sum(word in folded[start : start + _EXCERPT] for word in words))
    start = min(start, len(text) - _EXCERPT)
    return ("…" if start else "") + one_line(text[start:], _EXCERPT)


def _hit(hit: Hit, query: str) -> str:
    if hit.field == NAME.key:
        return f"- [{one_line(hit.project)}] a project" + (
            "" if hit.text == hit.project else f", once {quoted(hit.text)}"
        )
    facts = [f"added {hit.added[:10]}"] if hit.added else []
    if not hit.is_current:
        facts.append(f"left {hit.left[:10] or 'by an uncommitted edit'}, load at {hit.version}")
    if hit.replaced_by:
        facts.append(f"apparently replaced by {quoted(hit.replaced_by)}")
    elif hit.added_then:
        facts.append(f"the same save added {some(hit.added_then, width=120)}")
    kind = ("" if hit.is_current else "past ") + _noun(hit.field, hit.track)
    line = f"- [{one_line(hit.project)}] {kind}: {_excerpt(hit.text, query)}"
    return f"{line} ({'; '.join(facts)})" if facts else line


def results(result: Results) -> str:
    nothing = "Nothing more" if result.page > 1 else "Nothing"
    weak = "These match the query only weakly. " if result.hits else ""
    return _lines(
        *([_hit(hit, result.query) for hit in result.hits] or [f"{nothing} matches {quoted(result.query)}."]),
        _next_page(result.page, result.has_more),
        f"{weak}{_TRY_SYNONYMS}" if result.is_weak and result.page == 1 else "",
        "" if result.is_complete else _INCOMPLETE,
        result.note,
    )


def _by_project(title: str, changes: dict[str, str]) -> list[str]:
    lines = [f"  {one_line(name)}: {text}" for name, text in list(changes.items())[:_MOST_NOTES]]
    more = len(changes) - len(lines)
    return [title, *lines, f"  …and {counted(more, 'more project')}" if more else ""] if lines else []


def _conflicts(names: list[str]) -> str:
    return f"Conflicts in {some(names)}: load to see both texts, and save the field to settle it." if names else ""


def synced(result: Synced) -> str:
    if not result.version:
        return _lines(f"Connected to {result.remote}. Neither side has a save yet.", *result.notes)
    return _lines(
        f"In sync with {result.remote} at {result.version}.",
        *(_by_project("Came in:", result.received) or ["Nothing came in."]),
        *(_by_project(f"Went out ({counted(result.saves_sent, 'save')}):", result.sent) or ["Nothing went out."]),
        _conflicts(result.conflicts),
        *result.notes[:_MOST_NOTES],
    )


def this_folder(folder: FolderStatus) -> str:
    if folder.project:
        return _lines(
            f"This folder's project: {quoted(folder.project)}, because {folder.why}",
            f"Its track: {quoted(folder.track)}, because {folder.why_this_track}",
        )
    return _lines(f"This folder has no project, because {folder.why}.", folder.suggestion)


def status(result: Status) -> str:
    lines = [f"Store: {result.home}, {counted(result.projects, 'project')}"]
    if result.remote:
        lines.append(f"Remote: {result.remote}, automatic sync {'on' if result.automatic else 'off'}")
        lines.append(f"Last sync: {age(result.last_sync) if result.last_sync else 'never'}")
        if result.unpushed:
            lines.append(f"{counted(result.unpushed, 'save')} not pushed")
        elif not result.error:
            lines.append("Every save is pushed")
    else:
        lines.append("No remote: nothing leaves this machine.")
    lines.append(result.error)
    if result.retry_in and result.automatic:
        lines.append(f"Next automatic attempt: in {result.retry_in:.0f} seconds or later")
    return _lines(*lines, _conflicts(result.conflicts), *result.notes[:_MOST_NOTES])
