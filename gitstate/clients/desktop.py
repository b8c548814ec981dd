"""Claude Desktop."""

import glob
import os
import re
import sys
from contextlib import suppress

import psutil

from gitstate import disk
from gitstate.clients.config_file import ConfigFile, add_server, keep_replaced, remove_server
from gitstate.errors import BadInput

STORE_PYTHON = "this is Microsoft Store Python, whose changes to Claude Desktop's settings Windows hides from Desktop"
OTHER_PYTHON = "Install gitstate with Python from python.org or with `uv tool install`, or use the Desktop bundle."
_FILE = "claude_desktop_config.json"


def config_paths(platform: str = sys.platform) -> list[str]:
    home = os.path.expanduser("~")
    if platform == "darwin":
        return [os.path.join(home, "Library", "Application Support", "Claude", _FILE)]
    if platform != "win32":
        return [os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "Claude", _FILE)]
    classic = os.path.join(os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming"), "Claude", _FILE)
    local = os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
    packages = sorted(glob.glob(os.path.join(glob.escape(local), "Packages", "Claude_*")))
    packaged = [os.path.join(package, "LocalCache", "Roaming", "Claude", _FILE) for package in packages]
    if not os.path.exists(classic):
        return packaged or [classic]
    # An MSIX app sees the classic file until it has a copy of its own, which would hide the user's other servers.
    return [*filter(os.path.exists, packaged), classic]


def is_desktop(program: str) -> bool:
    """By its program's path. Claude Code's is `claude` too."""
    path = program.replace("\\", "/")
    on_windows = r"(?i:/(?:AnthropicClaude|WindowsApps/Claude_[^/]*)/(?:.*/)?claude\.exe)"
    return bool(re.search(rf"(?:{on_windows}|/Claude\.app/Contents/MacOS/Claude)$|(?:^|/)claude-desktop(?:/|$)", path))


def is_running() -> bool:
    """For this home folder: another user's does not touch our config."""
    variable = "USERPROFILE" if os.name == "nt" else "HOME"
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # not every process can be asked
            # Linux builds are a script, or an Electron that is given the application.
            programs = [process.exe(), *filter(os.path.isabs, process.cmdline()[:2])]
            if any(map(is_desktop, programs)) and process.environ().get(variable) == os.environ.get(variable):
                return True
    return False


def writes_are_private(platform: str = sys.platform, python: str = sys.base_prefix) -> bool:
    """Windows gives Microsoft Store Python a copy of its own of whatever it writes under AppData."""
    return platform == "win32" and "pythonsoftwarefoundation" in python.lower()


def _mark(config_path: str) -> str:
    """Beside the config, so that `doctor` can tell when Desktop has written its own copy over an install."""
    return f"{config_path}.has-gitstate"


def was_installed(config_path: str) -> bool:
    return os.path.exists(_mark(config_path))


def _check_can_change(configs: list[ConfigFile]) -> None:
    if writes_are_private():
        raise BadInput(f"Nothing was changed: {STORE_PYTHON}. {OTHER_PYTHON}")
    if any(config.is_changed for config in configs) and is_running():
        raise BadInput(
            "Claude Desktop is running, and would write its own settings over the change, so nothing was changed. "
            "Quit it fully, from its menu or its tray icon, and run this again."
        )


def install() -> list[str]:
    configs = [ConfigFile(path) for path in config_paths()]
    replaced = [add_server(config) for config in configs]
    _check_can_change(configs)
    messages = []
    for path, config, removed in zip(config_paths(), configs, replaced, strict=True):
        messages += keep_replaced(config, removed)
        messages.append(f"{'Installed' if config.save() else 'Already installed'} in {config.path}.")
        disk.replace(_mark(path), b"")
    return [*messages, "Start Claude Desktop; if it is running, quit it fully first."]


def uninstall() -> list[str]:
    configs = [ConfigFile(path) for path in config_paths()]
    for config in configs:
        remove_server(config)
    _check_can_change(configs)
    for path in config_paths():
        disk.remove(_mark(path))
    return [f"{'Removed from' if config.save() else 'Not installed in'} {config.path}." for config in configs]
