"""Checking everything that saving and resuming depend on, and naming the fix for each fault."""

import json
import os
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple

from gitstate import disk
from gitstate.api import Store
from gitstate.clients import code, code_paths, desktop
from gitstate.clients.config_file import SERVER_NAME, ConfigFile, old_servers, servers_store
from gitstate.errors import DamagedStore, GitstateError
from gitstate.git import refs
from gitstate.model.redact import secrets_in
from gitstate.model.text import counted, one_line, some
from gitstate.store import repair
from gitstate.store.background import own_command
from gitstate.store.backups import remove_backups
from gitstate.store.blobs import state_or_none
from gitstate.store.catalog import Catalog
from gitstate.store.layout import Layout
from gitstate.store.opening import register_with_git
from gitstate.store.problems import clear_problems, logged_problems
from gitstate.store.settings import check_setting
from gitstate.store.states import read_stored
from gitstate.store.transaction import write
from gitstate.store.worktree import rebuild_index
from gitstate.sync import remote
from gitstate.sync.erasing import finish_purge, is_unfinished
from gitstate.sync.incoming import commit_hand_edits
from gitstate.sync.route import Route

_REPAIR = "Run `gitstate doctor --repair`."
_HANDSHAKE_SECONDS = 30


class Finding(NamedTuple):
    topic: str
    text: str
    fix: str = ""  # empty if all is well


def _history_damage(store: Store) -> str:
    vault = store.vault
    try:
        head = vault.repo.head()
    except DamagedStore:
        return "the branch's ref is destroyed"
    if head is None and refs.logged_commits(vault.layout.git_dir, vault.repo.branch()):
        return "the branch's ref is missing"
    damaged = repair.damaged_objects(vault.objects, [head] if head else [])
    return f"{counted(len(damaged), 'object')} missing or corrupt, such as {min(damaged)}" if damaged else ""


def _check_store(store: Store) -> Iterator[Finding]:
    vault = store.vault
    if not os.path.exists(vault.layout.git_dir) and not store.projects().total:
        yield Finding("store", f"{store.home} will be created by the first save")
        return
    if vault.is_partial:
        yield Finding(
            "store", "it is a shallow or partial clone, and lacks part of its history", "Run `gitstate sync`."
        )
        return
    if damage := _history_damage(store):
        yield Finding("store", damage, _REPAIR)
        return
    yield Finding("store", f"{store.home}: {counted(store.status().projects, 'project')}, history whole")
    if os.name == "posix" and os.stat(store.home).st_mode & 0o077:
        yield Finding("store", "other users can read it", f"{_REPAIR} On FAT or exFAT, mount it with umask=077.")
    if vault.repo.head() and not vault.repo.index.is_sound():
        yield Finding("store", "git's index is damaged", _REPAIR)
    if is_unfinished(vault):
        yield Finding("store", "a purge was interrupted, and the old objects are still there", _REPAIR)
    for name in ("index", vault.repo.branch()):
        with vault.locked():
            if os.path.exists(lock := f"{vault.layout.git_dir}/{name}.lock"):
                yield Finding(
                    "store", "git has left a lock, which stops saves", f"If no git is running, delete {lock}."
                )
    store.projects()
    for row in vault.catalog.projects("WHERE edited"):
        for warning in store.peek(row.name).warnings[:1]:
            is_broken = read_stored(vault, row.path, row.blob).problem
            fix = f"Correct the file. Or: {_REPAIR}" if is_broken else ""
            yield Finding("store", f"{one_line(row.name)}: {warning}", fix)
    with vault.locked(), vault.repo.lock("gitstate-probe"):
        pass  # a file system on which no save could work fails here
    for row in vault.catalog.projects("WHERE blob IS NOT NULL"):
        if secrets := secrets_in(state_or_none(vault.objects, row.blob)):
            kinds = ", ".join(sorted(set(secrets.values())))
            yield Finding(
                "store", f"{one_line(row.name)} seems to hold a secret ({kinds}), which `gitstate purge` erases"
            )
    for name, value in store.settings().items():
        check_setting(name, value)
    vault.repo.idle_branch()


def _catalog_is_sound(store: Store) -> bool:
    path = f"{store.vault.layout.cache}/catalog.db"
    try:
        if os.path.exists(path):
            with closing(Catalog(path)) as catalog:
                return bool(catalog.value("PRAGMA integrity_check") == "ok")
    except sqlite3.DatabaseError:
        return False
    return True


def _check_catalog(store: Store) -> Iterator[Finding]:
    yield Finding("catalog", "sound") if _catalog_is_sound(store) else Finding("catalog", "it is damaged", _REPAIR)


def _is_runnable(entry: object) -> bool:
    return isinstance(entry, dict) and bool(shutil.which(str(entry.get("command"))))


def _check_server_entry(store: Store, client: str, path: str) -> Iterator[Finding]:
    config, fix = ConfigFile(path), f"Run `gitstate install {client}`."
    entry = config.section("mcpServers").get(SERVER_NAME)
    if old := old_servers(config):
        yield Finding(client, f"claude-thread-continuity ({some(old)}) is still in {path}, and it wipes fields", fix)
    if entry and (home := Layout(servers_store(config) or "~/.claude_states").home) != store.home:
        yield Finding(client, f"it uses another store, {home}; set GITSTATE_HOME to check that one")
    if entry is None and client == "desktop" and desktop.was_installed(path):
        fix = "Quit Claude Desktop fully, then run `gitstate install desktop` (or `uninstall`, if that was meant)."
        yield Finding(client, f"the server was installed, and has since been taken out of {path}", fix)
    elif entry is None:
        yield Finding(client, f"no server in {path} (`gitstate install {client}` adds it)")
    elif not _is_runnable(entry):
        yield Finding(client, f"the server's command in {path} does not exist", fix)
    else:
        yield _handshake(client, [entry["command"], *entry.get("args", [])], entry.get("env") or {}, fix)


