"""gitstate beside mcp-memory-keeper, an empty SDK server and git: python -m tests.benchmarks [SECTION...]"""

import compileall
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.disk import disk
from tests.benchmarks.growth import growth
from tests.benchmarks.harness import install_peer
from tests.benchmarks.history import history
from tests.benchmarks.long_work import long_work
from tests.benchmarks.processes import processes, resuming
from tests.benchmarks.repositories import repositories
from tests.benchmarks.searching import searching
from tests.benchmarks.stores import stores
from tests.benchmarks.sync import sync
from tests.benchmarks.tools import tools
from tests.support import HUB_VARIABLES, ROOT, clean_environment

# Each gets a scratch folder of its own.
SECTIONS = {
    section.__name__: section
    for section in (tools, resuming, processes, repositories, searching, stores, disk, sync, growth, history, long_work)
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. The sections are {', '.join(SECTIONS)}.")
install_peer()
compileall.compile_dir(ROOT / "gitstate", quiet=1)
for name in sys.argv[1:] or SECTIONS:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (home := Path(scratch, "home")).mkdir()
        with patch.dict(os.environ, clean_environment(home) | HUB_VARIABLES, clear=True):
            os.chdir(home)
            SECTIONS[name](Path(scratch))
            os.chdir(ROOT)
