"""What a hand edit means. An editor that opened an earlier version must not undo the saves made since.

A file's `last_updated` tells which version the editor opened.
"""

import json
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import BrokenState, GitstateError
from gitstate.model import state as model
from gitstate.model.merge import merge_lists, merge_states
from gitstate.model.redact import redact_state
from gitstate.model.state import CONFLICTS, EMPTY, UPDATED, State
from gitstate.model.times import now, parse_time
from gitstate.model.user_text import user_texts
from gitstate.store.blobs import state_or_none
from gitstate.store.purges import MARKER, brings_back_purged_text
from gitstate.store.revisions import VERSION_LENGTH, history_is_complete, rank_of, revisions, versions_from
from gitstate.store.vault import Vault

_CANDIDATE_VERSIONS = 50


class HandEdit(NamedTuple):
    state: State  # the project's, with the edit
    typed: State  # as the file has it
    copy_of: str = ""  # the earlier version that the file only repeats, in which case it changes nothing


class _Version(NamedTuple):
    commit: str
    state: State


def _memo_path(vault: Vault, path: str) -> str:
    return f"{vault.layout.cache}/edit-{sha256(path.encode(errors='replace')).hexdigest()[:16]}.json"


def remember_edit(vault: Vault, path: str, typed: State, commit: str) -> None:
    """The editor may save the same buffer again, and what it held then must not be applied twice."""
    with suppress(OSError):
        memo = json.dumps({"commit": commit, "typed": typed})
        disk.replace(_memo_path(vault, path), memo.encode(), durable=False)


def _earlier_edit(vault: Vault, path: str, stamp: str) -> _Version | None:
    with suppress(OSError, ValueError, LookupError, TypeError, GitstateError):
        memo = json.loads(disk.read(_memo_path(vault, path)) or b"")
        if memo["typed"][UPDATED] == stamp and rank_of(vault.catalog, memo["commit"]):
            return _Version(memo["commit"], model.from_json(memo["typed"]))
    return None


def _opened_version(vault: Vault, keys: list[str], stamp: str) -> _Version | None:
    """The oldest with that stamp: later ones are the user's own commits of this edit."""
    of_that_time = versions_from(vault.catalog, keys, (parse_time(stamp) or 0) - 1, _CANDIDATE_VERSIONS)
    latest = [(each.commit, each.new) for each in revisions(vault.catalog, keys, _CANDIDATE_VERSIONS)]
    for commit, blob in (*of_that_time, *reversed(latest)):
        if (state := state_or_none(vault.objects, blob)) and state[UPDATED] == stamp:
            return _Version(commit, state)
    return None


def _nearest_version(vault: Vault, keys: list[str], committed: State, data: bytes) -> _Version | None:
    """For a whole file whose stamp was moved on or removed: the version most like it, the latest among equals."""
    content = model.parse_json(data)
    if "version" not in content or (content.get(UPDATED) and model.parse(data)[UPDATED] <= committed[UPDATED]):
        return None
    texts = set(user_texts(content))
    versions = [
        _Version(each.commit, state)
        for each in revisions(vault.catalog, keys, _CANDIDATE_VERSIONS)
        if (state := state_or_none(vault.objects, each.new))
    ]
    return min(versions, key=lambda each: len(texts ^ set(user_texts(each.state))), default=None)


def _with_what_was_taken(opened: State, earlier: State, typed: State) -> State:
    """The opened version with the changes that both buffers have, which are committed already."""
    base = opened | {key: value for key, value in typed.items() if earlier.get(key) == value}
    for field in model.LISTS:
        in_both, in_either = set(earlier[field]) & set(typed[field]), {*earlier[field], *typed[field]}
        if earlier[field] != typed[field]:
            base[field] = merge_lists(set(opened[field]) - in_either, opened[field], sorted(in_both))
    return base


def _settled(committed: State, edited: State) -> State:
    """Editing a field settles its conflict, as saving it does."""
    conflicts = edited.get(CONFLICTS, {})
    settled = [key for key in committed.get(CONFLICTS, {}) if committed.get(key) != edited.get(key)]
    return model.tidy(edited | {CONFLICTS: model.without(conflicts, *settled)}) if settled else edited


def read_edit(vault: Vault, path: str, keys: list[str], committed: State, data: bytes, *, in_git: bool) -> HandEdit:
    """`in_git` says that the user committed the file, which makes a copy of an earlier version a return to it."""
    typed = model.parse(data, committed)
    stamp = typed[UPDATED]
    opened = _opened_version(vault, keys, stamp) if stamp and stamp != committed[UPDATED] else None
    if not in_git:
        if not opened and (opened := _nearest_version(vault, keys, committed, data)):
            stamp = opened.state[UPDATED]
        if brings_back_purged_text(vault, opened.state if opened else committed, typed):
            raise BrokenState(f"it seems to be from before a purge: it has text where {MARKER} was")
    if not stamp or stamp == committed[UPDATED]:
        return HandEdit(_settled(committed, typed), typed)
    if opened is None:
        # Nothing that an older file lacks can be taken as removed while its version is unknown.
        is_whole_story = stamp > committed[UPDATED] or (in_git and history_is_complete(vault.catalog))
        return HandEdit(typed if is_whole_story else merge_states(EMPTY, committed, typed | {UPDATED: now()}), typed)
    base, typed = opened.state, model.parse(data, opened.state) | {UPDATED: stamp}
    if (in_git and typed == base) or (not in_git and _is_staged(vault, path, base)):
        return HandEdit(typed, typed)
    if typed == base:
        return HandEdit(committed, typed, opened.commit[:VERSION_LENGTH])
    if earlier := _earlier_edit(vault, path, stamp):
        typed = redact_state(typed, committed)
        if typed == earlier.state:
            return HandEdit(committed, typed, earlier.commit[:VERSION_LENGTH])
        base = _with_what_was_taken(base, earlier.state, typed)
    return HandEdit(merge_states(base, committed, typed | {UPDATED: now()}), typed)


def _is_staged(vault: Vault, path: str, state: State) -> bool:
    """`git add` and `git checkout VERSION -- FILE` are deliberate, as an editor's save is not."""
    blob = vault.repo.index.blob_of(path)
    return bool(blob and vault.objects.find(blob)) and state_or_none(vault.objects, blob) == state
