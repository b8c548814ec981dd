import shutil

import pytest

from tests.support import ROOT

NODE = ROOT / "tests/node"


@pytest.fixture
def node():
    if not shutil.which("node") or not (NODE / "node_modules").is_dir():
        pytest.skip("the npm clients are not installed (run `npm install` in tests/node)")
    return shutil.which("node")
