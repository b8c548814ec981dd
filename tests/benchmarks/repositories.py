"""The hooks in a small working repository, and in one of 100,000 files and 20,000 commits."""

import os
import sys
from functools import partial

from tests.benchmarks.harness import Matrix, filled, interleaved, run_process
from tests.benchmarks.processes import Terminal
from tests.support import eventually, git, upkeep_is_idle

ROUNDS = 20
REPLY = "I changed the retry loop, and the tests pass. The cause was the timeout, which is in seconds. " * 4


def _grow(repository, files, commits):
    """All of it packed, as in a clone."""
    header = "commit refs/heads/main\ncommitter User <user@example.invalid> 1600000000 +0000\ndata 0\n"
    paths = [f"src/{number % 50}/{number % 2000}/{number}.py" for number in range(files)]
    stream = ["blob\nmark :1\ndata 0\n", header, f"from {git(repository, 'rev-parse', 'HEAD')}\n"]
    stream += [f"M 100644 :1 {path}\n" for path in paths]
    stream += [f"{header}M 100644 inline {paths[n % files]}\ndata 8\n{n:08}\n" for n in range(commits)]
    git(repository, "fast-import", "--quiet", input="".join(stream).encode())
    git(repository, "config", "gc.auto", "0")
    git(repository, "reset", "-q", "--hard")
    git(repository, "gc", "-q")


def _jobs(terminal):
    hook, project = terminal.hook, terminal.project

    def edit(number):
        path = str(project / f"src/0/0/{os.urandom(4).hex()}.py")
        return hook("PostToolUse", tool_name="Write", tool_input={"file_path": path})(number)

    def shell(number):
        return hook("PostToolUse", tool_name="Bash", tool_input={"command": "make"})(number)

    def commit(number):
        (file := project / f"src/{number % 50}/{number % 50}/new.py").write_text(os.urandom(4).hex())
        git(project, "add", file)
        git(project, "commit", "-qm", "Change one file")
        return shell(number)

    def commit_and_edit(number):
        commit(number)[0]()
        return edit(number)

    def after(first, event="Stop", **fields):
        def job(number):
            first(number)[0]()
            eventually(partial(upkeep_is_idle, terminal.home))
            return hook(event, last_assistant_message=REPLY, **fields)(number)

        return job

    def compaction(number):
        block = f'<gitstate>{{"current_focus": "Linked {number}", "facts": ["{os.urandom(4).hex()}"]}}</gitstate>'
        return after(shell, "PostCompact", compact_summary=f"<summary>{REPLY * 20}{block}</summary>")(number)

    return {
        "a session's start, all commits after the last save": (hook("SessionStart", "moved on"), None),
        "an edit": (edit, 2.5),
        "a shell command": (shell, 2.5),
        "a shell command that commits, which is saved at once": (commit, None),
        "a turn's end, with nothing to commit": (after(shell), 8),
        "a turn's end, after an edit": (after(edit), 8),
        "a turn's end, after a git commit and an edit": (after(commit_and_edit), 8),
        "a compaction's save": (compaction, None),
    }


def repositories(folder):
    table = Matrix("Hooks against `python -c pass`, by files in the working repository")
    for files, commits in ((100, 20), (100_000, 20_000)):
        terminal = Terminal(filled(here := folder / str(files), 100), here / "store")
        _grow(terminal.project, files, commits)
        for measure, (job, limit) in _jobs(terminal).items():
            times = interleaved(
                ROUNDS, ours=job, floor=lambda _: (partial(run_process, [sys.executable, "-c", "pass"]), "")
            )
            table.add(measure, files, times["ours"], times["floor"], limit)
    table.print()
