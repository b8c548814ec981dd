"""What the stores have under a name, and which of them that makes the right one."""

from enum import Enum, auto
from typing import NamedTuple

from gitstate.errors import BadInput, Moved, NotFound
from gitstate.model.names import clean_name, name_key
from gitstate.projects.destination import may_mean_the_folders_project
from gitstate.projects.naming import anothers_namesake, is_the_folders_name
from gitstate.projects.signposts import moved_project
from gitstate.session import Session
from gitstate.store.catalog import DELETED
from gitstate.store.indexer import Need
from gitstate.store.vault import Vault
from gitstate.stores.folders import Claim, Owner, Why, check_may_start_a_project, claim_of, owner_of
from gitstate.stores.members import Member, Members
from gitstate.text.wording import quoted, some
from gitstate.workspace.whereabouts import whereabouts


class Holds(Enum):
    """What a store has under a name."""

    NOTHING = auto()
    LIVE = auto()
    ANOTHER_FOLDERS = auto()  # live; it has this folder's name, and is linked to another
    PAST = auto()  # deleted
    MOVED = auto()


class Finding(NamedTuple):
    claim: Claim
    holds: Holds
    moved: Moved | None  # what to say if it has
    may_be_a_slip: bool  # for the name of the folder's project
    is_leaving: bool  # a move from this store is unfinished


class Route(NamedTuple):
    member: Member
    name: str  # without the store's
    with_folder: bool
    is_new: bool = False
    names_the_store: bool = False  # even the default one, because the caller may expect another


def _holds(vault: Vault, claim: Claim, name: str) -> tuple[Holds, Moved | None]:
    row = vault.catalog.projects.named(name)
    if row and row.status != DELETED:
        return Holds.ANOTHER_FOLDERS if anothers_namesake(vault, claim.where, name) else Holds.LIVE, None
    if "@" not in name and (moved := moved_project(vault, name)):
        return Holds.MOVED, moved
    return Holds.PAST if row or vault.catalog.history.gone(name_key(name)) else Holds.NOTHING, None


