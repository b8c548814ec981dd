"""git's configuration, read as git reads it: the system's, the user's and the repository's files, with includes.

dulwich's parser refuses files that git accepts, and skips conditional includes in the user's files.
"""

import os
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gitstate import disk
from gitstate.errors import StoreFailure
from gitstate.git.refs import head_ref
from gitstate.text.globs import glob_matches

if TYPE_CHECKING:
    from gitstate.git.lockfile import LockFile

_SYNTAX = r"""(?x)
    \s+ | [#;].*
    | \[ (?P<section>[A-Za-z0-9.-]+) (?:[ \t]+ "(?P<subsection>(?:[^"\\\n]|\\.)*)")? \]
    | (?P<name>[A-Za-z][A-Za-z0-9-]*) [ \t]*
      (?: = (?P<value>(?:[^"\\#;\n] | \\\r?\n | \\. | "(?:[^"\\\n] | \\\r?\n | \\.)*")*) | (?=\r?\n|\Z) )
"""
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": "", "\r\n": ""}
_DEEPEST_INCLUDE = 10


class _Entry(NamedTuple):
    key: str  # dotted, with the section and the name in lower case
    value: str
    start: int
    end: int


def _unquoted(raw: str) -> str:
    value, spaces, is_quoted = "", "", False
    for piece in re.findall(r"\\\r\n|\\.|.", raw, re.DOTALL):
        if piece.isspace() and piece.isascii() and not is_quoted:
            spaces += " " if value else ""
            continue
        value, spaces = value + spaces, ""
        if piece == '"':
            is_quoted = not is_quoted
        else:
            value += _ESCAPES.get(piece[1:], piece[1:]) if piece[0] == "\\" else piece
    return value


def _text_of(path: str) -> str:
    return (disk.read(path) or b"").decode("utf-8-sig", errors="surrogateescape")


def _entries(text: str, path: str) -> Iterator[_Entry]:
    section, position, syntax = "", 0, re.compile(_SYNTAX)
    while position < len(text):
        if not (found := syntax.match(text, position)):
            line = text.count("\n", 0, position) + 1
            raise StoreFailure(f"Line {line} of {path} is not valid git config. Correct it in an editor.")
        position = found.end()
        if found["section"]:
            section = found["section"].lower() + "."
            if found["subsection"] is not None:
                section += re.sub(r"\\(.)", r"\1", found["subsection"]) + "."
        elif found["name"]:
            value = "true" if found["value"] is None else _unquoted(found["value"])
            yield _Entry(section + found["name"].lower(), value, *found.span())


def read_config(path: str) -> dict[str, str]:
    """One file's values by dotted key, with section and name in lower case."""
    return {entry.key: entry.value for entry in _entries(_text_of(path), path)}


def values_in(path: str, key: str) -> list[str]:
    return [entry.value for entry in _entries(_text_of(path), path) if entry.key == key]


def write_config(path: str, values: dict[str, str | None], lock: LockFile) -> None:
    """Set dotted keys, or remove those whose value is None. The rest of the file stays as it was written."""
    with lock:
        text = _text_of(path)
        for key, value in values.items():
            text = _with_value(text, path, key, value)
        lock.replace(text.encode(errors="surrogateescape"))


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _with_value(text: str, path: str, key: str, value: str | None) -> str:
    group, _, name = key.rpartition(".")
    for entry in reversed(list(_entries(text, path))):
        if entry.key == f"{group}.{name.lower()}":
            before, after = text[: entry.start].rstrip(" \t"), text[entry.end :]
            text = before + (after.removeprefix("\n") if before.endswith("\n") else after)
    if value is None:
        return text
    section, _, subsection = group.partition(".")
    header = f'[{section} "{_escaped(subsection)}"]\n' if subsection else f"[{section}]\n"
    line = f'\t{name} = "{_escaped(value)}"\n'
    if neighbours := [entry for entry in _entries(text, path) if entry.key.rpartition(".")[0] == group]:
        end = neighbours[-1].end
        return f"{text[:end]}\n{line.rstrip()}{text[end:]}"
    return text + ("" if text.endswith(header) else f"\n{header}") + line


def _shared_files() -> list[str]:
    """The system's and the user's files, weakest first."""
    variables, files = os.environ, []
    if not is_true(variables.get("GIT_CONFIG_NOSYSTEM", "")):
        if "GIT_CONFIG_SYSTEM" in variables:
            files.append(variables["GIT_CONFIG_SYSTEM"])
        elif sys.platform == "win32":
            from dulwich.config import get_win_system_paths

            files += get_win_system_paths()
        else:
            files.append("/etc/gitconfig")
    if "GIT_CONFIG_GLOBAL" in variables:
        return [*files, variables["GIT_CONFIG_GLOBAL"]]
    home = variables.get("HOME") or os.path.expanduser("~")  # git prefers HOME on Windows too
    return [*files, f"{variables.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config", f"{home}/.gitconfig"]


