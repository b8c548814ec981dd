"""Every tool, command and hook as history grows, and a cold start."""

import os
import shutil
import signal
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.harness import (
    PROGRAM,
    ROUNDS,
    Matrix,
    empty_server,
    gitstate_server,
    heading,
    interleaved,
    memory,
    row,
    run_process,
    seconds,
    with_home,
)
from tests.benchmarks.processes import PROCESS_ROUNDS, Terminal
from tests.benchmarks.tools import tool_jobs
from tests.benchmarks.workload import HOT_PROJECTS, Workload
from tests.soak.soak import gitstate_processes
from tests.support import eventually, git, upkeep_is_idle

SIZES = (1000, 10_000, 100_000)
_MUST_STAY_FLAT = ("load", "load at a version", "history", "search", "question", "save")


def _stop_workers(homes):
    for worker in gitstate_processes(homes):
        os.kill(worker, signal.SIGKILL)


def _cold_start(folder, work):
    """Leaves the largest store as a clone that the background has indexed."""
    cold, name = folder / str(SIZES[-1]), work.names[-1]
    for arguments in (["load", name], ["list"], ["save", name, "--file", "cold.py"]):
        git(folder, "clone", "-q", cold, clone := folder / arguments[0])
        git(clone, "remote", "remove", "origin")
        taken = seconds(
            partial(run_process, [PROGRAM, *arguments], env=with_home(clone)),
            "project" if arguments == ["list"] else name,
        )
        row(f"`{arguments[0]}` in a fresh clone", taken, "the limit", 2, 1, "s")
        if arguments[0] == "save":
            taken = seconds(partial(eventually, partial(upkeep_is_idle, clone), 900))
            print(f"| indexing it in the background | {taken:.0f} s | | | | |")
        _stop_workers([clone])
    shutil.rmtree(cold)
    clone.rename(cold)


def _compare(table, folder, rounds, jobs):
    """`jobs` are by size, then by measure."""
    for measure in jobs[SIZES[0]]:
        times = interleaved(rounds, **{str(size): jobs[size][measure] for size in SIZES})
        for size in SIZES:
            limit = 1.5 if measure in _MUST_STAY_FLAT and size == SIZES[-1] else None
            table.add(measure, size, times[str(size)], times[str(SIZES[0])], limit)
        for size in SIZES:
            eventually(partial(upkeep_is_idle, folder / str(size)), 300)


def history(folder):
    works = {size: Workload(1000).build(folder / str(size), size) for size in SIZES}
    for size in SIZES[:-1]:
        works[size].index(folder / str(size))
    heading("At 100,000 commits and 1,000 projects")
    _cold_start(folder, works[SIZES[-1]])

    table = Matrix("Everything against itself at 1,000 commits, by commits, at 1,000 projects")
    with ExitStack() as stack:
        servers = {size: stack.enter_context(gitstate_server(folder / str(size))) for size in SIZES}
        _compare(table, folder, ROUNDS, {size: tool_jobs(works[size], servers[size], HOT_PROJECTS) for size in SIZES})
        empty = stack.enter_context(empty_server())
        empty.call("nothing")
        row(
            "peak server memory, after every tool",
            memory(servers[SIZES[-1]]),
            "empty SDK server",
            memory(empty),
            1.5,
            "MB",
        )

    terminals = {size: Terminal(works[size], folder / str(size)) for size in SIZES}
    _compare(table, folder, PROCESS_ROUNDS, {size: terminal.jobs() for size, terminal in terminals.items()})
    table.print()

    table = Matrix("Commands that read all of history, by commits")
    for size, terminal in terminals.items():
        for measure, job in terminal.long_jobs().items():
            table.add(f"{measure}, once", size, taken := terminal.once(job), taken, unit="s")
    table.print()
    _stop_workers([terminal.home for terminal in terminals.values()])
