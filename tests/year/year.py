"""A year of one project: three tracks on two machines, and callers that reword, resend, forget and never retry.

The oracle is a ledger of what each caller asked for, and knows nothing of how gitstate decides. The long run:
python -m tests.year.year SEEDS [STEPS]
"""

import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from unittest.mock import patch

from gitstate import Store
from gitstate.text.wording import tokens
from tests.benchmarks.workload import PLAIN_WORDS
from tests.support import assert_healthy, bare, clean_environment, git, work_repository

TRACKS = ("main", "payments", "search")
KNOWLEDGE = ("rules", "technical_decisions", "facts", "open_issues")
PAGE, YEAR = 2500, 365 * 86400
# Every item ends in a number of its own, which survives any respelling.
NUMBER = re.compile(r"#(\d+)")


def number_of(text):
    return int(NUMBER.search(text)[1])


def section(briefing, title):
    found = re.search(rf"(?ms)^## {title}\n(.*?)(?=^## |^Left out|\Z)", briefing)
    return found[1] if found else ""


class Machine:
    def __init__(self, folder, origin):
        self.home = folder / "store"
        code = work_repository(folder / "shop", "git@example.com:me/shop.git")
        self.folders = {"main": code} | {track: folder / track for track in TRACKS[1:]}
        for track in TRACKS[1:]:
            git(code, "worktree", "add", "-q", "-b", track, self.folders[track])
        # What has happened as far as this machine knows: by item, the step of its last addition or removal.
        self.ledger = {}
        with self.store() as store:
            store.configure("machine", folder.name)
            store.set_remote(str(origin))

    def store(self, track=None):
        return Store(self.home, background=False, folder=track and self.folders[track])

    def state(self):
        return json.loads((self.home / "shop/current_state.json").read_bytes())

    def held(self):
        """By number, the track of each action and None for every other item."""
        state = self.state()
        found = [(number_of(text), None) for key in KNOWLEDGE for text in state[key]]
        for track, part in {"main": state, **state.get("tracks", {})}.items():
            found += [(number_of(text), track) for text in (*part["next_actions"], *part.get("dropped_actions", ()))]
        assert len(found) == len(dict(found)), "an item is there twice"
        return dict(found)


class Thread:
    """A caller that reads only the first page, and goes on believing it."""

    def __init__(self, machine, track, store):
        self.machine, self.track, self.store = machine, track, store
        self.briefing = store.resume(PAGE)
        self.versions = [re.search(r"Version (\w+)", self.briefing)[1]]
        self.plan = re.findall(r"(?m)^- (.*?#\d+)", section(self.briefing, "Next actions"))
        shown = "".join(section(self.briefing, title) for title in ("Rules", "Open issues", "Decisions", "Facts"))
        self.knowledge = re.findall(r"(?m)^- (.*?#\d+)", shown)


