import os
import time
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from gitstate import Store
from tests.support import Server, bare, clean_environment, git
from tests.sync.remotes import PASSWORD, https_server, ssh_server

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


@pytest.fixture
def origin(tmp_path):
    return bare(tmp_path / "origin.git")


@pytest.fixture
def https(tmp_path, home, opened):
    server = opened(https_server(tmp_path))
    git(home, "config", "--global", "http.sslCAInfo", server.authority)
    return server


@pytest.fixture
def ssh(tmp_path, opened, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", opened(ssh_server(tmp_path / "ssh")))
    return tmp_path / "ssh"


@pytest.fixture(params=["path", "ssh", "https"])
def url(request, origin, home):
    if request.param == "path":
        return str(origin)
    server = request.getfixturevalue(request.param)
    if request.param == "ssh":
        return f"storage:{origin}"
    git(home, "config", "--global", "credential.helper", "store")
    (home / ".git-credentials").write_text(server.url.replace("//", f"//user:{PASSWORD}@") + "\n")
    return f"{server.url}/origin.git"


@pytest.fixture
def machine(tmp_path, new_store):
    def make(name, url=None, **options):
        store = new_store(tmp_path / name, **options)
        store.configure("machine", name)
        if url:
            store.set_remote(str(url))
        return store

    return make


@pytest.fixture
def pair(machine, origin):
    """Two machines that share the project `p`."""
    laptop = machine("laptop", origin)
    laptop.save("p", current_focus="start", technical_decisions=["d"], next_actions=["a", "b"])
    laptop.sync()
    return laptop, machine("desktop", origin)
