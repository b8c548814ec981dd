"""How other programs start gitstate, in a way that lasts through an upgrade."""

import filecmp
import os
import re
import shutil
import sys
import sysconfig

from gitstate.store.background import own_command


def _launchers_in(folders: list[str]) -> list[str]:
    found = (shutil.which("gitstate", path=os.path.abspath(folder)) for folder in folders if folder)
    return [path for path in found if path]


def lasting_command() -> list[str]:
    """pipx, uv and Homebrew keep a link or a copy of the launcher on PATH, while Python's own path changes."""
    schemes = [sysconfig.get_default_scheme()]
    if sys.prefix == sys.base_prefix:
        schemes.insert(0, sysconfig.get_preferred_scheme("user"))
    own = _launchers_in([sysconfig.get_path("scripts", scheme) for scheme in schemes])[:1]
    if not own:
        return own_command()
    on_path = _launchers_in([os.path.dirname(sys.argv[0]), *os.get_exec_path()])
    same = [path for path in on_path if filecmp.cmp(path, own[0], shallow=False)]
    return [min([*same, *own], key=lambda path: (bool(re.search(r"\d\.\d", path)), path == own[0]))]
