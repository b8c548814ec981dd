"""What is measured. Each section gets a scratch folder of its own."""

import json
import os
import re
import shutil
import signal
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from gitstate import Store
from gitstate.model.redact import redact
from gitstate.model.terms import query_terms
from tests.benchmarks.harness import (
    Peer,
    bare_flushes,
    disk_use,
    empty_server,
    gitstate_server,
    heading,
    interleaved,
    memory,
    row,
    run_process,
    with_home,
)
from tests.benchmarks.workload import HOT_PROJECTS, PLAIN_WORDS, Workload
from tests.soak.soak import gitstate_processes
from tests.support import bare, eventually, git, upkeep_is_idle, work_repository
from tests.sync.remotes import ssh_server

PROGRAM = str(Path(sys.executable).with_name("gitstate"))
ROUNDS = 200


def _filled(folder, projects):
    """The same projects in a store, by real saves, and in the peer."""
    folder.mkdir(exist_ok=True)
    work = Workload(projects)
    with Store(folder / "store", background=False) as store, Peer(folder / "peer") as peer:
        for name in work.names:
            store.save(name, **work.live_fields(name), force=True)
            peer.keep(name, work.live_fields(name))
        store.upkeep()
    return work


def _calls(work, server, projects):
    """Each tool's job for `interleaved`."""

    def name(number):
        return work.names[number * 7 % projects]

    def call(tool, expected, **arguments):
        return partial(server.call, tool, **arguments), expected

    def search(number):
        words = " ".join(work.states[name(number)]["technical_decisions"]).split()
        word = next(
            word for word in words[number % 40 :] + words if word in PLAIN_WORDS and query_terms(f"x {word}")[1:]
        )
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


def tools(folder):
    limits = {(100, "save"): 1.5, (1000, "save"): 3, (1000, "list"): 0.5, (1000, "search"): 0.75}
    for projects in (10, 100, 1000):
        heading(f"Tools at {projects:,} projects")
        work = _filled(here := folder / str(projects), projects)
        with gitstate_server(here / "store") as ours, Peer(here / "peer") as peer, empty_server() as empty:
            calls = _calls(work, ours, projects)

            def peer_job(tool, number, work=work, peer=peer, calls=calls, projects=projects):
                name = work.names[number * 7 % projects]
                if tool == "search":
                    return partial(peer.call, "context_search", **calls["search"](number)[0].keywords), "Found"
                return {
                    "save": (partial(peer.keep, name, work.live_fields(name)), name),
                    "load": (partial(peer.call, "context_get", key=name), "current_focus"),
                    "list": (partial(peer.call, "context_list_channels"), "channels"),
                }[tool]

            for tool, job in calls.items():
                if tool == "load at a version":
                    continue
                others = {"floor": lambda _, empty=empty: (partial(empty.call, "nothing"), "ok")}
                others |= {"peer": partial(peer_job, tool)} if tool in ("save", "load", "list", "search") else {}
                if tool == "save":
                    times = interleaved(
                        ROUNDS, flushes=lambda _, here=here: (partial(bare_flushes, here), ""), **others
                    )
                    floor = [sum(pair) for pair in zip(times["flushes"], times["floor"], strict=True)]
                    row("a save's floor: bare writes and flushes, plus an empty call", floor, "peer", times["peer"])
                times = interleaved(ROUNDS, ours=job, **others)
                if "peer" in times:
                    row(tool, times["ours"], "peer", times["peer"], limits.get((projects, tool)))
                if "peer" not in times or tool == "load":
                    limit = 2 if projects == 1000 and tool in ("load", "summary", "validate") else None
                    row(tool, times["ours"], "empty SDK call", times["floor"], limit)
                eventually(partial(upkeep_is_idle, here / "store"))
            if projects == 1000:
                row("list reply", len(calls["list"](0)[0]()), "peer", len(peer_job("list", 0)[0]()), unit="chars")
                sizes = [
                    len(
                        json.dumps(
                            [
                                {key: tool[key] for key in ("name", "description", "inputSchema")}
                                for tool in server.request("tools/list")["tools"]
                            ]
                        )
                    )
                    for server in (ours, peer)
                ]
                row("tool definitions", sizes[0], "peer", sizes[1], unit="chars")


