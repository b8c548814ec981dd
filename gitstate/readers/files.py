"""Which reader a file or a folder of notes needs."""

import json
import os
import re
from typing import Any
from urllib.parse import unquote

from gitstate import disk
from gitstate.errors import BadInput
from gitstate.model.limits import LARGEST_STATE
from gitstate.model.redact import redact
from gitstate.readers.entries import Notes
from gitstate.readers.own_export import is_own_export, read_own_export
from gitstate.readers.trackers import is_known, read_records
from gitstate.text.wording import some

_MARKDOWN_ENDINGS = (".md", ".markdown", ".mdc", ".txt")
_INDEX = "MEMORY.md"
# Of a folder's files, these are read first, because they have the present focus and plan.
_FIRST = ("activecontext.md", "handoff.md", "progress.md", _INDEX.lower())
_WITHOUT_THE_PLAN = ("decisionlog.md", "systempatterns.md", "techcontext.md", "productcontext.md")
_MOST_FILES = 500


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def _text(data: bytes, source: str) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}, line {line}: the text is not UTF-8. Save it as UTF-8.") from error
    if "\0" in text:
        raise BadInput(f"{source} is not text: it holds a NUL byte.")
    return re.sub("\r\n?", "\n", text)


def _records(text: str, source: str) -> list[Any]:
    """Empty unless the first line is a JSON object and some line is a tracker's."""
    records: list[Any] = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            if not any(map(is_known, records)) and not source.endswith(".jsonl"):
                return []
            cause = "git conflict markers" if line.startswith("<<<<<<<") else "it is not one whole JSON object"
            raise BadInput(f"{source}, line {number}: {cause}. Nothing was imported.") from error
    return records if any(map(is_known, records)) else []


def _markdown(texts: dict[str, str], source: str) -> list[Notes]:
    """The texts are by path."""
    try:
        return _read_markdown(texts, source)
    except RecursionError as error:
        raise BadInput(f"{source} has lists or marks that are nested too deep. Nothing was imported.") from error


def _read_markdown(texts: dict[str, str], source: str) -> list[Notes]:
    from gitstate.readers.markdown import Reader  # only Markdown pays for its parser

    if sum(map(len, texts.values())) > LARGEST_STATE:
        raise BadInput(f"{source} has over {LARGEST_STATE:,} characters, which is more than a project holds.")
    reader, exported = Reader(), []
    for path, whole in texts.items():
        if (markers := re.search(r"(?m)^<{7} ", whole)) and "\n=======\n" in whole[markers.end() :]:
            line = whole.count("\n", 0, markers.start()) + 1
            raise BadInput(f"{path}, line {line}: git conflict markers. Nothing was imported.")
        text = redact(whole)  # before it is split, because a key or a private passage can span paragraphs
        if not is_own_export(text):
            reader.read(text, has_the_plan=os.path.basename(path).lower() not in _WITHOUT_THE_PLAN)
            continue
        for notes, added in read_own_export(text):
            (rest := Reader()).read(added)
            exported.append(notes._replace(entries=notes.entries + rest.notes.entries))
    return [*exported, reader.notes] if reader.notes.entries or not exported else exported


def _dated(found: list[Notes], paths: list[str]) -> list[Notes]:
    written = max(disk.time_in(disk.stamp(path)) for path in paths) or None
    return [notes._replace(written=notes.written or written) for notes in found]


def notes_in_bytes(data: bytes, source: str) -> list[Notes]:
    """For what has no name to go by. Empty if it is not notes."""
    text = _text(data, source)
    if re.match(r"\s*(?:\{|\[\s*[{\]\d\"])", text):
        return [read_records(records)] if (records := _records(text, source)) else []
    return _markdown({source: text}, source) if re.search(r"(?m)^(?:#{1,6} |[-*+] |\d+\. |\*\*)", text) else []


def notes_in_file(path: str, data: bytes) -> list[Notes]:
    """Empty if it is not notes. Claude Code's `MEMORY.md` is an index, and brings the files beside it that it lists."""
    if not path.lower().endswith(_MARKDOWN_ENDINGS):
        return _dated(notes_in_bytes(data, path), [path])
    text, folder = _text(data, path), os.path.dirname(path) or "."
    links = re.findall(r"\]\((?:\./)?([^():]+\.md)\)", text) if os.path.basename(path) == _INDEX else []
    listed, beside = list(dict.fromkeys(map(unquote, links))), set(disk.names_in(folder))
    others = [os.path.join(folder, name) for name in listed if name in beside and name != _INDEX]
    texts = {path: text} | {each: _text(read_bytes(each), each) for each in others}
    found = _dated(_markdown(texts, path), list(texts))
    if elsewhere := [name for name in listed if name not in beside]:
        found[0].left_out.append(f"the files that it lists and that are not beside it: {some(elsewhere)}")
    return found


def notes_in_folder(folder: str) -> list[Notes]:
    """A memory bank, Claude Code's memory folder or `.beads`. Empty if it holds no notes."""
    if os.path.isfile(issues := os.path.join(folder, "issues.jsonl")):
        return notes_in_file(issues, read_bytes(issues))
    if os.path.lexists(os.path.join(folder, ".git")):
        raise BadInput(f"{folder} is a whole repository. Name the file or the folder in it that holds the notes.")
    paths: list[str] = []
    others: list[str] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names, key=lambda name: ((*_FIRST, name.lower()).index(name.lower()), name)):
            if not name.startswith("."):
                (paths if name.lower().endswith(_MARKDOWN_ENDINGS) else others).append(os.path.join(parent, name))
        if len(paths) + len(others) > _MOST_FILES:
            raise BadInput(
                f"{folder} holds over {_MOST_FILES} files. Name the file or the folder that holds the notes."
            )
    if not paths:
        return []
    found = _dated(_markdown({path: _text(read_bytes(path), path) for path in paths}, folder), paths)
    if others:
        found[0].left_out.append(f"what is not Markdown: {some([os.path.relpath(each, folder) for each in others])}")
    return found
