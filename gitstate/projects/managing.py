"""Restoring, renaming, merging, archiving and deleting. Each is one commit, so each can be undone."""

from collections.abc import Mapping, Sequence

from gitstate.errors import BadInput, NotFound
from gitstate.git.commits import read_commit, short_id
from gitstate.model.changes import changes_between, commit_subject
from gitstate.model.edits import with_removals_recorded
from gitstate.model.items import NOTHING
from gitstate.model.links import links_of, without_links
from gitstate.model.marks import all_items
from gitstate.model.merge import combine, merge_states
from gitstate.model.names import clean_name, name_key
from gitstate.model.redact import redact_state
from gitstate.model.state import EMPTY, MAIN, RECORDS, State
from gitstate.model.tracks import with_records_of
from gitstate.model.triggers import Trigger
from gitstate.projects.reading import find, find_live, saves_ago
from gitstate.projects.saving import Saved
from gitstate.projects.signposts import moved_project
from gitstate.projects.validation import check_new_name, pattern_mismatch
from gitstate.projects.versions import family_of, last_saves, resolve, states_at
from gitstate.store.catalog import DELETED, Family, Revision
from gitstate.store.handoffs import forget_handoffs
from gitstate.store.layout import deleted_path, folder_of
from gitstate.store.states.blobs import state_or_none
from gitstate.store.vault import Vault
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import quoted, some


def commit_change(
    transaction: Transaction,
    trigger: Trigger,
    before: State,
    after: State,
    files: Mapping[str, State | None],
    action: str = "",
    notes: Sequence[str] = (),
) -> Saved:
    changes, start = changes_between(before, after), transaction.head
    if len(files) > 1 or not after.has_same_content(before):
        stamped = {path: state._replace(updated=now()) if state else None for path, state in files.items()}
        transaction.commit(stamped, commit_subject(after.name, action, changes), trigger)
    return Saved(after.name, short_id(transaction.head), transaction.head != start, changes, list(notes))


def rename(transaction: Transaction, old: str, new: str) -> Saved:
    vault, new = transaction.vault, clean_name(new)
    row, taken = find_live(vault, old), find(vault, new)
    if taken and taken.path != row.path:
        whose = "a deleted project" if taken.status == DELETED else f"the project {quoted(taken.name)}"
        raise BadInput(f"The name {quoted(new)} belongs to {whose}. Choose another, or merge the two.")
    if new == row.name:
        raise BadInput(f"The project is already named {quoted(new)}.")
    if check_new_name(vault, new, force=True).broken_rule:
        raise BadInput(f"{pattern_mismatch(vault, new)}. Choose another.")
    before = transaction.state(row.path)
    after = before.renamed(new)
    return commit_change(transaction, Trigger.RENAME, before, after, {row.path: None, transaction.path_for(new): after})


def merge(transaction: Transaction, source: str, target: str) -> Saved:
    source_row, target_row = find_live(transaction.vault, source), find_live(transaction.vault, target)
    if source_row.path == target_row.path:
        raise BadInput(f"{quoted(source)} and {quoted(target)} are the same project, so there is nothing to merge.")
    absorbed, before = transaction.state(source_row.path), transaction.state(target_row.path)
    # The target's own former names stay last: that is how history tells its line from the source's.
    former_names = [*absorbed.former_names, absorbed.name, *before.former_names]
    # Each project's tracks are its own, so one that it has closed says nothing about the other's of that name.
    sides = [
        side._replace(
            closed_tracks={name: time for name, time in side.closed_tracks.items() if not other.track_named(name)}
        )
        for side, other in ((absorbed, before), (before, absorbed))
    ]
    after = combine(sides).with_names(before.name, former_names)._replace(is_archived=False)
    notes = [f"Merged in {quoted(absorbed.name)}. To undo, restore at version {short_id(transaction.head)}."]
    if any(part.conflicts for part in after.parts().values()):
        notes.append("Where both had a focus or a summary, the older shows as a conflict until you save that field.")
    left = sorted((all_items(absorbed) | all_items(before)) - all_items(after))
    for record in reversed(RECORDS):
        if finished := sorted({text for part in after.parts().values() for text in record.of(part).among(left)}):
            notes.append(f"Open in one project but in the other's {record.key}, so now there: {some(finished)}")
    files = {source_row.path: None, target_row.path: after}
    return commit_change(transaction, Trigger.MERGE, before, after, files, f"merged with {absorbed.name}", notes)


def set_archived(transaction: Transaction, name: str, archived: bool) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    after = before._replace(is_archived=archived)
    return commit_change(
        transaction, Trigger.ARCHIVE if archived else Trigger.UNARCHIVE, before, after, {row.path: after}
    )