def processes(folder):
    heading("Whole processes at 1,000 projects")
    work = _filled(folder, 1000)
    name, home = work.names[0], folder / "store"
    project = work_repository(folder / "code/project", "git@example.com:me/project.git")
    run = partial(run_process, env=with_home(home), cwd=project)
    run([PROGRAM, "save", name, "--focus", "Linked"])

    def first_answer(start, tool, **arguments):
        with start() as server:
            return server.call(tool, **arguments)

    def hook(event, expected="", **fields):
        text = json.dumps({"hook_event_name": event, "cwd": str(project), "session_id": "one"} | fields)
        return lambda _: (partial(run, [sys.executable, "-P", "-m", "gitstate", "hook"], text), expected)

    times = interleaved(
        20,
        ours=lambda _: (
            partial(first_answer, partial(gitstate_server, home), "load_project_state", project_name=name),
            "Linked",
        ),
        empty=lambda _: (partial(first_answer, empty_server, "nothing"), "ok"),
        peer=lambda _: (
            partial(first_answer, partial(Peer, folder / "peer"), "context_get", key=name),
            "current_focus",
        ),
        hook=hook("SessionStart", "Linked"),
    )
    row("session-start hook", times["hook"], "peer, start to first load", times["peer"], 0.5)
    row("server, start to first load", times["ours"], "empty SDK server", times["empty"], 1.1)
    row("server, start to first load", times["ours"], "peer", times["peer"])

    edit = hook("PostToolUse", tool_name="Write", tool_input={"file_path": str(project / "a.py")})

    def after_an_edit(event):
        def job(number):
            edit(number)[0]()
            return hook(event, last_assistant_message="Done.", compact_summary="Done.")(number)

        return job

    def command(*arguments, expected=""):
        return lambda n: (
            partial(run, [PROGRAM, *(each.format(n=n, un="un" * (n % 2)) for each in arguments)]),
            expected,
        )

    jobs = {
        "per-edit hook": edit,
        "per-prompt hook": hook("UserPromptSubmit"),
        **{f"{event} hook, with a commit": after_an_edit(event) for event in ("Stop", "PreCompact", "SessionEnd")},
        "PostCompact hook": hook("PostCompact", compact_summary="Done."),
        "`save`": command("save", name, "--decision", "Number {n}", expected="Saved"),
        "`checkpoint`": command("checkpoint", name, "milestone", "Number {n}", expected="Saved"),
        **{
            f"`{each}`": command(each, name, expected=name)
            for each in ("load", "summary", "validate", "log", "diff", "export")
        },
        **{f"`{each}`": command(each, expected="projects") for each in ("list", "status")},
        "`search`": command("search", "number", expected="number"),
        "`tag`": command("tag", name, "v{n}", expected="Tagged"),
        "`restore`": command("restore", name, "~1", expected="Saved"),
        "`rename`": command("rename", name, "renamed {n}", expected="Saved"),
        "`archive`, `unarchive`": command("{un}archive", name, expected="Saved"),
        "`merge`": lambda n: command("merge", work.names[100 + n], work.names[200 + n], expected="Saved")(n),
        "`delete`": lambda n: command("delete", work.names[300 + n], expected="Saved")(n),
        "`link`": command("link", name, expected="linked"),
        "`config`": command("config", expected="threshold"),
    }
    for measure, job in jobs.items():
        times = interleaved(20, ours=job, floor=lambda _: (partial(run, [sys.executable, "-c", "pass"]), ""))
        row(measure, times["ours"], "`python -c pass`", times["floor"], 4 if measure.startswith("per-") else None)
        eventually(partial(upkeep_is_idle, home))


