"""Naming versions, and reading a project as it was."""

import re
from itertools import takewhile
from typing import NamedTuple

from gitstate.errors import BadInput, BrokenState, NewerFormat, NotFound, StoreBusy
from gitstate.git import refs, trees
from gitstate.git.commits import peel, read_commit
from gitstate.model.names import escape_first, folder_for, name_key
from gitstate.model.redact import redact
from gitstate.model.state import DELETED, EMPTY, NAME, UPDATED, State
from gitstate.model.text import counted, quoted
from gitstate.model.times import parse_moment
from gitstate.store.blobs import parse, state_or_none
from gitstate.store.catching_up import index_history
from gitstate.store.layout import deleted_path, folder_of, state_path
from gitstate.store.projects import Project, find, not_found
from gitstate.store.revisions import RANK_BITS, VERSION_LENGTH, Revision, commit_at_time, revisions
from gitstate.store.states import named
from gitstate.store.vault import Vault

_MOST_IN_A_SECOND = 4
SAVES_AGO = re.compile("(?:HEAD)?~([0-9]{0,9})")
_FORMS = "A version is a commit id, ~N for N saves ago, a date or time such as 2027-01-31T09:30, or a tag."


class Family(NamedTuple):
    """A project through all its names."""

    name: str
    keys: list[str]  # today's first, then back through its own renames, then those of projects merged into it
    names: list[str]


def family_of(vault: Vault, name: str) -> Family:
    """Of a live or deleted project. Raises NotFound."""
    if row := find(vault, name):
        keys = vault.catalog.family(row.path)
        names = dict(vault.catalog.all("SELECT key, name FROM aliases WHERE path = ?", row.path))
        return Family(row.name, keys, [names[key] for key in keys])
    if removed := vault.catalog.value("SELECT name FROM gone WHERE key = ?", name_key(name)):
        return Family(removed, [name_key(name)], [removed])
    raise not_found(vault, name)


def tag_ref(name: str, label: str) -> str:
    """Tags are filed by project, so that each project can have its own `v1`."""
    slug = re.sub(r"[^\w-]", lambda found: escape_first(found[0]), name_key(name))
    return f"refs/tags/{folder_for(slug).replace('~', '-')}/{label}"


def add_tag(vault: Vault, family: Family, label: str, commit: str) -> None:
    ref = tag_ref(family.name, label)
    if not refs.is_valid_ref(ref) or not re.fullmatch(r"\w[\w.+-]{0,59}", label) or len(ref.encode()) > 240:
        raise BadInput(f"{quoted(redact(label))} cannot be a tag. Use up to 60 letters, digits, dots and hyphens.")
    if redact(label) != label:
        raise BadInput("The label looks like a secret. Choose another.")
    if parse_moment(label, end_of_day=True) is not None:
        raise BadInput(f"{quoted(label)} already means a time. Choose another label.")
    with vault.locked():
        if _tagged(vault, family, label) not in (None, commit):
            raise BadInput(f"{quoted(family.name)} already has a tag {quoted(label)}. Choose another label.")
        vault.repo.swap(ref, None, commit)


def _tagged(vault: Vault, family: Family, label: str) -> str | None:
    for ref in (*(tag_ref(name, label) for name in family.names), f"refs/tags/{label}"):
        if len(label) < 100 and refs.is_valid_ref(ref) and (target := vault.repo.ref(ref)):
            return peel(vault.objects, target)
    return None


def _by_prefix(vault: Vault, prefix: str) -> str | None:
    low, high = (bytes.fromhex(prefix.ljust(40, filler)) for filler in "0f")
    found = [
        oid.hex() for (oid,) in vault.catalog.all("SELECT id FROM commits WHERE id BETWEEN ? AND ? LIMIT 2", low, high)
    ]
    # Not indexed yet, or reset away but still there to go back to.
    found = found or [oid for oid in vault.objects.starting_with(prefix) if peel(vault.objects, oid) == oid]
    if len(found) > 1:
        raise BadInput(f"The version {prefix} is ambiguous: several commits start with it. Give more characters.")
    return found[0] if found else None


def _own_keys(vault: Vault, family: Family) -> list[str]:
    """The keys back through the project's own renames, without those of projects merged into it."""

    def was_renamed(key: str) -> bool:
        last = revisions(vault.catalog, [key], 1)
        return not last or read_commit(vault.objects, last[0].commit).trailer("Trigger") != "merge"

    return [family.keys[0], *takewhile(was_renamed, family.keys[1:])]


