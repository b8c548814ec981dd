"""Finding the store for a call. It fetches, finishes moves and checks names where that is needed first."""

from typing import TYPE_CHECKING

from gitstate.errors import BadInput, Moved, SimilarName
from gitstate.projects.naming import is_the_folders_name
from gitstate.projects.validation import Validation, validate
from gitstate.stores.folders import Why, check_may_start_a_project
from gitstate.stores.members import Member, Members
from gitstate.stores.registry import could_name_a_store
from gitstate.stores.routing import Holds, Inquiry, Route, not_found_anywhere, split_name
from gitstate.text.wording import quoted, some
from gitstate.workspace.folders import is_a_working_folder

if TYPE_CHECKING:
    from gitstate.projects.importing import Part


class Router:
    def __init__(self, members: Members, only: str | None) -> None:
        """`only` names the one store to act on."""
        self.members, self.only = members, only

    def chosen(self) -> list[Member]:
        return [self.members.named(self.only)] if self.only else list(self.members)

    def finish_moves(self) -> None:
        from gitstate.stores.moves import finish_moves

        finish_moves(self.members)

    def inquiry(self, name: str = "") -> Inquiry:
        inquiry = Inquiry(self.members, name)
        if inquiry.has_unfinished_moves:
            self.finish_moves()
            return Inquiry(self.members, name)
        return inquiry

    def split(self, name: str) -> tuple[str, Member | None]:
        name, member = split_name(self.members, name)
        only = self.members.named(self.only) if self.only else None
        if member and only and member is not only:
            raise BadInput(f"The name says the store {quoted(member.name)}, and --store says {quoted(only.name)}.")
        return name, member or only

    def to_project(self, name: str) -> Route:
        """To a project that a store has, or had. Raises NotFound."""
        name, asked_for = self.split(name)
        if asked_for:
            return self.inquiry(name).to(asked_for)
        if not (route := self.inquiry(name).existing()):
            self.members.fetch()
            route = self.inquiry(name).existing()
        if not route:
            raise not_found_anywhere(self.members, name)
        return route

    def for_saving(self, name: str, *, force: bool, checks_the_name: bool) -> Route:
        name, asked_for = self.split(name)
        inquiry = self.inquiry(name)
        route = inquiry.for_saving(asked_for, overrides_moves=force and self.members.caller.is_person)
        route.member.check_is_here()
        if not route.is_new or force:
            return route
        project, _, store = name.rpartition("@")
        if project and could_name_a_store(store):
            raise BadInput(
                f"Not saved: there is no store {quoted(store)}. The stores are "
                f"{some([each.name for each in self.members])}. If the name is meant as it is, use force."
            )
        if checks_the_name and not asked_for and not is_the_folders_name(inquiry.where, name):
            validation = self.similar_names(name, None, [each for each in self.members if each is not route.member])
            if validation.matches and not inquiry.findings[route.member].may_be_a_slip:
                raise SimilarName(f"Not saved. {validation.obstacle()}")
        return route

    def without_a_name(self) -> tuple[Route, list[str]]:
        """To the folder's project; with no folder, to the one saved last. Also returns warnings."""
        inquiry, warnings = self.inquiry(), []
        if inquiry.owner.why is not Why.PROJECT:
            warnings = self.members.fetch()
            inquiry = self.inquiry()
        if self.only:
            return inquiry.to(self.members.named(self.only))._replace(with_folder=True), warnings
        folder = self.members.folder
        if folder and any(each.ask(lambda vault: is_a_working_folder(vault, folder)) for each in self.members):
            return inquiry.to(inquiry.owner.member), warnings
        latest = {each: row for each in self.members if (row := each.ask(lambda v: v.catalog.projects.last_saved()))}
        member = max(latest, key=lambda each: (not latest[each].has_only_notes, latest[each].updated), default=None)
        return inquiry.to(member or self.members.default), [*warnings, self.members.incompleteness()]

    def similar_names(self, name: str, threshold: float | None, members: list[Member]) -> Validation:
        """What these stores have that is like a name."""
        found = {member: each for member in members if (each := member.ask(lambda v: validate(v, name, threshold)))}
        matches = [
            match._replace(name=match.name + member.suffix) for member, each in found.items() for match in each.matches
        ]
        matches.sort(key=lambda match: match.similarity, reverse=True)
        return Validation(name, next((each.threshold for each in found.values()), 0), "", matches, "")

    def shares_of_an_import(self, source: str | bytes, project_name: str | None) -> dict[Route, list[Part]]:
        from gitstate.projects.importing import project_of, read_import

        name, asked_for = self.split(project_name) if project_name is not None else (None, None)
        shares: dict[Route, list[Part]] = {}
        for part in read_import(source, name):
            if isinstance(part, dict):  # Taskwarrior's tasks
                route = Route(self.chosen()[0], "", with_folder=False)
            elif own_name := project_of(part):
                inquiry = self.inquiry(own_name)
                try:
                    route = inquiry.for_saving(asked_for or self.split(own_name)[1], overrides_moves=False)
                except Moved:  # the store that it left skips it, and says why
                    route = inquiry.to(inquiry.holding(Holds.MOVED)[0])
            else:
                inquiry = self.inquiry()
                check_may_start_a_project(self.members, inquiry.owner)
                if inquiry.owner.why is Why.DOUBT or (self.only and self.chosen() != [inquiry.owner.member]):
                    raise BadInput("This folder has no project in that store. Name one, with --project NAME.")
                route = inquiry.to(inquiry.owner.member)
            shares.setdefault(Route(route.member, "", route.with_folder, names_the_store=True), []).append(part)
        for route in shares:
            route.member.check_is_here()
        return shares
