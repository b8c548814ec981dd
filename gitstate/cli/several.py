"""Commands for keeping projects in separate stores."""

import sys
from typing import TYPE_CHECKING

from gitstate.cli.commands import Argument, Options, command
from gitstate.cli.machines import may_leave
from gitstate.cli.output import Outcome
from gitstate.errors import BadInput
from gitstate.stores import Stores
from gitstate.text.wording import counted

if TYPE_CHECKING:
    from gitstate.stores.managing import Described


def _lines(store: Described) -> list[str]:
    about = store.problem or f"{counted(store.projects, 'project')}, {store.remote or 'no remote'}"
    return [f"{store.name}: {about}", f"  at {store.home}", *(f"  for {folder}" for folder in store.folders)]


@command(
    "store",
    Argument("action", nargs="?", default="list", choices=("list", "add", "remove")),
    Argument("name", nargs="?", metavar="NAME", help="the store"),
    Argument("url", nargs="?", metavar="URL", help="its private remote; with none, it never leaves this machine"),
    Argument(
        "--for",
        action="append",
        default=[],
        dest="folders",
        metavar="FOLDER",
        help="new projects in this folder go to the store (repeatable)",
    ),
    Argument("--allow-public", action="store_true", help="use the remote even if anyone can read it"),
)
def store(stores: Stores, options: Options) -> Outcome:
    """Add, list or remove stores, to keep work, personal and shared projects apart.

    Example: gitstate store add work git@git.example.com:you/states.git --for ~/work
    """
    from gitstate.stores.managing import add_store, describe, remove_store

    members = stores.several().members
    if options.action == "list":
        described = [describe(member) for member in members.by_name.values()]
        return Outcome("\n".join(line for each in described for line in _lines(each)), described)
    if options.name is None:
        raise BadInput(f"Name the store to {options.action}.")
    if options.action == "remove":
        messages = remove_store(members, options.name)
    else:
        confirm = may_leave if sys.stdin.isatty() else None
        messages = add_store(
            members, options.name, options.url, options.folders, allow_public=options.allow_public, confirm=confirm
        )
    return Outcome("\n".join(messages), {"messages": messages})


@command("move", Argument("name", metavar="PROJECT"), Argument("target", metavar="STORE"))
def move(stores: Stores, options: Options) -> Outcome:
    """Take a project's present state to another store; its past stays behind.

    Example: gitstate move my-web-app work
    """
    result = stores.several().move(options.name, options.target)
    return Outcome("\n".join(result.notes), result)
