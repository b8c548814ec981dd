"""What one save asks for, and who asks. `applying` says what that does to a state."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from gitstate.model.fields import Kind, Origin, Prose, Record
from gitstate.model.items import NOTHING, Items
from gitstate.model.json_values import as_items, as_text
from gitstate.model.limits import LARGEST_STATE, check_length, too_large
from gitstate.model.redact import ALL_PRIVATE, holds_secrets, redact
from gitstate.model.state import ACTIONS, BACKLOG, FOCUS, MAIN


class Patch(NamedTuple):
    """One save. Whatever is empty leaves the state as it is."""

    prose: Mapping[Prose, str] = NOTHING
    added: Mapping[Kind, Sequence[str]] = NOTHING
    plan: Sequence[str] = ()  # the whole list of actions, in place of those that the caller was shown
    removed: Mapping[Record, Sequence[str]] = NOTHING
    reopened: Sequence[str] = ()
    shelved: Sequence[str] = ()  # actions to move to the backlog, by exact text
    trigger: str = ""  # makes the save a checkpoint
    context: str = ""
    handoff: str = ""
    is_note: bool = False  # a hook noted it, and nobody asked for it or will read the reply
    is_compaction: bool = False  # a summariser wrote it. It is a save, but nobody will read the reply either

    def mapped(self, change: Callable[[str, str], str]) -> Patch:
        """The patch trimmed, with each text changed. `change` also gets the name of the text's argument."""

        def one(text: str, argument: str) -> str:
            return change(as_text(text), argument)

        def each(texts: Sequence[str], argument: str) -> Items:
            return Items(change(text, argument) for text in as_items(texts))

        return Patch(
            {field: one(text, field.key) for field, text in self.prose.items() if text},
            {kind: each(texts, kind.adding_argument) for kind, texts in self.added.items() if texts},
            each(self.plan, ACTIONS.key),
            {record: each(texts, record.key) for record, texts in self.removed.items() if texts},
            each(self.reopened, "reopen"),
            each(self.shelved, BACKLOG.key),
            one(self.trigger, "trigger"),
            one(self.context, "context"),
            one(self.handoff, "handoff"),
            self.is_note,
            self.is_compaction,
        )

    def texts(self) -> list[str]:
        lists = (self.prose.values(), *self.added.values(), self.plan, *self.removed.values())
        others = (*self.reopened, *self.shelved, self.trigger, self.context, self.handoff)
        return [text for text in chain(*lists, others) if text]

    def cleaned(self, secrets: list[str]) -> Patch:
        """The patch trimmed and redacted. Each secret's kind is added to `secrets`. Raises BadInput past a limit."""

        def checked(text: str, argument: str) -> str:
            check_length(text, argument)
            return text

        patch = self.mapped(checked)
        texts = patch.texts()
        if (size := sum(map(len, texts))) > 2 * LARGEST_STATE:
            raise too_large(size)
        if patch.trigger and patch.context:  # they are stored side by side, so `password` labels what follows it
            patch = patch._replace(context=redact(patch.context, secrets, label=patch.trigger))

        def redacted(text: str, _argument: str) -> str:
            text = redact(text, secrets)
            return "" if text == ALL_PRIVATE else text

        return patch.mapped(redacted) if holds_secrets(texts) else patch

    @property
    def is_unattended(self) -> bool:
        return self.is_note or self.is_compaction

    @property
    def sets_work(self) -> bool:
        """Whether it says what is being done, or gives the whole plan."""
        return bool(self.prose.get(FOCUS) or self.plan)

    @property
    def only_names_items(self) -> bool:
        """Whether it only removes or reopens, and so has nothing to start a project with."""
        return bool(self.texts()) and not self._replace(removed=NOTHING, reopened=()).texts()


class Caller(NamedTuple):
    """The author of a patch."""

    track: str = MAIN
    # Given a track and a text. What belongs to the whole project counts as the main track's.
    was_shown: Callable[[str, str], bool] = lambda _track, _text: False
    is_person: bool = False  # it means what it says, so sending a removed item brings that back
    place: Origin = NOTHING  # its machine, branch and commit


class Unsaved(str):
    """A note that says that part of a patch was not applied."""

    # For an addition: its text, and the present item that it resembles.
    item = twin = ""


class Unmatched(Unsaved):
    """A note that says that a text to remove or to reopen matched no single item."""
