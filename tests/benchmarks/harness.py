"""Timing things side by side, and the servers to compare with."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from gitstate import disk
from tests.support import ROOT, Server

PEER = ROOT / ".cache/peer"
PEER_VERSION = "0.14.1"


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


def gitstate_server(home):
    return Server(env={"GITSTATE_HOME": str(home)})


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
    for number, name in enumerate([*(os.urandom(8).hex() for _ in range(4)), "ref", "state", "index"]):
        disk.make_folder(parent := f"{folder}/floor/{number}")
        disk.replace(f"{parent}/{name}", bytes(2000))
    return ""


def run_process(command, text="", **options):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True, **options).stdout


def disk_use(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def memory(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def heading(title):
    print(f"\n### {title}\n\n| Measure | gitstate | Against | Its figure | Ratio | Must reach |\n{'|---' * 6}|")


def row(measure, ours, against, theirs, limit=None, unit="ms"):
    """Lists of times are shown as p50 / p95, and compared at p50."""

    def shown(value):
        if not isinstance(value, list):
            return value, f"{value:,.{0 if value >= 100 else 2}f} {unit}"
        middle, high = statistics.median(value), statistics.quantiles(value, n=20, method="inclusive")[-1]
        digits = 0 if middle >= 30 else 2
        return middle, f"{middle:.{digits}f} / {high:.{digits}f} {unit}"

    (mine, my_text), (other, other_text) = shown(ours), shown(theirs)
    verdict = "" if limit is None else f"{limit}×" + (" **missed**" if mine / other > limit else "")
    print(f"| {measure} | {my_text} | {against} | {other_text} | {mine / other:.2f}× | {verdict} |", flush=True)


def with_home(home):
    return os.environ | {"GITSTATE_HOME": str(home)}
