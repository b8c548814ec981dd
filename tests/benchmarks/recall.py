"""How often the right saved item reaches the model: python -m tests.benchmarks.recall FILE

FILE is JSON: {"sets": {NAME: [{"name": …, "saves": [[item, …], …], "questions": [[text, [position, …]], …]}, …]}}.
A position counts through all of the project's items, and any one of a question's items answers it.
"""

import json
import os
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from gitstate import Store
from gitstate.text.wording import STANDARD_PAGE
from tests.support import HUB_VARIABLES, Server, clean_environment


def items_of(project):
    return [item for save in project["saves"] for item in save]


def holds(text, project, positions):
    """By any stretch of 80 characters, because a long item is shown in part."""
    text, items = " ".join(text.split()), (" ".join(items_of(project)[each].split()) for each in positions)
    return any(item[start : start + 80] in text for item in items for start in range(0, max(1, len(item) - 80), 40))


@contextmanager
def server_with(projects):
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        patch.dict(os.environ, clean_environment(home) | HUB_VARIABLES, clear=True),
        Server(cwd=home) as server,
    ):
        for project in projects:
            for decisions in project["saves"]:
                server.save(project["name"], technical_decisions=decisions, force=True)
        yield server


def reciprocal_rank(server, projects, *, is_scoped=True):
    ranks = []
    for project in projects:
        for question, positions in project["questions"]:
            scope = project["name"] if is_scoped else None
            reply = server.call("search_project_states", query=question, project_name=scope)
            # A line ends with what replaced its item, and that must not count.
            lines = [line.rpartition(" (added ")[0] for line in reply.splitlines() if line.startswith("- ")]
            ranks.append(next((1 / n for n, line in enumerate(lines, 1) if holds(line, project, positions)), 0))
    return mean(ranks)


def search(projects, _others, *, retires=False, meaning=False):
    with server_with(projects) as server, Store(background=False) as store:
        for project in projects if retires else ():
            server.save(project["name"], retired_decisions=items_of(project)[::2])
        if meaning:
            store.configure("meaning", "true")
            store.upkeep()
        return reciprocal_rank(server, projects)


def buried(projects, others):
    with server_with(projects + others) as server:
        return reciprocal_rank(server, projects, is_scoped=False)


def briefing(projects, _others):
    found = []
    with server_with(projects) as server:
        for project in projects:
            for question, positions in project["questions"]:
                server.save(project["name"], current_focus=question)
                page = server.load(project["name"], max_tokens=STANDARD_PAGE).partition("## Decisions")[2]
                found.append(holds(page, project, positions))
    return mean(found)


def prompt(projects, others, *, is_noise=False):
    """Each prompt is the first of a session."""
    strangers = [(question, ()) for other in others for question, _ in other["questions"][:10]]
    found = []
    with server_with(projects):
        for number, project in enumerate(projects):
            (folder := Path.home() / str(number)).mkdir()
            with Store(folder=folder, background=False) as store:
                store.link(project["name"])
                for question, positions in strangers if is_noise else project["questions"]:
                    if not holds(store.resume(STANDARD_PAGE), project, positions):
                        recalled = store.recall(question)
                        found.append(bool(recalled) if is_noise else holds(recalled, project, positions))
    return mean(found)


MEASURES = {
    "Search, MRR": search,
    "The same, with every second item retired": partial(search, retires=True),
    "The same, across all sets' projects": buried,
    "Search by meaning, MRR": partial(search, meaning=True),
    "The briefing has the item": briefing,
    "A prompt recalls an item that the briefing lacked": prompt,
    "An unrelated prompt recalls anything": partial(prompt, is_noise=True),
}

if __name__ == "__main__":
    sets = json.loads(Path(sys.argv[1]).read_bytes())["sets"]
    print(f"| Measure | {' | '.join(sets)} |\n{'|---' * (len(sets) + 1)}|")
    for title, measure in MEASURES.items():
        others = {name: [project for other in sets if other != name for project in sets[other]] for name in sets}
        print(f"| {title} | {' | '.join(f'{measure(sets[name], others[name]):.3f}' for name in sets)} |", flush=True)
