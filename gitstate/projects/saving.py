"""Saves and checkpoints."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gitstate.git.commits import short_id
from gitstate.model.applying import apply_patch
from gitstate.model.changes import Change, changes_between, headline
from gitstate.model.items import NOTHING, without_keys
from gitstate.model.limits import check_size
from gitstate.model.links import linked_by_saving, links_of
from gitstate.model.names import clean_name, name_key
from gitstate.model.patch import Caller, Patch
from gitstate.model.redact import redact_resent
from gitstate.model.state import EMPTY, FILES, MAIN, MAIN_NAME, PROSE, State
from gitstate.model.tracks import track_label
from gitstate.model.triggers import Trigger
from gitstate.projects.dating import with_dates_from_history
from gitstate.projects.destination import destination
from gitstate.projects.news import news_since, state_of_version
from gitstate.projects.reading import not_found, version_of
from gitstate.projects.signposts import check_has_not_moved
from gitstate.projects.validation import check_new_name
from gitstate.session import Session
from gitstate.store.catalog import DELETED, Row
from gitstate.store.handoffs import forget_handoffs
from gitstate.store.states.current import family_at
from gitstate.store.write.transaction import Transaction
from gitstate.text.times import now
from gitstate.text.wording import STANDARD_PAGE, counted, quoted, some, tokens
from gitstate.workspace.branches import default_tip
from gitstate.workspace.folders import Place
from gitstate.workspace.known_folders import remember_aside, remember_folder
from gitstate.workspace.paths import relative_paths
from gitstate.workspace.tracks import clean_track_name, track_to_save
from gitstate.workspace.whereabouts import Whereabouts, whereabouts


class Saved(NamedTuple):
    """The outcome of any write."""

    name: str
    version: str
    committed: bool
    changes: list[Change]
    notes: list[str]
    track: str = MAIN_NAME  # the one that a save went to

    def warned(self, warnings: list[str]) -> Saved:
        return self._replace(notes=warnings + self.notes)


class Request(NamedTuple):
    name: str
    patch: Patch
    force: bool
    base_version: str
    track: str  # as asked for; empty if it was not
    secrets: list[str]  # the kind of each that was redacted

    @classmethod
    def cleaned(cls, name: str, patch: Patch, force: bool = False, base_version: str = "", track: str = "") -> Request:
        """Raises BadInput. Redaction can be slow, so this is best done before the store is locked."""
        secrets: list[str] = []
        track = clean_track_name(track) if track.strip() else ""
        return cls(clean_name(name), patch.cleaned(secrets), force, base_version.strip(), track, secrets)


def save(transaction: Transaction, session: Session, request: Request, where: Whereabouts | None = None) -> Saved:
    """`where` is for a caller that has already looked up the session's whereabouts."""
    return _Save(transaction, session, request, where or whereabouts(transaction.vault, session)).run()


