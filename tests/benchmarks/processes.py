"""Every command and hook, and the server's start, as whole processes."""

import json
import os
import shutil
import sys
from functools import partial
from pathlib import Path

from gitstate import Store
from tests.benchmarks.harness import (
    PROGRAM,
    Matrix,
    Peer,
    bare_python,
    empty_server,
    filled,
    gitstate_server,
    heading,
    interleaved,
    row,
    run_process,
    seconds,
    with_home,
)
from tests.support import Server, eventually, upkeep_is_idle, work_repository

PROCESS_ROUNDS = 10
_READING_EVERY_STATE = """
for name in set(os.listdir({home!r})) - {{".git"}}:
    open({home!r} + "/" + name + "/current_state.json", "rb", 0).read()
"""
LIMITS = {"per-edit hook": 2.5, "per-prompt hook": 6, "Stop hook, with a commit": 8}


class Terminal:
    """Runs gitstate on a store, in a repository that is linked to the workload's first project."""

    def __init__(self, work, home):
        self.work, self.home, self.name = work, home, work.names[0]
        self.project = work_repository(Path(f"{home}-code/project"), "git@example.com:me/project.git")
        self.run = partial(run_process, env=with_home(home), cwd=self.project)
        self.run([PROGRAM, "save", self.name, "--focus", "Linked"])

    def hook(self, event, expected="", **fields):
        text = json.dumps({"hook_event_name": event, "cwd": str(self.project), "session_id": "one"} | fields)
        return lambda _: (partial(self.run, [PROGRAM, "hook"], text), expected)

    def command(self, *arguments, expected="", first=None):
        """`first` is an untimed job that prepares for it."""

        def job(number):
            if first:
                first(number)[0]()
            filled_in = (each.format(n=number, un="un" * (number % 2)) for each in arguments)
            return partial(self.run, [PROGRAM, *filled_in]), expected

        return job

    def jobs(self):
        """Each command's and hook's job for `interleaved`."""
        name, hook, command = self.name, self.hook, self.command

        def edit(number):
            path = str(self.project / f"{os.urandom(4).hex()}.py")
            return hook("PostToolUse", tool_name="Write", tool_input={"file_path": path})(number)

        def after_an_edit(event):
            def job(number):
                edit(number)[0]()
                return hook(event, last_assistant_message="Done.", compact_summary="Done.")(number)

            return job

        def creating(spare):
            return command("save", spare, "--decision", "A spare project", "--force")

        def importing(number):
            state = {"project_name": name, "technical_decisions": [f"Imported {number}"]}
            (file := self.project / "import.json").write_text(json.dumps(state))
            return command("import", str(file), expected=name)(number)

        return {
            "session-start hook": hook("SessionStart", "Linked"),
            "per-edit hook": edit,
            "per-prompt hook": lambda number: hook("UserPromptSubmit", prompt=self.work.text(12))(number),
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
            "`import`": importing,
            "`rename`": command("rename", "old {n}", "new {n}", expected="Saved", first=creating("old {n}")),
            "`archive`, `unarchive`": command("{un}archive", name, expected="Saved"),
            "`merge`": command("merge", "spare {n}", "new {n}", expected="Saved", first=creating("spare {n}")),
            "`delete`": command("delete", "new {n}", expected="Saved"),
            "`link`": command("link", name, expected="linked"),
            "`config`": command("config", expected="threshold"),
            "`remote`": command("remote", expected="remote"),
            "`install`, `uninstall`": command("{un}install", "code", expected=".claude"),
            "`upkeep`": command("upkeep", first=command("save", name, "--focus", "Linked {n}")),
        }

    def long_jobs(self):
        """Those that read all of history, to be timed once."""
        self.run([PROGRAM, "save", self.name, "--decision", "To be purged"])
        return {
            "`report`": self.command("report", "-o", str(self.project / "report.html"), expected="report.html"),
            "`doctor`": self.command("doctor", expected="history whole"),
            "`purge`": self.command("purge", "--text", "To be purged", "--yes", expected="Erased from"),
        }

    def once(self, job):
        eventually(partial(upkeep_is_idle, self.home), 900)
        call, expected = job(0)
        return seconds(call, expected)


