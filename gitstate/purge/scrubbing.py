"""Taking a text out of one file, path, message or ref. Only the user's text changes, never the format's."""

import json
import re
from collections.abc import Callable
from typing import Any

from gitstate.errors import BrokenState
from gitstate.model import fields
from gitstate.model.checkpoints import CHECKPOINT_TRIGGERS
from gitstate.model.json_values import dump_json
from gitstate.model.names import folder_for, name_for
from gitstate.model.removals import digest, removal_key
from gitstate.model.state import ADDED_ON, BACKLOG, FIELDS, FROM_CLOSED_TRACKS, KINDS, NOUNS, RECORDS, TRACKS_KEY
from gitstate.model.state_file import map_user_text
from gitstate.model.triggers import Trigger
from gitstate.projects.versions import tag_ref
from gitstate.store.layout import deleted_path, folder_of, is_deleted_path, state_path
from gitstate.store.purges import MARKER
from gitstate.text.spelling import canonical
from gitstate.text.wording import one_line

_SHORTEST_FRAGMENT = 4
_LONGEST_SUBJECT = 400
_MOST_EXAMPLES = 10
_MOST_SOUGHT_ONE_BY_ONE = 20
_DIGEST = re.compile(rb"sha256:[0-9a-f]+|[0-9a-f]{12}")

_NOUN = f"(?:{'|'.join([NOUNS[BACKLOG.key], *(kind.noun for kind in KINDS)])})"
_WHOLE_PARTS = (
    rf"\+?[\d,]+ {_NOUN}s?(?: (?:done|retired|dropped|removed|moved))?|{_NOUN}s reordered"
    r"|focus cleared|new summary|conflict settled|deleted|brought back|(?:un)?archived|saved|imported|edited by hand"
    r"|restored [0-9a-f]{10}|recovered from earlier backups|back to the last good version"
    r"|moved to another store|moved from another store|handed over"
)
_OPENINGS = (
    "focus on |renamed from |merged with |linked to the folder |unlinked from the folder |(?:opened|closed|on) track "
    rf"|checkpoint, (?:(?:{'|'.join(CHECKPOINT_TRIGGERS)})\b:? ?)?"
)
# What gitstate itself writes in a commit's message.
_OWN_WORDS = re.compile(
    r"\A(?:Purge|Merge the remote's saves|Put right what the remote held|Stop tracking adopted files)$"
    rf"|(?<=[:,] )(?:(?:{_WHOLE_PARTS})(?=, |$)|{_OPENINGS})"
    rf"|^Trigger: (?:(?:{'|'.join([*CHECKPOINT_TRIGGERS, *Trigger])})$)?|^Client: .*|^Machine: .*",
    re.MULTILINE,
)
_OWN_TRAILERS = re.compile(r"\n\nTrigger: .*\nClient: .*\nMachine: .*\n*\Z")
_LINES_OF_DIGESTS = [field.key for field in FIELDS if field.shape in (fields.DIGESTS, fields.MARKS)]
_NAMED_REF = re.compile(r"(refs/(?:tags|heads|remotes/[^/]+)/)(.*)")


