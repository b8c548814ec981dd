"""Every tool, in a running server, as the number of projects grows."""

import json
import re
from contextlib import ExitStack
from functools import partial

from gitstate.text.terms import STOP_WORDS
from tests.benchmarks.harness import (
    ROUNDS,
    Matrix,
    Peer,
    bare_flushes,
    empty_server,
    filled,
    gitstate_server,
    interleaved,
)
from tests.benchmarks.workload import PLAIN_WORDS
from tests.support import eventually, upkeep_is_idle, work_repository

USUAL_SAVE = "save from a repository, with `base_version`"
_AGAINST_THE_PEER = {(100, "save"): 1.75, (1000, "save"): 3, (1000, "list"): 0.5, (1000, "search"): 0.75}
_AGAINST_EMPTY = {(1000, "load"): 2, (1000, "summary"): 2, (1000, "validate"): 2}


def tool_jobs(work, server, projects):
    """Each tool's job for `interleaved`."""

    def name(number):
        return work.names[number * 7 % projects]

    def call(tool, expected, **arguments):
        return partial(server.call, tool, **arguments), expected

    def search(number):
        words = " ".join(work.states[name(number)]["technical_decisions"]).split()
        word = next(word for word in words[number % 40 :] + words if word in PLAIN_WORDS and word not in STOP_WORDS)
        return call("search_project_states", word[:4], query=word)

    return {
        "load": lambda n: call("load_project_state", work.states[name(n)]["current_focus"], project_name=name(n)),
        "summary": lambda n: call("get_project_summary", name(n), project_name=name(n)),
        "validate": lambda n: call("validate_project_name", f'"{name(n)}"', project_name=f"{name(n)}s"),
        "list": lambda n: call("list_active_projects", "projects"),
        "search": search,
        "question": lambda n: call(
            "search_project_states", "- [", query=f"why did we {work.text(4)} {search(n)[0].keywords['query']}?"
        ),
        "history": lambda n: call("get_project_history", "+ decision", project_name=name(n)),
        "load at a version": lambda n: call("load_project_state", "past version", project_name=name(n), at="~5"),
        "save": lambda n: call("save_project_state", "Saved", project_name=name(n), **work.next_save(name(n))),
        "checkpoint": lambda n: call(
            "auto_save_checkpoint", "Saved", project_name=name(n), trigger_type="milestone", context=work.text(8)
        ),
        "restore": lambda n: call("restore_project_state", "Saved", project_name=name(n), at="~1"),
        "manage": lambda n: call(
            "manage_project", "Saved", project_name=name(n // 2), action=("archive", "unarchive")[n % 2]
        ),
    }


def _usual_save(work, server):
    """As a model in Claude Code saves: to the project of its repository, giving the last version back."""
    name, reply = work.names[1], server.load(work.names[1])

    def save(fields):
        nonlocal reply
        return (reply := server.save(name, **fields, base_version=re.search(r"\b[0-9a-f]{10}\b", reply)[0]))

    return lambda _: (partial(save, work.next_save(name)), "Saved")


def _peer_jobs(work, peer, ours):
    def name(number):
        return work.names[number * 7 % len(work.names)]

    def save(number):
        return partial(peer.keep, name(number), work.live_fields(name(number))), name(number)

    return {
        "load": lambda n: (partial(peer.call, "context_get", key=name(n)), "current_focus"),
        "list": lambda _: (partial(peer.call, "context_list_channels"), "channels"),
        "search": lambda n: (partial(peer.call, "context_search", **ours["search"](n)[0].keywords), "Found"),
        "save": save,
        USUAL_SAVE: save,
    }


def _definitions(server):
    keys = ("name", "description", "inputSchema")
    return len(json.dumps([{key: tool[key] for key in keys} for tool in server.request("tools/list")["tools"]]))


def _measure(here, projects, with_peer, with_empty):
    work = filled(here, projects)
    with ExitStack() as stack:
        ours, peer, empty = map(
            stack.enter_context, (gitstate_server(here / "store"), Peer(here / "peer"), empty_server())
        )
        in_repository = stack.enter_context(gitstate_server(here / "store", work_repository(here / "code")))
        jobs = tool_jobs(work, ours, projects)
        del jobs["load at a version"]
        peers = _peer_jobs(work, peer, jobs)

        def timed(tool, job):
            others = {"empty": lambda _: (partial(empty.call, "nothing"), "ok")}
            times = interleaved(ROUNDS, ours=job, **others, **({"peer": peers[tool]} if tool in peers else {}))
            eventually(partial(upkeep_is_idle, here / "store"))
            return times

        def compare(tool, job):
            times = timed(tool, job)
            if tool in peers:
                with_peer.add(tool, projects, times["ours"], times["peer"], _AGAINST_THE_PEER.get((projects, tool)))
            if tool not in peers or tool == "load":
                with_empty.add(tool, projects, times["ours"], times["empty"], _AGAINST_EMPTY.get((projects, tool)))

        for tool, job in jobs.items():
            compare(tool, job)
            if tool == "save":
                compare(USUAL_SAVE, _usual_save(work, in_repository))
        times = timed("save", lambda _: (partial(bare_flushes, here), ""))
        floor = [sum(pair) for pair in zip(times["ours"], times["empty"], strict=True)]
        with_peer.add("a save's floor: bare writes and flushes, plus an empty SDK call", projects, floor, times["peer"])
        with_peer.add("list reply", projects, *(len(each["list"](0)[0]()) for each in (jobs, peers)), unit="chars")
        with_peer.add("tool definitions", projects, _definitions(ours), _definitions(peer), unit="chars")


def tools(folder):
    tables = Matrix("Tools against the peer, by projects"), Matrix("Tools against an empty SDK call, by projects")
    for projects in (10, 100, 1000):
        _measure(folder / str(projects), projects, *tables)
    for table in tables:
        table.print()
