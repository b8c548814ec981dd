"""Timing things side by side, and the servers to compare with."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from gitstate import Store
from gitstate.disk.batch import Batch
from tests.benchmarks.workload import Workload
from tests.support import ROOT, Server

PEER = ROOT / ".cache/peer"
PEER_VERSION = "0.14.1"
PROGRAM = str(Path(sys.executable).with_name("gitstate"))
ROUNDS = 200
# Starting Python with the standard modules that any program needs to read a store.
_STANDARD_IMPORTS = "import gc; gc.disable(); import hashlib, json, os, sqlite3, typing, unicodedata, zlib"


def install_peer():
    if not (PEER / "node_modules/better-sqlite3/build/Release/better_sqlite3.node").exists():
        PEER.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["npm", "install", "--prefix", PEER, "--ignore-scripts", f"mcp-memory-keeper@{PEER_VERSION}"], check=True
        )
        subprocess.run(["npm", "run", "build-release"], cwd=PEER / "node_modules/better-sqlite3", check=True)


class Peer(Server):
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        command = ["node", PEER / "node_modules/mcp-memory-keeper/dist/index.js"]
        super().__init__(command, env={"HOME": str(folder)}, cwd=folder)

    def keep(self, name, fields):
        return self.call("context_save", key=name, channel=name[:20], value=json.dumps(fields, ensure_ascii=False))


def empty_server():
    return Server([sys.executable, Path(__file__).with_name("empty_server.py")])


def gitstate_server(home, folder=None):
    return Server(env={"GITSTATE_HOME": str(home)}, cwd=folder)


def filled(folder, projects):
    """The same projects in a store, by real saves, and in the peer."""
    folder.mkdir(exist_ok=True)
    work = Workload(projects)
    with Store(folder / "store", background=False) as store, Peer(folder / "peer") as peer:
        for name in work.names:
            store.save(name, **work.live_fields(name), force=True)
            peer.keep(name, work.live_fields(name))
        store.upkeep()
    return work


def seconds(job, expected=""):
    start = time.perf_counter()
    answer = str(job())
    assert expected.lower() in answer.lower(), f"the answer was {answer[:300]!r}, without {expected!r}"
    return time.perf_counter() - start


def interleaved(rounds, **jobs):
    """Milliseconds by job. Each job is given the round's number, and returns the call to time and a text to expect."""
    times = {name: [] for name in jobs}
    for number in range(-2, rounds):
        for name, job in list(jobs.items())[:: 1 if number % 2 else -1]:
            call, expected = job(number + 2)
            start = time.perf_counter()
            answer = call()
            elapsed = time.perf_counter() - start
            assert expected.lower() in answer.lower(), f"{name} answered {answer[:300]!r}, without {expected!r}"
            times[name] += [elapsed * 1000] * (number >= 0)
    return times


def bare_flushes(folder):
    """Only the disk work of a durable commit with a clean status: four objects, the ref, the file and the index."""
    names = [*(os.urandom(8).hex() for _ in range(4)), "ref", "state", "index"]
    with Batch() as batch:
        for number in range(len(names)):
            os.makedirs(f"{folder}/floor/{number}", exist_ok=True)
            batch.write(f"{folder}/floor/new-{number}", bytes(2000))
        for stage in (range(4), [4], [5, 6]):
            batch.finish()
            for number in stage:
                batch.rename(f"{folder}/floor/new-{number}", f"{folder}/floor/{number}/{names[number]}")
                batch.add_folder(f"{folder}/floor/{number}")
    return ""


def run_process(command, text="", **options):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True, **options).stdout


def bare_python(code=""):
    """A floor for a command or a hook: the standard modules, `code`, and nothing of gitstate's."""
    return run_process([sys.executable, "-c", f"{_STANDARD_IMPORTS}\n{code}\nos._exit(0)"])


def disk_use(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def _shown(value, unit):
    """The figure to compare, and its text. A list of times is shown as p50 / p95, and compared at p50."""
    if not isinstance(value, list):
        return value, f"{value:,.{0 if value >= 100 else 2}f} {unit}"
    middle, high = statistics.median(value), statistics.quantiles(value, n=20, method="inclusive")[-1]
    digits = 0 if middle >= 30 else 2
    return middle, f"{middle:.{digits}f} / {high:.{digits}f} {unit}"


def _verdict(ratio, limit):
    return "" if limit is None else f"{limit}×" + (" **missed**" if ratio > limit else "")


def _start_table(title, columns):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def heading(title):
    _start_table(title, ["Measure", "gitstate", "Against", "Its figure", "Ratio", "Must reach"])


def row(measure, ours, against, theirs, limit=None, unit="ms"):
    (mine, my_text), (other, other_text) = _shown(ours, unit), _shown(theirs, unit)
    cells = [measure, my_text, against, other_text, f"{mine / other:.2f}×", _verdict(mine / other, limit)]
    print(f"| {' | '.join(cells)} |", flush=True)


class Matrix:
    """A table with a row for each measure and a column for each size."""

    def __init__(self, title):
        self.title, self.rows = title, {}

    def add(self, measure, size, ours, theirs, limit=None, unit="ms"):
        mine, text = _shown(ours, unit)
        if theirs is not ours:
            ratio = mine / _shown(theirs, unit)[0]
            text += f", {ratio:.2f}×" + (f" (must {_verdict(ratio, limit)})" if limit else "")
        self.rows.setdefault(measure, {})[size] = text

    def print(self):
        sizes = list(next(iter(self.rows.values())))
        _start_table(self.title, ["Measure", *(f"{size:,}" for size in sizes)])
        for measure, cells in self.rows.items():
            print(f"| {' | '.join([measure, *(cells[size] for size in sizes)])} |", flush=True)


def with_home(home):
    return os.environ | {"GITSTATE_HOME": str(home)}
