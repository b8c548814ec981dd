"""Checking everything that saving and resuming depend on, and naming the fix for each fault."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from gitstate.api import Store
from gitstate.clients import code, code_paths, desktop, permissions
from gitstate.clients.config_file import SERVER_NAME, ConfigFile, old_servers, servers_store
from gitstate.errors import GitstateError
from gitstate.launcher import own_command
from gitstate.meaning import check_model
from gitstate.store.catalog import CatalogFailure
from gitstate.store.layout import Layout
from gitstate.store.problems import logged_problems
from gitstate.store.vault import Vault
from gitstate.text.wording import one_line, some
from gitstate.upkeep.checkup import Finding, check_catalog, check_remote, check_store, mend_store

_HANDSHAKE_SECONDS = 30


def _is_runnable(entry: object) -> bool:
    return isinstance(entry, dict) and bool(shutil.which(str(entry.get("command"))))


def _check_server_entry(vault: Vault, client: str, path: str) -> Iterator[Finding]:
    config, fix = ConfigFile(path), f"Run `gitstate install {client}`."
    entry = config.section("mcpServers").get(SERVER_NAME)
    if old := old_servers(config):
        yield Finding(client, f"claude-thread-continuity ({some(old)}) is still in {path}, and it wipes fields", fix)
    if entry and (home := Layout(servers_store(config) or "~/.claude_states").home) != vault.layout.home:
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


def _check_desktop(vault: Vault) -> Iterator[Finding]:
    if desktop.writes_are_private():
        has_desktop = any(os.path.isdir(os.path.dirname(path)) for path in desktop.config_paths())
        yield Finding("desktop", desktop.STORE_PYTHON, desktop.OTHER_PYTHON if has_desktop else "")
        return
    for path in desktop.config_paths():
        yield from _check_server_entry(vault, "desktop", path)


def _check_code(vault: Vault) -> Iterator[Finding]:
    yield from _check_server_entry(vault, "code", code_paths.servers_path())


def _what_an_install_adds(settings: ConfigFile) -> str:
    events = [event for event in code.HOOK_EVENTS if event not in code.our_hooks(settings)]
    lacks = [f"the hook for {', '.join(events)}"] if events else []
    if rules := permissions.not_granted(settings):
        lacks.append(f"the permission to call {permissions.tools_of(rules)} without a prompt")
    return ", and ".join(lacks)


def _check_hooks(vault: Vault) -> Iterator[Finding]:
    settings, fix = ConfigFile(code_paths.settings_path()), "Run `gitstate install code`."
    ours = {event: code_paths.hook_command(hook)[0] for event, hook in code.our_hooks(settings).items()}
    has_plugin = any(
        name.startswith("gitstate@") and is_on for name, is_on in settings.section("enabledPlugins").items()
    )
    if not ours:
        is_half_installed = code_paths.has_server() and not has_plugin
        yield Finding("hooks", "from the plugin" if has_plugin else "not installed", fix if is_half_installed else "")
    elif broken := [event for event, program in ours.items() if not shutil.which(program)]:
        yield Finding("hooks", f"their command does not exist: {', '.join(broken)}", fix)
    elif lacks := _what_an_install_adds(settings):
        yield Finding("hooks", f"the install is from an earlier release, or was changed: it lacks {lacks}", fix)
    elif problem := code.version_problem(settings):
        yield Finding("hooks", problem, "Run `claude update`, then `gitstate install code`.")
    else:
        yield Finding("hooks", "installed")
    if (ours or has_plugin) and settings.content.get("disableAllHooks"):
        yield Finding("hooks", "all hooks are turned off", f"Remove disableAllHooks from {settings.path}.")
    for problem in logged_problems(vault.layout)[-5:]:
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
        tools = json.loads(run.stdout.splitlines()[-1])["result"]["tools"]
        return Finding(topic, f"the server answers, with {len(tools)} tools")
    except ValueError, LookupError:
        return Finding(topic, f"the server did not answer: {one_line(run.stderr.decode(errors='replace')[-200:])}", fix)


def _check_meaning(vault: Vault) -> Iterator[Finding]:
    if vault.settings.is_on("meaning"):
        check_model(vault)
        yield Finding("meaning", f"the model {vault.settings.text('meaningModel')} works")


def _check_server(_: Vault) -> Iterator[Finding]:
    yield _handshake("server", [*own_command(), "serve"], {}, "Install gitstate again.")


_CHECKS: dict[str, Callable[[Vault], Iterator[Finding]]] = {
    "catalog": check_catalog,  # first: using the store may replace a damaged one
    "store": check_store,
    "meaning": _check_meaning,
    "server": _check_server,
    "desktop": _check_desktop,
    "code": _check_code,
    "hooks": _check_hooks,
    "remote": check_remote,
}


_OF_THE_CLIENTS = ("server", "desktop", "code", "hooks")


def _findings(store: Store, topics: list[str]) -> list[Finding]:
    findings: list[Finding] = []
    with closing(Vault(Layout(store.home))) as vault:
        for topic in topics:
            try:
                findings.extend(_CHECKS[topic](vault))
            except (GitstateError, OSError, CatalogFailure) as error:
                cause, _, fix = str(error).partition(". ")
                findings.append(
                    Finding(topic, cause.rstrip("."), fix or "Mend that, then run `gitstate doctor` again.")
                )
    return findings


def examine(store: Store, *, with_clients: bool = True) -> list[Finding]:
    """Servers are started while the store is read, because that is mostly waiting."""
    own = [topic for topic in _CHECKS if topic not in _OF_THE_CLIENTS]
    with ThreadPoolExecutor(1) as pool:
        of_the_clients = pool.submit(_findings, store, list(_OF_THE_CLIENTS) if with_clients else [])
        findings = _findings(store, own) + of_the_clients.result()
    return sorted(findings, key=lambda finding: finding.topic == "remote")


def mend(store: Store) -> list[str]:
    """Repair what can be repaired in the store. Returns what was done."""
    store.close()
    with closing(Vault(Layout(store.home))) as vault:
        return mend_store(vault, store.session)