def last_saves(vault: Vault, family: Family, count: int) -> list[Revision]:
    """Newest first, from all machines. A sync's merge is nobody's save."""
    keys, most = _own_keys(vault, family), count + _MOST_IN_A_SECOND
    while True:
        found = revisions(vault.catalog, keys, most)
        saves = [each for each in found if len(read_commit(vault.objects, each.commit).parents) < 2]
        if len(saves) >= count or len(found) < most:
            if len(saves) < len(found):  # commits tell the time only to the second, and machines' saves can share one
                saves.sort(
                    key=lambda each: (
                        each.rank >> RANK_BITS,
                        (state_or_none(vault.objects, each.new) or EMPTY)[UPDATED],
                    ),
                    reverse=True,
                )
            return saves[:count]
        most *= 2


def _saves_ago(vault: Vault, family: Family, steps: int) -> str:
    """The version that the `steps`th last save was made on."""
    saves = last_saves(vault, family, steps + 1) if steps else revisions(vault.catalog, family.keys, 1)
    if len(saves) <= steps:
        raise NotFound(f"{quoted(family.name)} has only {counted(len(saves), 'version')}, so there is no ~{steps}.")
    if steps:
        later = read_commit(vault.objects, saves[steps - 1].commit)
        # The save before it may be another machine's, and only the parent has both projects as a merge found them.
        if saves[steps - 1].old and (saves[steps - 1].old != saves[steps].new or later.trailer("Trigger") == "merge"):
            return later.parents[0]
    return saves[steps].commit


def is_commit_id(version: str) -> bool:
    return bool(re.fullmatch("[0-9a-fA-F]{4,40}", version.strip()))


def resolve(vault: Vault, family: Family, version: str, most_to_index: float) -> str:
    """The commit that a version names. Raises NotFound or BadInput."""
    version = version.strip()
    is_id = is_commit_id(version)
    if is_id and len(version) >= VERSION_LENGTH and (commit := _by_prefix(vault, version.lower())):
        return commit
    if commit := _tagged(vault, family, version) or (_by_prefix(vault, version.lower()) if is_id else None):
        return commit
    back = SAVES_AGO.fullmatch(version)
    moment = None if back else parse_moment(version, end_of_day=True)
    if not back and moment is None:
        raise NotFound(f"There is no version {quoted(version)}. {_FORMS}")
    if not index_history(vault, most_to_index):
        raise StoreBusy("History is still being indexed. Use a commit id, or try again in a minute.")
    if back:
        return _saves_ago(vault, family, int(back[1] or 1))
    if commit := commit_at_time(vault.catalog, family.keys, moment or 0):
        return commit
    raise NotFound(f"{quoted(family.name)} did not exist yet at {version}.")


def states_at(vault: Vault, family: Family, commit: str) -> list[State]:
    """The family's projects in a commit, the project's own line first. There are several before a merge."""
    objects = vault.objects
    tree = read_commit(objects, commit).tree
    blobs: dict[str, str] = {}
    for name in family.names:
        folder = folder_for(name)
        for path in (state_path(folder), state_path(escape_first(folder)), deleted_path(folder)):
            if blob := trees.file_id(objects, tree, path):
                blobs[path] = blob
                break
    if not blobs:  # its name may have been spelled in another case
        for path, entry in trees.files(objects, tree).items():
            if folder_of(path) and entry.is_file and name_key(named(path, EMPTY)[NAME]) in family.keys:
                blobs[path] = entry.id
    try:
        return [named(path, parse(objects.read(blob))) for path, blob in blobs.items()]
    except (BrokenState, NewerFormat) as error:
        raise type(error)(
            f"The file of {quoted(family.name)} at {commit[:VERSION_LENGTH]} is unreadable: {error}."
        ) from error


def state_at(vault: Vault, family: Family, commit: str, asked_for: str) -> State | None:
    """Before a merge, `asked_for` picks which of the two projects is meant."""
    states = states_at(vault, family, commit)
    return min(states, key=lambda state: (DELETED in state, name_key(state[NAME]) != name_key(asked_for)), default=None)


def project_at(vault: Vault, family: Family, commit: str, asked_for: str) -> Project:
    state = state_at(vault, family, commit, asked_for)
    if state is None or DELETED in state:
        raise NotFound(f"{quoted(family.name)} did not exist at version {commit[:VERSION_LENGTH]}.")
    return Project(state[NAME], commit[:VERSION_LENGTH], state)
