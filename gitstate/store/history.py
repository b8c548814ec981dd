"""What each version of a project changed."""

from typing import NamedTuple

from gitstate.git import refs
from gitstate.git.commits import read_commit
from gitstate.model.changes import Change, changes_between
from gitstate.model.state import EMPTY, NAME
from gitstate.model.times import format_time, parse_moment
from gitstate.store.blobs import state_or_none
from gitstate.store.projects import Project, find_live, read_project
from gitstate.store.revisions import VERSION_LENGTH, Revision, history_is_complete, rank_of, revisions
from gitstate.store.vault import Vault
from gitstate.store.versions import Family, family_of, project_at, resolve, tag_ref

PAGE_OF_HISTORY = 10


class Version(NamedTuple):
    version: str
    name: str  # the project's, then
    time: str
    machine: str
    trigger: str
    subject: str
    tags: list[str]
    changes: list[Change]


class History(NamedTuple):
    name: str
    versions: list[Version]
    page: int
    has_more: bool
    is_complete: bool


class Difference(NamedTuple):
    name: str
    start: str
    end: str
    changes: list[Change]


def tags_by_commit(vault: Vault, family: Family) -> dict[str | None, list[str]]:
    tags: dict[str | None, list[str]] = {}
    for name in family.names:
        prefix = tag_ref(name, "")
        for ref in refs.ref_names(vault.layout.git_dir, prefix):
            tags.setdefault(vault.repo.ref(ref), []).append(ref.removeprefix(prefix))
    return tags


def describe(vault: Vault, revision: Revision, tags: list[str]) -> Version:
    commit = read_commit(vault.objects, revision.commit)
    before, after = (state_or_none(vault.objects, blob) for blob in (revision.old, revision.new))
    if len(commit.parents) > 1:
        changes = []  # each side's are shown at its own saves
    elif revision.new is None:
        changes = [Change(NAME, "deleted", (before or EMPTY)[NAME])]
    else:
        changes = changes_between(before or EMPTY, after) if after else [Change(NAME, "unreadable", "")]
    return Version(
        commit.id[:VERSION_LENGTH],
        (after or before or EMPTY)[NAME],
        format_time(commit.time),
        commit.trailer("Machine") or commit.author.partition(" <")[0],
        commit.trailer("Trigger") or "git",
        commit.subject,
        tags,
        changes,
    )


def history(vault: Vault, name: str | None, since: str | None, page: int, size: int) -> History:
    """A page of a project's versions, or with no name of all projects', newest first."""
    if name is None:
        keys = vault.catalog.all("SELECT key FROM aliases UNION SELECT key FROM gone")
        family = Family("", [key for (key,) in keys], [])
    else:
        family = family_of(vault, name)
    start, after_rank = 0, -1
    if since and (moment := parse_moment(since, end_of_day=False)) is not None:
        start = int(moment)
    elif since:
        after_rank = rank_of(vault.catalog, resolve(vault, family, since, 0)) or 0
    found = [each for each in revisions(vault.catalog, family.keys, page * size + 1, start) if each.rank > after_rank]
    tags = tags_by_commit(vault, family)
    versions = [describe(vault, each, tags.get(each.commit, [])) for each in found[(page - 1) * size : page * size]]
    return History(family.name, versions, page, len(found) > page * size, history_is_complete(vault.catalog))


def difference(vault: Vault, name: str, start: str | None, end: str | None) -> Difference:
    family = family_of(vault, name)

    def at(version: str) -> Project:
        return project_at(vault, family, resolve(vault, family, version, 0), name)

    if end:
        new = at(end)
    else:
        new = read_project(vault, row := find_live(vault, name))
        new = new._replace(version="the edited file") if row.edited else new
    is_first = not start and len(revisions(vault.catalog, family.keys, 2)) < 2
    old = Project(new.name, "", EMPTY) if is_first else at(start or "~1")
    return Difference(new.name, old.version, new.version, changes_between(old.state, new.state))
