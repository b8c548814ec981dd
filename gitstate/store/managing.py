"""Restoring, renaming, merging, archiving, deleting and linking. Each is one commit, so each can be undone."""

from collections.abc import Callable, Mapping

from gitstate.errors import BadInput, NotFound
from gitstate.model import state as model
from gitstate.model.changes import changes_between, headline
from gitstate.model.merge import combine, merge_states
from gitstate.model.names import clean_name, name_key
from gitstate.model.redact import redact_state
from gitstate.model.state import ARCHIVED, DELETED, EMPTY, FORMER_NAMES, NAME, UPDATED, State, tidy, unique, without
from gitstate.model.text import quoted, some
from gitstate.model.times import now
from gitstate.store import catalog
from gitstate.store.blobs import state_or_none
from gitstate.store.folders import Folder
from gitstate.store.layout import deleted_path, folder_of
from gitstate.store.projects import find, find_live
from gitstate.store.revisions import VERSION_LENGTH, Revision
from gitstate.store.saving import Saved
from gitstate.store.transaction import Transaction, write
from gitstate.store.validation import check_new_name
from gitstate.store.vault import Vault
from gitstate.store.versions import Family, last_saves, states_at

_LINKS = (model.SAVED_FROM, model.LINKED)


def perform(vault: Vault, change: Callable[[Transaction], Saved]) -> Saved:
    saved, transaction = write(vault, change)
    return saved._replace(notes=transaction.warnings + saved.notes)


def commit_project(
    transaction: Transaction,
    action: str,
    before: State,
    after: State,
    files: Mapping[str, State | None],
    subject: str = "",
    notes: tuple[str, ...] = (),
) -> Saved:
    changes = changes_between(before, after)
    start = transaction.head
    if len(files) > 1 or not model.same_content(before, after):
        stamped = {path: state and tidy(state | {UPDATED: now()}) for path, state in files.items()}
        transaction.commit(stamped, f"{after[NAME]}: {', '.join(filter(None, (subject, headline(changes))))}", action)
    version = (transaction.head or "")[:VERSION_LENGTH]
    return Saved(after[NAME], version, transaction.head != start, changes, list(notes))


def _formers(name: str, *names: str) -> list[str]:
    return unique(former for former in names if name_key(former) != name_key(name))


def rename(transaction: Transaction, old: str, new: str) -> Saved:
    vault, new = transaction.vault, clean_name(new)
    row, taken = find_live(vault, old), find(vault, new)
    if taken and taken.path != row.path:
        whose = "a deleted project" if taken.status == catalog.DELETED else f"the project {quoted(taken.name)}"
        raise BadInput(f"The name {quoted(new)} belongs to {whose}. Choose another, or merge the two.")
    if new == row.name:
        raise BadInput(f"The project is already named {quoted(new)}.")
    if broken_rule := check_new_name(vault, new, force=True).broken_rule:
        raise BadInput(broken_rule.removesuffix(", or use force.") + ".")
    before = transaction.state(row.path)
    after = before | {NAME: new, FORMER_NAMES: _formers(new, *before.get(FORMER_NAMES, []), row.name)}
    return commit_project(transaction, "rename", before, after, {row.path: None, transaction.path_for(new): after})


def merge(transaction: Transaction, source: str, target: str) -> Saved:
    source_row, target_row = find_live(transaction.vault, source), find_live(transaction.vault, target)
    if source_row.path == target_row.path:
        raise BadInput(f"{quoted(source)} and {quoted(target)} are the same project, so there is nothing to merge.")
    absorbed, before = transaction.state(source_row.path), transaction.state(target_row.path)
    # The target's own former names stay last: that is how history tells its line from the source's.
    formers = _formers(before[NAME], *absorbed.get(FORMER_NAMES, []), absorbed[NAME], *before.get(FORMER_NAMES, []))
    after = without(combine([absorbed, before]), ARCHIVED) | {NAME: before[NAME], FORMER_NAMES: formers}
    notes = [
        f"Merged in {quoted(absorbed[NAME])}. To undo, restore at version {(transaction.head or '')[:VERSION_LENGTH]}."
    ]
    if model.CONFLICTS in after:
        notes.append("Where both had a focus or a summary, the older shows as a conflict until you save that field.")
    for field, record in model.REMOVALS.items():
        kept = set(after[field])
        if finished := [item for item in absorbed[field] + before[field] if item not in kept]:
            notes.append(f"Open in one project but in the other's {record}, so now there: {some(finished)}")
    files = {source_row.path: None, target_row.path: after}
    return commit_project(transaction, "merge", before, after, files, f"merged with {absorbed[NAME]}", tuple(notes))


