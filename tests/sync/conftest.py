import pytest

from tests.support import bare, git
from tests.sync.remotes import PASSWORD, https_server, ssh_server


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


def converge(*stores):
    for store in (*stores, *stores[:-1]):
        store.sync()
    assert len({git(store.home, "rev-parse", "HEAD") for store in stores}) == 1