def _with_removals_of(state: State, other: State) -> State:
    """Each track's own. Those of a track that `state` lacks go to the main one."""
    for name, part in other.parts().items():
        track = state.track_named(name) or MAIN
        state = state.with_part(track, with_records_of(state.part(track), part))
    return state


def stub_of(state: State) -> State:
    """What stays of a project that has left, so that its name, folders and removals are known without history."""
    stub = State(state.name, state.former_names, is_deleted=True, arrivals=state.arrivals)
    return _with_removals_of(stub, state).with_links_of(state)


def delete(transaction: Transaction, name: str) -> Saved:
    row = find_live(transaction.vault, name)
    before = transaction.state(row.path)
    stub = stub_of(before)
    files = {row.path: None, deleted_path(folder_of(row.path) or ""): stub}
    transaction.afterwards.append(lambda: forget_handoffs(transaction.vault.layout, before.name_keys))
    notes = ["Its history stays. To undo, restore it at version ~1."]
    return commit_change(transaction, Trigger.DELETE, before, stub, files, notes=notes)


def _undone(vault: Vault, state: State, saves: list[Revision]) -> State | None:
    """Take back what these saves (newest first) did, and keep the work that a sync merged in beside them.

    Returns None if there is no such work, or if a save cannot be taken back. The caller then restores the old version.
    """
    steps = [(state_or_none(vault.objects, save.new), state_or_none(vault.objects, save.old)) for save in saves]
    results, starts = [new for new, _ in steps], [old for _, old in steps]
    if results == [state, *starts][:-1]:  # each save's result is what the next one started from
        return None
    for new, old in steps:
        if not new or not old or new.is_deleted or old.is_deleted:
            return None
        state = merge_states(new, state, old._replace(updated=now()))
    return state


def _is_before_an_import(vault: Vault, family: Family, present: State, earlier: State) -> bool:
    """Whether one import, and nothing else, has made `present` out of `earlier`."""
    return any(
        read_commit(vault.objects, last.commit).trigger == Trigger.IMPORT
        and (state_or_none(vault.objects, last.old), state_or_none(vault.objects, last.new)) == (earlier, present)
        for last in last_saves(vault, family, 1)
    )


def restore(transaction: Transaction, name: str, at: str) -> Saved:
    """Bring back a version's content under today's name. Projects merged in since then become separate again."""
    vault = transaction.vault
    if moved := moved_project(vault, name):
        raise moved
    family = family_of(vault, name)
    commit = resolve(vault, family, at)
    if not (found := states_at(vault, family, commit)):
        raise NotFound(f"{quoted(family.name)} did not exist at version {short_id(commit)}.")
    row = find(vault, family.name)
    before = transaction.state(row.path) if row else EMPTY
    own, *merged_in = [redact_state(state, before) for state in found]
    if own.is_deleted:
        return delete(transaction, family.name)
    separated = [state for state in merged_in if not state.is_deleted]
    asked_for = [state for state in separated if name_key(state.name) == name_key(name)]
    takes_back_an_import = not separated and _is_before_an_import(vault, family, before, found[0])
    if asked_for:  # naming a project that was merged in takes it back out, and leaves the other as it is now
        separated, after = asked_for, before
    elif takes_back_an_import:  # it leaves no record, so that the file can be corrected and imported again
        after = own.with_links_of(before)
    elif not separated and (undone := _undone(vault, before, last_saves(vault, family, saves_ago(at) or 0))):
        after = redact_state(undone, before)
    else:  # today's links hold, and so do removals made since, except of the items that this brings back
        after = _with_removals_of(own.with_links_of(before), before)
    if not separated and not takes_back_an_import:
        after = with_removals_recorded(before, after, now())
    after = without_links(after, (each for state in separated for each in links_of(state) if each not in links_of(own)))
    after = after._replace(moved_to=NOTHING, arrivals=before.arrivals)
    freed = {key for state in separated for key in state.name_keys}
    after = after.with_names(family.name, (old for old in before.former_names if name_key(old) not in freed))

    files: dict[str, State | None] = {row.path: None} if row else {}
    leaves_the_deleted = before.is_deleted and not after.is_deleted
    files[row.path if row and not leaves_the_deleted else transaction.path_for(family.name)] = after
    files |= {transaction.path_for(state.name): state for state in separated}
    notes = [f"{quoted(state.name)} is a project of its own again; merge to undo that." for state in separated]
    if own.name != family.name:
        notes.append(f"It keeps today's name. It was {quoted(own.name)} then; rename it to go back to that.")
    return commit_change(transaction, Trigger.RESTORE, before, after, files, f"restored {short_id(commit)}", notes)
