"""Prints the briefing that docs/briefing.md shows. Any release can run it: python example_briefing.py"""

import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from gitstate import Store

TOPICS = ["cart", "coupon", "invoice", "review", "wishlist", "shipping", "tax", "gift card", "newsletter", "sitemap"]
CHOICES = ["page is rendered on the server", "service logs in JSON", "table has soft deletes", "API is paged by cursor"]


def play(folder):
    git = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    code, tree = folder / "shop", folder / "refunds"
    git(["git", "init", "-b", "main", code])
    git(["git", "-C", code, "-c", "user.name=User", "-c", "user.email=u@x", "commit", "--allow-empty", "-m", "First"])
    git(["git", "-C", code, "worktree", "add", tree])
    clock = time.time
    with (
        Store(folder / "store", folder=code, background=False) as main,
        Store(folder / "store", folder=tree, background=False) as side,
    ):
        time.time = lambda: clock() - 90 * 86400
        main.save("shop", technical_decisions=["NEVER touch vendor/", "Login sessions live in Redis for 12 hours"])
        time.time = lambda: clock() - 40 * 86400
        main.save("shop", technical_decisions=[f"The {topic} {choice}" for choice in CHOICES for topic in TOPICS])
        main.save("shop", current_focus="Login times out too early", next_actions=["Find what ends the session"])
        time.time = clock
        side.save("shop", current_focus="Refunds", next_actions=["Call the refund API"])
        return main.briefing(max_tokens=200)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = f"{scratch}/home"
        print(play(Path(scratch)))
