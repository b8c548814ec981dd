"""The Python API. The server, the command line and the hooks are thin layers over it.

Modules that only some calls need are imported by those calls: a session-start hook pays for every import.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self, TypeVar

from gitstate.errors import BadInput
from gitstate.model import state as model
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Patch
from gitstate.model.state import ACTIONS, EMPTY, State
from gitstate.model.text import quoted
from gitstate.store import folders, projects, versions
from gitstate.store.background import Background
from gitstate.store.catalog import Row
from gitstate.store.catching_up import Progress, index_history
from gitstate.store.following import sweep
from gitstate.store.handoffs import keep_handoff, read_handoff
from gitstate.store.history import PAGE_OF_HISTORY, Difference, History, difference, history
from gitstate.store.layout import Layout
from gitstate.store.opening import run
from gitstate.store.projects import Listing, Project
from gitstate.store.settings import SETTINGS, check_setting, setting_name
from gitstate.store.validation import Validation, validate
from gitstate.store.vault import Vault
from gitstate.sync import status as remote_status
from gitstate.views.briefing import DEFAULT_TOKENS, briefing

if TYPE_CHECKING:
    from gitstate.store.saving import Saved
    from gitstate.store.search import Results
    from gitstate.store.transaction import Transaction
    from gitstate.sync.engine import Synced
    from gitstate.sync.purge import Purged
    from gitstate.sync.survey import PurgePlan

T = TypeVar("T")

_COMMITS_WORTH_WAITING_FOR = 3000
_LAST_PAGE = 1_000_000


def _checked(page: int) -> int:
    if not 1 <= page <= _LAST_PAGE:
        raise BadInput(f"Pages are numbered from 1 to {_LAST_PAGE:,}, so there is no page {page}.")
    return page


def _own_copy(project: Project) -> Project:
    """Caches share a state, and the caller may change what it is given."""
    from copy import deepcopy

    return project._replace(state=deepcopy(project.state))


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
        self.vault = Vault(Layout(home), client, patience)
        self.vault.postpones = postpone
        self._folder = None if folder is None else os.fspath(folder)
        self._is_person = is_person
        self._background = Background(self.vault.layout) if background else None
        self._most_to_index = float("inf") if wait_for_history else _COMMITS_WORTH_WAITING_FOR
        self._progress = progress
        self._warn = warn
        self._turn = threading.RLock()
        # By project, the texts and actions that this caller has been shown or has sent.
        self._seen: dict[str, State] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self.vault.close()

    @property
    def home(self) -> str:
        return self.vault.layout.home

    def create(self) -> None:
        """Create the store now, instead of at the first save."""
        self._run(lambda _: None, creates=True)

    def _run(
        self, work: Callable[[Vault], T], *, writes: bool = False, creates: bool = False, follows: bool = True
    ) -> T:
        with self._turn:
            try:
                return run(
                    self.vault, lambda: work(self.vault), writes=writes or creates, creates=creates, follows=follows
                )
            finally:
                if self.vault.wants_upkeep:
                    self._request_upkeep()

    def _request_upkeep(self) -> None:
        self.vault.wants_upkeep = False
        if self._background:
            with suppress(OSError):
                self._background.request()

    def _with_history(self, work: Callable[[Vault], T], *, writes: bool = False) -> T:
        def indexed(vault: Vault) -> T:
            index_history(vault, self._most_to_index, self._progress)
            return work(vault)

        return self._run(indexed, writes=writes)

    def _this_folder(self) -> folders.Folder | None:
        return folders.identify(self.vault, self._folder) if self._folder else None

    def _at(self, name: str, version: str) -> Project:
        family = versions.family_of(self.vault, name)
        return versions.project_at(self.vault, family, self._resolve(family, version), name)

    def _resolve(self, family: versions.Family, version: str) -> str:
        return versions.resolve(self.vault, family, version, self._most_to_index)

    # Saving

    def save(
        self,
        project_name: str,
        *,
        current_focus: str | None = None,
        conversation_summary: str | None = None,
        technical_decisions: Sequence[str] | None = None,
        files_modified: Sequence[str] | None = None,
        next_actions: Sequence[str] | None = None,
        added_actions: Sequence[str] | None = None,
        completed_actions: Sequence[str] | None = None,
        retired_decisions: Sequence[str] | None = None,
        force: bool = False,
        base_version: str | None = None,
    ) -> "Saved":
        """Save what is given and leave the rest. `next_actions` is the new plan; `added_actions` only adds to it."""
        patch = Patch(
            current_focus or "",
            conversation_summary or "",
            technical_decisions or (),
            files_modified or (),
            next_actions or (),
            added_actions or (),
            completed_actions or (),
            retired_decisions or (),
        )
        return self._save(project_name, patch, force, base_version)

    def checkpoint(self, project_name: str, trigger_type: str, context: str | None = None) -> "Saved":
        """Note a moment of work. The context of a `decision` is added to the decisions too."""
        if not trigger_type.strip():
            raise BadInput(
                "The trigger type is empty. Give file_change, decision, milestone, message_count or any word."
            )
        return self._save(project_name, Patch(trigger=trigger_type, context=context or ""))

    def _save(self, name: str, patch: Patch, force: bool = False, base_version: str | None = None) -> "Saved":
        from gitstate.store.saving import Request, save

        request = Request(name, patch, force, base_version or "", self._is_person, self._folder)
        if request.base_version.strip() and not versions.is_commit_id(request.base_version):
            self._with_history(lambda _: None)  # now, because the save would do it holding the lock
        return self._run(lambda vault: save(vault, request, self._seen), creates=True, follows=False)

    # Reading

    def load(self, project_name: str | None = None, *, at: str | None = None) -> Project:
        """A whole project: by default this folder's, else the latest."""

        def work(_: Vault) -> Project:
            project = self._load(project_name, at)
            self._seen[name_key(project.name)] = project.state
            return project

        return _own_copy(self._run(work))

    def peek(self, project_name: str) -> Project:
        """A project, without its counting as having been seen."""
        project = self._fresh(
            lambda vault: self._warned(projects.read_project(vault, projects.find_live(vault, project_name)))
        )
        return _own_copy(project)

    def briefing(
        self, project_name: str | None = None, *, at: str | None = None, max_tokens: int = DEFAULT_TOKENS, page: int = 1
    ) -> str:
        """A project as Markdown for a model, a page at a time."""

        def work(vault: Vault) -> str:
            project = self._load(project_name, at)
            key, state = name_key(project.name), project.state
            folder = None if at else self._this_folder()
            missing: set[str] = set()
            if folder and folders.belongs_to(state, folder):
                project = project.warned(*filter(None, [folders.drift(state, folder)]))
                missing = folders.missing_files(state[model.FILES], folder)
            keys = [key, *map(name_key, state.get(model.FORMER_NAMES, ()))]
            shown = briefing(
                project, max_tokens, _checked(page), "" if at else read_handoff(vault.layout, keys), missing
            )
            earlier = self._seen.get(key, EMPTY)[ACTIONS] if page > 1 else []
            self._seen[key] = state | {ACTIONS: earlier + shown.shown_actions}
            return shown.text

        return self._run(work)

    def _load(self, name: str | None, at: str | None) -> Project:
        vault = self.vault
        fetch_warnings = self._fetch_if_due()
        if name is None or not name.strip():
            name = (self._linked() or projects.latest(vault)).name
        if at and at.strip():
            past, row = self._at(name, at), projects.find(vault, name)
            is_current = row and projects.version_of(vault, row) == past.version
            return past if is_current else past.warned("This is a past version. Saving changes the current one.")
        row = projects.find_live(vault, name)
        project = self._warned(projects.read_project(vault, row)).warned(*fetch_warnings)
        formerly = [f"{quoted(name)} is a former name of this project."] * (row.key != name_key(name))
        return project.warned(*formerly)

    def _warned(self, project: Project) -> Project:
        return project.warned(*remote_status.sync_warnings(self.vault))

    def _linked(self) -> Row | None:
        folder = self._this_folder()
        return folders.linked_project(self.vault, folder) if folder else None

    def _fetch_if_due(self) -> list[str]:
        return remote_status.fetch_if_due(self.vault, self._request_upkeep) if self._background else []

    def _fresh(self, work: Callable[[Vault], T]) -> T:
        def fetched(vault: Vault) -> T:
            self._fetch_if_due()
            return work(vault)

        return self._run(fetched)

    def projects(self, *, page: int | None = None, archived: bool = False) -> Listing:
        """The active or the archived projects, latest first: all of them, or one page."""
        return self._fresh(
            lambda vault: projects.list_projects(vault, page if page is None else _checked(page), archived)
        )

    def validate(self, project_name: str, similarity_threshold: float | None = None) -> Validation:
        """Whether a save under this name would be blocked, and by which names."""
        return self._fresh(lambda vault: validate(vault, clean_name(project_name), similarity_threshold))

    # History

    def history(
        self,
        project_name: str | None = None,
        *,
        since: str | None = None,
        page: int = 1,
        size: int = PAGE_OF_HISTORY,
    ) -> History:
        """A project's versions, or all projects', newest first. `since` is a version, such as a date."""
        if not 1 <= size <= _LAST_PAGE:
            raise BadInput(f"The limit must be from 1 to {_LAST_PAGE:,} versions, not {size}.")
        return self._with_history(lambda vault: history(vault, project_name, since, _checked(page), size))

    def diff(self, project_name: str, start: str | None = None, end: str | None = None) -> Difference:
        """What changed from one version to another: by default, in the last save."""

        return self._with_history(lambda vault: difference(vault, project_name, start, end))

    def search(self, query: str, project_name: str | None = None, *, page: int = 1) -> "Results":
        """Items of every project, or of one, present and past."""
        from gitstate.store.search import search

        return self._fresh(
            lambda vault: search(vault, query, project_name, _checked(page), self._most_to_index, self._progress)
        )

    def tag(self, project_name: str, label: str, at: str = "~0") -> str:
        """Name a version. Returns its id."""

        def work(vault: Vault) -> str:
            family = versions.family_of(vault, project_name)
            commit = self._resolve(family, at)
            version = versions.project_at(vault, family, commit, project_name).version
            versions.add_tag(vault, family, label, commit)
            vault.wants_upkeep |= vault.settings.syncs_itself
            return version

        return self._run(work, writes=True)

    # Managing

    def _perform(self, change: Callable[["Transaction"], "Saved"]) -> "Saved":
        from gitstate.store.managing import perform

        return self._run(lambda vault: perform(vault, change), writes=True)

    def restore(self, project_name: str, at: str) -> "Saved":
        """Make an earlier version the current one, as a new commit."""
        from gitstate.store.managing import perform, restore

        def work(vault: Vault) -> "Saved":
            family = versions.family_of(vault, project_name)
            commit = self._resolve(family, at)
            steps = int(ago[1] or 1) if (ago := versions.SAVES_AGO.fullmatch(at.strip())) else 0
            return perform(vault, lambda transaction: restore(transaction, family, project_name, commit, steps))

        return self._run(work, writes=True)

    def rename(self, project_name: str, new_name: str) -> "Saved":
        from gitstate.store.managing import rename

        return self._perform(lambda transaction: rename(transaction, project_name, new_name))

    def merge(self, source: str, target: str) -> "Saved":
        """Move everything in `source` into `target`, whose former name it becomes."""
        from gitstate.store.managing import merge

        return self._perform(lambda transaction: merge(transaction, source, target))

    def archive(self, project_name: str) -> "Saved":
        from gitstate.store.managing import set_archived

        return self._perform(lambda transaction: set_archived(transaction, project_name, True))

    def unarchive(self, project_name: str) -> "Saved":
        from gitstate.store.managing import set_archived

        return self._perform(lambda transaction: set_archived(transaction, project_name, False))

    def delete(self, project_name: str) -> "Saved":
        """Remove a project from the present. Its history stays; `purge` erases that."""
        from gitstate.store.managing import delete

        return self._perform(lambda transaction: delete(transaction, project_name))

    def settings(self) -> dict[str, str]:
        return self._run(lambda vault: {name: vault.settings.unchecked(name) for name in SETTINGS})

    def configure(self, setting: str, value: str | None) -> None:
        """Change a setting, or with None return it to its default."""
        name = setting_name(setting)
        if value is not None:
            check_setting(name, value)

        def work(vault: Vault) -> None:
            with vault.locked():
                vault.repo.configure({f"gitstate.{name}": value})

        self._run(work, creates=True)

    # The working folder

    def link(self, project_name: str) -> "Saved":
        """Make this the working folder's project, on every clone of its repository."""
        from gitstate.store.managing import link

        def change(transaction: "Transaction") -> "Saved":
            if not (folder := self._this_folder()):
                raise BadInput("The home folder, a drive's root, the store and excluded folders cannot be linked.")
            return link(transaction, project_name, folder)

        return self._perform(change)

    def folder_project(self, *, fetch: bool = False) -> str | None:
        """The name of the working folder's project. With `fetch`, look on the remote if there is none here."""

        def work(vault: Vault) -> str | None:
            if fetch and not self._linked() and self._this_folder():
                self._fetch_if_due()
            return row.name if (row := self._linked()) else None

        return self._run(work)

    def record_activity(
        self, files: Sequence[str] = (), tasks: Sequence[str] = (), commits_since: float | None = None
    ) -> list["Saved"]:
        """Commit edited files (absolute paths), finished tasks and git commits to their folders' projects."""
        from gitstate.store.activity import record_activity

        return self._run(
            lambda vault: record_activity(vault, self._folder or os.getcwd(), files, tasks, commits_since), creates=True
        )

    def keep_handoff(self, project_name: str, part: str, text: str, *, is_final: bool = False) -> None:
        """Keep a session's `summary` or last `reply` for the next load. A setting commits the final one."""

        def work(vault: Vault) -> None:
            name = clean_name(project_name)
            if text:
                keep_handoff(vault.layout, name, part, text)
            if is_final and vault.settings.is_on("commitHandoff"):
                self._save(name, Patch(handoff=read_handoff(vault.layout, [name_key(name)])))

        self._run(work, writes=True)

    # Other machines

    def set_remote(
        self, url: str, *, allow_public: bool = False, confirm: Callable[[list[str]], bool] | None = None
    ) -> "Synced":
        """Check a remote, make it the store's, and sync. `confirm` is asked whether the named projects may go there."""
        from gitstate.sync.engine import join

        return self._run(
            lambda vault: join(vault, url, allow_public=allow_public, warn=self._warn, confirm=confirm), creates=True
        )

    def remove_remote(self) -> None:
        from gitstate.sync.remote import forget_remote

        self._run(forget_remote, writes=True)

    def sync(self, *, rejoin: bool = False, allow_secrets: bool = False) -> "Synced":
        """Fetch, merge and push. Returns only once the remote has every save.

        `rejoin` accepts a rewritten remote. `allow_secrets` pushes commits that seem to hold one.
        """
        from gitstate.sync.engine import sync
        from gitstate.sync.exchange import Options

        options = Options(rejoin=rejoin, allow_secrets=allow_secrets, warn=self._warn)
        return self._run(lambda vault: sync(vault, options), writes=True)

    def retry_sync(self) -> None:
        """Start a background sync if saves are waiting and the back-off has passed."""

        def work(vault: Vault) -> None:
            if vault.settings.syncs_itself and not remote_status.read_attempts(vault.layout).retry_in:
                vault.wants_upkeep |= remote_status.has_something_to_push(vault)

        self._run(work)

    def status(self) -> remote_status.Status:
        """What is known here, without asking the remote."""
        return self._run(remote_status.status)

    # Elsewhere

    def report(self) -> str:
        """One self-contained HTML page."""
        from gitstate.store.overview import overview
        from gitstate.views.report import report

        return self._with_history(lambda vault: report(overview(vault), remote_status.unpushed(vault)))

    def export(self, project_name: str | None = None, *, format: str = "json") -> str:
        """One project or all, as `markdown`, `json`, `csv` or `taskwarrior`. Only `json` includes archived ones."""
        from gitstate.store.importing import known_tasks
        from gitstate.views.exchange import export

        def work(vault: Vault) -> str:
            sweep(vault, force=True)
            statuses = "'active', 'archived'" if format == "json" else "'active'"
            everything = vault.catalog.projects(f"WHERE status IN ({statuses}) ORDER BY key")
            rows = [projects.find_live(vault, project_name)] if project_name else everything
            return export([projects.read_project(vault, row).state for row in rows], format, known_tasks(vault.layout))

        return self._run(work)

    def import_from(self, source: str | os.PathLike[str] | bytes) -> list["Saved"]:
        """Merge in an export, a `current_state.json`, a claude-thread-continuity folder or Taskwarrior's export."""
        from gitstate.store import importing
        from gitstate.store.transaction import write
        from gitstate.views import taskwarrior
        from gitstate.views.exchange import read_import

        if isinstance(source, bytes):
            states, tasks = read_import(source, "The input")
        elif os.path.isdir(source):
            states, tasks = importing.states_in_folder(os.fspath(source)), None
        else:
            states, tasks = read_import(importing.read_file(os.fspath(source)), os.fspath(source))

        def work(vault: Vault) -> tuple[list["Saved"], "Transaction"]:
            if tasks is None:
                return write(vault, lambda transaction: importing.import_states(transaction, states, self._progress))
            known = importing.known_tasks(vault.layout)

            def patch_for(state: State) -> Patch:
                states.append(state)
                return taskwarrior.changes_from(state, tasks, known)

            written = write(vault, lambda transaction: importing.apply_to_each(transaction, patch_for))
            importing.keep_tasks(vault.layout, taskwarrior.tasks_to_keep(states, tasks, known))
            return written

        results, transaction = self._run(work, creates=True)
        return [first._replace(notes=transaction.warnings + first.notes) for first in results[:1]] + results[1:]

    def plan_purge(self, *, text: str | None = None, project_name: str | None = None) -> "PurgePlan":
        """What `purge` would remove."""
        from gitstate.sync.purge import plan_purge

        return self._run(lambda vault: plan_purge(vault, text, project_name, self._progress), writes=True)

    def purge(self, *, text: str | None = None, project_name: str | None = None) -> "Purged":
        """Erase a text or a project from all of history, here and on the remote. This cannot be undone."""
        from gitstate.sync.purge import purge

        self._seen.clear()
        return self._run(lambda vault: purge(vault, text, project_name, self._progress, self._warn), writes=True)

    def finish_postponed(self) -> None:
        """With `postpone`, do what the last saves left for later. Otherwise the next call does it."""
        if self.vault.postponed_bytes:
            from gitstate.store.aftermath import finish_postponed

            self._run(finish_postponed, writes=True, follows=False)

    def upkeep(self) -> None:
        """Index history, rebuild the backups and pack now, instead of in the background."""
        from gitstate.sync.upkeep import tidy_up

        self._run(lambda vault: tidy_up(vault, self._progress), writes=True)
