"""`Stores` where there are several: find the right store, call it, and say in the answer which it was."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Concatenate, cast

from gitstate.api import Store
from gitstate.api.store import checked_page
from gitstate.errors import BadInput, GitstateError, Moved, StoreFailure
from gitstate.projects.folder_status import FolderStatus
from gitstate.projects.validation import Validation
from gitstate.store.indexer import HEAD_ONLY, Need
from gitstate.store.vault import Vault
from gitstate.stores import DEFAULT, Answer, Stores, across
from gitstate.stores.folders import Why, check_may_start_a_project
from gitstate.stores.members import Member, Members
from gitstate.stores.router import Router
from gitstate.stores.routing import Inquiry, Route, split_name
from gitstate.text.wording import quoted

if TYPE_CHECKING:
    from gitstate.projects.history import History
    from gitstate.projects.listing import Listing
    from gitstate.projects.saving import Saved
    from gitstate.projects.search import Results
    from gitstate.sync.engine import Synced


_MAY_CREATE = (Store.save, Store.checkpoint)


class SeveralStores(Stores):
    def __init__(self, plain: Stores) -> None:
        """It shares the caller and the default store of `plain`, which goes on owning them."""
        self.only, self.options, self.default = plain.only, plain.options, plain.default
        self.home, self.session, self.layout = plain.home, plain.session, plain.layout
        self.members = Members(self.layout, self.session, self.options)
        self._router = Router(self.members, self.only)
        self._changed: set[Member] = set()

    def close(self) -> None:
        for member in self.members.by_name.values():
            member.store.close()

    def several(self) -> SeveralStores:
        self.members.refresh()
        return self

    # Calls to one store

    def one(self) -> Store:
        return self.members.store_for_the_caller(self._router.chosen()[0], with_folder=False)

    def _call[T](self, route: Route, call: Callable[[Store], T], cautions: Sequence[str] = ()) -> T:
        store = self.members.store_for_the_caller(route.member, with_folder=route.with_folder)
        suffix = f"@{route.member.name}" if route.names_the_store else route.member.suffix
        store.session.name_suffix, store.session.cautions = suffix, list(cautions)
        result = call(store)
        if getattr(result, "committed", False):
            self._remember_later(route.member)
        return cast(T, _labelled(result, suffix))

    def _remember_later(self, member: Member) -> None:
        """A server does it once it has replied."""
        if self.options.get("postpone"):
            self._changed.add(member)
        else:
            member.ask(lambda _: None)

    def on[Name: str | None, **P, T](
        self, method: Callable[Concatenate[Store, Name, P], T], name: Name, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def attempt() -> T:
            warnings: list[str] = []
            if not (given := str(name or "").strip()):
                route, warnings = self._router.without_a_name()
            elif method in _MAY_CREATE:
                force = bool(kwargs.get("force"))
                route = self._router.for_saving(given, force=force, checks_the_name=method is Store.save)
            else:
                route = self._router.to_project(given)
            if method in (Store.link, Store.unlink):
                route = route._replace(with_folder=True)
            own_name = cast(Name, route.name or name)
            result = self._call(route, lambda store: method(store, own_name, *args, **kwargs), warnings)
            return cast(T, _with_the_new_projects_store(result, route) if route.is_new else result)

        try:
            return attempt()
        except Moved:  # the news may have come with this call's own fetch
            self.members.fetch()
            return attempt()

    def here(self, *, to_start_a_project: bool = False) -> Store | None:
        inquiry = self._router.inquiry()
        if inquiry.owner.member.absence or (to_start_a_project and not _may_take_notes(self.members, inquiry)):
            return None
        return self.members.store_for_the_caller(inquiry.owner.member, with_folder=True)

    def resume(self, max_tokens: int) -> str | None:
        def from_the_owner(warnings: list[str]) -> str | None:
            inquiry = self._router.inquiry()
            if inquiry.owner.why is not Why.PROJECT or inquiry.owner.member.absence:
                return None
            return self._call(inquiry.to(inquiry.owner.member), lambda store: store.resume(max_tokens), warnings)

        return from_the_owner([]) or (from_the_owner(self.members.fetch()) if self.members.folder else None)

    def folder_status(self) -> FolderStatus:
        inquiry = self._router.inquiry()
        if absence := (owner := inquiry.owner.member).absence:
            return FolderStatus(why=f"it belongs to the store {quoted(owner.name)}", suggestion=absence)
        status = self.members.store_for_the_caller(owner, with_folder=True).folder_status()
        if status.project:
            return status._replace(project=status.project + owner.suffix)
        return status._replace(suggestion=f"{status.suggestion} {self.members.incompleteness()}".strip())

    # Calls that may concern several

    def each[T](self, call: Callable[[Store], T]) -> list[Answer[T]]:
        answers: list[Answer[T]] = []
        for member in self._router.chosen():
            try:
                answers.append(Answer(member.name, call(self.members.store_for_the_caller(member, with_folder=False))))
            except GitstateError as error:
                if self.only:
                    raise
                answers.append(Answer(member.name, None, error))
        return answers

    def sync(self, *, rejoin: bool = False, allow_secrets: bool = False) -> list[Answer[Synced]]:
        from gitstate.stores.moves import finish_moves

        def sync_one(store: Store) -> Synced | None:
            has_nothing_to_sync = not self.only and not store.status().remote
            return None if has_nothing_to_sync else store.sync(rejoin=rejoin, allow_secrets=allow_secrets)

        if (rejoin or allow_secrets) and not self.only:
            raise BadInput("That option sets a safeguard aside, so name the store that it is for, with --store NAME.")
        finish_moves(self.members)
        answers = self.each(sync_one)
        if finish_moves(self.members):  # an edit has come in for a project that has moved
            answers = self.each(sync_one)
        for member in self.members:
            self._remember_later(member)
        tried = cast("list[Answer[Synced]]", [each for each in answers if each.result or each.error])
        return tried or [Answer(DEFAULT, self.one().sync())]  # that says that no remote is set

    def check_remote_is_free(self, url: str) -> None:
        from gitstate.stores.managing import check_remote_is_free

        check_remote_is_free(self.members, self._router.chosen()[0].name, url)

    def _over_all[T](self, work: Callable[[dict[Member, Vault]], T], need: Need = HEAD_ONLY) -> T:
        def unless_moves_wait(vaults: dict[Member, Vault]) -> T | None:
            return None if any(vault.catalog.projects.leaving() for vault in vaults.values()) else work(vaults)

        if self.only:
            self._router.chosen()[0].check_is_here()
        self.members.fetch()
        if (result := across.with_vaults(self._router.chosen(), unless_moves_wait, need)) is not None:
            return result
        self._router.finish_moves()
        return across.with_vaults(self._router.chosen(), work, need)

    def projects(self, *, page: int | None = None, archived: bool = False) -> Listing:
        page = None if page is None else checked_page(page)
        listing = self._over_all(lambda vaults: across.list_projects(vaults, page, archived))
        return listing._replace(note=self.members.incompleteness())

    def search(self, query: str, project_name: str | None = None, *, page: int = 1) -> Results:
        from gitstate.projects.search import check_query
        from gitstate.stores import searching

        if project_name and project_name.strip():
            route = self._router.to_project(project_name)
            results = self._call(route, lambda store: store.search(query, route.name, page=page))
            suffix = route.member.store.session.name_suffix
            return results._replace(hits=[searching.labelled(hit, suffix) for hit in results.hits])
        check_query(query)
        checked_page(page)
        results = self._over_all(lambda vaults: searching.search(vaults, query, page), Need(search=True))
        return results._replace(note=f"{results.note} {self.members.incompleteness()}".strip())

    def history(
        self, project_name: str | None = None, *, since: str | None = None, page: int = 1, size: int = 10
    ) -> History:
        if project_name is not None:
            return self.on(Store.history, project_name, since=since, page=page, size=size)
        answers = self.each(lambda store: store.history(since=since, size=checked_page(page) * size))
        if not (histories := {self.members.named(each.store): each.result for each in answers if each.result}):
            raise cast(GitstateError, answers[0].error)
        failures = " ".join(f"Store {each.store}: {each.error}" for each in answers if each.error)
        note = f"This answer is incomplete. {failures}" if failures else ""
        return across.joint_history(histories, page, size)._replace(note=note)

    def validate(self, project_name: str, similarity_threshold: float | None = None) -> Validation:
        self.members.fetch()
        route = self._router.for_saving(project_name, force=True, checks_the_name=False)
        own = self.members.store_for_the_caller(route.member, with_folder=False).validate(
            route.name, similarity_threshold
        )
        matches = [match._replace(name=match.name + route.member.suffix) for match in own.matches]
        if not self._router.split(project_name)[1]:
            others = [each for each in self.members if each is not route.member]
            matches += self._router.similar_names(route.name, similarity_threshold, others).matches
        return own._replace(matches=matches, existing=own.existing and own.existing + route.member.suffix)

    def rename(self, project_name: str, new_name: str) -> Saved:
        route, (new_name, asked_for) = self._router.to_project(project_name), split_name(self.members, new_name)
        if asked_for not in (None, route.member):
            raise BadInput("A rename stays within its store. `gitstate move` takes a project to another.")
        return self._call(route, lambda store: store.rename(route.name, new_name))

    def merge(self, source: str, target: str) -> Saved:
        one, other = self._router.to_project(source), self._router.to_project(target)
        if one.member is not other.member:
            raise BadInput(
                f"Projects of different stores cannot be merged: {quoted(one.name)} is in {quoted(one.member.name)}, "
                f"and {quoted(other.name)} in {quoted(other.member.name)}. `gitstate move` takes one to the other's."
            )
        return self._call(other, lambda store: store.merge(one.name, other.name))

    def move(self, project_name: str, store: str) -> Saved:
        from gitstate.stores.moves import move

        target = self.members.named(store)
        route = self._router.to_project(project_name)
        return move(self.members, route.member, route.name, target)

    def record_activity(self, files: Sequence[str], tasks: Sequence[str], commits_since: float | None) -> None:
        @cache
        def noter_of(folder: str | None) -> Member | None:
            inquiry = Inquiry(self.members, folder=folder)
            return inquiry.owner.member if _may_take_notes(self.members, inquiry) else None

        own = noter_of(None)
        parents = {os.path.realpath(os.path.dirname(file)) for file in files}
        for member in {own, *map(noter_of, parents)}:
            if member:
                self.members.store_for_the_caller(member, with_folder=True).record_activity(
                    files,
                    tasks if member is own else (),
                    commits_since if member is own else None,
                    only=lambda folder, member=member: noter_of(folder) is member,  # type: ignore[misc]
                )
                self._remember_later(member)

    def import_from(self, source: str | bytes, project_name: str | None, *, dry_run: bool) -> list[Saved]:
        """Each store's share lands whole."""
        shares = self._router.shares_of_an_import(source, project_name)
        return [
            _labelled(result, f"@{route.member.name}")
            for route, parts in shares.items()
            for result in self._call(route, partial(Store.import_parts, parts=parts, dry_run=dry_run))
        ]

    def report(self) -> str:
        from gitstate.projects.overview import MOST_VERSIONS
        from gitstate.views.report import Shown, report

        chosen, shown = self._router.chosen(), []
        self._router.finish_moves()
        for member in chosen:
            work = partial(Shown.of, name=member.name, most_versions=MOST_VERSIONS // len(chosen))
            found = member.ask(work, Need(all_files=True, history=True))
            shown.append((found or Shown(member.name, problem=member.absence))._replace(folders=member.record.folders))
        return report(shown)

    def finish_postponed(self) -> None:
        for member in self.members:
            if not member.absence:
                member.store.finish_postponed()
        while self._changed:
            self._changed.pop().ask(lambda _: None)


def _may_take_notes(members: Members, inquiry: Inquiry) -> bool:
    """Hooks ask nobody, so they write only where the folder's store is beyond doubt."""
    try:
        check_may_start_a_project(members, inquiry.owner)
    except StoreFailure:
        return False
    return inquiry.owner.why is not Why.DOUBT and not inquiry.owner.member.absence


def _labelled(result: Any, suffix: str) -> Any:
    has_a_name = suffix and "name" in getattr(result, "_fields", ())
    return result._replace(name=result.name + suffix) if has_a_name else result


def _with_the_new_projects_store(saved: Any, route: Route) -> Any:
    return saved._replace(notes=[f"It is in the store {quoted(route.member.name)}.", *saved.notes])