class Inquiry:
    """What each store says about a folder and, if there is one, a name."""

    def __init__(self, members: Members, name: str = "", folder: str | None = None) -> None:
        """By default the folder is the caller's."""
        self._members, self.name = members, name
        caller = Session("", folder or members.folder)
        caller.present_folder = None if folder else members.caller.present_folder

        def find(vault: Vault) -> Finding:
            claim = claim_of(vault, whereabouts(vault, caller))
            holds, moved = _holds(vault, claim, name) if name else (Holds.NOTHING, None)
            is_a_slip = bool(name) and holds is Holds.NOTHING and may_mean_the_folders_project(vault, claim.where, name)
            return Finding(claim, holds, moved, is_a_slip, bool(vault.catalog.projects.leaving()))

        need = Need(projects=[name])
        self.findings = {member: finding for member in members if (finding := member.ask(find, need))}
        self.owner: Owner = owner_of(members, caller.folder, {key: each.claim for key, each in self.findings.items()})
        own = self.findings.get(self.owner.member) or next(iter(self.findings.values()), None)
        self.where = own.claim.where if own else None

    @property
    def has_unfinished_moves(self) -> bool:
        return any(finding.is_leaving for finding in self.findings.values())

    def holding(self, *ways: Holds) -> list[Member]:
        return [member for member, finding in self.findings.items() if finding.holds in ways]

    @property
    def holders(self) -> list[Member]:
        """Those with a live project of the name, as far as is known. A removed store's counts if it is the only one."""
        present = self.holding(Holds.LIVE, Holds.ANOTHER_FOLDERS)
        absent = [
            each for each in self._members.by_name.values() if each.absence and each.last_had([name_key(self.name)])
        ]
        return present + [each for each in absent if not (present and each.record.is_removed)]

    def to(self, member: Member, *, is_new: bool = False) -> Route:
        is_free = self.owner.why in (Why.NO_OTHER, Why.DOUBT)
        is_ambiguous = any(each is not member for each in self.holders) or member in self.holding(Holds.MOVED)
        with_folder = is_free or member is self.owner.member
        return Route(member, self.name, with_folder, is_new, names_the_store=is_ambiguous or not with_folder)

    def _the_folders_own(self) -> Route | None:
        """If the name is the folder's, or one that the folder's store has."""
        member, why = self.owner
        if why in (Why.NO_OTHER, Why.DOUBT):
            return None
        is_its_project = (why is Why.PROJECT or member.absence) and is_the_folders_name(self.where, self.name)
        has_it = member.last_had([name_key(self.name)]) if member.absence else member in self.holders
        return self.to(member) if is_its_project or has_it else None

    def _the_one_of(self, members: list[Member]) -> Route:
        if len(members) > 1:
            names = some([f"{self.name}@{member.name}" for member in members])
            raise BadInput(f"Nothing was done: several stores have a project {quoted(self.name)}. Give one of {names}.")
        return self.to(members[0])

    def existing(self) -> Route | None:
        """None if no store knows the name."""
        if route := self._the_folders_own():
            return route
        if holders := self.holders:
            return self._the_one_of(holders)
        if with_its_past := self.holding(Holds.PAST):
            return self.to(self.owner.member) if self.owner.member in with_its_past else self._the_one_of(with_its_past)
        return next(map(self.to, self.holding(Holds.MOVED)), None)

    def for_saving(self, asked_for: Member | None, *, overrides_moves: bool) -> Route:
        """`asked_for` is the store that the caller named."""
        owner, holders = self.owner, self.holders
        if asked_for and asked_for in holders:
            return self.to(asked_for)
        if asked_for in self.holding(Holds.MOVED) and holders and not overrides_moves:
            raise Moved(f"Not saved: that project has moved. Use {quoted(f'{self.name}@{holders[0].name}')}.")
        if not asked_for:
            if route := self._the_folders_own():
                return route
            # The folder's own name means the folder's own project, wherever another of that name may be.
            is_its_own = owner.why is Why.FOR_FOLDER and is_the_folders_name(self.where, self.name)
            others = [each for each in holders if each not in self.holding(Holds.ANOTHER_FOLDERS)]
            if others and not is_its_own:
                return self._the_one_of(others)
        moved = [finding.moved for finding in self.findings.values() if finding.moved]
        if moved and not (holders or self.holding(Holds.PAST) or overrides_moves):
            raise moved[0]
        return self.to(asked_for or self._home_of_a_new_project(), is_new=True)

    def _home_of_a_new_project(self) -> Member:
        (member, why), members = self.owner, self._members
        check_may_start_a_project(members, self.owner)
        if why is Why.FOR_FOLDER or (member in self.findings and self.findings[member].claim.has_moved):
            return member
        if why is Why.PROJECT and self.findings[member].may_be_a_slip:
            return member
        if for_store := members.added_for(members.folder)[0]:
            for_store.check_is_here()
            return for_store
        if why is Why.PROJECT and member.record.folders:  # a clone of its work, outside its folders
            return member
        if why is Why.PAST and is_the_folders_name(self.where, self.name):
            return member
        return next(iter(self.holding(Holds.PAST)), members.default)


def split_name(members: Members, name: str) -> tuple[str, Member | None]:
    """`shop@work` is the project `shop` of the store `work`, unless a project has that whole name."""
    project, _, store = name.strip().rpartition("@")
    if not project.strip() or not (member := members.by_name.get(store.lower())):
        return clean_name(name), None
    if any(each.ask(lambda vault: vault.catalog.projects.named(name.strip())) for each in members):
        return clean_name(name), None
    return clean_name(project), member


def not_found_anywhere(members: Members, name: str) -> NotFound:
    from gitstate.projects.validation import nearest_names

    nearest = [
        each + member.suffix
        for member in members
        for each in member.ask(lambda vault: nearest_names(vault, name)) or ()
    ]
    hint = f"The nearest names: {some(nearest)}." if nearest else "List the projects, or save to create it."
    return NotFound(f"There is no project {quoted(name)}. {hint} {members.incompleteness()}".strip())