def is_true(value: str) -> bool:
    return value.lower() not in ("", "0", "false", "no", "off")


class Config:
    """All that applies to one repository. Raises StoreFailure where git would refuse a file too."""

    def __init__(self, git_dir: str, new_remote: str | None = None) -> None:
        """`new_remote` is an address that is about to replace the remote's, for the includes that depend on that."""
        self.git_dir, self._new_remote = git_dir, new_remote
        self.values: list[tuple[str, str]] = []  # weakest first
        self._stamps: dict[str, str] = {}
        for path in (*_shared_files(), f"{git_dir}/config"):
            self._read(path, 0)
        count = os.environ.get("GIT_CONFIG_COUNT", "")
        for number in range(int(count) if count.isdecimal() else 0):
            key = os.environ.get(f"GIT_CONFIG_KEY_{number}", "")
            key = re.sub(r"^[^.]*|[^.]*$", lambda part: part[0].lower(), key)
            self.values.append((key, os.environ.get(f"GIT_CONFIG_VALUE_{number}", "")))

    def _read(self, path: str, depth: int) -> None:
        if depth > _DEEPEST_INCLUDE:
            raise StoreFailure(f"The git config {path} includes itself. Correct it in an editor.")
        self._stamps[path] = _stamp_through_links(path)
        try:
            text = _text_of(path)
        except PermissionError:  # git passes over it too
            return
        for key, value, _, _ in _entries(text, path):
            self.values.append((key, value))
            condition = re.fullmatch(r"include(?:if\.(.*))?\.path", key)
            if condition and (condition[1] is None or self._holds(condition[1], path)):
                self._read(os.path.join(os.path.dirname(path), os.path.expanduser(value)), depth + 1)

    def _holds(self, condition: str, including_file: str) -> bool:
        kind, _, glob = condition.partition(":")
        glob += "**" if glob.endswith("/") else ""
        if kind == "onbranch":
            return glob_matches(glob, head_ref(self.git_dir).removeprefix("refs/heads/"))
        if kind == "hasconfig" and glob.startswith("remote.*.url:"):
            own = read_config(f"{self.git_dir}/config")
            urls = [url for key, url in own.items() if re.fullmatch(r"remote\..*\.url", key)]
            urls = [self._new_remote] if self._new_remote else urls
            return any(glob_matches(glob.partition(":")[2], url) for url in urls)
        if kind not in ("gitdir", "gitdir/i"):
            return False
        if glob.startswith("./"):
            glob = os.path.dirname(os.path.realpath(including_file)) + glob[1:]
        glob = os.path.expanduser(glob)
        glob = (glob if os.path.isabs(glob) else f"**/{glob}").replace(os.sep, "/")
        flags = re.IGNORECASE if kind == "gitdir/i" else 0
        folders = (self.git_dir, os.path.realpath(self.git_dir))
        return any(glob_matches(glob, folder.replace(os.sep, "/"), flags) for folder in folders)

    def is_outdated(self) -> bool:
        return any(_stamp_through_links(path) != stamp for path, stamp in self._stamps.items())

    def all(self, key: str) -> list[str]:
        return [value for each, value in self.values if each == key]

    def get(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def identity(self) -> str:
        """`Name <email>` as git would sign a commit; empty if git has not been told."""
        name, email = (
            re.sub("[<>\n\0]", "", self._of_the_author(part)).strip().encode(errors="replace").decode()
            for part in ("name", "email")
        )
        email = email or os.environ.get("EMAIL", "")
        return f"{name} <{email}>" if name and email else ""

    def _of_the_author(self, part: str) -> str:
        variable = os.environ.get(f"GIT_AUTHOR_{part.upper()}")
        return variable or self.get(f"author.{part}") or self.get(f"user.{part}") or ""

    def rewritten(self, url: str, rule: str = "insteadof") -> str:
        """An address after the longest `url.*.insteadOf` that matches it."""
        rules = [
            (prefix, key.removeprefix("url.").removesuffix(f".{rule}"))
            for key, prefix in self.values
            if key.startswith("url.") and key.endswith(f".{rule}") and url.startswith(prefix)
        ]
        prefix, replacement = max(rules, key=lambda rule: len(rule[0]), default=("", ""))
        return replacement + url.removeprefix(prefix)


def _stamp_through_links(path: str) -> str:
    """A file of dotfiles is often a link, whose own stamp does not change."""
    return disk.stamp(os.path.realpath(path) if os.path.islink(path) else path)
