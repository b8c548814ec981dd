"""Looking for a text or a project in all that the store holds: before a purge, and again after it."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from gitstate.git.changes import with_parents_trees
from gitstate.git.commits import Commit
from gitstate.git.trees import ChangedPath, Entry, changed_files
from gitstate.purge.loose_files import holding_files
from gitstate.purge.records import haystack
from gitstate.purge.rewriting import Rewriter, Target, WithoutText, project_name, rewriter_for
from gitstate.purge.traces import Traces, traces_of
from gitstate.session import Progress
from gitstate.store.purges import IN_THE_MESSAGE, PURGE_RECORDS, Place, purge_records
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


class Survey(NamedTuple):
    plan: PurgePlan
    is_in_a_signature: bool = False  # an author's or a machine's name, which a purge leaves
    is_in_a_path: bool = False
    traces: Traces | None = None


def _in_commit(
    rewriter: Rewriter, needle: str, holders: Container[str], commit: Commit, changed: Sequence[ChangedPath]
) -> tuple[list[Place], set[str]]:
    """Where the commit brings in the content, and the files of its that hold any."""
    objects = rewriter.objects

    def holds_it(path: str, entry: Entry) -> bool:
        is_known_to = entry.id in holders and entry.is_file and not path.startswith(PURGE_RECORDS)
        return is_known_to or rewriter.entry(path, entry) != entry

    places, files = [], set()
    for number, (path, old, new) in enumerate(changed):
        has_new_path = rewriter.path(path) != path
        if not new or not (holds_it(path, new) or has_new_path):
            continue
        files.add(project_name(objects, path, new) or path)
        if not needle and not old:
            places.append(Place(commit.id, number))
        was_there = old and (has_new_path or holds_it(path, old))
        if needle and not was_there and (start := haystack(objects, path, new).find(needle)) >= 0:
            places.append(Place(commit.id, number, start, len(needle)))
    if needle and not files and rewriter.message(commit.message, holds_content=False) != commit.message:
        places.append(Place(commit.id, IN_THE_MESSAGE, commit.message.index(needle), len(needle)))
        files.add("commit messages")
    objects.pending.clear()
    return places, files


def traces_for(vault: Vault, target: Target, earlier: Traces | None = None) -> Traces | None:
    return traces_of(vault.objects, target.text, earlier) if target.text else None


def survey(
    vault: Vault,
    target: Target,
    traces: Traces | None,
    remote_refs: dict[str, str],
    progress: Progress,
    *,
    may_be_in_paths: bool = True,
    is_clean: Callable[[str], bool] = lambda _commit: False,
) -> Survey:
    """Changes nothing. The objects of `remote_refs` must have been fetched."""
    objects, text = vault.objects, target.text
    rewriter = WithoutText(objects, text, traces.others) if traces else rewriter_for(objects, target)
    is_in_no_commit = traces and not traces.holders and not may_be_in_paths
    commits = [] if is_in_no_commit else vault.repo.reachable(remote_refs.values())[0]
    places: list[Place] = []
    projects: set[str] = set()
    paths: set[str] = set()
    versions = 0
    suspects = [commit for commit in commits if not is_clean(commit.id)]
    for done, (commit, parents_tree) in enumerate(with_parents_trees(objects, suspects)):
        changed = changed_files(objects, parents_tree, commit.tree)
        found, files = _in_commit(rewriter, text, traces.holders if traces else (), commit, changed)
        paths.update(change.path for change in changed)
        places += found
        projects |= files
        versions += bool(files)
        progress(done, len(suspects))
    refs: Iterable[str] = (vault.repo.tips().keys() | remote_refs.keys()) - {vault.repo.branch()}
    copies = len(holding_files(vault, rewriter)) + sum(rewriter.ref(ref) != ref for ref in refs)
    if not traces:
        return Survey(PurgePlan(versions, sorted(projects), copies, places, []))
    if not versions:  # annotated tags and unreachable objects go in any case, so they count only if nothing else does
        records = purge_records(objects, vault.repo.head()).values()
        copies += len(traces.holders.difference(records))
    is_signed = any(
        text in each.author or (text in each.message and text in each.trailer("Machine")) for each in commits
    )
    plan = PurgePlan(versions, sorted(projects), copies, places, list(traces.scrubber.examples))
    return Survey(plan, is_signed, any(rewriter.path(path) != path for path in paths), traces)
