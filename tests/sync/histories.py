"""Three machines through a random history, checked against what was acknowledged.

The long run: python -m tests.sync.histories 1000
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

from gitstate import Store
from gitstate.errors import BadInput, NotFound
from tests.support import assert_healthy, bare, clean_environment, git

NAMES = ["alpha", "Alpha", "beta", "gamma", "delta", "epsilon"]
STEPS = 45
SKEWS = [0, 0, -7, 3600, -86400 * 3, 86400 * 400]


def _items(project):
    return {*project.technical_decisions, *project.next_actions}


def run_history(seed, folder):
    chance = random.Random(seed)
    origin = bare(folder / "origin.git")
    added, removed, deleted = set(), set(), set()
    clock, skews = 1_800_000_000.0, [0, 0, 0]
    with ExitStack() as stack:
        stores = [stack.enter_context(Store(folder / str(number), background=False)) for number in range(3)]
        stack.enter_context(patch.object(time, "time", lambda: clock + skews[number]))
        for step in range(STEPS):
            number, clock = chance.randrange(3), clock + chance.choice([0, 0.01, 5])
            store, name, other = stores[number], chance.choice(NAMES), chance.choice(NAMES)
            action = chance.choices(
                ["save", "remove", "resend", "rename", "merge", "delete", "skew", "sync"], [8, 4, 1, 2, 1, 1, 1, 7]
            )[0]
            with suppress(NotFound, BadInput):
                if action == "save":
                    items = [f"decision {step}.", f"action {step}."]
                    store.save(
                        name,
                        current_focus=str(step),
                        technical_decisions=items[:1],
                        added_actions=items[1:],
                        force=True,
                    )
                    added.update(items)
                elif action == "remove" and (items := sorted(_items(store.load(name)))):
                    item = chance.choice(items)
                    store.save(name, **{"completed_actions" if item[0] == "a" else "retired_decisions": [item]})
                    removed.add(item)
                elif action == "resend":
                    project = store.load(name)
                    store.save(
                        name, technical_decisions=project.technical_decisions, next_actions=project.next_actions[::-1]
                    )
                elif action in ("rename", "merge"):
                    getattr(store, action)(name, other)
                elif action == "delete":
                    deleted |= _items(store.load(name))
                    store.delete(name)
                elif action == "skew":
                    skews[number] = chance.choice(SKEWS)
                elif action == "sync":
                    store.sync() if store.status().remote else store.set_remote(str(origin))
        for number in (0, 1, 2, 0, 1):
            stores[number].set_remote(str(origin))
        head = git(origin, "rev-parse", "main")
        for store in stores:
            store.sync()
            assert git(store.home, "rev-parse", "HEAD") == head, "a further sync made a commit"
        present = [item for each in store.projects().projects for item in _items(store.load(each.name))]
        assert added, "every save was refused"
        assert not added - removed - deleted - set(present), f"lost {added - removed - deleted - set(present)}"
        assert not removed.intersection(present), f"came back: {removed.intersection(present)}"
        assert len(present) == len(set(present)), "an item is in two projects"
        assert_healthy(store.home)


def _run_alone(seed):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, clean_environment(folder), clear=True):
        try:
            run_history(seed, Path(folder))
        except Exception as error:
            return f"seed {seed}: {error!r}"


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        failures = list(filter(None, pool.map(_run_alone, range(int(sys.argv[1])))))
    print(*failures, f"{int(sys.argv[1]) - len(failures)} passed, {len(failures)} failed", sep="\n")
    sys.exit(bool(failures))
