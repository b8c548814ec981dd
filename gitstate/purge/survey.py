"""Looking for a text or a project in all that the store holds: before a purge, and again after it."""

from collections.abc import Iterable
from typing import NamedTuple

from gitstate.git import packing
from gitstate.git.commits import Commit, changed_by
from gitstate.git.objects import BLOB, TREE, Objects
from gitstate.purge.loose_files import holding_files
from gitstate.purge.records import haystack
from gitstate.purge.rewriting import Rewriter, Target, WithoutText, project_name, rewriter_for
from gitstate.purge.scrubbing import Scrubber
from gitstate.session import Progress
from gitstate.store.purges import IN_THE_MESSAGE, Place
from gitstate.store.vault import Vault


class PurgePlan(NamedTuple):
    versions: int
    projects: list[str]
    other_copies: int  # set-aside files, notes, tags, and objects outside history
    places: list[Place]
    examples: list[str]  # of texts as they will be

    @property
    def is_empty(self) -> bool:
        return not self.versions and not self.other_copies


def _in_commit(rewriter: Rewriter, needle: str, commit: Commit) -> tuple[list[Place], set[str]]:
    """Where the commit brings in the content, and the files of its that hold any."""
    objects = rewriter.objects
    places, holders = [], set()
    for number, (path, old, new) in enumerate(changed_by(objects, commit)):
        has_new_path = rewriter.path(path) != path
        if not new or (rewriter.entry(path, new) == new and not has_new_path):
            continue
        holders.add(project_name(objects, path, new) or path)
        if not needle and not old:
            places.append(Place(commit.id, number))
        was_there = old and (rewriter.entry(path, old) != old or has_new_path)
        if needle and not was_there and (start := haystack(objects, path, new).find(needle)) >= 0:
            places.append(Place(commit.id, number, start, len(needle)))
    if needle and not holders and rewriter.message(commit.message, holds_content=False) != commit.message:
        places.append(Place(commit.id, IN_THE_MESSAGE, commit.message.index(needle), len(needle)))
        holders.add("commit messages")
    objects.pending.clear()
    return places, holders


def _outside_history(objects: Objects, commits: list[Commit], scrubber: Scrubber) -> int:
    """How many annotated tags and unreachable objects hold the text."""
    in_history = {oid for group in packing.lineages(objects, commits) for oid in group.versions}
    count = 0
    for kind, data in filter(None, map(objects.find, packing.all_ids(objects) - in_history)):
        if kind == BLOB:
            count += scrubber.file(data) != data
        elif kind != TREE:
            message = data.decode(errors="replace").partition("\n\n")[2]
            count += scrubber.message(message, holds_content=False) != message
    return count


def survey(vault: Vault, target: Target, remote_refs: dict[str, str], progress: Progress) -> PurgePlan:
    """Changes nothing. The objects of `remote_refs` must have been fetched."""
    rewriter = rewriter_for(vault.objects, target)
    commits, _ = vault.repo.reachable(remote_refs.values())
    places: list[Place] = []
    projects: set[str] = set()
    versions = 0
    for done, commit in enumerate(commits):
        found, holders = _in_commit(rewriter, target.text, commit)
        places += found
        projects |= holders
        versions += bool(holders)
        progress(done, len(commits))
    refs: Iterable[str] = (vault.repo.tips().keys() | remote_refs.keys()) - {vault.repo.branch()}
    copies = len(holding_files(vault, rewriter)) + sum(rewriter.ref(ref) != ref for ref in refs)
    if not isinstance(rewriter, WithoutText):
        return PurgePlan(versions, sorted(projects), copies, places, [])
    if not versions:  # they go in any case, so they matter only if nothing else does
        copies += _outside_history(vault.objects, commits, rewriter.scrubber)
    return PurgePlan(versions, sorted(projects), copies, places, list(rewriter.scrubber.examples))
