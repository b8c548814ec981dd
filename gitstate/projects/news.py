"""What others have taken away or replaced since a caller last looked."""

from gitstate.errors import BadInput, BrokenState, NewerFormat, NotFound, StoreBusy
from gitstate.model.changes import changes_between
from gitstate.model.fields import Verb
from gitstate.model.patch import Patch
from gitstate.model.state import ACTIONS, FILES, FOCUS, MAIN, PROSE, SUMMARY, TRACKS_KEY, State
from gitstate.projects.versions import family_of, resolve, state_at
from gitstate.store.vault import Vault
from gitstate.text.wording import quoted, some

_WORDS = {
    Verb.DONE: "completed",
    Verb.RETIRED: "retired",
    Verb.REMOVED: "removed",
    Verb.DROPPED: "moved to the backlog",
    Verb.CLOSED: "closed the track",
}


def state_of_version(vault: Vault, name: str, version: str) -> State | None:
    """None if the project has no such version. A wrong `base_version` must not cost the caller its save."""
    try:
        family = family_of(vault, name)
        return state_at(vault, family, resolve(vault, family, version), name)
    except NotFound, BadInput, StoreBusy, BrokenState, NewerFormat:
        return None


def news_since(known: State, present: State, track: str, patch: Patch) -> list[str]:
    """A note, if there is anything to say about the whole project or the caller's track."""
    of_a_track = (ACTIONS.key, *(field.key for field in PROSE))
    replacing = [field.key for field, text in patch.prose.items() if text]  # these get a note of their own
    gone: dict[str, list[str]] = {}
    replaced = []
    for change in changes_between(known, present):
        if change.track != (track if change.field in of_a_track else MAIN) or change.field in (FILES.key, *replacing):
            continue
        if change.verb in _WORDS and (change.field != TRACKS_KEY or change.text == track):
            gone.setdefault(_WORDS[change.verb], []).append(change.text)
        elif change.verb == Verb.SET and change.was:
            replaced.append(
                f"replaced the focus with {quoted(change.text)}"
                if change.field == FOCUS.key
                else f"replaced the {SUMMARY.noun}"
            )
    clauses = [f"{words} {some(texts, 5, 100)}" for words, texts in gone.items()] + replaced
    return [f"Since your version: {'; '.join(clauses)}."] if clauses else []
