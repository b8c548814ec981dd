"""Installing packages as users do."""

import os
import subprocess
import sys

from uv import find_uv_bin

from tests.conftest import OUTER_ENVIRONMENT
from tests.support import ROOT


def download_environment():
    """The scratch home, with what it takes to reach the package index."""
    prefixes = ("UV_", "SSL_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    outer = {name: value for name, value in OUTER_ENVIRONMENT.items() if name.upper().startswith(prefixes)}
    return os.environ | outer | {"UV_CACHE_DIR": str(ROOT / ".cache/uv"), "UV_PYTHON": sys.executable}


def uv(*arguments):
    run = subprocess.run(
        [find_uv_bin(), *map(str, arguments)], env=download_environment(), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