def _first_answer(start, tool, **arguments):
    with start() as server:
        return server.call(tool, **arguments)


def _starts(terminal, peer_folder):
    heading("Starting, at 1,000 projects")
    name, ours, peer = terminal.name, partial(gitstate_server, terminal.home), partial(Peer, peer_folder)
    times = interleaved(
        20,
        ours=lambda _: (partial(_first_answer, ours, "load_project_state", project_name=name), "Linked"),
        empty=lambda _: (partial(_first_answer, empty_server, "nothing"), "ok"),
        peer=lambda _: (partial(_first_answer, peer, "context_get", key=name), "current_focus"),
    )
    row("server, start to first load", times["ours"], "empty SDK server", times["empty"], 1.1)
    row("server, start to first load", times["ours"], "peer", times["peer"])


def resuming(folder):
    heading("The session-start hook, at 1,000 projects")
    terminal = Terminal(work := filled(folder, 1000), folder / "store")
    peer = partial(Peer, folder / "peer")

    def peers_start(_):
        eventually(partial(upkeep_is_idle, terminal.home), 300)
        return partial(_first_answer, peer, "context_get", key=terminal.name), "current_focus"

    def compare(measure, prepare=lambda: None):
        def hook(number):
            eventually(partial(upkeep_is_idle, terminal.home), 300)
            prepare()
            return terminal.hook("SessionStart", "Linked")(number)

        times = interleaved(40, hook=hook, peer=peers_start)
        row(measure, times["hook"], "peer, start to first load", times["peer"], 0.35)

    def discard_catalog():
        shutil.rmtree(terminal.home / ".git/gitstate")

    compare("a small state")
    compare("a small state, no catalog", discard_catalog)
    with Store(terminal.home, folder=terminal.project, background=False) as store:
        for _ in range(53):
            store.save(terminal.name, technical_decisions=[work.text(14) for _ in range(20)])
        store.save(terminal.name, retired_decisions=store.load().technical_decisions[:70])
        store.save(terminal.name, rules=[work.text(10) for _ in range(10)], current_focus=f"Linked {work.text(8)}")
        store.upkeep()
    with Server(env=with_home(terminal.home) | {"CLAUDE_CODE_SESSION_ID": "one"}, cwd=terminal.project) as server:

        def save_by_the_model():
            server.save(terminal.name, technical_decisions=[work.text(14)], current_focus=f"Linked {work.text(8)}")
            server.call("list_active_projects")  # answered once the server is idle again

        compare("1,000 decisions, after the model's save", save_by_the_model)
    compare(
        "1,000 decisions, after a save from elsewhere",
        lambda: terminal.run([PROGRAM, "save", terminal.name, "--decision", work.text(14)]),
    )
    compare("1,000 decisions, no catalog", discard_catalog)
    reading = _READING_EVERY_STATE.format(home=str(terminal.home))
    times = interleaved(40, floor=lambda _: (partial(bare_python, reading), ""), peer=peers_start)
    row("the floor with no catalog: Python reads each file", times["floor"], "peer, start to first load", times["peer"])


def processes(folder):
    table = Matrix("Commands and hooks against `python -c pass`, by projects")
    for projects in (10, 100, 1000):
        terminal = Terminal(filled(here := folder / str(projects), projects), here / "store")
        if projects == 1000:
            _starts(terminal, here / "peer")
        for measure, job in terminal.jobs().items():
            times = interleaved(
                PROCESS_ROUNDS, ours=job, floor=lambda _: (partial(run_process, [sys.executable, "-c", "pass"]), "")
            )
            table.add(measure, projects, times["ours"], times["floor"], LIMITS.get(measure))
            eventually(partial(upkeep_is_idle, terminal.home))
        for measure, job in terminal.long_jobs().items():
            table.add(f"{measure}, once", projects, taken := terminal.once(job), taken, unit="s")
    table.print()