class _Save:
    def __init__(self, transaction: Transaction, session: Session, request: Request, where: Whereabouts | None) -> None:
        self.transaction, self.vault, self.session = transaction, transaction.vault, session
        self.to = to = destination(
            self.vault, where, request.name, request.patch, is_exact=request.force or session.is_person
        )
        self.request = request._replace(name=to.name)
        self.moment = now()
        self.notes = [to.note] if to.note else []
        self.row = to.row
        if self.row and self.row.status != DELETED:
            self.path, self.before = self.row.path, transaction.state(self.row.path)
            self.start = with_dates_from_history(self.vault, self.row, self.before)
            if to.renames:
                check_new_name(self.vault, to.name, force=request.force, instead_of=self.row)
                self.path, self.start = transaction.path_for(to.name), self.start.renamed(to.name)
            elif self.row.key != name_key(to.name):
                self.notes.append(f"{quoted(to.name)} is a former name of {quoted(self.row.name)}.")
        else:
            if not (request.force and session.is_person):
                check_has_not_moved(self.vault, where, request.name)
            self.before, self.start = EMPTY, self._new_project(self.row)
            self.path = transaction.path_for(self.start.name)
        self.own_folder = to.folder
        self.folder = to.folder or (where.folder if where else None)
        self.seen = session.seen(self.start)
        self.track = self._track()

    def run(self) -> Saved:
        transaction, patch = self.transaction, self._patch()
        start = redact_resent(self.start, patch.texts()) if self.request.secrets else self.start
        base = self._known_state(patch)
        reopened = self._with_items_reopened(start, patch)
        caller = Caller(self.track, self._was_shown(base, start, reopened), self.session.is_person, self._place())
        after, remarks, known = apply_patch(reopened, patch, caller, self.moment, start)

        is_changed = self.before is EMPTY or self.to.links or self.to.renames or not after.has_same_content(self.start)
        after = self._finished(after, patch) if is_changed else self.before
        changes = changes_between(self.before, after)
        if is_changed:
            summary = headline(changes) or (f"checkpoint, {patch.trigger}" if patch.trigger else "saved")
            old_place = {self.row.path: None} if self.row and self.row.path != self.path else {}
            trigger = patch.trigger or (Trigger.COMPACTION if patch.is_compaction else Trigger.SAVE)
            transaction.commit({**old_place, self.path: after}, f"{after.name}: {summary}", trigger)
        if self.to.place:
            transaction.afterwards.append(partial(remember_folder, self.vault.layout, after, self.to.place))
        elif self.to.started_from:
            transaction.afterwards.append(partial(remember_aside, self.vault.layout, after.name, self.to.started_from))
        is_committed = transaction.head != transaction.start
        version = version_of(self.vault, self.row) if self.row and not is_committed else short_id(transaction.head)

        def note_seen() -> None:
            self.seen.add(known)
            self.seen.version = version
            if after.part(self.track).track.standing_saved == self.moment:
                self.seen.standing_saved = self.moment
            # Opening a track is as good as loading it: a caller that forgets to name it again still means it.
            if self.request.track and (self.seen.track is None or self.track not in (MAIN, *self.start.tracks)):
                self.seen.track = self.track
            self.session.keep(after, self.seen)

        if not patch.is_note:
            transaction.afterwards.append(note_seen)
        notes = self.notes + remarks + self._last_notes(after)
        return Saved(after.name, version, is_committed, changes, notes, track_label(self.track))

    def _new_project(self, deleted: Row | None) -> State:
        """The state to apply the patch to. A deleted project's removals and former names still hold."""
        request, patch = self.request, self.request.patch
        if patch.only_names_items or (deleted and patch.is_unattended):
            raise not_found(self.vault, request.name)
        is_forced = request.force or bool(patch.trigger)
        is_given = self.to.is_name_given and (not self.session.is_person or bool(self.to.note))
        validation = check_new_name(self.vault, request.name, force=is_forced or is_given)
        if (patch.trigger or (is_given and not self.to.note)) and not validation.is_allowed:
            similar = ", ".join(map(str, validation.matches))
            self.notes.append(
                f"This created a new project. Did you mean {similar}?" if similar else validation.broken_rule
            )
        if deleted:
            stub = self.transaction.state(deleted.path)
            # If another machine deleted it, this one still has them.
            self.transaction.afterwards.append(partial(forget_handoffs, self.vault.layout, stub.name_keys))
            return stub._replace(name=deleted.name, is_deleted=False, was_forced=is_forced, moved_to=NOTHING)
        return State(request.name, was_forced=is_forced)

    def _track(self) -> str:
        track = track_to_save(
            self.start,
            self.request.track,
            self.folder,
            self.seen.track,
            is_own=bool(self.own_folder),
            may_open=not self.request.patch.only_names_items,
        )
        opens_one = track and track not in self.start.tracks
        return MAIN if opens_one and self.request.patch.is_note else track

    def _patch(self) -> Patch:
        patch = self.request.patch
        if patch.handoff and self.track == MAIN and self.request.track != MAIN_NAME:
            patch = patch._replace(handoff="")  # its own track is not open, and it must not pass for the main one's
        if not (paths := patch.added.get(FILES)) or patch.is_note:
            return patch
        relative = relative_paths(self.vault, self.session, self.start, self.own_folder, paths)
        return patch._replace(added={**patch.added, FILES: list(dict.fromkeys(relative))})

    def _known_state(self, patch: Patch) -> State | None:
        """The state at `base_version`, if that is one. This also notes what others have done since."""
        given = self.request.base_version
        if not self.row or self.before is EMPTY or patch.is_note or not (given or self.seen.version):
            return None
        is_current = not self.row.edited and self.transaction.head == self.transaction.start
        current = version_of(self.vault, self.row) if is_current else ""

        def state_at(version: str) -> State | None:
            name = self.before.name if self.to.renames else self.request.name
            return self.before if version == current else state_of_version(self.vault, name, version)

        base = state_at(given) if given else None
        if given and not base:
            self.notes.append(f"{quoted(given, 60)} is no version of this project, so base_version was ignored.")
        known = base or (state_at(self.seen.version) if self.seen.version else None)
        if known and known is not self.before:
            self.notes += news_since(known, self.before, self.track, patch)
        return base

    def _with_items_reopened(self, state: State, patch: Patch) -> State:
        if not patch.reopened or not self.row:
            return state
        from gitstate.projects.reopening import reopen

        state, notes = reopen(self.vault, family_at(self.vault, self.row.path), state, patch.reopened, self.track)
        self.notes += notes
        return state

    def _was_shown(self, base: State | None, start: State, reopened: State) -> Callable[[str, str], bool]:
        """`base_version` only narrows it. What this save reopens is not left out by a plan that comes with it."""
        just_back = set(reopened.part(self.track).track.actions.without(start.part(self.track).track.actions))
        if base is None:
            return lambda track, text: self.seen.has(track, text) and text not in just_back
        part = base.part(self.track)
        in_base = {*base.held_items(), *part.track.actions, *(field.of(part) for field in PROSE)} - just_back
        return lambda track, text: self.seen.has(track, text) and text in in_base

    def _place(self) -> dict[str, str]:
        return {"machine": self.vault.settings.machine, **(self.own_folder.code() if self.own_folder else {})}

    def _finished(self, state: State, patch: Patch) -> State:
        """With what every commit of a save records."""
        if not patch.trigger and not patch.is_unattended:  # those are automatic, so they leave a project in the archive
            state = state._replace(is_archived=False)
        if self.to.place:
            state = self._with_link(state, self.to.place)
        if patch.is_note and not state.part(state.latest_track).track.last_saved and not state.has_only_notes:
            state = state.with_track(last_saved=self.before.updated)  # format 2 did not record it
        for track in state.tracks.keys() - self.start.tracks.keys():
            state = self._with_track_opened(state, track)
        state = state._replace(updated=self.moment)
        check_size(self.before, state)
        return state

    def _with_link(self, state: State, place: Place) -> State:
        """A folder that is the project's already may have new identities, but takes none from another project."""
        if self.to.links:
            self.notes.append(f"The {place.description} is now linked to {quoted(state.name)}.")
            return linked_by_saving(state, place.identities, self.moment, is_new=True)
        known, projects = links_of(state), self.vault.catalog.projects
        fresh = [
            identity
            for identity in place.identities
            if identity not in known and all(row.status == DELETED for row in projects.linked_to([identity]))
        ]
        is_new = known.keys().isdisjoint(place.identities)
        return linked_by_saving(state, fresh, self.moment, is_new=is_new) if fresh else state

    def _with_track_opened(self, state: State, track: str) -> State:
        from gitstate.text.similarity import Names

        if self.request.track and (similar := Names([MAIN_NAME, *self.start.tracks]).similar_to(track, 0.7)):
            self.notes.append(
                f"This opened the new track {quoted(track)}, whose name resembles {some(list(dict(similar)), 3)}. "
                "If you meant that one, save again there, and close this one with manage_project."
            )
        forked_at = default_tip(self.own_folder) if self.own_folder and self.own_folder.git_dir else ""
        state = state._replace(closed_tracks=without_keys(state.closed_tracks, state.closings_of(track)))
        return state.with_part(track, state.part(track).with_track(forked_at=forked_at))

    def _last_notes(self, after: State) -> list[str]:
        notes, loaded = [], self.seen.track
        if (
            loaded not in (None, self.track)
            and loaded in after.parts()
            and not self.request.track
            and not self.request.patch.is_note
        ):
            notes.append(
                f"From this folder it went to the track {quoted(track_label(self.track))}, not to "
                f"{quoted(track_label(loaded or MAIN))}, which you loaded. If that is wrong, restore ~1 and send track."
            )
        if after.rules != self.before.rules and sum(tokens(f"- {rule}\n") for rule in after.rules) > STANDARD_PAGE / 2:
            notes.append(
                f"The {counted(len(after.rules), 'rule')} outgrow half of a {STANDARD_PAGE:,}-token briefing, so some "
                "are left for its next page. Retire or shorten some."
            )
        if self.request.secrets:
            kinds = ", ".join(f"{kind} ×{count}" for kind, count in Counter(self.request.secrets).items())
            notes.append(f"Redacted: {kinds}.")
        return notes
