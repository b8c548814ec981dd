"""All of a user's stores, as the server, the commands and the hooks see them. The stores know nothing of each other.

With one store, only this module is imported, and each call goes straight to that store.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, NamedTuple, Self

from gitstate import disk
from gitstate.api import Store
from gitstate.errors import GitstateError, NotFound
from gitstate.store.layout import Layout
from gitstate.text.wording import quoted

if TYPE_CHECKING:
    from gitstate.projects.folder_status import FolderStatus
    from gitstate.projects.history import History
    from gitstate.projects.listing import Listing
    from gitstate.projects.saving import Saved
    from gitstate.projects.search import Results
    from gitstate.projects.validation import Validation
    from gitstate.stores.several import SeveralStores
    from gitstate.sync.engine import Synced


DEFAULT = "default"


class Answer[T](NamedTuple):
    """One store's part in a call to all."""

    store: str
    result: T | None
    error: GitstateError | None = None


class Stores:
    """The default store alone. `current` gives what to call if others have been added.

    Args:
        only: the name of the one store to act on.
        options: those of `Store`, without `home`.
    """

    def __init__(self, only: str | None = None, **options: Any) -> None:
        self.only, self.options = only, options
        self.default = Store(**options)
        self.home, self.session = self.default.home, self.default.session
        self.layout = Layout(self.home)
        self._several: SeveralStores | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.default.close()
        if self._several:
            self._several.close()

    def current(self) -> Stores:
        """A server asks before each call, so that it sees `gitstate store add` without a restart."""
        if not disk.stamp(self.layout.other_stores):
            if self.only not in (None, DEFAULT):
                raise NotFound(f"There is no store {quoted(self.only or '')}. `gitstate store add` adds one.")
            return self
        return self.several()

    def several(self) -> SeveralStores:
        from gitstate.stores.several import SeveralStores

        self._several = self._several or SeveralStores(self)
        self._several.members.refresh()
        return self._several

    # Calls to one store

    def one(self) -> Store:
        """For what concerns a store and no project: the one that was asked for, else the default."""
        return self.default

    def on[Name: str | None, **P, T](
        self, method: Callable[Concatenate[Store, Name, P], T], name: Name, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a method of the store that has a project; with no name, of the one that has the working folder's."""
        return method(self.default, name, *args, **kwargs)

    def here(self, *, to_start_a_project: bool = False) -> Store | None:
        """The working folder's store. None if that is missing or, for a hook that may start a project, in doubt."""
        return self.default

    def resume(self, max_tokens: int) -> str | None:
        return self.default.resume(max_tokens)

    def folder_status(self) -> FolderStatus:
        return self.default.folder_status()

    # Calls that may concern several

    def each[T](self, call: Callable[[Store], T]) -> list[Answer[T]]:
        """With several stores, a failure is an answer. With one, it is raised."""
        return [Answer(DEFAULT, call(self.default))]

    def sync(self, *, rejoin: bool = False, allow_secrets: bool = False) -> list[Answer[Synced]]:
        """Each store that has a remote."""
        return self.each(lambda store: store.sync(rejoin=rejoin, allow_secrets=allow_secrets))

    def check_remote_is_free(self, url: str) -> None:
        """Raises BadInput if a store other than `one` has it."""

    def projects(self, *, page: int | None = None, archived: bool = False) -> Listing:
        return self.default.projects(page=page, archived=archived)

    def search(self, query: str, project_name: str | None = None, *, page: int = 1) -> Results:
        return self.default.search(query, project_name, page=page)

    def history(
        self, project_name: str | None = None, *, since: str | None = None, page: int = 1, size: int = 10
    ) -> History:
        return self.default.history(project_name, since=since, page=page, size=size)

    def validate(self, project_name: str, similarity_threshold: float | None = None) -> Validation:
        return self.default.validate(project_name, similarity_threshold)

    def rename(self, project_name: str, new_name: str) -> Saved:
        return self.default.rename(project_name, new_name)

    def merge(self, source: str, target: str) -> Saved:
        return self.default.merge(source, target)

    def record_activity(self, files: Sequence[str], tasks: Sequence[str], commits_since: float | None) -> None:
        self.default.record_activity(files, tasks, commits_since)

    def import_from(self, source: str | bytes, project_name: str | None, *, dry_run: bool) -> list[Saved]:
        return self.default.import_from(source, project_name, dry_run=dry_run)

    def report(self) -> str:
        return self.default.report()

    def finish_postponed(self) -> None:
        self.default.finish_postponed()
        if self._several:
            self._several.finish_postponed()
