import os
import time
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from gitstate import Store
from tests.support import Server, clean_environment

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Only the tests that download packages use this.
OUTER_ENVIRONMENT = dict(os.environ)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A scratch home with a space and Chinese in its path, and a clean environment."""
    folder = tmp_path / "my home 家"
    folder.mkdir()
    environment = clean_environment(folder)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    if hasattr(time, "tzset"):
        time.tzset()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def states(home):
    return home / ".claude_states"


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def new_store(opened):
    return lambda *arguments, **options: opened(Store(*arguments, **{"background": False} | options))


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def new_server(opened):
    return lambda **options: opened(Server(**options))


@pytest.fixture
def server(new_server):
    return new_server()
