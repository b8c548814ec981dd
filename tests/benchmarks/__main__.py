"""gitstate beside mcp-memory-keeper, an empty SDK server and git: python -m tests.benchmarks [SECTION...]"""

import compileall
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.harness import install_peer
from tests.benchmarks.sections import SECTIONS
from tests.support import ROOT, clean_environment

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"No section {', '.join(unknown)}. The sections are {', '.join(SECTIONS)}.")
install_peer()
compileall.compile_dir(ROOT / "gitstate", quiet=1)
for name in sys.argv[1:] or SECTIONS:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (home := Path(scratch, "home")).mkdir()
        with patch.dict(os.environ, clean_environment(home), clear=True):
            os.chdir(home)
            SECTIONS[name](Path(scratch))
            os.chdir(ROOT)
