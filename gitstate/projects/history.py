"""What each version of a project changed."""

from collections.abc import Iterable
from typing import NamedTuple

from gitstate.git import refs
from gitstate.git.commits import read_commit, short_id
from gitstate.model.changes import Change, changes_between
from gitstate.model.fields import Verb
from gitstate.model.names import name_key
from gitstate.model.state import EMPTY, NAME
from gitstate.projects.reading import Snapshot, find_live, load_project
from gitstate.projects.versions import family_of, load_version, resolve, tag_ref
from gitstate.store.catalog import Family, Revision
from gitstate.store.states.blobs import state_or_none
from gitstate.store.vault import Vault
from gitstate.text.times import format_time, parse_moment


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
    note: str = ""  # on stores that it leaves out


class Difference(NamedTuple):
    name: str
    start: str
    end: str
    changes: list[Change]


def _tags_by_commit(vault: Vault, family: Family) -> dict[str | None, list[str]]:
    tags: dict[str | None, list[str]] = {}
    for name in family.names:
        prefix = tag_ref(name, "")
        for ref in refs.ref_names(vault.layout.git_dir, prefix):
            tags.setdefault(vault.repo.ref(ref), []).append(ref.removeprefix(prefix))
    return tags


def describe(vault: Vault, family: Family, revisions: Iterable[Revision]) -> list[Version]:
    tags = _tags_by_commit(vault, family)
    return [_version(vault, revision, tags.get(revision.commit, [])) for revision in revisions]


def _version(vault: Vault, revision: Revision, tags: list[str]) -> Version:
    commit = read_commit(vault.objects, revision.commit)
    before, after = (state_or_none(vault.objects, blob) for blob in (revision.old, revision.new))
    if len(commit.parents) > 1:
        changes = []  # each side's are shown at its own saves
    elif revision.new is None:
        changes = [Change(NAME.key, Verb.DELETED, (before or EMPTY).name)]
    else:
        changes = changes_between(before or EMPTY, after) if after else [Change(NAME.key, Verb.UNREADABLE, "")]
    return Version(
        short_id(commit.id),
        (after or before or EMPTY).name,
        format_time(commit.time),
        commit.trailer("Machine") or commit.author.partition(" <")[0],
        commit.trigger or "git",
        commit.subject,
        tags,
        changes,
    )


def history(vault: Vault, name: str | None, since: str | None, page: int, size: int) -> History:
    """A page of a project's versions, or with no name of all projects', newest first."""
    catalog = vault.catalog
    if name is None:
        family = Family("", [], sorted(set(map(name_key, catalog.projects.every_name()))))
    else:
        family = family_of(vault, name)
    start, after_rank = 0, -1
    if since and (moment := parse_moment(since, end_of_day=False)) is not None:
        start = int(moment)
    elif since:
        after_rank = catalog.history.rank_of(resolve(vault, family, since)) or 0
    found = [each for each in catalog.history.revisions(family.keys, page * size + 1, start) if each.rank > after_rank]
    versions = describe(vault, family, found[(page - 1) * size : page * size])
    return History(family.name, versions, page, len(found) > page * size, catalog.history.is_complete())


def difference(vault: Vault, name: str, start: str | None, end: str | None) -> Difference:
    if end:
        new = load_version(vault, name, end)
    else:
        row = find_live(vault, name)
        new = load_project(vault, row)
        if row.edited:
            new = new._replace(version="the edited file")
    is_first = not start and len(vault.catalog.history.revisions(family_of(vault, name).keys, 2)) < 2
    old = Snapshot(EMPTY, "") if is_first else load_version(vault, name, start or "~1")
    return Difference(new.state.name, old.version, new.version, changes_between(old.state, new.state))