def set_archived(transaction: Transaction, name: str, archived: bool) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    after = tidy(before | {ARCHIVED: archived})
    return commit_project(transaction, "archive" if archived else "unarchive", before, after, {row.path: after})


def delete(transaction: Transaction, name: str) -> Saved:
    """Leaves a stub, so that the name and the removals are known without history."""
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    stub = tidy(
        {key: before[key] for key in (NAME, FORMER_NAMES, *model.REMOVAL_KEYS) if key in before} | {DELETED: True}
    )
    files = {row.path: None, deleted_path(folder_of(row.path) or ""): stub}
    notes = ("Its history stays. To undo, restore it at version ~1.",)
    return commit_project(transaction, "delete", before, stub, files, notes=notes)


def link(transaction: Transaction, name: str, folder: Folder) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    after = before | {model.LINKED: before.get(model.LINKED, {}) | dict.fromkeys(folder.identities, now())}
    return commit_project(transaction, "link", before, after, {row.path: after}, f"linked to the folder {folder.name}")


def _undone(vault: Vault, state: State, saves: list[Revision]) -> State | None:
    """The state without what those saves did, if another machine's work came in beside them; else None."""
    sides = [[state_or_none(vault.objects, blob) for blob in (save.new, save.old)] for save in saves]
    if all(
        later == earlier
        for later, earlier in zip([state, *(old for _, old in sides)], (new for new, _ in sides), strict=False)
    ):
        return None
    for new, old in sides:
        if not new or not old or DELETED in new or DELETED in old:
            return None
        state = merge_states(new, state, old | {UPDATED: now()})
    return model.tidy(state | {model.CONFLICTS: {}})


def restore(transaction: Transaction, family: Family, asked_for: str, commit: str, saves_ago: int) -> Saved:
    """Bring back a version's content under today's name. Projects merged in since then become separate again."""
    vault, version = transaction.vault, commit[:VERSION_LENGTH]
    if not (found := states_at(vault, family, commit)):
        raise NotFound(f"{quoted(family.name)} did not exist at version {version}.")
    row = find(vault, family.name)
    before = transaction.state(row.path) if row else EMPTY
    then = [redact_state(state, before) for state in found]
    own, others = then[0], [state for state in then[1:] if not state.get(DELETED)]
    if own.get(DELETED):
        return delete(transaction, family.name)
    # Asking for the merged-in project by its name takes it back out, and leaves the other as it is now.
    asked = [state for state in others if name_key(state[NAME]) == name_key(asked_for)]
    others = asked or others
    freed = {name_key(name) for state in others for name in (state[NAME], *state.get(FORMER_NAMES, []))}
    after = before
    if not asked and not others and (undone := _undone(vault, before, last_saves(vault, family, saves_ago))):
        after = redact_state(undone, before)
    elif not asked:
        after = without(own, *_LINKS) | {key: before[key] for key in _LINKS if key in before}
        # Removals made since still hold, except for the items that this brings back.
        removals = combine([own, before])
        after |= {key: removals[key] for key in model.REMOVAL_KEYS if key in removals}
    after = tidy(
        after
        | {NAME: family.name, FORMER_NAMES: [old for old in before.get(FORMER_NAMES, []) if name_key(old) not in freed]}
    )
    files: dict[str, State | None] = {row.path: None} if row else {}
    files[row.path if row and (asked or row.status != catalog.DELETED) else transaction.path_for(family.name)] = after
    files |= {transaction.path_for(state[NAME]): state for state in others}
    notes = tuple(f"{quoted(state[NAME])} is a project of its own again; merge to undo that." for state in others)
    if own[NAME] != family.name:
        notes += (f"It keeps today's name. It was {quoted(own[NAME])} then; rename it to go back to that.",)
    return commit_project(transaction, "restore", before, after, files, f"restored {version}", notes)
