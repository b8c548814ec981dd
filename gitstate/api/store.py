"""`Store`: one method for each thing that can be done. Each says what it needs, and hands the work to the `Runner`.

Modules that only some calls need are imported by those calls: a session-start hook pays for every import.
"""

# Some annotations name classes that are not imported, and `inspect.signature` must work all the same.
from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

from gitstate.api.runner import Runner
from gitstate.errors import BadInput
from gitstate.model.items import NOTHING
from gitstate.model.names import clean_name
from gitstate.model.state import ACTIONS, COMPLETED, DECISIONS, FACTS, FILES, FOCUS, ISSUES, RETIRED, RULES, SUMMARY
from gitstate.model.tracks import track_label
from gitstate.opening import Access
from gitstate.projects import reading
from gitstate.projects.dating import lacks_dates, with_dates_from_history
from gitstate.projects.loading import Loaded, continued, load, note_shown, with_surroundings
from gitstate.projects.naming import check_is_meant, name_meant
from gitstate.projects.reading import need_for
from gitstate.session import Progress, Session
from gitstate.store.catalog import ACTIVE
from gitstate.store.indexer import Need
from gitstate.store.layout import Layout
from gitstate.store.rankings import FEWEST_TO_KEEP, Rankings
from gitstate.store.settings import SETTINGS, check_setting, setting_name
from gitstate.store.vault import Vault
from gitstate.sync.status import is_push_due, sync_warnings
from gitstate.text.wording import quoted
from gitstate.views.briefing import DEFAULT_TOKENS, briefing
from gitstate.views.briefing.sections import Sections
from gitstate.workspace.folders import is_a_working_folder, places_around
from gitstate.workspace.handoffs import Work, read_handoff
from gitstate.workspace.surroundings import Surroundings, fates
from gitstate.workspace.whereabouts import whereabouts

if TYPE_CHECKING:
    from gitstate.model.patch import Patch
    from gitstate.projects.compacting import Compaction
    from gitstate.projects.folder_status import FolderStatus
    from gitstate.projects.history import Difference, History
    from gitstate.projects.importing import Part
    from gitstate.projects.listing import Listing
    from gitstate.projects.project import Project
    from gitstate.projects.saving import Saved
    from gitstate.projects.search import Results
    from gitstate.projects.tracks import TrackListing
    from gitstate.projects.validation import Validation
    from gitstate.purge.survey import PurgePlan
    from gitstate.store.write.transaction import Transaction
    from gitstate.sync.engine import Synced
    from gitstate.sync.overview import Status
    from gitstate.sync.purging import Purged


_COMMITS_WORTH_WAITING_FOR = 3000
_LAST_PAGE = 1_000_000


def checked_page(page: int) -> int:
    if not 1 <= page <= _LAST_PAGE:
        raise BadInput(f"Pages are numbered from 1 to {_LAST_PAGE:,}, so there is no page {page}.")
    return page


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("gitstate").warning(message)


