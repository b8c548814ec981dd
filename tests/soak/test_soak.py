import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="finds its processes in /proc")
def test_a_short_soak(tmp_path):
    from tests.soak.soak import soak

    assert soak(tmp_path, kills=25, seed=1)["acknowledged additions"]
