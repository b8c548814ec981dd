"""Work over all of history, beside git's own tools for it."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gitstate import Store
from tests.benchmarks.harness import PROGRAM, heading, row, with_home
from tests.benchmarks.workload import Workload
from tests.soak.soak import gitstate_processes
from tests.support import eventually, git

SIZES = (10_000, 100_000)
_FILTER_REPO = Path(sys.executable).with_name("git-filter-repo")
# A child starts with its parent's peak memory, so a small process in between starts it and reports on it.
_MEASURING = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def _wait_for_upkeep(home):
    eventually(lambda: not gitstate_processes([home]), 900)


def _run(home, *command):
    """Seconds, and peak megabytes."""
    _wait_for_upkeep(home)
    os.sync()
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", _MEASURING, *command], cwd=home, env=with_home(home))
    return time.perf_counter() - start, int(peak) / 1000


def _saves_during(job, home):
    """The job's result, and how long each save took. A refusal raises."""
    waits = []
    with ThreadPoolExecutor(1) as pool, Store(home, background=False) as store:
        running = pool.submit(job)
        while not running.done():
            start = time.perf_counter()
            store.save("during the purge", facts=[f"Fact {len(waits)}"], force=True)
            waits.append(time.perf_counter() - start)
            time.sleep(2)
        assert len(store.load("during the purge").facts) == len(waits)
    return running.result(), waits


def _purge_from_every_version(folder):
    heading("A text that is in all 1,000 versions of one project, which grows to 1,000 decisions")
    work, text = Workload(1), "Zanzibar Holdings"
    with Store(home := folder / "one project", background=False) as store:
        store.save("p", facts=[f"The client is {text}"])
        for _ in range(999):
            store.save("p", technical_decisions=[work.text(14)], current_focus=work.text(8))
        store.upkeep()
    (replacements := folder / "replacements").write_text(text, "utf-8")
    copy = shutil.copytree(home, folder / "one project for git")
    theirs = _run(copy, _FILTER_REPO, "--force", "--replace-text", replacements)[0]
    taken = _run(home, PROGRAM, "purge", f"--text={text}", "--yes")[0]
    row("`purge`", taken, "`git filter-repo --replace-text`", theirs, unit="s")
    _wait_for_upkeep(home)


def long_work(folder):
    _purge_from_every_version(folder)
    for size in SIZES:
        heading(f"All of history, at {size:,} commits and 1,000 projects")
        work = Workload(1000)
        early_text = work.states[work.names[0]]["technical_decisions"][-1]  # so that every commit is rewritten
        work.build(home := folder / str(size), size)
        shutil.copytree(home, copy := folder / f"{size} for git")

        indexing = _run(home, PROGRAM, "upkeep")[0]
        row("indexing from nothing", indexing, "`git log -p`", _run(home, "git", "log", "-p")[0], 8, "s")
        for measure, change in (
            ("an amend", ["commit", "--amend", "-m", "Mine"]),
            ("a reset", ["reset", "--hard", "@~20"]),
        ):
            git(home, *change)
            row(f"indexing after {measure}", _run(home, PROGRAM, "upkeep")[0], "from nothing", indexing, 0.15, "s")
        fsck = _run(home, "git", "fsck", "--strict", "--no-progress")[0]
        row("`doctor`", _run(home, PROGRAM, "doctor")[0], "`git fsck --strict`", fsck, 2, "s")

        (replacements := folder / "replacements").write_text(early_text, "utf-8")
        theirs = _run(copy, _FILTER_REPO, "--force", "--replace-text", replacements)[0]
        (taken, peak), waits = _saves_during(
            lambda home=home, text=early_text: _run(home, PROGRAM, "purge", f"--text={text}", "--yes"), home
        )
        row("`purge`", taken, "`git filter-repo --replace-text`", theirs, 1, "s")
        row("its peak memory", peak, "the limit", 300, 1, "MB")
        row(f"the longest of {len(waits)} saves meanwhile, all kept", max(waits), "their patience", 30, 1, "s")
        assert early_text not in git(home, "log", "-p", "--", work.names[0])
        _wait_for_upkeep(home)
        for each in (home, copy):
            shutil.rmtree(each)
