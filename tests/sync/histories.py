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
KNOWLEDGE = ["technical_decisions", "rules", "facts", "open_issues"]
LISTS = [*KNOWLEDGE, "next_actions", "dropped_actions"]
TRACKS = ["main", "main", "left", "Left", "right"]
ACTIONS = {"save": 9, "remove": 4, "resend": 1, "replan": 2, "promote": 1, "close": 1}
ACTIONS |= {"rename": 2, "merge": 1, "delete": 1, "skew": 1, "sync": 8}
SKEWS = [0, 0, -7, 3600, -86400 * 3, 86400 * 400]


def _items(project):
    tracks = (project.state, *project.state.get("tracks", {}).values())
    return {item for track in tracks for key in LISTS for item in track.get(key, ())}


def _some_track(project, chance):
    return chance.choice(["main", *project.state.get("tracks", {})])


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
            [action] = chance.choices(list(ACTIONS), ACTIONS.values())
            with suppress(NotFound, BadInput):
                if action == "save":
                    items = [f"decision {step}.", f"action {step}."]
                    store.save(
                        name,
                        current_focus=str(step),
                        **{chance.choice(KNOWLEDGE): items[:1]},
                        track=chance.choice(TRACKS),
                        added_actions=items[1:],
                        force=True,
                    )
                    added.update(items)
                elif action == "remove" and (items := sorted(_items(store.load(name)))):
                    item = chance.choice(items)
                    record = "completed_actions" if item[0] == "a" and step % 2 else "retired_decisions"
                    assert item in [change.text for change in store.save(name, **{record: [item]}).changes]
                    removed.add(item)
                elif action == "resend":
                    project = store.load(name, track=_some_track(store.peek(name), chance))
                    lists = {key: getattr(project, key) for key in KNOWLEDGE}
                    store.save(name, **lists, next_actions=project.next_actions[::-1])
                elif action == "replan":
                    store.load(name, track=_some_track(store.peek(name), chance))
                    store.save(name, next_actions=[f"action {step}."])
                    added.add(f"action {step}.")
                elif action == "promote":
                    store.save(name, rules=store.load(name).technical_decisions[:1])
                elif action == "close":
                    store.close_track(name, _some_track(store.peek(name), chance))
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
