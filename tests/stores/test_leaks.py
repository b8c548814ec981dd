"""Random saves, hooks, moves and syncs over three stores and two machines. Each text names its project."""

import random
import re
from collections import defaultdict
from contextlib import suppress

import pytest

from gitstate.errors import Moved
from tests.support import IS_THOROUGH, git, work_repository

# By project: its folder, and the store that it starts in.
PROJECTS = {
    "billing": ("job", "work"),
    "ledger": ("job", "work"),
    "garden": ("own", "default"),
    "choir": ("us", "team"),
}
FOLDER_OF_STORE = {"work": "job", "team": "us"}


@pytest.mark.parametrize("seed", range(30 if IS_THOROUGH else 1))
def test_no_text_reaches_a_remote_that_it_was_not_put_in(seed, new_machine, remotes, work):
    chance, machines = random.Random(seed), [new_machine("laptop"), new_machine("desktop")]
    for machine in machines:
        for name, (parent, _) in PROJECTS.items():
            work_repository(machine.home / parent / name, f"git@example.com:{parent}/{name}.git")
        machine.add("default", remotes["default"])
        for store, parent in FOLDER_OF_STORE.items():
            machine.add(store, remotes[store], machine.home / parent)
    store_of = {name: store for name, (_, store) in PROJECTS.items()}
    # By machine and project, the stores that it may still take for the project's: it hears of a move only by a sync.
    believed = {(machine, name): {store} for machine in machines for name, store in store_of.items()}
    allowed, saved = {}, defaultdict(list)

    def sync_all():
        for each in machines * 2:
            each.sync()
        believed.update({(each, name): {store_of[name]} for each, name in believed})

    for name, (parent, _) in PROJECTS.items():
        machines[0].save(name, machines[0].home / parent / name, current_focus="start")
    sync_all()
    for step in range(60):
        machine, name, elsewhere = chance.choice(machines), *chance.sample(list(PROJECTS), 2)
        folder, other_folder = (machine.home / PROJECTS[each][0] / each for each in (name, elsewhere))
        text, action = f"{name}_{step}_", chance.choice(["save"] * 3 + ["hook"] * 3 + ["sync"] * 2 + ["move"])
        allowed[text] = believed[machine, name] | {store_of[name]}
        if action == "save":
            with suppress(Moved):
                machine.save(name, chance.choice([folder, other_folder, None]), facts=[text])
                saved[name].append(text)
        elif action == "hook":
            machine.sit_down()
            work(chance.choice([folder, other_folder]), folder / f"{text}.py")
        elif action == "sync":
            machine.sync()
        else:
            sync_all()
            store_of[name] = chance.choice([store for store in remotes if store != store_of[name]])
            machine.move(name, store_of[name])
            believed[machine, name] = {store_of[name]}
            for earlier in (each for each in allowed if each.startswith(name)):
                allowed[earlier].add(store_of[name])
    sync_all()

    for store, remote in remotes.items():
        texts = set(re.findall(r"[a-z]+_\d+_", git(remote, "log", "--all", "-p", "--cc")))
        assert not [text for text in texts if store not in allowed[text]], store
    for machine in machines:
        assert machine.names() == sorted(f"{name}@{store}".removesuffix("@default") for name, store in store_of.items())
        assert all(sorted(machine.load(name).facts) == sorted(saved[name]) for name in PROJECTS)