def _check_desktop(store: Store) -> Iterator[Finding]:
    if desktop.writes_are_private():
        has_desktop = any(os.path.isdir(os.path.dirname(path)) for path in desktop.config_paths())
        yield Finding("desktop", desktop.STORE_PYTHON, desktop.OTHER_PYTHON if has_desktop else "")
        return
    for path in desktop.config_paths():
        yield from _check_server_entry(store, "desktop", path)


def _check_code(store: Store) -> Iterator[Finding]:
    yield from _check_server_entry(store, "code", code_paths.servers_path())


def _check_hooks(store: Store) -> Iterator[Finding]:
    settings, fix = ConfigFile(code_paths.settings_path()), "Run `gitstate install code`."
    ours = {event: code_paths.hook_command(hook)[0] for event, hook in code.our_hooks(settings).items()}
    has_plugin = any(
        name.startswith("gitstate@") and is_on for name, is_on in settings.section("enabledPlugins").items()
    )
    if not ours:
        is_half_installed = code_paths.has_server() and not has_plugin
        yield Finding("hooks", "from the plugin" if has_plugin else "not installed", fix * is_half_installed)
    elif missing := [event for event in code.HOOK_EVENTS if not shutil.which(ours.get(event, ""))]:
        yield Finding("hooks", f"missing, or their command does not exist: {', '.join(missing)}", fix)
    elif problem := code.version_problem(settings):
        yield Finding("hooks", problem, "Run `claude update`, then `gitstate install code`.")
    else:
        yield Finding("hooks", "installed")
    if (ours or has_plugin) and settings.content.get("disableAllHooks"):
        yield Finding("hooks", "all hooks are turned off", f"Remove disableAllHooks from {settings.path}.")
    for problem in logged_problems(store.vault.layout)[-5:]:
        yield Finding("hooks", problem, "Mend the cause; `gitstate doctor --repair` clears the log.")


def _handshake(topic: str, command: list[str], variables: dict[str, str], fix: str) -> Finding:
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    requests = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)
    try:
        run = subprocess.run(
            command,
            input=requests.encode(),
            capture_output=True,
            env=os.environ | variables,
            timeout=_HANDSHAKE_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Finding(topic, f"the server did not answer: {error}", fix)
    try:
        return Finding(
            topic, f"the server answers, with {len(json.loads(run.stdout.splitlines()[-1])['result']['tools'])} tools"
        )
    except (ValueError, LookupError):
        return Finding(topic, f"the server did not answer: {one_line(run.stderr.decode(errors='replace')[-200:])}", fix)


def _check_server(_: Store) -> Iterator[Finding]:
    yield _handshake("server", [*own_command(), "serve"], {}, "Install gitstate again.")


def _check_remote(store: Store) -> Iterator[Finding]:
    if not store.vault.settings.has_remote:
        yield Finding("remote", "none set, so nothing leaves this machine")
        return
    remote.check_reachable(store.vault)
    status = store.status()
    yield Finding("remote", f"{status.remote} answers; {counted(status.unpushed, 'save')} not pushed")
    if status.error:
        yield Finding("remote", f"the last sync failed: {status.error}", "Run `gitstate sync`.")


_CHECKS: dict[str, Callable[[Store], Iterator[Finding]]] = {
    "catalog": _check_catalog,  # first: using the store may replace a damaged one
    "store": _check_store,
    "server": _check_server,
    "desktop": _check_desktop,
    "code": _check_code,
    "hooks": _check_hooks,
    "remote": _check_remote,
}


def examine(store: Store) -> Iterator[Finding]:
    for topic, check in _CHECKS.items():
        try:
            yield from check(store)
        except (GitstateError, OSError) as error:
            cause, _, fix = str(error).partition(". ")
            yield Finding(topic, cause.rstrip("."), fix or "Mend that, then run `gitstate doctor` again.")


def mend(store: Store) -> list[str]:
    """Repair what can be repaired in the store. Returns what was done."""
    vault, done = store.vault, []
    if not os.path.exists(vault.layout.git_dir):
        return []
    disk.make_folder(vault.layout.cache)
    if vault.is_partial and vault.settings.has_remote:
        store.sync()
    if _history_damage(store):
        with ExitStack() as stack:
            donor = None
            if vault.settings.has_remote:
                donor, _ = stack.enter_context(remote.fetched_apart(vault, Route(vault), None))
            done += repair.repair(vault, donor)
    with suppress(PermissionError):
        os.chmod(store.home, 0o700)
    remove_backups(vault)
    vault.discard_catalog()
    store.create()
    finish_purge(vault)
    with vault.locked():
        register_with_git(vault)
        if not vault.repo.index.is_sound():
            rebuild_index(vault.repo)
    done += write(vault, commit_hand_edits)[1].warnings
    store.upkeep()
    clear_problems(vault.layout)
    return [*done, "Rebuilt the catalog and the backups."]