class Year:
    def __init__(self, seed, folder, stack):
        self.chance, self.stack, self.tally = random.Random(seed), stack, Counter()
        self.origin, self.at_the_remote = bare(folder / "origin.git"), {}
        self.machines = [Machine(folder / name, self.origin) for name in ("laptop", "desktop")]
        self.threads, self.numbers, self.moments = [], count(1), count(1)
        self.texts, self.track_of = {}, {}

    def new(self, machine, track=None, like=None):
        number, words = next(self.numbers), self.chance.sample(PLAIN_WORDS, 7)
        text = " ".join([*like.split()[:-2], words[0]] if like else words)
        self.texts[number], self.track_of[number] = f"{text} #{number}", track
        machine.ledger[number] = next(self.moments), True
        return self.texts[number]

    def respelled(self, text):
        return self.chance.choice([text, text, f"{text}.", text.capitalize(), text.replace(" ", "  ", 1)])

    def start(self):
        first = self.machines[0]
        for track in TRACKS:
            with first.store(track) as store:
                store.save("shop", current_focus=f"{track} focus", next_actions=[self.new(first, track)])
        for machine in self.machines:
            self.sync(machine)

    def sync(self, machine):
        with machine.store() as store:
            store.sync()
        for number in {*machine.ledger, *self.at_the_remote}:
            entries = [ledger[number] for ledger in (machine.ledger, self.at_the_remote) if number in ledger]
            machine.ledger[number] = self.at_the_remote[number] = max(entries)

    def open_thread(self, machine):
        track = self.chance.choice(TRACKS)
        thread = Thread(machine, track, self.stack.enter_context(machine.store(track)))
        self.check_briefing(thread)
        for old in self.threads[:-3]:
            old.store.close()
        self.threads = [*self.threads[-3:], thread]

    def save(self, thread):
        chance, machine, fields = self.chance, thread.machine, {}
        if chance.random() < 0.3:
            fields["current_focus"] = f"{thread.track} focus {chance.choice(PLAIN_WORDS)}"
        fields["technical_decisions"] = [self.new(machine) for _ in range(chance.randrange(10))]
        for key, how_often in (("rules", 0.08), ("facts", 0.2), ("open_issues", 0.1)):
            fields[key] = [self.new(machine)] if chance.random() < how_often else []
        self.change_plan(thread, fields)
        if chance.random() < 0.3:  # all that it was shown, whatever has become of it, and all as one kind
            issues = set(map(number_of, machine.state()["open_issues"]))
            resent = [text for text in thread.knowledge if text not in section(thread.briefing, "Open issues")]
            fields["technical_decisions"] += [self.respelled(text) for text in resent if number_of(text) not in issues]
        sent = [number_of(text) for key in ("technical_decisions", "next_actions") for text in fields.get(key, ())]
        self.tally["removed items resent"] += sum(not machine.ledger[number][1] for number in sent)
        for key, known in (("completed_actions", thread.plan), ("retired_decisions", thread.knowledge)):
            if known and chance.random() < 0.4:
                fields[key] = [self.respelled(text := known.pop(chance.randrange(len(known))))]
                if machine.ledger[number_of(text)][1]:
                    machine.ledger[number_of(text)] = next(self.moments), False
        with machine.store() as other:
            latest = other.peek("shop").version
        base = chance.choice([None, None, thread.versions[-1], thread.versions[0], latest, "3.0", "abcdef1234", "~1"])
        thread.versions.append(thread.store.save("shop", **fields, base_version=base).version)

    def change_plan(self, thread, fields):
        chance, machine, track = self.chance, thread.machine, thread.track
        way = chance.choice(["leave", "add", "resend", "reword", "only the new"])
        if way == "add":
            fields["added_actions"] = [self.new(machine, track)]
            thread.plan += fields["added_actions"]
        elif way != "leave":
            if way == "reword" and thread.plan:
                thread.plan[0] = self.new(machine, track, like=thread.plan[0])
                self.tally["reworded actions"] += 1
            thread.plan = [*([] if way == "only the new" else thread.plan), self.new(machine, track)]
            fields["next_actions"] = list(map(self.respelled, thread.plan))

    def reopen(self, thread):
        """Just after a sync, because a reopening and a removal that know nothing of each other have no right answer."""
        machine = thread.machine
        for each in (*self.machines, machine):
            self.sync(each)
        removed = [
            n for n, (_, is_held) in machine.ledger.items() if not is_held and self.track_of[n] in (None, thread.track)
        ]
        if removed:
            thread.store.save("shop", reopen=[self.texts[number := self.chance.choice(removed)]])
            machine.ledger[number] = next(self.moments), True
            self.tally["reopened"] += 1

    def note(self, thread):
        git(thread.machine.folders[thread.track], "commit", "-q", "--allow-empty", "-m", "Work")
        thread.store.record_activity([str(thread.machine.folders[thread.track] / f"{self.chance.randrange(300)}.py")])

    def step(self):
        chance, machine = self.chance, self.chance.choice(self.machines)
        [action] = chance.choices(["open", "save", "note", "sync", "reopen"], [32, 50, 6, 10, 2])
        if action == "open" or not self.threads:
            self.open_thread(machine)
        elif action == "sync":
            self.sync(machine)
        else:
            getattr(self, action)(chance.choice(self.threads))
        for each in self.machines:
            self.check_items(each)

    def check_items(self, machine):
        held = machine.held()
        expected = {number: self.track_of[number] for number, (_, is_held) in machine.ledger.items() if is_held}
        assert not expected.keys() - held.keys(), (
            f"gone unnamed: {[self.texts[n] for n in expected.keys() - held.keys()]}"
        )
        assert not held.keys() - expected.keys(), (
            f"back unasked: {[self.texts[n] for n in held.keys() - expected.keys()]}"
        )
        assert held == expected, "an action is on another track"

    def check_briefing(self, thread):
        state, text = thread.machine.state(), thread.briefing
        own = state if thread.track == "main" else state["tracks"][thread.track]
        assert tokens(text) <= PAGE
        assert section(text, "Focus").startswith(f"{thread.track} focus")
        assert thread.plan[:3] == [re.match(r".*?#\d+", action)[0] for action in own["next_actions"][:3]]
        assert {self.track_of[number_of(action)] for action in thread.plan} <= {thread.track}
        assert all(thread.machine.ledger[number_of(item)][1] for item in thread.knowledge + thread.plan)
        if tokens(section(text, "Rules")) < PAGE / 2 - 50:
            assert all(rule in text for rule in state["rules"])
        self.tally["briefings checked"] += 1


def run_year(seed, folder, steps):
    clock = 1_800_000_000.0
    with ExitStack() as stack:
        stack.enter_context(patch.object(time, "time", lambda: clock))
        year = Year(seed, folder, stack)
        year.start()
        for _ in range(steps):
            clock += year.chance.uniform(0, 2 * YEAR / steps)
            year.step()
        for machine in (*year.machines, year.machines[0]):
            year.sync(machine)
            year.check_items(machine)
            assert_healthy(machine.home)
        assert year.machines[0].state() == year.machines[1].state()
        return year.tally + Counter(decisions=len(year.machines[0].state()["technical_decisions"]))


def _run_alone(seed, steps):
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, clean_environment(folder), clear=True):
        try:
            return run_year(seed, Path(folder), steps)
        except Exception as error:
            print(f"seed {seed}: {error!r}")
            return Counter(failed=1)


if __name__ == "__main__":
    seeds, length = range(int(sys.argv[1])), int(sys.argv[2]) if sys.argv[2:] else 730
    with ProcessPoolExecutor() as pool:
        totals = sum(pool.map(_run_alone, seeds, [length] * len(seeds)), Counter(years=len(seeds)))
    print(*(f"{value:>9,} {name}" for name, value in totals.items()), sep="\n")
    sys.exit(bool(totals["failed"]))
