"""How often a 2,500-token briefing holds the item that its focus needs: python -m tests.benchmarks.recall FILE

FILE is JSON: {"sets": {NAME: [{"name": …, "saves": [[item, …], …], "questions": [[text, [position, …]], …]}, …]}}.
A position counts through all of the project's items, and any one of a question's items answers it.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from gitstate import Store
from tests.support import clean_environment


def answered(store, project):
    name, items = project["name"], [item for save in project["saves"] for item in save]
    for decisions in project["saves"]:
        store.save(name, technical_decisions=decisions, force=True)
    for question, positions in project["questions"]:
        store.save(name, current_focus=question)
        decisions = " ".join(store.briefing(name, max_tokens=2500).partition("## Decisions")[2].split())
        yield any(" ".join(items[position].split())[:80] in decisions for position in positions)


if __name__ == "__main__":
    for title, projects in json.loads(Path(sys.argv[1]).read_bytes())["sets"].items():
        with (
            tempfile.TemporaryDirectory() as home,
            patch.dict(os.environ, clean_environment(home), clear=True),
            Store(background=False) as store,
        ):
            answers = [answer for project in projects for answer in answered(store, project)]
        print(f"{title}: {mean(answers):.2f} of {len(answers)} questions")
