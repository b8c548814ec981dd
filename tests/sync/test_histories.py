import pytest

from tests.sync.histories import run_history


@pytest.mark.parametrize("seed", [*range(15), 118, 836])
def test_three_machines_converge(seed, tmp_path):
    run_history(seed, tmp_path)
