"""Seeded projects and histories, in words drawn from technical prose with their natural frequencies."""

import random
import subprocess
import time
from pathlib import Path

from gitstate import Store
from gitstate.model.applying import apply_patch
from gitstate.model.json_values import dump_json
from gitstate.model.patch import Caller, Patch
from gitstate.model.state import DECISIONS, FILES, PROSE, RECORDS
from gitstate.model.state_file import from_json, to_json
from gitstate.text.times import format_time
from tests.support import ROOT, git

WORDS = [word for word in (ROOT / "tests/text/technical_prose.txt").read_text("utf-8").split() if len(word) < 24]
PLAIN_WORDS = sorted({word for word in WORDS if word.isascii() and word.isalpha() and word.islower() and len(word) > 4})
HOT_PROJECTS = 20


class Workload:
    def __init__(self, projects, seed=7):
        self.chance = random.Random(seed)
        self.names = []
        while len(self.names) < projects:
            if (name := "-".join(self.chance.sample(PLAIN_WORDS, 2))) not in self.names:
                self.names.append(name)
        self.states = {name: self._apply({"project_name": name}, self.first_save(), 0) for name in self.names}

    def text(self, words):
        return " ".join(self.chance.choices(WORDS, k=words))

    def first_save(self):
        """About 2 KB."""
        return {
            "current_focus": self.text(8),
            "conversation_summary": self.text(60),
            "technical_decisions": [self.text(12) for _ in range(10)],
            "next_actions": [self.text(8) for _ in range(5)],
            "files_modified": [f"src/{word}.py" for word in self.chance.sample(PLAIN_WORDS, 8)],
        }

    def next_save(self, name, when=None):
        """A new focus and decision, one decision retired, one action finished and another planned."""
        state = self.states[name]
        fields = {
            "current_focus": self.text(8),
            "technical_decisions": [self.text(12)],
            "retired_decisions": state["technical_decisions"][:1],
            "completed_actions": state["next_actions"][:1],
            "next_actions": [*state["next_actions"][1:], self.text(8)],
        }
        self.states[name] = self._apply(state, fields, when)
        return fields

    def live_fields(self, name):
        """What a tool without history would be given to keep."""
        return {key: value for key, value in self.states[name].items() if key in self.first_keys}

    first_keys = ("current_focus", "conversation_summary", "technical_decisions", "next_actions", "files_modified")

    @staticmethod
    def _apply(state, fields, when):
        moment = format_time(when or time.time())
        patch = Patch(
            prose={field: fields.get(field.key, "") for field in PROSE},
            added={kind: fields.get(kind.key, ()) for kind in (DECISIONS, FILES)},
            plan=fields["next_actions"],
            removed={record: fields.get(record.key, ()) for record in RECORDS},
        )
        before = from_json(state)
        return to_json(
            apply_patch(before, patch, Caller(was_shown=lambda *_: True), moment)[0]._replace(updated=moment)
        )

    def build(self, home, commits):
        """A store with this many commits, made by `git fast-import`. The hot projects get the last 200."""
        git(Path(home).parent, "init", "-q", "-b", "main", home)
        start = time.time() - commits * 600
        with subprocess.Popen(["git", "-C", home, "fast-import", "--quiet"], stdin=subprocess.PIPE) as importer:
            for number in range(commits):
                changed, when = self.names, start + number * 600
                if number:
                    is_late = number >= commits - HOT_PROJECTS * 10
                    changed = [self.names[number % HOT_PROJECTS] if is_late else self.chance.choice(self.names)]
                    self.next_save(changed[0], when)
                message = b"Save\n\nTrigger: save\nMachine: laptop\n"
                importer.stdin.write(b"commit refs/heads/main\ncommitter A <a> %d +0000\n" % when)
                importer.stdin.write(b"data %d\n%s" % (len(message), message))
                for name in changed:
                    data = dump_json(self.states[name])
                    importer.stdin.write(b"M 100644 inline %s/current_state.json\n" % name.encode())
                    importer.stdin.write(b"data %d\n%s" % (len(data), data))
        git(home, "repack", "-adfq", "--window=4")  # fast-import's own deltas are between unrelated files
        git(home, "reset", "-q", "--hard")
        return self

    def index(self, home):
        with Store(home, background=False) as store:
            store.upkeep()
        return self
