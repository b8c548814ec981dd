"""The commits that changed a project, from the catalog."""

from typing import NamedTuple

from gitstate.git.commits import Commit
from gitstate.store.catalog import Catalog

VERSION_LENGTH = 10
RANK_BITS = 20  # the low bits count commits within one second


class Revision(NamedTuple):
    commit: str
    rank: int
    time: int
    old: str | None  # the state's blob in the first parent
    new: str | None


def revisions(catalog: Catalog, keys: list[str], most: int, since: int = 0) -> list[Revision]:
    """Newest first. `keys` is the project's family; where a commit changed several, the earlier key speaks."""
    found: dict[bytes, Revision] = {}
    for key in keys:
        # A rank is never before its time, which lets `since` end the scan early.
        for commit, rank, time, old, new in catalog.all(
            "SELECT id, rank, time, old, new FROM revisions WHERE key = ? AND rank >= ? AND +time >= ? "
            "ORDER BY rank DESC, id DESC LIMIT ?",
            key,
            since << RANK_BITS,
            since,
            most,
        ):
            old, new = old and old.hex(), new and new.hex()
            if first := found.get(commit):
                old, new = first.old or old, first.new or new
            found[commit] = Revision(commit.hex(), rank, time, old, new)
    return sorted(found.values(), key=lambda revision: (revision.rank, revision.commit), reverse=True)[:most]


def commit_at_time(catalog: Catalog, keys: list[str], time: float) -> str | None:
    """The project's last commit made up to a time."""
    query = "SELECT time, rank, id FROM revisions WHERE key = ? AND time <= ? ORDER BY time DESC, rank DESC LIMIT 1"
    latest = [row for key in keys for row in catalog.all(query, key, time)]
    return max(latest)[2].hex() if latest else None


def versions_from(catalog: Catalog, keys: list[str], time: float, most: int) -> list[tuple[str, str]]:
    """The project's first commits from a time on, each with its state's blob."""
    query = "SELECT id, new FROM revisions WHERE key = ? AND time >= ? AND new IS NOT NULL ORDER BY time, rank LIMIT ?"
    return [(commit.hex(), blob.hex()) for key in keys for commit, blob in catalog.all(query, key, time, most)]


def replaced_by(catalog: Catalog, blob: str | None) -> str | None:
    """The state that the user's commit of this one overwrote, if it may have come from an editor left open."""
    replaced: str | None = catalog.value("SELECT replaced FROM overwrites WHERE blob = ?", blob)
    return replaced


def history_is_complete(catalog: Catalog) -> bool:
    return bool(catalog.get("tips") == catalog.get("head"))


def rank_for(catalog: Catalog, commit: Commit) -> int | None:
    """The rank to index a commit under; None if one of its parents is not indexed."""
    parents = [rank_of(catalog, parent) or 0 for parent in commit.parents]
    return max(max(commit.order, commit.time, 1) << RANK_BITS, max(parents, default=0) + 1) if all(parents) else None


def rank_of(catalog: Catalog, commit: str) -> int | None:
    """None for a commit that is not in the history indexed so far."""
    rank: int | None = catalog.value("SELECT rank FROM commits WHERE id = ?", bytes.fromhex(commit))
    return rank
