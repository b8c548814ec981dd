"""Claude Desktop."""

import glob
import os
import sys

from gitstate.clients.config_file import ConfigFile, add_server, remove_server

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


def install() -> list[str]:
    configs = [ConfigFile(path) for path in config_paths()]
    messages = [message for config in configs for message in add_server(config)]
    messages += [f"{'Installed' if config.save() else 'Already installed'} in {config.path}." for config in configs]
    return [*messages, "Quit Claude Desktop fully and start it again."]


def uninstall() -> list[str]:
    configs = [ConfigFile(path) for path in config_paths()]
    for config in configs:
        remove_server(config)
    return [f"{'Removed from' if config.save() else 'Not installed in'} {config.path}." for config in configs]
