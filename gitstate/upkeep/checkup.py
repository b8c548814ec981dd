"""Checking the store and the remote, and mending what can be mended."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitstate import disk
from gitstate.errors import DamagedStore
from gitstate.git import refs
from gitstate.git.damage import damaged_objects, has_a_damaged_pack
from gitstate.model.json_values import file_content
from gitstate.model.redact import secrets_in
from gitstate.opening import Access, has_content, register_with_git, run
from gitstate.projects.reading import load_project
from gitstate.purge.erasing import finish_purge, is_unfinished
from gitstate.session import Session
from gitstate.store.catalog.database import is_catalog_damaged
from gitstate.store.indexer import Need, advance
from gitstate.store.problems import clear_problems
from gitstate.store.settings import SETTINGS, check_setting
from gitstate.store.states.backups import remove_backups
from gitstate.store.states.current import read_stored
from gitstate.store.vault import Vault
from gitstate.store.workdir.checkout import rebuild_index
from gitstate.store.write import write
from gitstate.store.write.transaction import Transaction
from gitstate.sync.engine import sync
from gitstate.sync.exchange import Options
from gitstate.sync.overview import Status, status
from gitstate.sync.remote import check_reachable, fetched_apart
from gitstate.sync.route import Route
from gitstate.sync.status import note_attempt
from gitstate.text.wording import counted, one_line
from gitstate.upkeep.repair import repair
from gitstate.upkeep.worker import tidy_up

_REPAIR = "Run `gitstate doctor --repair`."


class Finding(NamedTuple):
    topic: str
    text: str
    fix: str = ""  # empty if all is well


def _history_damage(vault: Vault) -> str:
    try:
        head = vault.repo.head()
    except DamagedStore:
        return "the branch's ref is destroyed"
    if head is None and refs.logged_commits(vault.layout.git_dir, vault.repo.branch()):
        return "the branch's ref is missing"
    if damaged := damaged_objects(vault.objects, vault.repo.tips().values()):
        return f"{counted(len(damaged), 'object')} missing or corrupt, such as {min(damaged)}"
    return "a pack is corrupt" if has_a_damaged_pack(vault.objects) else ""


def _status(vault: Vault) -> Status:
    advance(vault, Need(all_files=True))
    return status(vault)


def check_catalog(vault: Vault) -> Iterator[Finding]:
    is_damaged = is_catalog_damaged(vault.layout.catalog)
    yield Finding("catalog", "it is damaged", _REPAIR) if is_damaged else Finding("catalog", "sound")


def check_store(vault: Vault) -> Iterator[Finding]:
    layout = vault.layout
    if not has_content(layout):
        yield Finding("store", f"{layout.home} will be created by the first save")
    elif vault.is_partial:
        yield Finding(
            "store", "it is a shallow or partial clone, and lacks part of its history", "Run `gitstate sync`."
        )
    elif damage := _history_damage(vault):
        yield Finding("store", damage, _REPAIR)
    else:
        projects = run(vault, Session("doctor"), _status, Access.READ).projects
        yield Finding("store", f"{layout.home}: {counted(projects, 'project')}, history whole")
        yield from _check_files(vault)
        yield from _check_projects(vault)
        for name in SETTINGS:
            check_setting(name, vault.settings.unchecked(name))
        vault.repo.idle_branch()


def _check_files(vault: Vault) -> Iterator[Finding]:
    if os.name == "posix" and os.stat(vault.layout.home).st_mode & 0o077:
        yield Finding("store", "other users can read it", f"{_REPAIR} On FAT or exFAT, mount it with umask=077.")
    if vault.repo.head() and not vault.repo.index.is_sound():
        yield Finding("store", "git's index is damaged", _REPAIR)
    if is_unfinished(vault):
        yield Finding("store", "a purge was interrupted, and the old objects are still there", _REPAIR)
    with vault.locked(), vault.repo.lock("gitstate-probe"):  # this fails on a file system where no save could work
        locks = [f"{vault.layout.git_dir}/{name}.lock" for name in ("index", vault.repo.branch())]
        left = list(filter(os.path.exists, locks))
    for lock in left:
        yield Finding("store", "git has left a lock, which stops saves", f"If no git is running, delete {lock}.")


def _check_projects(vault: Vault) -> Iterator[Finding]:
    for row in vault.catalog.projects.edited():
        for warning in load_project(vault, row).warnings[:1]:
            fix = f"Correct the file. Or: {_REPAIR}" if read_stored(vault, row.path, row.blob).problem else ""
            yield Finding("store", f"{one_line(row.name)}: {warning}", fix)
    for row in sorted(vault.catalog.projects.all()):
        if row.blob and (secrets := secrets_in(file_content(vault.objects.read(row.blob)))):
            text = f"{one_line(row.name)} seems to hold a secret ({', '.join(sorted(set(secrets.values())))})"
            yield Finding("store", f"{text}, which `gitstate purge` erases")


def check_remote(vault: Vault) -> Iterator[Finding]:
    if not vault.settings.has_remote:
        yield Finding("remote", "none set, so nothing leaves this machine")
        return
    check_reachable(vault)
    known = run(vault, Session("doctor"), _status, Access.READ)
    yield Finding("remote", f"{known.remote} answers; {counted(known.unpushed, 'save')} not pushed")
    if known.error:
        yield Finding("remote", f"the last sync failed: {known.error}", "Run `gitstate sync`.")


def mend_store(vault: Vault, session: Session) -> list[str]:
    """Returns what was done."""
    layout, done = vault.layout, []
    if not os.path.exists(layout.git_dir):
        return []
    disk.make_folder(layout.cache)
    if vault.is_partial and vault.settings.has_remote:
        run(vault, session, lambda _: sync(vault, session, Options()), Access.WRITE)
    if _history_damage(vault):
        if vault.settings.has_remote:
            with fetched_apart(vault, Route(vault), None) as (donor, _):
                done = repair(vault, donor)
        else:
            done = repair(vault, None)
        note_attempt(layout, error="", failures=0)  # the damage will have stopped syncs
    with suppress(PermissionError):
        os.chmod(layout.home, 0o700)
    remove_backups(layout)
    vault.discard_catalog()
    done += run(vault, session, lambda _: _rebuild(vault, session), Access.CREATE)
    clear_problems(layout)
    return [*done, "Rebuilt the catalog and the backups."]


def _rebuild(vault: Vault, session: Session) -> list[str]:
    finish_purge(vault)
    with vault.locked():
        register_with_git(vault)
        if not vault.repo.index.is_sound():
            rebuild_index(vault.repo)
    warnings = write(vault, session, Transaction.commit_hand_edits).warnings
    tidy_up(vault, session.progress)
    return warnings
