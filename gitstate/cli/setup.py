"""Commands that serve, install, configure and check gitstate."""

import os
import sys
from importlib import import_module

from gitstate.api import Store
from gitstate.cli.commands import Argument, Options, command
from gitstate.cli.output import Outcome, by_store, warn
from gitstate.errors import BadInput
from gitstate.store.settings import OWN_SETTINGS, SETTINGS, setting_name
from gitstate.stores import Stores

_CLIENT = Argument("client", choices=("desktop", "code"), help="Claude Desktop or Claude Code")
_PLUGIN = Argument("--plugin", action="store_true", help="do nothing if `gitstate install code` has installed the same")


@command("serve", _PLUGIN, has_json=False)
def serve(_: Stores, options: Options) -> Outcome:
    """Run the MCP server on standard input and output.

    Example: gitstate serve
    """
    from gitstate import server
    from gitstate.clients.code_paths import has_server

    server.serve(offer_tools=not (options.plugin and has_server()))
    return Outcome("")


@command("hook", _PLUGIN, Argument("--home", metavar="FOLDER", help="the store"), has_json=False)
def hook(_: Stores, options: Options) -> Outcome:
    """Handle one Claude Code event, read from standard input; always exit 0.

    Example: echo '{"hook_event_name": "SessionStart"}' | gitstate hook
    """
    from gitstate import hooks

    return Outcome("", code=hooks.main(sys.argv[2:]))


@command("install", _CLIENT)
def install(_: Stores, options: Options) -> Outcome:
    """Add gitstate to a client; its other settings are kept.

    Example: gitstate install code
    """
    messages = import_module(f"gitstate.clients.{options.client}").install()
    return Outcome("\n".join(messages), {"messages": messages})


@command("uninstall", _CLIENT)
def uninstall(_: Stores, options: Options) -> Outcome:
    """Take gitstate out of a client; your saved states stay.

    Example: gitstate uninstall desktop
    """
    messages = import_module(f"gitstate.clients.{options.client}").uninstall()
    return Outcome("\n".join(messages), {"messages": messages})


def _exclusions(present: str, given: str, *, without: bool) -> str:
    given = given if given.startswith("**") else os.path.abspath(os.path.expanduser(given))
    others = [each for each in present.split(os.pathsep) if each not in ("", given)]
    if without and given not in present.split(os.pathsep):
        raise BadInput(f"{given} is not in the list of excluded folders. `gitstate config exclude` shows it.")
    return os.pathsep.join(others if without else [*others, given])


@command(
    "config",
    Argument("setting", nargs="?", metavar="SETTING"),
    Argument("value", nargs="?", metavar="VALUE", help="its new value; for exclude, a folder or a quoted glob to add"),
    Argument(
        "--unset", action="store_true", help="return the setting to its default; with a folder, stop excluding that one"
    ),
)
def config(stores: Stores, options: Options) -> Outcome:
    """Show or change settings.

    Example: gitstate config threshold 0.8
    """
    store = stores.one()
    if not options.setting:
        values = store.settings()
        return Outcome(
            "\n".join(f"{name} = {value}\n    {SETTINGS[name][2]}" for name, value in values.items()), values
        )
    name, value = setting_name(options.setting), options.value
    is_unset = options.unset
    if name == "exclude" and value:
        value, is_unset = _exclusions(store.settings()[name], value, without=is_unset), False
    if is_unset or value is not None:
        new_value = None if is_unset else value
        store.configure(name, new_value)
        if name not in OWN_SETTINGS:
            for each in stores.each(lambda other: None if other is store else other.configure(name, new_value)):
                if each.error:
                    warn(f"The store {each.store} keeps its own value. {each.error}")
    value = store.settings()[name]
    return Outcome(value, {name: value})


@command(
    "doctor", Argument("--repair", action="store_true", help="mend the store first, from its backups or the remote")
)
def doctor(stores: Stores, options: Options) -> Outcome:
    """Check the store, the clients, the hooks and the remote; exit 1 on a fault.

    Example: gitstate doctor
    """
    from gitstate.clients.doctor import examine, mend

    def check(store: Store) -> Outcome:
        lines = mend(store) if options.repair else []
        findings = examine(store, with_clients=store.home == stores.home)
        for topic, text, fix in findings:
            lines.append(f"FAULT {topic}: {text}\n      Fix: {fix}" if fix else f"ok    {topic}: {text}")
        return Outcome("\n".join(lines), findings, int(any(finding.fix for finding in findings)))

    return by_store(stores.each(check), lambda outcome: outcome)


@command("upkeep", Argument("--background", action="store_true", help="do only what is due, and sync"), has_json=False)
def upkeep(stores: Stores, options: Options) -> Outcome:
    """Index history and pack the store now; this also happens by itself.

    Example: gitstate upkeep
    """
    from gitstate.upkeep.worker import serve_requests

    if options.background:
        serve_requests(stores.layout)
        return Outcome("")
    failures = [each for each in stores.each(Store.upkeep) if each.error]
    return by_store(failures, lambda _: Outcome("")) if failures else Outcome("")
