"""A sync, against git's pull and push."""

import os
import shutil
from contextlib import ExitStack
from functools import partial

from gitstate import Store
from tests.benchmarks.harness import (
    PROGRAM,
    bare_python,
    filled,
    gitstate_server,
    heading,
    interleaved,
    row,
    run_process,
    with_home,
)
from tests.support import bare, git
from tests.sync.remotes import ssh_server


def sync(folder):
    heading("One change each way, at 1,000 projects")
    work = filled(folder, 1000)
    with ssh_server(folder / "ssh") as ssh:
        os.environ["GIT_SSH_COMMAND"] = ssh
        for transport, prefix in (("path", ""), ("SSH", "storage:")):
            _sync_through(folder / transport, folder / "store", work, transport, prefix)


def _sync_through(folder, template, work, transport, prefix):
    folder.mkdir()
    url = f"{prefix}{bare(folder / 'origin.git')}"
    with ExitStack() as stack:
        here, there = (
            stack.enter_context(Store(shutil.copytree(template, folder / name), background=False)) for name in "ab"
        )
        for store in (here, there):
            store.configure("autoSync", "false")
            store.set_remote(url)
        server = stack.enter_context(gitstate_server(here.home))

        def after_changes(call, expected):
            def job(number):
                there.save(work.names[number], technical_decisions=[work.text(12)])
                there.sync()
                here.save(work.names[-number - 1], technical_decisions=[work.text(12)])
                return call, expected

            return job

        times = interleaved(
            15,
            tool=after_changes(partial(server.call, "sync_states"), "Went out (1 save)"),
            command=after_changes(
                partial(run_process, [PROGRAM, "sync"], env=with_home(here.home)), "Went out (1 save)"
            ),
            git=after_changes(lambda: git(here.home, "pull", "--no-edit") + git(here.home, "push"), "Merge made"),
            python=lambda _: (partial(bare_python, "import argparse; argparse.ArgumentParser()"), ""),
        )
    row(f"`sync_states` by {transport}", times["tool"], "`git pull` + `git push`", times["git"], 1)
    row(f"`gitstate sync` by {transport}", times["command"], "`git pull` + `git push`", times["git"], 1)
    floor = [sum(pair) for pair in zip(times["tool"], times["python"], strict=True)]
    row("its floor: the tool's work, plus Python's start", floor, "`git pull` + `git push`", times["git"])
