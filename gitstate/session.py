"""Who is calling, from which folder, and what they have been shown."""

import os
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from gitstate import disk
from gitstate.model.removals import DIGEST_LENGTH, digest
from gitstate.model.state import Item, State

# Called with how much of some long work is done, and how much there is.
type Progress = Callable[[int, int], None]


class Paging(NamedTuple):
    """The last first page of a briefing, which a call for a later page continues."""

    at: str | None = None  # a past version
    track: str | None = None
    extents: dict[str, int] | None = None


class Seen:
    """What a caller knows of one project: the texts that it was shown or has sent."""

    def __init__(
        self,
        texts: Iterable[str] = (),
        version: str = "",
        track: str | None = None,
        paging: Iterable[Any] = (),
        standing_saved: str = "",
    ) -> None:
        self.texts = set(texts)  # each is a digest, then the name of its track
        self.version = version  # the last that it was told of
        self.track = track  # the one that it last loaded
        self.paging = Paging(*paging)
        self.standing_saved = standing_saved  # when it last saved a summary or a plan

    def has(self, track: str, text: str) -> bool:
        return digest(text) + track in self.texts

    def add(self, items: Iterable[Item]) -> None:
        self.texts.update(digest(item.text) + item.track for item in items)

    def forget(self, tracks: Collection[str]) -> None:
        self.texts = {text for text in self.texts if text[DIGEST_LENGTH:] not in tracks}


class Session:
    """One caller, such as a command, a hook or a server's client. It belongs to no store."""

    def __init__(
        self,
        client: str,
        folder: str | None = None,
        *,
        is_person: bool = False,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        """The arguments are described at `Store`."""
        self.client = client
        self.name = ""  # Claude Code's id for it
        self.folder = folder
        self.present_folder: str | None = None  # where the caller has gone since it started in `folder`
        self.is_person = is_person
        self.progress: Progress = progress or (lambda _done, _total: None)
        self.warn = warn
        # Where there are several stores: how this caller names the projects of one, and what it must know of the rest.
        self.name_suffix = ""
        self.cautions: list[str] = []
        self._seen: dict[str, Seen] = {}
        self._shared_file: str | None = None

    def share(self, name: str, file: str) -> None:
        """Keep what is seen in a file, because Claude Code's hooks and its server are one caller in many processes."""
        self.name, self._shared_file = name, file

    def seen(self, state: State) -> Seen:
        """Under any of the project's names. After changing it, call `keep`."""
        if self._shared_file:
            self._seen = _read(self._shared_file)
        own, *former = state.name_keys
        known = [self._seen.pop(key) for key in (own, *former) if key in self._seen]
        self._seen[own] = seen = known[0] if known else Seen()
        seen.texts.update(*(other.texts for other in known[1:]))
        return seen

    def keep(self, state: State, seen: Seen) -> None:
        self._seen[state.name_keys[0]] = seen
        if self._shared_file and os.path.isdir(os.path.dirname(self._shared_file)):
            content = {
                key: [list(each.texts), each.version, each.track, each.paging, each.standing_saved]
                for key, each in self._seen.items()
            }
            disk.write_cache(self._shared_file, content)

    def forget_seen(self) -> None:
        self._seen.clear()


def _read(file: str) -> dict[str, Seen]:
    """A damaged file is a caller who has seen nothing, whose plans then take nothing away."""
    try:
        return {key: Seen(*parts) for key, parts in disk.read_cache(file).items()}
    except TypeError, ValueError:
        return {}
