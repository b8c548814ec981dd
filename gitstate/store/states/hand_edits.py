"""What a hand edit means. An editor that opened an earlier version must not undo the saves made since.

A file's `last_updated`, its stamp, tells which version the editor opened.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BrokenState, GitstateError
from gitstate.git.commits import short_id
from gitstate.model.edits import with_origins
from gitstate.model.items import without_keys
from gitstate.model.json_values import parse_json
from gitstate.model.merge import merge_states
from gitstate.model.redact import redact_state
from gitstate.model.state import EMPTY, KINDS, UPDATED, State
from gitstate.model.state_file import VERSION_KEY, from_json, parse, to_json, user_texts
from gitstate.store.purges import MARKER, brings_back_purged_text
from gitstate.store.states.blobs import state_or_none
from gitstate.store.vault import Vault
from gitstate.text.times import now, parse_time

_CANDIDATE_VERSIONS = 50


class HandEdit(NamedTuple):
    state: State  # the project's, with the edit
    typed: State  # as the file has it
    copy_of: str = ""  # the earlier version that the file only repeats, in which case it changes nothing


class _Version(NamedTuple):
    commit: str
    state: State


def read_edit(vault: Vault, path: str, keys: list[str], committed: State, data: bytes, *, in_git: bool) -> HandEdit:
    """`in_git` says that the user committed the file, which makes a copy of an earlier version a return to it."""
    typed = parse(data, committed)
    stamp = typed.updated
    opened = _version_stamped(vault, keys, stamp) if stamp and stamp != committed.updated else None
    if not in_git:
        if not opened and (opened := _nearest_version(vault, keys, committed, data)):
            stamp = opened.state.updated
        if brings_back_purged_text(vault.repo, opened.state if opened else committed, typed):
            raise BrokenState(f"it seems to be from before a purge: it has text where {MARKER} was")
    if not stamp or stamp == committed.updated:  # the usual case: an edit of the latest version
        return HandEdit(_with_conflicts_settled(committed, typed), typed)
    if opened is None:  # no version has this stamp
        if stamp > committed.updated or (in_git and vault.catalog.history.is_complete()):
            return HandEdit(typed, typed)
        # It is older, and its version is unknown. So nothing that it lacks can be taken as removed.
        return HandEdit(merge_states(EMPTY, committed, typed._replace(updated=now())), typed)
    typed = parse(data, opened.state)._replace(updated=stamp)
    is_a_deliberate_return = typed == opened.state if in_git else _is_staged(vault, path, opened.state)
    return HandEdit(typed, typed) if is_a_deliberate_return else _from_earlier(vault, path, committed, opened, typed)


def _from_earlier(vault: Vault, path: str, committed: State, opened: _Version, typed: State) -> HandEdit:
    """An edit of an earlier version: what it changes in that version is merged into the committed one."""
    base = opened.state
    if typed == base:
        return HandEdit(committed, typed, short_id(opened.commit))
    if earlier := _earlier_edit(vault, path, typed.updated):  # the editor has saved this buffer before
        typed = redact_state(typed, committed)
        if typed == earlier.state:
            return HandEdit(committed, typed, short_id(earlier.commit))
        base = _with_shared_changes(base, earlier.state, typed)
    latest = with_origins(base, typed, now())._replace(updated=now())
    return HandEdit(merge_states(base, committed, latest), typed)


def _readable(vault: Vault, blobs: Iterable[tuple[str, str | None]]) -> Iterator[_Version]:
    return (_Version(commit, state) for commit, blob in blobs if (state := state_or_none(vault.objects, blob)))


def _latest_blobs(vault: Vault, keys: list[str]) -> list[tuple[str, str | None]]:
    return [(each.commit, each.new) for each in vault.catalog.history.revisions(keys, _CANDIDATE_VERSIONS)]


def _version_stamped(vault: Vault, keys: list[str], stamp: str) -> _Version | None:
    """The oldest with that stamp: later ones are the user's own commits of this edit."""
    of_that_time = vault.catalog.history.versions_from(keys, (parse_time(stamp) or 0) - 1, _CANDIDATE_VERSIONS)
    versions = _readable(vault, [*of_that_time, *reversed(_latest_blobs(vault, keys))])
    return next((version for version in versions if version.state.updated == stamp), None)


def _nearest_version(vault: Vault, keys: list[str], committed: State, data: bytes) -> _Version | None:
    """For a whole file whose stamp was moved on or removed: the version most like it, the latest among equals."""
    content = parse_json(data)
    has_a_usable_stamp = content.get(UPDATED.key) and from_json(content).updated <= committed.updated
    if VERSION_KEY not in content or has_a_usable_stamp:
        return None
    texts = set(user_texts(content))
    versions = _readable(vault, _latest_blobs(vault, keys))
    return min(versions, key=lambda each: len(texts ^ set(user_texts(to_json(each.state)))), default=None)


def _is_staged(vault: Vault, path: str, state: State) -> bool:
    """`git add` and `git checkout VERSION -- FILE` are deliberate, as an editor's save is not."""
    blob = vault.repo.index.blob_of(path)
    return bool(blob and vault.objects.find(blob)) and state_or_none(vault.objects, blob) == state


def _with_conflicts_settled(committed: State, edited: State) -> State:
    """Editing a field settles its conflict, as saving it does."""
    for name, part in edited.parts().items():
        if earlier := committed.part(name).conflicts:
            before, after = to_json(committed.part(name)), to_json(part)
            settled = [key for key in earlier if before.get(key) != after.get(key)]
            origins = without_keys(part.conflict_origins, [text for key in settled for text in earlier[key]])
            part = part._replace(conflicts=without_keys(part.conflicts, settled), conflict_origins=origins)
            edited = edited.with_part(name, part)
    return edited


def _with_shared_changes(opened: State, earlier: State, typed: State) -> State:
    """The opened version, with the changes that both saves of the buffer have. Those are committed already."""
    earlier_content = to_json(earlier)
    base = from_json({key: value for key, value in to_json(typed).items() if earlier_content.get(key) == value}, opened)
    for kind in KINDS:
        first, second = set(kind.of(earlier)), set(kind.of(typed))
        if kind.of(earlier) != kind.of(typed):
            removed_by_both = set(kind.of(opened)) - first - second
            base = base.with_values({kind: kind.of(opened).without(removed_by_both).plus(sorted(first & second))})
    return base


def _memo_path(vault: Vault, path: str) -> str:
    return f"{vault.layout.cache}/edit-{sha256(path.encode(errors='replace')).hexdigest()[:16]}.json"


def remember_edit(vault: Vault, path: str, typed: State, commit: str) -> None:
    """The editor may save the same buffer again, and what it held then must not be applied twice."""
    disk.write_cache(_memo_path(vault, path), {"commit": commit, "typed": to_json(typed)})


def _earlier_edit(vault: Vault, path: str, stamp: str) -> _Version | None:
    memo = disk.read_cache(_memo_path(vault, path))
    with suppress(ValueError, LookupError, TypeError, GitstateError):
        if memo["typed"][UPDATED.key] == stamp and vault.catalog.history.rank_of(memo["commit"]):
            return _Version(memo["commit"], from_json(memo["typed"]))
    return None