def _seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def history(folder):
    heading("A growing history, at 1,000 projects")
    sizes = (1000, 10_000, 100_000)
    works = {size: Workload(1000).build(folder / str(size), size) for size in sizes}
    for size in sizes[:-1]:
        works[size].index(folder / str(size))
    cold, name = folder / str(sizes[-1]), works[sizes[-1]].names[-1]
    for arguments in (["load", name], ["list"], ["save", name, "--file", "cold.py"]):
        git(folder, "clone", "-q", cold, clone := folder / arguments[0])
        git(clone, "remote", "remove", "origin")
        seconds = _seconds(partial(run_process, [PROGRAM, *arguments], env=with_home(clone)))
        row(f"`{arguments[0]}` in a fresh clone of 100,000 commits", seconds, "the limit", 2, 1, "s")
        if arguments[0] == "save":
            seconds = _seconds(partial(eventually, partial(upkeep_is_idle, clone), 900))
            row("indexing those commits in the background", seconds, "that limit", 2, unit="s")
        for worker in gitstate_processes([clone]):
            os.kill(worker, signal.SIGKILL)
    shutil.rmtree(cold)
    clone.rename(cold)

    with ExitStack() as stack:
        servers = {size: stack.enter_context(gitstate_server(folder / str(size))) for size in sizes}
        calls = {size: _calls(works[size], servers[size], HOT_PROJECTS) for size in sizes}
        for tool in ("load", "load at a version", "history", "search", "question", "list", "save"):
            times = interleaved(ROUNDS, **{str(size): calls[size][tool] for size in sizes})
            for size in sizes[1:]:
                row(f"{tool} at {size:,} commits", times[str(size)], "at 1,000", times["1000"], 1.5)
        calls[sizes[-1]]["validate"](0)[0]()
        with empty_server() as empty:
            empty.call("nothing")
            row(
                "peak server memory at 100,000 commits",
                memory(servers[sizes[-1]]),
                "empty SDK server",
                memory(empty),
                1.5,
                "MB",
            )
    for size in sizes:
        eventually(partial(upkeep_is_idle, folder / str(size)), 300)
    report = [PROGRAM, "report", "-o", str(folder / "report.html")]
    row(
        "`report` at 10,000 commits",
        _seconds(partial(run_process, report, env=with_home(folder / "10000"))),
        "the limit",
        5,
        1,
        "s",
    )


def disk(folder):
    heading("Disk")
    work = Workload(1)
    with gitstate_server(folder / "one") as ours, Peer(folder / "peer") as peer:
        ours.save(name := work.names[0], **work.live_fields(name))
        times = interleaved(
            2000 - 3,
            ours=lambda _: (partial(ours.save, name, **work.next_save(name)), "Saved"),
            peer=lambda _: (partial(peer.keep, name, work.live_fields(name)), name),
        )
        eventually(partial(upkeep_is_idle, folder / "one"), 300)
        row(
            "whole store after 2,000 saves to one project",
            disk_use(folder / "one"),
            "peer",
            disk_use(folder / "peer"),
            0.5,
            "MB",
        )
        row("the last 200 of those saves", times["ours"][-200:], "peer", times["peer"][-200:])

    work = _filled(folder / "many", 1000)
    with gitstate_server(folder / "many/store") as ours:
        for name in work.chance.choices(work.names, k=4000):
            ours.save(name, **work.next_save(name))
    for home, measure in (
        (folder / "one", "2,000 saves to one project"),
        (folder / "many/store", "5,000 saves to 1,000 projects"),
    ):
        eventually(partial(upkeep_is_idle, home), 300)
        run_process([PROGRAM, "upkeep"], env=with_home(home))
        ours = disk_use(home / ".git/objects")
        git(home, "repack", "-adf")
        git(home, "gc", "-q")
        row(f"packed history, {measure}", ours, "`git repack -adf; git gc`", disk_use(home / ".git/objects"), 2, "MB")


def sync(folder):
    heading("One change each way, at 1,000 projects")
    work = _filled(folder, 1000)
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
        )
    row(f"`sync_states` by {transport}", times["tool"], "`git pull` + `git push`", times["git"], 1)
    row(f"`gitstate sync` by {transport}", times["command"], "`git pull` + `git push`", times["git"], 1)


def growth(folder):
    heading("Ten times the input")
    work, stores = Workload(1), {}
    texts = {size: [f"{number} {work.text(12)}" for number in range(size)] for size in (4000, 40_000)}
    traps = "://a:sk-eyJ-----BEGIN PRIVATE KEY-----authorization: bearer secret access key 1234567890:AA"

    def compare(measure, job):
        times = interleaved(
            5, **{str(size): lambda number, size=size: (partial(job, size, number), "") for size in texts}
        )
        row(measure, times["40000"], "a tenth of it", times["4000"], 15)

    def first_save(size, number):
        stores[size] = Store(folder / f"{size}-{number}", background=False)
        return stores[size].save("p", technical_decisions=texts[size]).version

    compare("saving 40,000 decisions (4 MB)", first_save)
    compare(
        "one more save to that state", lambda size, number: stores[size].save("p", current_focus=str(number)).version
    )
    compare("loading it", lambda size, _: stores[size].briefing("p"))
    compare("redacting 4 MB of prose", lambda size, _: redact(" ".join(texts[size])))
    compare(
        "redacting 4 MB of near misses",
        lambda size, _: redact("".join(piece * size for piece in re.findall(r".+?(?:-+|:| |$)", traps))),
    )


SECTIONS = {section.__name__: section for section in (tools, processes, history, disk, sync, growth)}
