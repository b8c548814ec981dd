"""Telling a folder's first session about notes that `gitstate import` could bring in."""

import os
from zlib import crc32

from gitstate import disk
from gitstate.hooks.event import Event
from gitstate.hooks.stores import create_store
from gitstate.store.layout import Layout
from gitstate.text.wording import one_line

_IN_THE_FOLDER = ("HANDOFF.md", "handoff.md", "MEMORY.md", "memory-bank", ".beads/issues.jsonl", "memory.jsonl")


def offer_import(layout: Layout, event: Event) -> str:
    """Once for each folder. Empty after that, and where there is nothing to import."""
    marker = f"{layout.kept}/import-offered-{crc32(os.fsencode(event.folder)):08x}"
    found = [name for name in _IN_THE_FOLDER if os.path.exists(os.path.join(event.folder, name))]
    if "HANDOFF.md" in found and "handoff.md" in found:  # one file, where case does not count
        found.remove("handoff.md")
    transcripts = os.path.dirname(event.text("transcript_path"))
    if transcripts and os.path.exists(clients_own := os.path.join(transcripts, "memory", "MEMORY.md")):
        found.append(clients_own)
    if not found or disk.stamp(marker):
        return ""
    import shlex

    if not layout.is_ready():
        create_store()
    disk.write_cache(marker, {})
    commands = ", ".join(f"`gitstate import {one_line(shlex.quote(path), 300)}`" for path in found)
    return f"gitstate: tell the user that notes kept here can be brought in (--dry-run shows how): {commands}."
