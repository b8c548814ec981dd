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


def _by_a_project(
    members: Members, claims: dict[Member, Claim], for_store: Member | None, for_path: str
) -> Member | None:
    """The store that has the folder's project, or that had it when it could last be read."""
    places = next((claim.where.places for claim in claims.values() if claim.where), [])
    with_a_project = {member: claim.where for member, claim in claims.items() if claim.where and claim.where.row}
    if not with_a_project:
        return _absent_owner(members, places)
    member = max(with_a_project, key=lambda each: _strength(each, with_a_project[each], for_store))
    where = with_a_project[member]
    assert where.choice
    # An absent store's link wins if it is nearer, and at the same place unless the other was made by hand.
    distance = where.choice.candidate.distance
    rival_places = places[:distance] if where.choice.reason is Reason.BY_HAND else places[: distance + 1]
    if absent := _absent_owner(members, rival_places):
        return absent
    is_a_part_anothers = (
        for_store not in (None, member) and for_path != where.place.path and is_within(for_path, where.place.path)
    )
    return None if is_a_part_anothers else member


def owner_of(members: Members, folder: str | None, claims: dict[Member, Claim]) -> Owner:
    """`claims` are those of the stores that can be read, the default one's first."""
    for_store, for_path = members.added_for(folder)
    with_a_past = next((member for member, claim in claims.items() if claim.had_a_project), None)
    moved_from = next((member for member, claim in claims.items() if claim.has_moved), None)
    likely = (member for member, claim in claims.items() if claim.where and claim.where.likely)
    in_order = (
        (_by_a_project(members, claims, for_store, for_path), Why.PROJECT),
        (None if with_a_past else moved_from, Why.PAST),  # it went to a store that is not here, as this one will say
        (for_store, Why.FOR_FOLDER),
        (with_a_past, Why.PAST),
        (next((member for member in likely if member is not members.default), None), Why.DOUBT),
    )
    return next((Owner(member, why) for member, why in in_order if member), Owner(members.default, Why.NO_OTHER))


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