def _without_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsing would hide the first value of a key that is there twice, so such a file is treated as plain text."""
    if len(content := dict(pairs)) < len(pairs):
        raise ValueError("a key is there twice")
    return content


def has_digests(data: bytes) -> bool:
    """Whether a file has a record of removals that names an item by its hash."""
    return b'"older_' in data or b"sha256:" in data


class Scrubber:
    """It learns as it goes: which digests stand for the text, and which projects had it in their names."""

    def __init__(self, needle: str) -> None:
        self.needle = needle
        self.examples: dict[str, None] = {}  # of texts as they will be
        self._digests: dict[str, str] = {}
        self._tag_folders: dict[str, str] = {}
        self._spellings = [json.dumps(needle)[1:-1], json.dumps(needle, ensure_ascii=False)[1:-1], needle]
        self._encoded_spellings = {form.encode() for form in self._spellings}

    def text(self, text: str, _label: str = "") -> str:
        if self.needle not in text:
            return text
        scrubbed = text.replace(self.needle, MARKER)
        if len(self.examples) < _MOST_EXAMPLES:
            self.examples[one_line(scrubbed[max(0, scrubbed.index(MARKER) - 40) :], 100)] = None
        # Its marks and the record of its removal may hold a hash of it. The marks need that of the exact spelling.
        for old, new in ((canonical(text), canonical(scrubbed)), (text, scrubbed)):
            self._digests[digest(old)] = digest(new)
            if removal_key(old) != old:
                self._digests[removal_key(old)] = removal_key(new)
        return scrubbed

    def _with_new_digests(self, content: Any) -> Any:
        if not isinstance(content, dict) or not self._digests:
            return content
        content = dict(content)
        for record in RECORDS:
            if isinstance(recent := content.get(record.key), dict):
                content[record.key] = {self._digests.get(key, key): when for key, when in recent.items()}
        for key in _LINES_OF_DIGESTS:
            if isinstance(lines := content.get(key), list):
                content[key] = list(map(self._line_with_new_digests, lines))
        for key in (ADDED_ON.key, FROM_CLOSED_TRACKS.key):
            if isinstance(lines := content.get(key), dict):
                content[key] = {label: self._line_with_new_digests(line) for label, line in lines.items()}
        if isinstance(tracks := content.get(TRACKS_KEY), dict):
            content[TRACKS_KEY] = {name: self._with_new_digests(track) for name, track in tracks.items()}
        return content

    def _line_with_new_digests(self, line: Any) -> Any:
        if not isinstance(line, str) or self._digests.keys().isdisjoint(digests := line.split(" ")):
            return line
        return " ".join(self._digests.get(each, each) for each in digests)

    def might_hold_the_text(self, data: bytes) -> bool:
        """Most files are passed over without being parsed. Escapes and UTF-16 can spell the text in other ways."""
        if b"\0" in data or any(map(data.__contains__, self._encoded_spellings)):
            return True
        return b"\\" in data and (b"\\u" in data or b"\\/" in data)

    def might_hold_a_digest(self, data: bytes) -> bool:
        """Of those learnt so far."""
        if not self._digests or not has_digests(data):
            return False
        if len(self._digests) > _MOST_SOUGHT_ONE_BY_ONE:
            return any(each.decode() in self._digests for each in _DIGEST.findall(data))
        return any(each.encode() in data for each in self._digests)

    def file(self, data: bytes, write: Callable[[Any], bytes] = dump_json) -> bytes:
        if not self.might_hold_the_text(data) and not self.might_hold_a_digest(data):
            return data
        try:
            content = json.loads(data, object_pairs_hook=_without_duplicate_keys)
            scrubbed = self._with_new_digests(map_user_text(content, self.text))
        except ValueError, RecursionError, BrokenState:
            return self.plain_file(data)
        return data if scrubbed == content else write(scrubbed)

    def changes(self, data: bytes) -> bool:
        """Whether `file` would, without the time that writing it takes."""
        return self.file(data, write=lambda _: b"") != data

    def plain_file(self, data: bytes) -> bytes:
        for form in self._spellings:
            for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                data = data.replace(form.encode(encoding), MARKER.encode(encoding))
        return data

    def folder(self, folder: str) -> str:
        name = name_for(folder, "")
        if (scrubbed := self.text(name)) == name:
            return folder
        self._tag_folders[tag_ref(name, "")] = tag_ref(scrubbed, "")
        return folder_for(scrubbed)

    def path(self, path: str) -> str:
        if folder := folder_of(path):
            return (deleted_path if is_deleted_path(path) else state_path)(self.folder(folder))
        return path if path.startswith(".gitstate/") else self.text(path)

    def ref(self, ref: str) -> str:
        """A project's tags follow its new name. A ref's name cannot hold brackets."""
        if not (found := _NAMED_REF.fullmatch(ref)) or found[2] in ("main", "master", "HEAD"):
            return ref
        head, name = found.groups()
        if head == "refs/tags/" and "/" in name:
            folder, _, name = name.partition("/")
            head = self._tag_folders.get(f"{head}{folder}/", f"{head}{folder}/")
        return head + name.replace(self.needle, MARKER.strip("[]"))

    def message(self, message: str, *, holds_content: bool) -> str:
        """`holds_content` says whether the commit's files have the text."""
        forms = [re.escape(self.needle)]
        if holds_content:
            # Subjects hold text squeezed onto one line and cut short, so the start of the text counts too.
            squeezed = " ".join(self.needle.split())
            starts = (
                squeezed[:length] for length in range(min(len(squeezed), _LONGEST_SUBJECT), _SHORTEST_FRAGMENT - 1, -1)
            )
            forms += [re.escape(squeezed), *(f"{re.escape(start)}(?=…)" for start in starts if f"{start}…" in message)]
        elif self.needle not in message:
            return message
        own = [found.span() for found in _OWN_WORDS.finditer(message)] if _OWN_TRAILERS.search(message) else []

        def replacement(found: re.Match[str]) -> str:
            return found[0] if any(start <= found.start() and found.end() <= end for start, end in own) else MARKER

        return re.sub("|".join(forms), replacement, message)
