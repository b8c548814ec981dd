"""Three machines under everything at once, with kills at random moments. What was acknowledged is the oracle.

The long run: python -m tests.soak.soak 1000 [SEED]
"""

import fcntl
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from gitstate import Store
from tests.support import (
    GITSTATE,
    Server,
    assert_healthy,
    bare,
    clean_environment,
    commit_count,
    eventually,
    git,
    work_repository,
)

PROJECTS = ["alpha", "beta", "gamma"]
TRACKS = ["main", "left", "right"]
KINDS = ["technical_decisions", "rules", "facts", "open_issues", "next_actions"]
# The hooks' files are spread over projects of their own, to stay under the cap of 200 paths.
FILES_A_FOLDER = 150


class Oracle:
    def __init__(self):
        self.added, self.removed, self.maybe_removed = set(), set(), set()
        self.tally, self.errors = Counter(), []
        self._numbers = count()

    def new_item(self):
        return f"item-{next(self._numbers)}-"


def gitstate_processes(homes):
    """By id, the command lines of the servers, hooks, commands and workers of these stores."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_bytes().split(b"\0")
            if b"gitstate" in command and any(
                f"GITSTATE_HOME={home}\0".encode() in (process / "environ").read_bytes() for home in homes
            ):
                found[int(process.name)] = command
    return found


class Machine:
    def __init__(self, folder, origin, oracle, done):
        self.folder, self.home, self.oracle, self.done = folder, folder / "store", oracle, done
        self.variables = {"GITSTATE_HOME": str(self.home), "HOME": str(folder)}
        self.serving = set()
        with Store(self.home, background=False) as store:
            store.configure("fetchInterval", "2")
            store.set_remote(str(origin))

    def run(self, *arguments, text=""):
        run = subprocess.run(
            [*GITSTATE, *arguments], input=text, env=os.environ | self.variables, capture_output=True, text=True
        )
        assert run.returncode in (0, -9) or self.is_fair_refusal(run.stderr), run.stderr
        return run.returncode == 0

    def is_fair_refusal(self, message):
        self.oracle.tally["refusals"] += 1
        return "git is working in the store" in message

    def serve(self, chance):
        mine = []
        while not self.done.is_set():
            with suppress(BrokenPipeError, json.JSONDecodeError), Server(env=self.variables) as server:
                self.serving.add(server.process.pid)
                while not self.done.wait(chance.uniform(0, 0.15)):
                    self._one_call(server, chance, mine)

    def _one_call(self, server, chance, mine):
        name, item, oracle = chance.choice(PROJECTS), self.oracle.new_item(), self.oracle
        if chance.random() < 0.1:
            server.call("list_active_projects")
            server.request("tools/call", {"name": "load_project_state", "arguments": {"project_name": name}})
            return
        arguments = {chance.choice(KINDS): [item], "current_focus": item, "track": chance.choice(TRACKS)}
        if is_removal := mine and chance.random() < 0.4:
            name, track, item = mine.pop(chance.randrange(len(mine)))
            arguments = {"retired_decisions": [item], "track": track}
            oracle.maybe_removed.add(item)
        result = server.request(
            "tools/call", {"name": "save_project_state", "arguments": arguments | {"project_name": name}}
        )
        text = result["content"][0]["text"]
        if result["isError"]:
            assert self.is_fair_refusal(text), text
        elif is_removal:
            assert "Retired:" in text, f"{item} was not there to retire: {text}"
            oracle.removed.add(item)
        else:
            oracle.added.add(item)
            mine.append((name, arguments["track"], item))

    def command_line(self, chance):
        while not self.done.wait(chance.uniform(0, 1)):
            name, track, item = chance.choice(PROJECTS), chance.choice(TRACKS), self.oracle.new_item()
            if self.run("save", name, "--track", track, chance.choice(["--next", "--rule", "--issue"]), item):
                self.oracle.added.add(item)
                self.oracle.tally["command-line saves"] += 1

    def hook(self, event, project, **fields):
        return self.run(
            "hook", text=json.dumps({"hook_event_name": event, "cwd": str(project), "session_id": "s"} | fields)
        )

    def hooks(self, chance):
        for number in count():
            if not number % FILES_A_FOLDER:
                project = work_repository(self.folder / f"code-{self.folder.name}-{number}")
            item = self.oracle.new_item()
            if self.hook("PostToolUse", project, tool_name="Write", tool_input={"file_path": str(project / item)}):
                self.oracle.added.add(item)
                self.oracle.tally["edits noted by hooks"] += 1
            self.hook(chance.choice(["Stop", "Stop", "SessionStart"]), project)
            if self.done.wait(chance.uniform(0, 1)):
                return

    def user(self, chance):
        while not self.done.wait(chance.uniform(0, 2)):
            action = chance.choice(["gc", "commit", "hand edit", "hand edit"])
            self.oracle.tally[action] += 1
            if action == "gc":
                git(self.home, "gc", "-q", check=False)
            elif action == "commit":
                git(self.home, "commit", "-qam", "By hand", "--allow-empty", check=False)
            elif (path := self.home / chance.choice(PROJECTS) / "current_state.json").exists():
                self._edit(path)

    def _edit(self, path):
        state, item = json.loads(path.read_bytes()), self.oracle.new_item()
        state["technical_decisions"].append(item)
        time.sleep(0.05)  # saves land while the editor is open
        (draft := self.folder / "draft").write_text(json.dumps(state))
        # No program can keep an editor's write that falls between its last look at a file and its rename over it.
        with open(self.home / ".git/gitstate/lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            is_own_edit_pending = git(self.home, "diff", "--name-only", "HEAD", "--", path, check=False)
            if not is_own_edit_pending:
                draft.replace(path)
                self.oracle.added.add(item)


def soak(folder, kills, seed):
    oracle, done, chance = Oracle(), threading.Event(), random.Random(seed)
    origin, away = bare(folder / "origin.git"), folder / "away.git"
    machines = [Machine(folder / name, origin, oracle, done) for name in "abc"]
    homes = [machine.home for machine in machines]

    def guarded(job, own_seed):
        try:
            job(random.Random(own_seed))
        except BaseException as error:
            oracle.errors.append(error)
            done.set()

    def flicker(chance):
        while not done.wait(chance.uniform(1, 10)):
            origin.rename(away)
            oracle.tally["outages"] += 1
            done.wait(chance.uniform(0, 3))
            shutil.rmtree(origin, ignore_errors=True)  # what a push under way recreated at the old path
            away.rename(origin)

    jobs = [job for each in machines for job in (each.serve, each.serve, each.command_line, each.hooks, each.user)]
    threads = [threading.Thread(target=guarded, args=[job, chance.random()]) for job in (*jobs, flicker)]
    for thread in threads:
        thread.start()
    while oracle.tally["kills"] < kills and not done.wait(chance.uniform(0, 0.3)):
        serving = set().union(*(machine.serving for machine in machines))
        victims = {
            pid: command
            for pid, command in gitstate_processes(homes).items()
            if b"serve" not in command or pid in serving
        }
        # Half the kills wait for a process that holds a store's lock, where a kill can do most harm.
        writers = [int(pid) for pid in re.findall(r"FLOCK +\w+ +WRITE +(\d+)", Path("/proc/locks").read_text())]
        if chosen := [pid for pid in victims if pid in writers or oracle.tally["kills"] % 2]:
            with suppress(ProcessLookupError):
                os.kill(pid := chance.choice(chosen), 9)
                oracle.tally["kills"] += 1
                oracle.tally[f"kills of {victims[pid][victims[pid].index(b'gitstate') + 1].decode()}"] += 1
    done.set()
    for thread in threads:
        thread.join()
    if oracle.errors:
        raise oracle.errors[0]
    return _check(machines, origin, oracle)


def _check(machines, origin, oracle):
    for machine in machines:
        machine.hook("SessionStart", machine.folder)
    for machine in (*machines, *machines):
        assert machine.run("sync")
    eventually(lambda: not gitstate_processes([machine.home for machine in machines]), 120)
    assert {git(machine.home, "rev-parse", "HEAD") for machine in machines} == {git(origin, "rev-parse", "main")}
    git(origin, "fsck", "--strict")
    for machine in machines:
        assert_healthy(machine.home)
        states = [json.loads(path.read_bytes()) for path in machine.home.glob("*/current_state.json")]
        present = {
            item
            for state in states
            for track in (state, *state.get("tracks", {}).values())
            for key in (*KINDS, "dropped_actions", "files_modified")
            for item in track.get(key, ())
        }
        assert not oracle.added - oracle.maybe_removed - present, (
            f"lost: {oracle.added - oracle.maybe_removed - present}"
        )
        assert not oracle.removed & present, f"came back: {oracle.removed & present}"
    totals = {"acknowledged additions": len(oracle.added), "acknowledged removals": len(oracle.removed)}
    return dict(oracle.tally) | totals | {"commits": commit_count(origin)}


if __name__ == "__main__":
    scratch = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"Working in {scratch}, which is kept if the run fails.")
    with patch.dict(os.environ, clean_environment(scratch), clear=True):
        os.chdir(scratch)
        figures = soak(scratch, int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
    print(*(f"{value:>7,} {name}" for name, value in sorted(figures.items())), sep="\n")
    shutil.rmtree(scratch)
