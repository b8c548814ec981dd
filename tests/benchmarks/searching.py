"""Questions over 100,000 items, by words and by meaning; and recall in a project of 1,000 decisions."""

import sys
from functools import partial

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


def searching(folder):
    heading("Search and recall, at 100 projects of 1,000 decisions")
    work, home = Workload(100), folder / "store"
    with Store(home, background=False) as store:
        for name in work.names:
            store.save(name, technical_decisions=[work.text(14) for _ in range(1000)], force=True)
        store.upkeep()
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
