"""The same projects in five stores, against in one."""

import json
from functools import partial

from gitstate import Store
from tests.benchmarks.harness import PROGRAM, ROUNDS, gitstate_server, heading, interleaved, row, run_process, with_home
from tests.benchmarks.tools import tool_jobs
from tests.benchmarks.workload import Workload
from tests.support import work_repository

_OTHERS = ("work", "team", "club", "local")


def _filled(home, others, projects, repository):
    run, work = partial(run_process, env=with_home(home)), Workload(projects)
    for name in others:
        run([PROGRAM, "store", "add", name])
    homes = [home, *(f"{home}.stores/{name}" for name in others)]
    for number, each in enumerate(homes):
        with Store(each, background=False) as store:
            for name in work.names[number :: len(homes)]:
                store.save(name, **work.live_fields(name), force=True)
            store.upkeep()
    run([PROGRAM, "save", work.names[1], "--focus", "Linked"], cwd=repository)
    return work


def stores(folder):
    repository = work_repository(folder / "home/code", "git@example.com:me/project.git")
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(repository), "session_id": "one"})
    for projects in (100, 1000):
        heading(f"Five stores against one, at {projects:,} projects in all")
        homes = {"five": folder / f"five{projects}", "one": folder / f"one{projects}"}
        works = {key: _filled(home, _OTHERS * (key == "five"), projects, repository) for key, home in homes.items()}
        processes = {
            "session-start hook": (["hook"], start, "Linked"),
            "`gitstate list`": (["list"], "", "active projects"),
            "`gitstate search`": (["search", "Linked"], "", "focus: Linked"),
        }
        for measure, (arguments, text, expected) in processes.items():
            calls = {
                key: partial(run_process, [PROGRAM, *arguments], text, env=with_home(home))
                for key, home in homes.items()
            }
            times = interleaved(20, **{key: lambda _, job=(call, expected): job for key, call in calls.items()})
            row(measure, times["five"], "one store", times["one"], 1.5)
        with gitstate_server(homes["five"]) as five, gitstate_server(homes["one"]) as one:
            jobs = {"five": tool_jobs(works["five"], five, 1), "one": tool_jobs(works["one"], one, 1)}
            for measure, limit in (("list", 1.5), ("search", 1.5), ("question", 1.5), ("load", None), ("save", None)):
                times = interleaved(ROUNDS, **{key: each[measure] for key, each in jobs.items()})
                row(f"{measure} tool", times["five"], "one store", times["one"], limit)
