"""Which store a working folder belongs to. Hooks write there unasked, so a wrong answer is a leak."""

from enum import Enum, auto
from typing import NamedTuple

from gitstate.disk import is_within
from gitstate.errors import StoreFailure
from gitstate.projects.signposts import move_of, moved_from_folder
from gitstate.store.vault import Vault
from gitstate.stores.members import Member, Members
from gitstate.stores.registry import record_path
from gitstate.workspace.choice import Reason
from gitstate.workspace.folders import Place
from gitstate.workspace.whereabouts import Whereabouts


class Why(Enum):
    PROJECT = auto()  # the store has the folder's project
    FOR_FOLDER = auto()  # it was added for this folder
    PAST = auto()  # it had the folder's project, which was deleted, unlinked or moved
    DOUBT = auto()  # it has a project that may be the folder's
    NO_OTHER = auto()  # the default store


class Owner(NamedTuple):
    member: Member
    why: Why


class Claim(NamedTuple):
    """What one store says about a folder."""

    where: Whereabouts | None
    had_a_project: bool = False
    has_moved: bool = False


def claim_of(vault: Vault, where: Whereabouts | None) -> Claim:
    if not where or where.row:
        return Claim(where)
    rows = vault.catalog.projects.linked_to(where.place.identities)
    return Claim(where, any(not move_of(vault, row) for row in rows), bool(moved_from_folder(vault, where)))


def _strength(member: Member, where: Whereabouts, for_store: Member | None) -> tuple[object, ...]:
    """A link made on this machine beats one that came with a colleague's project."""
    assert where.choice
    link = where.choice.candidate
    by_hand_here = link.linked_at if where.choice.reason is Reason.BY_HAND and link.has_path else ""
    return -link.distance, by_hand_here, link.has_path, member is for_store


def _absent_owner(members: Members, places: list[Place]) -> Member | None:
    """A store that cannot be read, if it had the project of one of these places."""
    absent = [member for member in members.by_name.values() if member.absence]
    return next((member for place in places for member in absent if member.last_had(place.identities)), None)


def owner_of(members: Members, folder: str | None, claims: dict[Member, Claim]) -> Owner:
    """`claims` are those of the stores that can be read, the default one's first."""
    if not folder:
        return Owner(members.default, Why.NO_OTHER)
    for_store, for_path = members.added_for(folder)
    places = next((claim.where.places for claim in claims.values() if claim.where), [])
    with_a_project = [(member, where) for member, (where, _, _) in claims.items() if where and where.row]
    if with_a_project:
        member, where = max(with_a_project, key=lambda each: _strength(each[0], each[1], for_store))
        assert where.choice
        is_by_hand = where.choice.reason is Reason.BY_HAND
        if absent := _absent_owner(members, places[: where.choice.candidate.distance + (not is_by_hand)]):
            return Owner(absent, Why.PROJECT)
        is_for_a_part = for_store and for_path != where.place.path and is_within(for_path, where.place.path)
        if member is for_store or not is_for_a_part:
            return Owner(member, Why.PROJECT)
    elif absent := _absent_owner(members, places):
        return Owner(absent, Why.PROJECT)
    with_a_past = [member for member, claim in claims.items() if claim.had_a_project]
    moved_from = [member for member, claim in claims.items() if claim.has_moved and not with_a_past]
    if moved_from:  # to a store that this machine lacks, as that store will say
        return Owner(moved_from[0], Why.PAST)
    if for_store:
        return Owner(for_store, Why.FOR_FOLDER)
    if with_a_past:
        return Owner(with_a_past[0], Why.PAST)
    for member, claim in claims.items():
        if member is not members.default and claim.where and claim.where.likely:
            return Owner(member, Why.DOUBT)
    return Owner(members.default, Why.NO_OTHER)


def check_may_start_a_project(members: Members, owner: Owner) -> None:
    """From a folder. Raises StoreFailure if it may belong to a store that cannot take one."""
    if owner.why is not Why.NO_OTHER:
        owner.member.check_is_here()
    for member in members.by_name.values():
        if member.record.is_unreadable and members.folder and owner.why is not Why.PROJECT:
            raise StoreFailure(
                f"{record_path(members.layout, member.name)} is damaged, so it is not known whether this folder is "
                f"that store's. Run `gitstate store add {member.name} --for FOLDER` again."
            )
