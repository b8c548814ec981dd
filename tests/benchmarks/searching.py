"""Questions over 100,000 items, by words and by meaning; and recall in a project of 1,000 decisions."""

import re
import sys
import sysconfig
from functools import partial
from pathlib import Path

from gitstate import Store
from tests.benchmarks.harness import (
    ROUNDS,
    empty_server,
    gitstate_server,
    heading,
    interleaved,
    memory,
    row,
    run_process,
    seconds,
)
from tests.benchmarks.processes import Terminal
from tests.benchmarks.workload import Workload


def _questions(work, home, way):
    def ask(**scope):
        return lambda _: (
            partial(server.call, "search_project_states", query=f"why did we {work.text(8)}?", **scope),
            "- [",
        )

    with gitstate_server(home) as server, empty_server() as empty:
        times = interleaved(
            ROUNDS,
            every=ask(),
            one=ask(project_name=work.names[0]),
            empty=lambda _: (partial(empty.call, "nothing"), "ok"),
        )
        row(f"a question {way}", times["every"], "an empty SDK call", times["empty"])
        row(f"a question {way}, in one project", times["one"], "an empty SDK call", times["empty"])
        row(f"the server's memory {way}", memory(server), "an empty SDK server", memory(empty), unit="MB")


class _Manuals(Workload):
    """Real sentences, with a vocabulary of real size: the comments and docstrings of Python's own library."""

    def __init__(self, projects):
        sources = sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py"))
        lines = (
            line.strip(" #")
            for path in sources
            if "site-packages" not in path.parts
            for line in path.read_text("utf-8", "replace").splitlines()
        )
        self._words = " ".join(line for line in lines if re.fullmatch(r"(?:[A-Za-z,.'-]+ ){6,}\S+", line)).split()
        super().__init__(projects)

    def text(self, words):
        start = self.chance.randrange(len(self._words) - words)
        return " ".join(self._words[start : start + words])


def _fill(store, work):
    for name in work.names:
        store.save(name, technical_decisions=[work.text(14) for _ in range(1000)], force=True)
    store.upkeep()


def searching(folder):
    heading("Search and recall, at 100 projects of 1,000 decisions")
    with Store(folder / "manuals", background=False) as store:
        _fill(store, work := _Manuals(100))
    _questions(work, folder / "manuals", "by words, over real sentences")

    work, home = Workload(100), folder / "store"
    with Store(home, background=False) as store:
        _fill(store, work)
        _questions(work, home, "by words")

        terminal = Terminal(work, home)
        decisions = store.peek(terminal.name).technical_decisions
        times = interleaved(
            20,
            match=lambda n: terminal.hook("UserPromptSubmit", "saved notes", prompt=decisions[n], session_id=f"a{n}")(
                n
            ),
            other=lambda n: terminal.hook("UserPromptSubmit", prompt="Now run it again", session_id=f"b{n}")(n),
            floor=lambda _: (partial(run_process, [sys.executable, "-c", "pass"]), ""),
        )
        row("the per-prompt hook, recalling nothing", times["other"], "`python -c pass`", times["floor"], 6)
        row("the per-prompt hook, recalling an item", times["match"], "`python -c pass`", times["floor"], 6)

        store.configure("meaning", "true")
        print(f"| making the vectors | {seconds(store.upkeep):.0f} s | | | | |")
        _questions(work, home, "by meaning")
