"""How other programs start gitstate."""

import filecmp
import os
import re
import shutil
import sys
import sysconfig


def own_command() -> list[str]:
    """How another program starts this very gitstate, whatever its PATH and working folder."""
    return [sys.executable, "-P", "-m", "gitstate"]


def _launchers_in(folders: list[str]) -> list[str]:
    found = (shutil.which("gitstate", path=os.path.abspath(folder)) for folder in folders if folder)
    return [path for path in found if path]


def lasting_command() -> list[str]:
    """One that outlasts an upgrade: pipx, uv and Homebrew keep a launcher on PATH, while Python's path changes."""
    schemes = [sysconfig.get_default_scheme()]
    if sys.prefix == sys.base_prefix:
        schemes.insert(0, sysconfig.get_preferred_scheme("user"))
    own = _launchers_in([sysconfig.get_path("scripts", scheme) for scheme in schemes])[:1]
    if not own:
        return own_command()
    on_path = _launchers_in([os.path.dirname(sys.argv[0]), *os.get_exec_path()])
    same = [path for path in on_path if filecmp.cmp(path, own[0], shallow=False)]
    # Best is a path with no version number in it, and then one outside this Python's own folder.
    return [min([*same, *own], key=lambda path: (bool(re.search(r"\d\.\d", path)), path == own[0]))]
