"""The step of a save that completes or retires items."""

from collections.abc import Sequence

from gitstate.model.applying.edit import Edit
from gitstate.model.applying.matching import Candidates, check_fragments, no_match, several_matches
from gitstate.model.fields import Record
from gitstate.model.items import Items
from gitstate.model.limits import LONGEST_REPEATED
from gitstate.model.patch import Unmatched
from gitstate.model.removals import digest, fragment_key, removal_key
from gitstate.model.state import COMPLETED, KINDS, MAIN, RETIRED, RULES, State
from gitstate.text.paraphrase import leaves_work_out, may_be_about
from gitstate.text.wording import quoted
from gitstate.text.words import key_words

_KEPT_REMOVED_HERE = 20
_MOST_DISPUTED = 3


def _actions(state: State, track: str) -> list[str]:
    return [*state.part(track).track.actions, *state.part(track).track.backlog]


def _of_the_project(state: State, record: Record) -> list[str]:
    return [text for kind in KINDS if record in kind.records and not kind.is_of_a_track for text in kind.of(state)]


class _Removal:
    """Of the texts in one argument. A text is first looked for in the caller's track and the whole project."""

    def __init__(self, edit: Edit, record: Record) -> None:
        self._edit, self._record, self._track = edit, record, edit.caller.track
        self._present = Candidates([*_actions(edit.state, self._track), *_of_the_project(edit.state, record)])
        self._elsewhere = {
            track: Candidates(_actions(edit.state, track)) for track in edit.state.parts() if track != self._track
        }
        self._gone: list[str] = []
        self._gone_elsewhere: dict[str, list[str]] = {track: [] for track in self._elsewhere}
        self._fragments: list[str] = []

    def run(self, wanted: Sequence[str]) -> None:
        others = [text for text in wanted if not self._take_by_whole_text(text)]
        if not self._edit.patch.is_note:
            check_fragments(len(others), self._record.key)
        if others:
            groups, removed = self._groups(), self._recently_removed()
            for text in others:
                self._take_by_part(text, groups, removed)
        self._take_out()

    def _take_by_whole_text(self, text: str) -> bool:
        """Returns whether the text is dealt with."""
        state = self._edit.state
        if found := self._present.by_whole_text(text):
            self._gone += found
            return True
        if self._record.of(state.part(self._track)).among([text]):  # a repeated call
            return True
        holders = {track: found for track, each in self._elsewhere.items() if (found := each.by_whole_text(text))}
        if self._edit.patch.is_unattended:  # nobody would learn that another track has lost an action
            holders = {MAIN: holders[MAIN]} if MAIN in holders and not self._edit.had_own_work else {}
        if len(holders) == 1 or (MAIN in holders and not self._edit.had_own_work):
            track = next(iter(holders))
            self._gone_elsewhere[track] += holders[track]
            return True
        return bool(self._record.of(state).among([text]))

    def _groups(self) -> list[Candidates]:
        """What part of a text may name: the caller's own items; then the main plan, as far as it was given that.

        Not what the same save adds: "retire JWT, add 'Cookies instead of JWT'" is a usual call.
        """
        edit, before = self._edit, self._edit.before
        # To a hook, the task "Test on Windows" would otherwise resolve the issue "Tests fail on Windows".
        own = [*_actions(before, self._track), *([] if edit.patch.is_note else _of_the_project(before, self._record))]
        main_plan = before.track.actions if self._track else ()
        given = [action for action in main_plan if not edit.had_own_work or edit.caller.was_shown(MAIN, action)]
        return [Candidates(own), Candidates(given)]

    def _recently_removed(self) -> Candidates:
        parts = (self._edit.before.part(track) for track in dict.fromkeys((self._track, MAIN)))
        return Candidates(key for part in parts for key in self._record.of(part).recent)

    def _take_by_part(self, text: str, groups: list[Candidates], removed: Candidates) -> None:
        ways = [*([] if self._edit.patch.is_unattended else [Candidates.by_fragment]), Candidates.by_words]
        for group in groups:
            for way in ways:
                present, earlier = way(group, text), way(removed, text)
                # A repeated call must not take a second item, so the removed ones count too.
                is_one = len(present) == 1 and (not earlier or present[0].casefold() == text.casefold())
                is_a_completion_by_words = self._record is COMPLETED and way is Candidates.by_words
                if is_one and is_a_completion_by_words and leaves_work_out(text, present[0]):
                    self._refuse(f"{quoted(text)} is only part of {quoted(present[0])}. If all is done, send that.")
                    self._dispute(present)
                elif is_one:
                    self._take(present[0], text, is_own=group is groups[0])
                elif present:
                    self._refuse(several_matches(text, present, earlier))
                    self._dispute([] if earlier else present)
                if present or earlier:
                    return
        # A summary also lists work that was never in the plan.
        held = [*self._present.items, *self._edit.state.held_items()]
        if not self._edit.patch.is_compaction or any(
            key_words(text) <= key_words(each) or len(key_words(text) & key_words(each)) >= 2 for each in held
        ):
            self._refuse(self._why_nothing_matches(text))
            if not any(may_be_about(text, item) for item in (*removed.items, *self._gone)):  # else it is a repeat
                self._dispute([item for group in groups for item in group.items if may_be_about(text, item)])

    def _take(self, item: str, text: str, *, is_own: bool) -> None:
        edit = self._edit
        if item in edit.state.rules:
            self._refuse(f"a rule leaves only by its whole text, {quoted(item, 1000)}.")
            self._dispute([item])
            return
        (self._gone if is_own else self._gone_elsewhere[MAIN]).append(item)
        edit.removed_by_part.append(item)
        if removal_key(item) != item:
            self._fragments.append(fragment_key(text))

    def _dispute(self, items: Sequence[str]) -> None:
        """The caller may not retry, so briefings label the few items that it may have meant."""
        edit = self._edit
        if not edit.patch.is_note and len(items) <= _MOST_DISPUTED:
            # What the same save plans is still to do, and a rule is doubted only if another comes in its place.
            meant = Items(items).without(edit.plan).without(() if edit.added.get(RULES) else edit.state.rules)
            edit.state = edit.state._replace(disputed=edit.state.disputed.plus(list(map(digest, meant))))

    def _refuse(self, cause: str) -> None:
        self._edit.notes.append(Unmatched(f"Not removed: {cause}"))

    def _why_nothing_matches(self, text: str) -> str:
        state, record = self._edit.state, self._record
        if record is COMPLETED and Candidates(_of_the_project(state, RETIRED)).by_whole_text(text):
            return f"{quoted(text)} is no action or issue. Send it in {RETIRED.key} if it no longer holds."
        if any(each.by_whole_text(text) for each in self._elsewhere.values()):
            return f"{quoted(text)} is on several other tracks. Send it with the track that you mean."
        lists = ", ".join(kind.key for kind in KINDS if record in kind.records)
        elsewhere = [item for each in self._elsewhere.values() for item in each.items]
        return no_match(text, f"in {lists}", self._present.items + elsewhere)

    def _take_out(self) -> None:
        edit, track = self._edit, self._track
        gone, of_the_project = Items(self._gone), set(_of_the_project(edit.state, self._record))
        shared = [item for item in gone if item in of_the_project]
        own_actions = set(_actions(edit.state, track))
        by_track = {**self._gone_elsewhere, track: [item for item in gone if item in own_actions]}
        if self._record is COMPLETED:
            self._add_the_other_copies(by_track)
        for name, actions in by_track.items():
            self._take_from(name, actions, shared if name == MAIN else [])
        if track and shared:
            # Until the branch is merged, the other tracks' code is still as the item describes it.
            own = set(edit.part.track.added_here)
            from_before = [item for item in shared if digest(item) not in own and len(item) <= LONGEST_REPEATED]
            edit.set_track(removed_here=Items(edit.part.track.removed_here.plus(from_before)[-_KEPT_REMOVED_HERE:]))

    def _add_the_other_copies(self, by_track: dict[str, list[str]]) -> None:
        """An action that a track's first plan took from the main plan is one piece of work, wherever it is finished."""
        state, named = self._edit.state, dict(by_track)
        for name, part in state.tracks.items():
            if from_main := set(part.track.from_main):
                done = [action for each in (name, MAIN) for action in named[each] if digest(action) in from_main]
                for each in (name, MAIN):
                    held = set(_actions(state, each))
                    by_track[each] = [*by_track[each], *filter(held.__contains__, done)]

    def _take_from(self, track: str, actions: list[str], shared: list[str]) -> None:
        edit, record, part = self._edit, self._record, self._edit.state.part(track)
        if not actions and not shared:
            return
        # The same text may be both an action of the main track and an item of the project, and one record holds both.
        gone = Items([*shared, *actions])
        removals = record.of(part).plus([*gone, *self._fragments], edit.now)
        edit.state = edit.state.with_part(track, part.without_items(record, gone).with_values({record: removals}))
        edit.removed += gone


def remove(edit: Edit, record: Record, wanted: Sequence[str]) -> None:
    if wanted:
        _Removal(edit, record).run(wanted)
