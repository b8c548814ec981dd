"""Planning a purge, and making it here and on the remote."""

import json
import os
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BadInput, NotFound, SyncFailure
from gitstate.git import packing, refs, trees
from gitstate.git.commits import tree_of
from gitstate.git.objects import BLOB, TREE
from gitstate.model.names import name_key
from gitstate.model.text import some
from gitstate.store.catching_up import Progress
from gitstate.store.pruning import reachable
from gitstate.store.transaction import Transaction, write
from gitstate.store.vault import Vault
from gitstate.store.versions import family_of
from gitstate.sync import erasing
from gitstate.sync.engine import Exchange, send, sync_turn, with_remote
from gitstate.sync.incoming import commit_hand_edits
from gitstate.sync.rewriting import MARKER, RECORDS, Place, Rewriter, Target
from gitstate.sync.status import unpushed
from gitstate.sync.transports.base import Update

SHORTEST_TEXT = 4


class PurgePlan(NamedTuple):
    versions: int
    projects: list[str]
    other_copies: int  # set-aside files, notes, tags, and objects outside history
    places: list[Place]
    examples: list[str]  # of texts as they will be


class Purged(NamedTuple):
    plan: PurgePlan
    remote: str
    notes: list[str]


def choose_target(vault: Vault, text: str | None, name: str | None) -> Target:
    if name is not None and text is None:
        try:
            return Target(names=tuple(family_of(vault, name).names))
        except NotFound:  # an interrupted purge may have left copies of it
            return Target(names=(name,))
    if text is None or name is not None:
        raise BadInput("Give either a text or a project to purge.")
    text = text.strip()
    if len(text) < SHORTEST_TEXT or text in MARKER or "\0" in text:
        raise BadInput(f"The text to purge must have at least {SHORTEST_TEXT} characters, and not be part of {MARKER}.")
    return Target(text)


def _check_names_stay_distinct(vault: Vault, rewriter: Rewriter) -> None:
    names = {
        name_key(name): name for (name,) in vault.catalog.all("SELECT name FROM aliases UNION SELECT name FROM gone")
    }
    scrubbed: dict[str, str] = {}
    for name in names.values():
        if (twin := scrubbed.setdefault(name_key(rewriter.scrub_text(name)), name)) != name:
            raise BadInput(
                f"The projects {some([twin, name])} would end up with one name. Purge one with --project instead."
            )


def plan_purge(vault: Vault, target: Target, progress: Progress | None = None) -> PurgePlan:
    """Changes nothing. Raises NotFound if there is nothing to remove."""
    objects = vault.objects
    rewriter = Rewriter(objects, target)
    _check_names_stay_distinct(vault, rewriter)
    commits, _ = reachable(vault)
    places: list[Place] = []
    projects: set[str] = set()
    versions = 0
    for done, commit in enumerate(commits):
        found, holders = rewriter.places_in(commit)
        places += found
        projects |= holders
        versions += bool(holders)
        if progress:
            progress(done, len(commits))
    edited = [vault.layout.file(row.path) for row in vault.catalog.projects("WHERE edited")]
    files = {path: disk.read(path) or b"" for path in (*erasing.loose_files(vault), *edited)}
    copies = sum(erasing.scrubbed_file(vault, rewriter, path, data) != data for path, data in files.items())
    copies += sum(not erasing.kept_ref(rewriter, target, ref) for ref in refs.ref_names(vault.layout.git_dir))
    if target.text:
        in_history = {oid for group in packing.lineages(objects, commits) for oid in group.versions}
        strays = filter(None, map(objects.find, packing.all_ids(objects) - in_history))
        copies += sum(kind != TREE and rewriter.scrub_bytes(data) != data for kind, data in strays)
    if not versions and not copies and not erasing.is_unfinished(vault):
        raise NotFound("Nothing in the store matches, so nothing was changed. The text must match exactly, case too.")
    return PurgePlan(versions, sorted(projects), copies, places, list(rewriter.examples))


def _purged_history(vault: Vault, rewriter: Rewriter, plan: PurgePlan, start: str | None) -> str:
    """A commit's history without the content, and the purge's record on top. Stored, but no ref is moved."""
    objects = vault.objects
    scratch = Transaction(vault)
    number = len(erasing.purge_records(objects, scratch.head)) + 1
    scratch.head = start and rewriter.rewritten(start)
    record = json.dumps({"places": [place._asdict() for place in plan.places]}, indent=2) + "\n"
    entry = trees.Entry(trees.FILE, objects.add(BLOB, record.encode()))
    tree = trees.edit(
        objects, tree_of(objects, scratch.head), {f"{RECORDS}{number:06}-{os.urandom(4).hex()}.json": entry}
    )
    scratch.commit_tree(tree, [scratch.head] if scratch.head else [], "Purge", "purge")
    objects.flush()
    return scratch.head or ""


def purge(vault: Vault, target: Target, progress: Progress | None = None) -> Purged:
    """The remote is changed first, and only if nobody pushed since it was fetched.

    From then on this machine is like any other that finds a purge on the remote, so a crash loses nothing.
    """

    def erase(exchange: Exchange | None) -> Purged:
        write(vault, commit_hand_edits)
        plan = plan_purge(vault, target, progress)
        rewriter = Rewriter(vault.objects, target, progress)
        # Unpushed saves stay out of this: they may hold another secret, which is still to be purged.
        published = exchange if exchange and exchange.tip else None
        tip = _purged_history(vault, rewriter, plan, published.tip if published else vault.repo.head())
        notes = _replace_remote(published, rewriter, target, tip) if published else []
        erasing.apply_purges(vault, tip, progress, target)
        if published:
            published.remember(tip)
        return Purged(plan, published.transport.shown if published else "", notes)

    was_unfinished = erasing.is_unfinished(vault)
    with sync_turn(vault):
        start = erasing.purge_records(vault.objects, vault.repo.head())
        try:
            purged = with_remote(vault, erase, is_purging=True) if vault.settings.has_remote else erase(None)
        except NotFound:
            if not was_unfinished and start == erasing.purge_records(vault.objects, vault.repo.head()):
                raise
            return Purged(PurgePlan(0, [], 0, [], []), "", ["An earlier purge of this was finished."])
        if unpushed(vault):
            try:
                with_remote(vault, send)
            except SyncFailure as error:
                purged.notes.append(f"Your later saves are still to be pushed. {error}")
        return purged


def _replace_remote(exchange: Exchange, rewriter: Rewriter, target: Target, tip: str) -> list[str]:
    updates, untouched = {}, []
    for ref, oid in exchange.advertised.refs.items():
        if ref.startswith("refs/tags/") and not ref.endswith("^{}"):
            commit = exchange.advertised.refs.get(f"{ref}^{{}}", oid)
            if not erasing.kept_ref(rewriter, target, ref):
                updates[ref] = Update(oid, None)
            elif not rewriter.has_rewritten(commit):
                untouched.append(ref)
            elif rewriter.rewritten(commit) != commit:
                updates[ref] = Update(oid, rewriter.rewritten(commit))
        elif ref.startswith("refs/heads/") and ref != exchange.branch:
            untouched.append(ref)
    exchange.push(tip, updates, is_rewrite=True)
    return [f"These refs on the remote were not examined and may hold it: {some(untouched)}"] if untouched else []
