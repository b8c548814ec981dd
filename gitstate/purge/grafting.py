"""A shallow or partial clone whose missing history is gone from the remote too, as it is after a purge.

The purge's record points into commits that this store never had. So what was purged is found by comparing the files
here with their rewritten forms, and the commits here are then attached to the remote's history.
"""

import json
from collections import defaultdict

from gitstate.git.ancestry import parents_first
from gitstate.git.changes import changed_by
from gitstate.git.commits import Commit, peel, read_commit
from gitstate.git.damage import Salvage
from gitstate.git.objects import Objects
from gitstate.model.items import Items
from gitstate.model.json_values import file_content
from gitstate.model.names import name_key
from gitstate.model.state import UPDATED
from gitstate.model.state_file import distinct_texts
from gitstate.purge.rewriting import Rewriter, Target, Tips, project_name
from gitstate.store.purges import MARKER, places_in, texts_under_markers
from gitstate.store.vault import Vault


def _files(objects: Objects, commits: list[Commit]) -> dict[str, str]:
    """By blob, its path."""
    return {new.id: path for commit in commits for path, _, new in changed_by(objects, commit) if new and new.is_file}


def _names(objects: Objects, commits: list[Commit]) -> Items:
    return Items(project_name(objects, path, new) for commit in commits for path, _, new in changed_by(objects, commit))


def _identity_and_texts(path: str, data: bytes) -> tuple[str, set[str]]:
    """A purge changes no time, so a state is known by its own. Any other file is known by its path."""
    content = file_content(data)
    stamp = content.get(UPDATED.key) if isinstance(content, dict) else None
    return json.dumps(stamp) if stamp else path, distinct_texts(content)


class Graft:
    def __init__(self, vault: Vault, tips: Tips, remote_tip: str | None) -> None:
        """The store's shallow marks must be ignored meanwhile."""
        self._objects = objects = vault.objects
        self._remote = parents_first(objects, [remote_tip])
        salvage = Salvage(vault.repo)
        salvaged = {ref: salvage.of(commit) for ref, oid in tips.items() if (commit := peel(objects, oid))}
        # An annotated tag stays one unless its commit has changed.
        self.tips = {ref: tips[ref] if new == peel(objects, tips[ref]) else new for ref, new in salvaged.items() if new}
        self._edges = salvage.after_gaps
        self._ours = parents_first(objects, salvaged.values())
        pushed = [oid for ref, oid in salvaged.items() if oid and ref.startswith(("refs/remotes/", "refs/gitstate/"))]
        self._pushed = parents_first(objects, [*self._edges, *pushed])

    def targets(self, records: list[str]) -> list[Target]:
        """What those purges removed, as far as this store had it."""
        lengths = [place.length for record in records for place in places_in(self._objects, record)]
        texts = self._purged_texts(set(lengths) - {0}) if any(lengths) else []
        texts.sort(key=lambda text: lengths.index(len(text)))
        names = self._purged_names(texts) if 0 in lengths else []
        return [Target(names=(name,)) for name in names] + list(map(Target, texts))

    def _purged_texts(self, lengths: set[int]) -> list[str]:
        objects = self._objects
        theirs = _files(objects, self._remote)
        rewritten = defaultdict(list)
        for blob, path in theirs.items():
            if MARKER.encode() in (data := objects.read(blob)):
                identity, texts = _identity_and_texts(path, data)
                rewritten[identity].append(texts)
        found: set[str] = set()
        for blob, path in _files(objects, self._ours).items():
            if blob not in theirs:
                identity, texts = _identity_and_texts(path, objects.read(blob))
                for new_texts in rewritten[identity]:
                    found.update(texts_under_markers(new_texts - texts, texts - new_texts, lengths))
        return sorted(found)

    def _purged_names(self, purged_texts: list[str]) -> list[str]:
        """The projects that the remote had once, and has in none of its commits now."""
        remaining = set(map(name_key, _names(self._objects, self._remote)))
        gone = []
        for name in _names(self._objects, self._pushed):
            scrubbed = name
            for text in purged_texts:
                scrubbed = scrubbed.replace(text, MARKER)
            if name_key(scrubbed) not in remaining:
                gone.append(name)
        return gone

    def attached(self, tips: Tips, rewriters: list[Rewriter]) -> Tips:
        """Put the remote's own commit in place of each whose parents were missing."""
        edges = Items(self._edges)
        for rewriter in rewriters:
            edges = Items(rewriter.rewritten(edge) or "" for edge in edges)
        by_tree = {commit.tree: commit.id for commit in reversed(self._remote)}
        attaching = Rewriter(self._objects)
        for edge in edges:
            if twin := by_tree.get(read_commit(self._objects, edge).tree):
                attaching.new_ids[edge] = twin
        return attaching.tips(tips)
