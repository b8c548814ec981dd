"""Saving what a compaction's summary holds: its block to the project, and the rest as the hand-off."""

from contextlib import suppress
from typing import Any, NamedTuple

from gitstate.errors import BadInput, BrokenState, NotFound
from gitstate.model.compaction import block_of, misfits_in, patch_of, split_summary
from gitstate.model.items import NOTHING
from gitstate.model.json_values import map_values
from gitstate.model.patch import Unsaved
from gitstate.model.redact import redact
from gitstate.model.removals import digest
from gitstate.model.state import EMPTY
from gitstate.projects.folder_status import name_for_hooks
from gitstate.projects.handing_off import fit_to_keep
from gitstate.projects.reading import find
from gitstate.projects.saving import Request, Saved, save
from gitstate.store.handoffs import MOST_UNSAVED, SUMMARY, UNSAVED, Handoff, write_handoff
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.workspace.tracks import track_of_branch, track_to_save
from gitstate.workspace.whereabouts import whereabouts


class Compaction(NamedTuple):
    """Checked and redacted, so that it can wait in a file while the store is busy."""

    time: str
    summary: str
    block: dict[str, Any]
    unsaved: list[str]

    @classmethod
    def read(cls, output: str) -> Compaction:
        """From all that the summariser wrote."""
        summary, block = split_summary(output)
        unsaved = []
        try:
            patch, left_out = patch_of(block).cleaned([]), misfits_in(block)
        except BadInput as error:
            patch, left_out, unsaved = patch_of({}), block, [str(error)]
        unsaved += [fit_to_keep(UNSAVED, _as_lines(left_out))] if left_out else []
        return cls(now(), fit_to_keep(SUMMARY, summary), block_of(patch), unsaved)


def _as_lines(block: dict[str, Any]) -> str:
    """Redacted, and without JSON's escapes, which would hide a text from redaction and from a purge."""
    lines = []

    def add(text: str, label: str) -> str:
        lines.append(redact(text, label=label))
        return text

    with suppress(BrokenState):  # nested too deep
        map_values(block, add)
    return " | ".join(filter(None, lines))


def save_compaction(transaction: Transaction, compaction: Compaction, asked_for: str = "") -> Saved | None:
    """To the project of the session's folder. `asked_for` is a track. Returns None if nothing was saved."""
    vault, session = transaction.vault, transaction.session
    patch = patch_of(compaction.block if vault.settings.is_on("saveOnCompact") else {})
    has_work = bool(patch.texts()) and not patch.only_names_items
    where = whereabouts(vault, session)
    if not where or not (where.row or has_work) or not (name := name_for_hooks(vault, where, has_work_to_keep=True)):
        return None
    state = transaction.state(row.path) if (row := find(vault, name)) else EMPTY
    track = track_of_branch(state, where.folder)
    if asked_for:
        track = track_to_save(state, asked_for, where.folder, None, is_own=True, may_open=True)
    if state.part(track).track.focus_origin.get("time", "") > compaction.time:  # it has waited, and is outdated
        patch = patch._replace(prose=NOTHING)
    saved, unsaved = None, list(map(Unsaved, compaction.unsaved))
    try:
        request = Request.cleaned(name, patch, force=True, track=asked_for)
        saved = save(transaction, session, request, where) if patch.texts() else None
    except (BadInput, NotFound) as error:  # such as a state that would grow too large
        unsaved += [Unsaved(error), Unsaved(_as_lines(compaction.block))]
    if saved:
        unsaved += [note for note in saved.notes if isinstance(note, Unsaved)][:MOST_UNSAVED]
        track = state.track_named(saved.track) or track

    def keep_the_rest() -> None:
        # It is as new as its own save, unless it has waited while another was made.
        time = compaction.time if state.part(track).track.standing_saved > compaction.time else now()
        kept = Handoff(name, SUMMARY, time, compaction.summary, track, session.name, has_worked=True)
        if kept.text:
            write_handoff(vault.layout, kept)
        for note in unsaved:
            item, twin = (text and digest(text) for text in (note.item, note.twin))
            write_handoff(
                vault.layout, kept._replace(part=UNSAVED, text=fit_to_keep(UNSAVED, note), item=item, twin=twin)
            )

    transaction.afterwards.append(keep_the_rest)
    return saved
