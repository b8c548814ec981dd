"""Naming versions, and reading a project as it was."""

import re
from itertools import takewhile

from gitstate.errors import BadInput, BrokenState, NewerFormat, NotFound, StoreBusy
from gitstate.git import refs, trees
from gitstate.git.commits import SHORT_ID_LENGTH, peel, read_commit, short_id
from gitstate.model.names import escape_first, folder_for, name_key
from gitstate.model.redact import redact
from gitstate.model.state import EMPTY, State
from gitstate.model.triggers import Trigger
from gitstate.projects.reading import Snapshot, find, not_found, saves_ago
from gitstate.store.catalog import Family, Revision
from gitstate.store.layout import deleted_path, folder_of, state_path
from gitstate.store.states.blobs import parse_cached, placed_at, state_or_none
from gitstate.store.states.current import family_at
from gitstate.store.vault import Vault
from gitstate.text.times import parse_moment
from gitstate.text.wording import counted, quoted

_MOST_IN_A_SECOND = 4
_FORMS = "A version is a commit id, ~N for N saves ago, a date or time such as 2027-01-31T09:30, or a tag."


def family_of(vault: Vault, name: str) -> Family:
    """Of a live or deleted project. Raises NotFound."""
    if row := find(vault, name):
        return family_at(vault, row.path)
    if gone := vault.catalog.history.gone(name_key(name)):
        return Family.of_one(gone.name)
    raise not_found(vault, name)


def tag_ref(name: str, label: str) -> str:
    """Tags are filed by project, so that each project can have its own `v1`."""
    slug = re.sub(r"[^\w-]", lambda found: escape_first(found[0]), name_key(name))
    return f"refs/tags/{folder_for(slug).replace('~', '-')}/{label}"


def add_tag(vault: Vault, name: str, label: str, version: str) -> str:
    """Returns the version's id. This takes the store's lock."""
    family = family_of(vault, name)
    commit = resolve(vault, family, version)
    _snapshot_at(vault, family, commit, name)  # raises if the project is not in it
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
    return short_id(commit)


def _tagged(vault: Vault, family: Family, label: str) -> str | None:
    for ref in (*(tag_ref(name, label) for name in family.names), f"refs/tags/{label}"):
        if len(label) < 100 and refs.is_valid_ref(ref) and (target := vault.repo.ref(ref)):
            return peel(vault.objects, target)
    return None


def _by_prefix(vault: Vault, prefix: str) -> str | None:
    found = vault.catalog.history.starting_with(prefix)
    # Not indexed yet, or reset away but still there to go back to.
    found = found or [oid for oid in vault.objects.starting_with(prefix) if peel(vault.objects, oid) == oid]
    if len(found) > 1:
        raise BadInput(f"The version {prefix} is ambiguous: several commits start with it. Give more characters.")
    return found[0] if found else None


def own_keys(vault: Vault, family: Family) -> list[str]:
    """The keys back through the project's own renames, without those of projects merged into it."""

    def was_renamed(key: str) -> bool:
        last = vault.catalog.history.revisions([key], 1)
        return not last or read_commit(vault.objects, last[0].commit).trigger != Trigger.MERGE

    return [family.keys[0], *takewhile(was_renamed, family.keys[1:])]


def last_saves(vault: Vault, family: Family, count: int) -> list[Revision]:
    """Newest first, from all machines. A sync's merge is nobody's save."""
    keys, most = own_keys(vault, family), count + _MOST_IN_A_SECOND

    def exact_time(save: Revision) -> tuple[int, str]:
        return save.second_and_count[0], (state_or_none(vault.objects, save.new) or EMPTY).updated

    while True:
        found = vault.catalog.history.revisions(keys, most)
        saves = [each for each in found if len(read_commit(vault.objects, each.commit).parents) < 2]
        if len(saves) >= count or len(found) < most:
            if len(saves) < len(found):  # there was a sync, so saves from two machines may share a second
                saves.sort(key=exact_time, reverse=True)
            return saves[:count]
        most *= 2


def _commit_before(vault: Vault, family: Family, steps: int) -> str:
    """The version that the `steps`th last save was made on."""
    saves = last_saves(vault, family, steps + 1) if steps else vault.catalog.history.revisions(family.keys, 1)
    if len(saves) <= steps:
        raise NotFound(f"{quoted(family.name)} has only {counted(len(saves), 'version')}, so there is no ~{steps}.")
    if steps:
        undone, commit = saves[steps - 1], read_commit(vault.objects, saves[steps - 1].commit)
        # Usually the save before it is the answer. Its parent is used instead if that save was another machine's, or
        # if it merged two projects: only the parent holds both as they were just before.
        if undone.old and (undone.old != saves[steps].new or commit.trigger == Trigger.MERGE):
            return commit.parents[0]
    return saves[steps].commit


def resolve(vault: Vault, family: Family, version: str) -> str:
    """The commit that a version names. Raises NotFound or BadInput."""
    version, history = version.strip(), vault.catalog.history
    is_id = re.fullmatch("[0-9a-fA-F]{4,40}", version)
    if is_id and len(version) >= SHORT_ID_LENGTH and (commit := _by_prefix(vault, version.lower())):
        return commit
    if commit := _tagged(vault, family, version) or (_by_prefix(vault, version.lower()) if is_id else None):
        return commit
    steps, moment = saves_ago(version), parse_moment(version, end_of_day=True)
    if steps is None and moment is None:
        raise NotFound(f"There is no version {quoted(version)}. {_FORMS}")
    if not history.is_complete():
        raise StoreBusy("History is still being indexed. Use a commit id, or try again in a minute.")
    if steps is not None:
        return _commit_before(vault, family, steps)
    if commit := history.commit_at_time(family.keys, moment or 0):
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
            if folder_of(path) and entry.is_file and name_key(placed_at(path).name) in family.keys:
                blobs[path] = entry.id
    try:
        return [placed_at(path, parse_cached(objects.read(blob))) for path, blob in blobs.items()]
    except (BrokenState, NewerFormat) as error:
        raise type(error)(f"The file of {quoted(family.name)} at {short_id(commit)} is unreadable: {error}.") from error


def state_at(vault: Vault, family: Family, commit: str, asked_for: str) -> State | None:
    """Before a merge, `asked_for` picks which of the two projects is meant."""
    states = states_at(vault, family, commit)
    return min(states, key=lambda state: (state.is_deleted, name_key(state.name) != name_key(asked_for)), default=None)


def load_version(vault: Vault, name: str, version: str) -> Snapshot:
    family = family_of(vault, name)
    return _snapshot_at(vault, family, resolve(vault, family, version), name)


def _snapshot_at(vault: Vault, family: Family, commit: str, asked_for: str) -> Snapshot:
    state = state_at(vault, family, commit, asked_for)
    if state is None or state.is_deleted:
        raise NotFound(f"{quoted(family.name)} did not exist at version {short_id(commit)}.")
    return Snapshot(state, short_id(commit))
