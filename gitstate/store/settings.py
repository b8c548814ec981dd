"""Settings: `gitstate.*` keys in the store's git config."""

import os
import re
import sys
from collections.abc import Callable
from functools import cached_property

from gitstate import disk
from gitstate.disk import with_parents
from gitstate.errors import BadInput, StoreFailure
from gitstate.store.layout import Layout

TYPE_CHECKING = False  # hooks cannot afford to import `typing`
if TYPE_CHECKING:
    from gitstate.git.config import Config


def is_on(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return text.lower() in ("true", "yes", "on", "1")


def _number(lowest: float, highest: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or not lowest <= float(text) <= highest:
            raise ValueError(f"a number from {lowest:g} to {highest:g}")
        return float(text)

    return parse


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from error
    return text


def _not_empty(text: str) -> str:
    if not text.strip():
        raise ValueError("a name or a folder")
    return text


# name: default, check, meaning
SETTINGS: dict[str, tuple[str, Callable[[str], object], str]] = {
    "threshold": ("0.7", _number(0, 1), "similarity from which a new name is blocked"),
    "namePattern": ("", _pattern, "regular expression that the whole of a new name must match"),
    "ignoreWords": ("", str, "words, separated by commas, that name similarity ignores"),
    "machine": ("", str, "this machine's name in history (default: its host name)"),
    "autoSync": ("true", is_on, "push after saves and fetch before loads, once a remote is set"),
    "fetchInterval": ("30", _number(0, 86400), "seconds after a sync before a load fetches again"),
    "timeout": ("20", _number(1, 3600), "seconds of silence after which a remote counts as unreachable"),
    "checkpointEvery": ("10", _number(0, 10000), "messages or edits before a reminder to save; 0 for no reminders"),
    "saveOnCompact": ("true", is_on, "ask a compaction for what is not saved yet, and save it"),
    "recall": ("true", is_on, "add the saved items that a prompt closely matches to it, in Claude Code"),
    "meaning": ("false", is_on, "search by meaning too; it needs the extra gitstate[meaning], and downloads a model"),
    "meaningModel": (
        "Xenova/all-MiniLM-L6-v2",
        _not_empty,
        "that model: its name on the Hugging Face hub, or a folder",
    ),
    "commitHandoff": ("false", is_on, "commit and sync the hooks' hand-off instead of keeping it on this machine"),
    "exclude": ("", str, f"folders or globs, separated by `{os.pathsep}`, where hooks and folder links do nothing"),
}
# Where there are several stores, each has its own of these. The others are the machine's, and are set in all.
OWN_SETTINGS = ("commitHandoff", "namePattern")


def setting_name(name: str) -> str:
    wanted = re.sub("[-_]", "", name.lower().removeprefix("gitstate."))
    for known in SETTINGS:
        if known.lower() == wanted:
            return known
    raise BadInput(f"There is no setting {name!r}. The settings are {', '.join(SETTINGS)}.")


def check_setting(name: str, value: str) -> None:
    try:
        SETTINGS[name][1](value)
    except ValueError as error:
        raise BadInput(f"The setting {name} must be {error}, not {value!r}. Set it with `gitstate config`.") from error


def remembered(layout: Layout, name: str, sources: list[str], compute: Callable[[], dict[str, str]]) -> dict[str, str]:
    """`compute()`, cached on disk until one of the source files changes. It spares a hook the parser's import."""
    path = f"{layout.cache}/{name}.json"
    stamps = [disk.stamp(source) for source in sources]
    cached = disk.read_cache(path)
    if cached.get("stamps") == stamps and isinstance(cached.get("values"), dict):
        return dict(cached["values"])
    values = compute()
    disk.write_cache(path, {"stamps": stamps, "values": values})
    return values


class Settings:
    """A snapshot of the store's configuration. Making one may refresh a cache file, without the lock."""

    def __init__(self, layout: Layout) -> None:
        self._git_dir, self._path = layout.git_dir, f"{layout.git_dir}/config"
        self._config: Config | None = None
        self.stamp = disk.stamp(self._path)
        self._values = remembered(layout, "settings", [self._path], self._read) if self.stamp else {}
        if unsupported := self._values.get("unsupported"):
            raise StoreFailure(f"{layout.home} uses git's {unsupported}, which gitstate cannot write safely.")

    def _read(self) -> dict[str, str]:
        from gitstate.git.config import read_config

        config = read_config(self._path)
        values = {key: value for key, value in config.items() if key.startswith("gitstate.")}
        for key, supported in (("extensions.objectformat", "sha1"), ("extensions.refstorage", "files")):
            if config.get(key, supported) != supported:
                values["unsupported"] = f"{config[key]} format"
        if "extensions.partialclone" in config or config.get("remote.origin.promisor") == "true":
            values["partial"] = "true"
        # The address itself may hold a password, so it stays out of the cache.
        return values | {"remote": "set" if config.get("remote.origin.url") else ""}

    def unchecked(self, name: str) -> str:
        return self._values.get(f"gitstate.{name.lower()}", SETTINGS[name][0])

    def text(self, name: str) -> str:
        """A wrong value, set with `git config`, must not stop saves: the default stands in, and `doctor` reports it."""
        try:
            check_setting(name, self.unchecked(name))
        except BadInput:
            return SETTINGS[name][0]
        return self.unchecked(name)

    def number(self, name: str) -> float:
        return float(self.text(name))

    def is_on(self, name: str) -> bool:
        return is_on(self.text(name))

    @property
    def has_remote(self) -> bool:
        return bool(self._values.get("remote"))

    @property
    def is_partial_clone(self) -> bool:
        return "partial" in self._values

    @property
    def syncs_itself(self) -> bool:
        return self.has_remote and self.is_on("autoSync")

    @cached_property
    def machine(self) -> str:
        from gitstate.model.redact import redact

        if sys.platform == "win32":
            host = os.environ.get("COMPUTERNAME", "")
        else:
            host = os.uname().nodename
        return redact(self.text("machine")) or host.removesuffix(".local") or "unknown"

    @property
    def author(self) -> str:
        """The user's git identity, if there is one. A config that git would refuse must not stop saves."""
        from gitstate.git.config import Config

        try:
            if self._config is None or self._config.is_outdated():
                self._config = Config(self._git_dir)
            identity = self._config.identity()
        except StoreFailure, OSError:
            identity = ""
        return identity or f"gitstate <gitstate@{re.sub(r'[^A-Za-z0-9.-]', '-', self.machine)}>"

    def excludes(self, folder: str) -> bool:
        """Whether the folder, one above it, or the repository that it is a worktree of is excluded."""
        return bool(covering([each for each in self.text("exclude").split(os.pathsep) if each], folder))


def covering(globs: list[str], folder: str) -> list[str]:
    """Those that match the folder, one above it, or the same in the repository that it is a worktree of."""
    if not globs:
        return []
    from gitstate.git.checkouts import checkout_around
    from gitstate.text.globs import glob_matches

    paths = [folder, os.path.realpath(folder)]
    if (checkout := checkout_around(folder)) and checkout.is_linked_worktree:
        paths.append(os.path.join(checkout.main, os.path.relpath(paths[1], checkout.root)))
    folders = {_with_slashes(each) for path in paths for each in with_parents(os.path.abspath(path))}
    comparable = {glob: _comparable(glob) for glob in globs}
    return [
        glob for glob, form in comparable.items() if any(form == each or glob_matches(form, each) for each in folders)
    ]


def _with_slashes(path: str) -> str:
    return os.path.normcase(path).replace(os.sep, "/")


def _comparable(glob: str) -> str:
    return _with_slashes(
        os.path.normpath(glob) if glob.startswith("**") else os.path.realpath(os.path.expanduser(glob))
    )