class Store:
    """A store of project states. Safe to share between threads; calls take turns.

    Every method raises a `GitstateError` on failure, and then has changed nothing.

    Args:
        home: the store's folder. Default: `GITSTATE_HOME`, else `~/.claude_states`.
        client: who is calling, for the commits' trailers.
        folder: the working folder. Saves link it to their project, and loads default to that project.
        is_person: the caller means what it says, so it may bring back completed and retired items.
        background: start a short-lived process to sync, pack and index when that is due.
        patience: seconds to wait for another process's lock.
        wait_for_history: if false, calls that need history answer with what is indexed, and say so.
        postpone: saves return before the catalog is updated; call `finish_postponed` when idle.
        progress: called with (done, total) during long work.
        warn: called with what must be said before anything leaves the machine. With None, nothing leaves then.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        client: str = "python",
        folder: str | os.PathLike[str] | None = None,
        is_person: bool = False,
        background: bool = True,
        patience: float = 30,
        wait_for_history: bool = True,
        progress: Progress | None = None,
        postpone: bool = False,
        warn: Callable[[str], None] | None = _log_warning,
    ) -> None:
        layout, path = Layout(home), None if folder is None else os.fspath(folder)
        self.home = layout.home
        self.session = Session(client, path, is_person=is_person, progress=progress, warn=warn)
        self._last_saved: Saved | None = None
        most_commits = float("inf") if wait_for_history else _COMMITS_WORTH_WAITING_FOR
        self.runner = Runner(
            Vault(layout, patience), self.session, background=background, postpone=postpone, most_commits=most_commits
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.runner.close()

    def create(self) -> None:
        """Create the store now, instead of at the first save."""
        self.runner.run(lambda _: None, access=Access.CREATE)

    def _write(self, change: Callable[[Transaction], Saved], need: Need, access: Access = Access.WRITE) -> Saved:
        written = self.runner.write(change, need, access)
        return written.result.warned(written.warnings)

    # Saving

    def save(
        self,
        project_name: str,
        *,
        current_focus: str | None = None,
        conversation_summary: str | None = None,
        rules: Sequence[str] | None = None,
        technical_decisions: Sequence[str] | None = None,
        facts: Sequence[str] | None = None,
        open_issues: Sequence[str] | None = None,
        files_modified: Sequence[str] | None = None,
        next_actions: Sequence[str] | None = None,
        added_actions: Sequence[str] | None = None,
        completed_actions: Sequence[str] | None = None,
        retired_decisions: Sequence[str] | None = None,
        reopen: Sequence[str] | None = None,
        track: str | None = None,
        force: bool = False,
        base_version: str | None = None,
    ) -> Saved:
        """Save what is given and leave the rest. `next_actions` is the new plan; `added_actions` only adds to it."""
        from gitstate.model.patch import Patch

        patch = Patch(
            prose={FOCUS: current_focus or "", SUMMARY: conversation_summary or ""},
            added={
                RULES: rules or (),
                DECISIONS: technical_decisions or (),
                FACTS: facts or (),
                ISSUES: open_issues or (),
                FILES: files_modified or (),
                ACTIONS: added_actions or (),
            },
            plan=next_actions or (),
            removed={COMPLETED: completed_actions or (), RETIRED: retired_decisions or ()},
            reopened=reopen or (),
        )
        return self._save(project_name, patch, track, force, base_version)

    def checkpoint(
        self, project_name: str, trigger_type: str, context: str | None = None, *, track: str | None = None
    ) -> Saved:
        """Note a moment of work. The context of a `decision` is added to the decisions too."""
        from gitstate.model.patch import Patch

        if not trigger_type.strip():
            raise BadInput(
                "The trigger type is empty. Give file_change, decision, milestone, message_count or any word."
            )
        # With nothing to say, it only counts something, as a hook does.
        return self._save(project_name, Patch(trigger=trigger_type, context=context or "", is_note=not context), track)

    def _save(
        self, name: str, patch: Patch, track: str | None, force: bool = False, base_version: str | None = None
    ) -> Saved:
        from gitstate.projects.saving import Request, save

        request = Request.cleaned(name, patch, force, base_version or "", track or "")
        need = need_for(name, base_version)._replace(search=bool(request.patch.reopened))
        saved = self._write(lambda transaction: save(transaction, self.session, request), need, Access.CREATE)
        self._last_saved = saved if saved.changes else self._last_saved
        return saved

    # Reading

    def _read[T](self, name: str | None, at: str | None, track: str | None, present: Callable[[Vault, Loaded], T]) -> T:
        fetch_warnings = self.runner.fetch()

        def work(vault: Vault) -> T:
            loaded = load(vault, self.session, whereabouts(vault, self.session), name, at, track)
            if loaded.row:
                loaded = loaded._replace(snapshot=loaded.snapshot.warned(*sync_warnings(vault), *fetch_warnings))
            return present(vault, loaded)

        return self.runner.run(work, need_for(name, at))

    def _meant(self, vault: Vault, name: str | None) -> str | None:
        return name and name_meant(whereabouts(vault, self.session), name)

    def _dated(self, vault: Vault, loaded: Loaded) -> Loaded:
        if not loaded.row or not lacks_dates(loaded.snapshot.state):
            return loaded
        self.runner.advance(vault, Need(dates=True))
        state = with_dates_from_history(vault, loaded.row, loaded.snapshot.state)
        return loaded._replace(snapshot=loaded.snapshot._replace(state=state))

    def load(self, project_name: str | None = None, *, at: str | None = None, track: str | None = None) -> Project:
        """A whole project: by default this folder's; with no folder, the one saved last."""
        from gitstate.projects.project import Project

        def present(_: Vault, loaded: Loaded) -> Project:
            note_shown(self.session, loaded, loaded.snapshot.state.searchable_items(), first_page={})
            return Project.of(loaded.snapshot, loaded.track)

        return self._read(project_name, at, track, present)

    def peek(self, project_name: str, *, track: str | None = None) -> Project:
        """A project, without its counting as having been seen."""
        from gitstate.projects.project import Project

        return self._read(
            clean_name(project_name), None, track, lambda _, loaded: Project.of(loaded.snapshot, loaded.track)
        )

    def briefing(
        self,
        project_name: str | None = None,
        *,
        at: str | None = None,
        track: str | None = None,
        max_tokens: int = DEFAULT_TOKENS,
        page: int = 1,
    ) -> str:
        """A project as Markdown for a model, a page at a time."""

        def present(vault: Vault, loaded: Loaded) -> str:
            if checked_page(page) == 1:
                return self._page(vault, loaded, max_tokens)
            loaded, earlier = continued(vault, self.session, loaded, at, track)
            return self._page(vault, loaded, max_tokens, page, earlier)

        return self._read(project_name, at, track, present)

    def _page(
        self, vault: Vault, loaded: Loaded, max_tokens: int, page: int = 1, earlier: Mapping[str, int] = NOTHING
    ) -> str:
        loaded = with_surroundings(vault, self._dated(vault, loaded))
        text, shown, extents = briefing(loaded, max_tokens, page, earlier)
        note_shown(self.session, loaded, shown, extents if page == 1 else None)
        return text

    def resume(self, max_tokens: int = DEFAULT_TOKENS) -> str | None:
        """The briefing of the working folder's project, if it has one. It does not wait for a lost catalog."""

        def identities(vault: Vault) -> list[str]:
            return [each for place in places_around(vault, self.session.folder) for each in place.identities]

        def loaded_here(vault: Vault) -> Loaded | None:
            where = whereabouts(vault, self.session)
            return load(vault, self.session, where, None, None, None) if where and where.row else None

        def page(vault: Vault, loaded: Loaded, *warnings: str) -> str:
            warned = loaded.snapshot.warned(*sync_warnings(vault), *warnings)
            return self._page(vault, loaded._replace(snapshot=warned), max_tokens)

        def at_a_glance(vault: Vault) -> str | None:
            loaded = loaded_here(vault)
            if not loaded or loaded.snapshot.warnings or lacks_dates(loaded.snapshot.state):  # those need history
                return None
            return page(vault, loaded)

        if text := self.runner.glance(at_a_glance, identities):
            return text
        if not self.runner.run(lambda vault: is_a_working_folder(vault, self.session.folder)):
            return None
        warnings = self.runner.fetch()
        return self.runner.run(lambda vault: page(vault, loaded, *warnings) if (loaded := loaded_here(vault)) else None)

    def recall(self, prompt: str) -> str:
        """The items of the working folder's project that a prompt closely matches, if they have not been shown."""
        from gitstate.projects.recalling import recalled

        def work(vault: Vault) -> str:
            if not (where := whereabouts(vault, self.session)) or not where.row:
                return ""
            loaded = load(vault, self.session, where, None, None, None)
            state = loaded.snapshot.state
            if not (items := recalled(vault.layout, state, loaded.track, self.session.seen(state), prompt)):
                return ""
            from gitstate.views.recall import recall_text

            note_shown(self.session, loaded, items)
            return recall_text(loaded._replace(local=Surroundings(fates=fates(state, loaded.own_folder))), items)

        return self.runner.run(work)

    def summary(self, project_name: str, *, track: str | None = None) -> str:
        """A project in a few lines."""
        from gitstate.views.replies import summary

        def present(vault: Vault, loaded: Loaded) -> str:
            page = summary(self._dated(vault, loaded))
            note_shown(self.session, loaded, page.shown)
            return page.text

        return self._read(clean_name(project_name), None, track, present)

    def tracks(self, project_name: str | None = None) -> list[TrackListing]:
        """A project's open tracks, the main one first."""
        from gitstate.projects.tracks import list_tracks

        return self._read(project_name, None, None, lambda _, loaded: list_tracks(loaded))

    def projects(self, *, page: int | None = None, archived: bool = False) -> Listing:
        """The active or the archived projects, latest first: all of them, or one page."""
        from gitstate.projects.listing import list_projects

        page = None if page is None else checked_page(page)
        self.runner.fetch()
        return self.runner.run_over_all(lambda vault: list_projects(vault, page, archived))

    def validate(self, project_name: str, similarity_threshold: float | None = None) -> Validation:
        """Whether a save under this name would be blocked, and by which names."""
        from gitstate.projects.validation import validate

        self.runner.fetch()
        return self.runner.run(lambda vault: validate(vault, clean_name(project_name), similarity_threshold))

    # History

    def history(
        self, project_name: str | None = None, *, since: str | None = None, page: int = 1, size: int = 10
    ) -> History:
        """A project's versions, or all projects', newest first. `since` is a version, such as a date."""
        from gitstate.projects.history import history

        if not 1 <= size <= _LAST_PAGE:
            raise BadInput(f"The limit must be from 1 to {_LAST_PAGE:,} versions, not {size}.")
        need = Need(projects=[project_name], history=True)
        checked_page(page)
        return self.runner.run(lambda vault: history(vault, self._meant(vault, project_name), since, page, size), need)

    def diff(self, project_name: str, start: str | None = None, end: str | None = None) -> Difference:
        """What changed from one version to another: by default, in the last save."""
        from gitstate.projects.history import difference

        need = Need(projects=[project_name], history=True)
        return self.runner.run(lambda vault: difference(vault, project_name, start, end), need)

    def search(self, query: str, project_name: str | None = None, *, page: int = 1) -> Results:
        """Items of every project, or of one, present and past."""
        from gitstate.projects.search import check_query, search

        check_query(query)
        need = Need(projects=[project_name], search=True)
        checked_page(page)
        self.runner.fetch()
        results = self.runner.run_over_all(
            lambda vault: search(vault, query, self._meant(vault, project_name), page), need
        )
        if results.lacks_vectors:
            self.runner.request_upkeep()
        return results

    def tag(self, project_name: str, label: str, at: str = "~0") -> str:
        """Name a version. Returns its id."""
        from gitstate.projects.versions import add_tag

        return self.runner.maintain(lambda vault: add_tag(vault, project_name, label, at), need_for(project_name, at))

    # Managing

    def _manage(self, name: str, change: Callable[[Transaction], Saved], need: Need | None = None) -> Saved:
        def checked(transaction: Transaction) -> Saved:
            check_is_meant(transaction.vault, whereabouts(transaction.vault, self.session), name)
            return change(transaction)

        return self._write(checked, need or Need(projects=[name]))

    def restore(self, project_name: str, at: str) -> Saved:
        """Make an earlier version the current one, as a new commit."""
        from gitstate.projects.managing import restore

        return self._manage(project_name, partial(restore, name=project_name, at=at), need_for(project_name, at))

    def rename(self, project_name: str, new_name: str) -> Saved:
        from gitstate.projects.managing import rename

        return self._manage(
            project_name, partial(rename, old=project_name, new=new_name), Need(projects=[project_name, new_name])
        )

    def merge(self, source: str, target: str) -> Saved:
        """Move everything in `source` into `target`, whose former name it becomes."""
        from gitstate.projects.managing import merge

        return self._manage(source, partial(merge, source=source, target=target), Need(projects=[source, target]))

    def archive(self, project_name: str) -> Saved:
        from gitstate.projects.managing import set_archived

        return self._manage(project_name, partial(set_archived, name=project_name, archived=True))

    def unarchive(self, project_name: str) -> Saved:
        from gitstate.projects.managing import set_archived

        return self._manage(project_name, partial(set_archived, name=project_name, archived=False))

    def delete(self, project_name: str) -> Saved:
        """Remove a project from the present. Its history stays; `purge` erases that."""
        from gitstate.projects.managing import delete

        return self._manage(project_name, partial(delete, name=project_name))

    def close_track(self, project_name: str, track: str) -> Saved:
        """Move a track's plan and backlog to the main track's backlog."""
        from gitstate.projects.tracks import close_track

        return self._manage(project_name, partial(close_track, name=project_name, track_name=track))

    def settings(self) -> dict[str, str]:
        return self.runner.run(lambda vault: {name: vault.settings.unchecked(name) for name in SETTINGS})

    def configure(self, setting: str, value: str | None) -> None:
        """Change a setting, or with None return it to its default. Turning `meaning` on downloads its model."""
        from gitstate.projects.configuring import configure

        name = setting_name(setting)
        if value is not None:
            check_setting(name, value)
        if self.runner.run(partial(configure, name=name, value=value), access=Access.CREATE):
            self.runner.request_upkeep()

    # The working folder

    def link(self, project_name: str) -> Saved:
        """Make this the working folder's project, on every clone of its repository."""
        from gitstate.projects.linking import link

        return self._write(partial(link, name=project_name), Need(projects=[project_name]))

    def unlink(self, project_name: str | None = None) -> Saved:
        """End the link that gives the working folder its project. With a name, only if it is that one."""
        from gitstate.projects.linking import unlink

        result = self._write(partial(unlink, name=project_name), Need(projects=[project_name]))
        now_has = f"the project {quoted(name)}" if (name := self.folder_project()) else "no project"
        return result._replace(notes=[*result.notes, f"This folder now has {now_has}."])

    def folder_project(self, *, fetch: bool = False) -> str | None:
        """The name of the working folder's project. With `fetch`, look on the remote if there is none here."""
        where = self.runner.run(lambda vault: whereabouts(vault, self.session))
        if fetch and where and not where.row:
            self.runner.fetch()
            return self.folder_project()
        return where.row.name if where and where.row else None

    def folder_status(self) -> FolderStatus:
        """Which project and track the working folder has, and why."""
        from gitstate.projects.folder_status import folder_status

        return self.runner.run(lambda vault: folder_status(vault, self.session))

    def record_activity(
        self,
        files: Sequence[str] = (),
        tasks: Sequence[str] = (),
        commits_since: float | None = None,
        *,
        only: Callable[[str], bool] = lambda _folder: True,
    ) -> list[Saved]:
        """Commit edited files (absolute paths), finished tasks and git commits to their folders' projects."""
        from gitstate.projects.activity import activity_by_folder, record_activity

        activities = self.runner.run(
            lambda vault: activity_by_folder(vault, self.session, files, tasks, commits_since, only),
            access=Access.CREATE,
        )
        writes = [self.runner.write(partial(record_activity, activity=each), Need()) for each in activities]
        return [written.result.warned(written.warnings) for written in writes if written.result]

    def save_compaction(self, compaction: Compaction, *, track: str = "") -> Saved | None:
        """Save its block to the working folder's project, and keep the rest as the hand-off."""
        from gitstate.projects.compacting import save_compaction

        work = partial(save_compaction, compaction=compaction, asked_for=track)
        return self.runner.write(work, Need(), Access.CREATE).result

    def keep_handoff(
        self,
        project_name: str | None,
        part: str,
        text: str,
        *,
        is_final: bool = False,
        work: Work = Work.IN_THIS_TURN,
    ) -> None:
        """Keep a session's `summary` or last `reply` for the next load. A setting commits the final one.

        With no name, it is kept for the working folder's project, if there is one.
        """
        from gitstate.projects.handing_off import hand_off

        def keep(vault: Vault) -> None:
            kept = hand_off(vault, self.session, project_name, part, text, work)
            if kept and is_final and vault.settings.is_on("commitHandoff"):
                from gitstate.model.patch import Patch

                state, track = kept
                patch = Patch(handoff=read_handoff(vault.layout, state, track), is_note=True)
                self._save(state.name, patch, track_label(track))

        self.runner.run(keep, Need(projects=[project_name]), Access.WRITE)

    # Other machines

    def set_remote(
        self, url: str, *, allow_public: bool = False, confirm: Callable[[list[str]], bool] | None = None
    ) -> Synced:
        """Check a remote, make it the store's, and sync. `confirm` is asked whether the named projects may go there."""
        from gitstate.sync.engine import join

        work = partial(join, session=self.session, url=url, allow_public=allow_public, confirm=confirm)
        return self.runner.maintain(work, access=Access.CREATE)

    def remove_remote(self) -> None:
        from gitstate.sync.remote import forget_remote

        self.runner.run(forget_remote, access=Access.WRITE)

    def sync(self, *, rejoin: bool = False, allow_secrets: bool = False) -> Synced:
        """Fetch, merge and push. Returns only once the remote has every save.

        `rejoin` accepts a rewritten remote. `allow_secrets` pushes commits that seem to hold one.
        """
        from gitstate.sync.engine import sync
        from gitstate.sync.exchange import Options

        return self.runner.maintain(lambda vault: sync(vault, self.session, Options(rejoin, allow_secrets)))

    def retry_sync(self) -> None:
        """Start a background sync if saves are waiting and the back-off has passed."""
        if self.runner.run(is_push_due):
            self.runner.request_upkeep()

    def status(self) -> Status:
        """What is known here, without asking the remote."""
        from gitstate.sync.overview import status

        return self.runner.run(status)

    # Elsewhere

    def report(self) -> str:
        """One self-contained HTML page."""
        from gitstate.views.report import Shown, report

        return report([self.runner.run(Shown.of, Need(all_files=True, history=True))])

    def export(self, project_name: str | None = None, *, format: str = "json") -> str:
        """One project or all, as `markdown`, `json`, `csv` or `taskwarrior`. Only `json` includes archived ones."""
        from gitstate.projects.importing import known_tasks
        from gitstate.views.exports import export

        def work(vault: Vault) -> str:
            if project_name is not None:
                rows = [reading.find_live(vault, project_name)]
            else:
                rows = [row for row in vault.catalog.projects.live() if row.status == ACTIVE or format == "json"]
            states = [reading.load_project(vault, row).state for row in sorted(rows, key=lambda row: row.key)]
            return export(states, format, known_tasks(vault.layout))

        return self.runner.run(work, Need(all_files=True))

    def import_from(
        self, source: str | os.PathLike[str] | bytes, project_name: str | None = None, *, dry_run: bool = False
    ) -> list[Saved]:
        """Merge in an export, another tool's notes or Taskwarrior's tasks. Notes go to the working folder's project."""
        from gitstate.projects.importing import read_import

        return self.import_parts(read_import(source, project_name), dry_run=dry_run)

    def import_parts(self, parts: list[Part], *, dry_run: bool = False) -> list[Saved]:
        """The second half of `import_from`, for what `projects.importing.read_import` has read."""
        from gitstate.projects.importing import import_parts
        from gitstate.store.write import rehearse

        change, need = partial(import_parts, parts=parts), Need(all_files=True)
        if dry_run:
            return self.runner.run(lambda vault: rehearse(vault, self.session, change), need)
        written = self.runner.write(change, need, Access.CREATE)
        results = written.result
        return [results[0].warned(written.warnings), *results[1:]] if results else []

    def plan_purge(self, *, text: str | None = None, project_name: str | None = None) -> PurgePlan:
        """What `purge` would remove."""
        from gitstate.sync.purging import plan_purge

        need = Need(projects=[project_name])
        return self.runner.run(lambda vault: plan_purge(vault, self.session, text, project_name), need, Access.WRITE)

    def purge(self, *, text: str | None = None, project_name: str | None = None) -> Purged:
        """Erase a text or a project from all of history, here and on the remote. This cannot be undone."""
        from gitstate.sync.purging import purge

        self.session.forget_seen()
        need = Need(projects=[project_name])
        return self.runner.maintain(lambda vault: purge(vault, self.session, text, project_name), need)

    def finish_postponed(self) -> None:
        """With `postpone`, do what the last saves left for later. Otherwise the next call does it."""
        self.runner.finish_postponed()
        saved, self._last_saved = self._last_saved, None
        if saved and self.session.name:  # Claude Code's, whose next session starts with a hook
            self.runner.run(partial(self._prepare_briefing, saved=saved))

    def _prepare_briefing(self, vault: Vault, saved: Saved) -> None:
        loaded = load(vault, self.session, None, saved.name, None, saved.track)
        rankings = Rankings(vault.layout, loaded.snapshot.state.name_keys[0])
        if len(loaded.snapshot.state.decisions) + len(loaded.snapshot.state.facts) >= FEWEST_TO_KEEP:
            Sections(loaded._replace(local=Surroundings(rankings=rankings))).prepare()

    def upkeep(self) -> None:
        """Index history, rebuild the backups and pack now, instead of in the background."""
        from gitstate.upkeep.worker import tidy_up

        self.runner.run(lambda vault: tidy_up(vault, self.session.progress), access=Access.WRITE)
