"""Real things for the tests to work with: the `git` program as the oracle, and gitstate as processes."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from gitstate import disk

ROOT = Path(__file__).parent.parent
SAMPLES = Path(__file__).parent / "samples"
GITSTATE = [sys.executable, "-m", "gitstate"]
# Assembled here, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LzXcVb"

_PASSED_ON = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "TMPDIR", "COMPUTERNAME")
# How this machine reaches the Hugging Face hub. The model is downloaded once, into the checkout.
HUB_VARIABLES = {
    **{name: value for name, value in os.environ.items() if re.match(r"(?i)HF_HUB_|HF_ENDPOINT|SSL_|\w+_proxy", name)},
    "HF_HOME": str(ROOT / ".cache/huggingface"),
}
# For a long run: every step and many seeds, where the usual one takes a sample.
IS_THOROUGH = "THOROUGH" in os.environ


def clean_environment(home):
    passed_on = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    return passed_on | {"HOME": str(home), "USERPROFILE": str(home), "GIT_CONFIG_NOSYSTEM": "1", "TZ": "UTC"}


def git(folder, *arguments, check=True, input=None):
    identity = ["-c", "user.name=User", "-c", "user.email=user@example.invalid"]
    run = subprocess.run(["git", "-C", str(folder), *identity, *map(str, arguments)], capture_output=True, input=input)
    assert run.returncode == 0 or not check, run.stderr.decode() + run.stdout.decode()
    return run.stdout.decode(errors="replace").strip()


def bare(path, branch="main"):
    git(path.parent, "init", "-q", "--bare", "-b", branch, path)
    return path


def work_repository(path, remote=None):
    path.mkdir(parents=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "First", "--date", "2020-01-01T00:00")
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def committed(home, folder, at="HEAD"):
    return json.loads(git(home, "show", f"{at}:{folder}/current_state.json"))


def commit_count(home):
    return int(git(home, "rev-list", "--count", "HEAD"))


def assert_healthy(home):
    git(home, "fsck", "--strict")
    assert git(home, "status", "--porcelain") == ""
    assert not [lock for lock in Path(home, ".git").rglob("*.lock") if lock.parent.name != "gitstate"]


def in_the_catalog(home, query):
    with closing(sqlite3.connect(Path(home, ".git/gitstate/catalog.db"))) as catalog:
        return catalog.execute(query).fetchall()


def edit(home, folder, **fields):
    path = Path(home, folder, "current_state.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields, indent=4), encoding="utf-8")
    return path


def cli(*arguments, code=0, env=None, **options):
    command = [*GITSTATE, *map(str, arguments)]
    options.setdefault("input", "")
    run = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | (env or {}), **options)
    assert "Traceback" not in run.stderr, run.stderr
    assert run.returncode == code, run.stdout + run.stderr
    return run.stdout + run.stderr


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def upkeep_is_idle(home):
    cache = Path(home, ".git/gitstate")
    return not (cache / "upkeep.request").exists() and not disk.Lock(str(cache / "upkeep.lock")).is_taken()


class Server:
    """An MCP server process, spoken to in raw JSON-RPC so that a test controls every byte."""

    def __init__(self, command=(*GITSTATE, "serve"), env=None, cwd=None, client="tests"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=os.environ | (env or {}), cwd=cwd, **pipes)
        self._next_id = 0
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
        self.greeting = self.request("initialize", hello)
        self._write({"method": "notifications/initialized"})

    def _write(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, params):
        self._next_id += 1
        self._write({"id": self._next_id, "method": method, "params": params})

    def receive(self):
        if not (line := self.process.stdout.readline()):
            raise BrokenPipeError("the server has gone")
        reply = json.loads(line)
        return reply.get("result", reply)

    def request(self, method, params=None):
        self.send(method, params or {})
        return self.receive()

    def call(self, tool, is_error=False, /, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = result["content"][0]["text"]
        assert result.get("isError", False) == is_error and "unexpectedly" not in text, text
        return text

    def refusal(self, tool, /, **arguments):
        return self.call(tool, True, **arguments)

    def save(self, name, **arguments):
        return self.call("save_project_state", project_name=name, **arguments)

    def load(self, name=None, **arguments):
        return self.call("load_project_state", project_name=name, **arguments)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


def converge(*stores):
    for store in (*stores, *stores[:-1]):
        store.sync()
    assert len({git(store.home, "rev-parse", "HEAD") for store in stores}) == 1
