import pytest

from tests.support import IS_THOROUGH
from tests.year.year import run_year


@pytest.mark.parametrize("seed", [1, 2] if IS_THOROUGH else [1])
def test_a_year(seed, tmp_path):
    tally = run_year(seed, tmp_path, steps=365)
    assert tally["briefings checked"] > 100 and tally["removed items resent"] > 10 and tally["reworded actions"] > 10
