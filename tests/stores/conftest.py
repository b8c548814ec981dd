from contextlib import contextmanager

import pytest

from gitstate import Store
from gitstate.stores import Stores
from gitstate.stores.managing import add_store
from tests.hooks.conftest import fire, project, work  # noqa: F401 (fixtures)
from tests.support import bare


class Machine:
    """A home folder of its own. Each call is a new caller, as each command is."""

    def __init__(self, home, monkeypatch):
        self.home, self._monkeypatch = home, monkeypatch
        home.mkdir(exist_ok=True)
        with self.stores() as stores:
            stores.default.configure("autoSync", "false")

    def sit_down(self):
        for name in ("HOME", "USERPROFILE"):
            self._monkeypatch.setenv(name, str(self.home))

    @contextmanager
    def stores(self, folder=None):
        self.sit_down()
        with Stores(folder=folder, background=False) as stores:
            yield stores.current()

    def add(self, name, url=None, *folders):
        with self.stores() as stores:
            if name == "default":
                return stores.default.set_remote(str(url))
            return add_store(stores.several().members, name, url and str(url), list(map(str, folders)))

    def save(self, name, folder=None, **arguments):
        with self.stores(folder) as stores:
            return stores.on(Store.save, name, **arguments)

    def load(self, name=None, folder=None):
        with self.stores(folder) as stores:
            return stores.on(Store.load, name)

    def move(self, name, store):
        with self.stores() as stores:
            return stores.several().move(name, store)

    def sync(self):
        with self.stores() as stores:
            assert not [each.error for each in stores.sync() if each.error]

    def names(self):
        with self.stores() as stores:
            return sorted(each.name for each in stores.projects().projects)


@pytest.fixture
def new_machine(tmp_path, monkeypatch):
    return lambda name: Machine(tmp_path / name, monkeypatch)


@pytest.fixture
def laptop(home, monkeypatch):
    return Machine(home, monkeypatch)


@pytest.fixture
def remotes(tmp_path):
    return {name: bare(tmp_path / f"{name}.git") for name in ("default", "work", "team")}
