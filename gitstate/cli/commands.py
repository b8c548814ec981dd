"""Declaring commands. A command's docstring is its help, and ends with an example."""

import argparse
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from gitstate import __version__
from gitstate.cli.output import Outcome
from gitstate.stores import Stores

Options = argparse.Namespace
type Handler = Callable[[Stores, Options], Outcome]


class Argument:
    def __init__(self, *flags: str, **details: Any) -> None:
        self.flags, self.details = flags, details


class Command(NamedTuple):
    run: Handler
    arguments: tuple[Argument, ...]
    has_json: bool


COMMANDS: dict[str, Command] = {}
# As `--help` lists them.
GROUPS = {
    "every day": "load save list search log tracks status",
    "looking back": "summary diff restore tag report",
    "managing projects": "checkpoint link unlink rename merge archive unarchive delete validate",
    "other machines and tools": "remote sync store move export import purge",
    "setting up": "install uninstall config doctor",
    "run by other programs": "serve hook merge-driver upkeep",
}

NAME = Argument("name", metavar="NAME", help="the project")
PAGE = Argument("--page", type=int, default=1, metavar="N", help="which page")
TRACK = Argument("--track", metavar="TRACK", help="a line of work (default: this worktree's branch, else main)")
_STORE = Argument("--store", metavar="NAME", help="act on this store alone, if you have several")
_WITHOUT_STORE = ("store", "install", "uninstall", "serve", "hook", "merge-driver")
VERSION_HELP = "a commit id, ~N for N saves ago, a date or time, or a tag"


def command(name: str, *arguments: Argument, has_json: bool = True) -> Callable[[Handler], Handler]:
    def register(run: Handler) -> Handler:
        COMMANDS[name] = Command(run, arguments if name in _WITHOUT_STORE else (*arguments, _STORE), has_json)
        return run

    return register


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _summary(name: str) -> str:
    return (COMMANDS[name].run.__doc__ or "").partition("\n")[0]


def _overview() -> str:
    lines = []
    for title, names in GROUPS.items():
        lines += [f"{title}:", *(f"  {name:<14}{_summary(name)}" for name in names.split()), ""]
    return "\n".join([*lines, "The store is the git repository ~/.claude_states; GITSTATE_HOME moves it."])


def build_parser(arguments: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gitstate",
        description="Save a project's state in one Claude thread and resume it in the next.",
        epilog=_overview(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gitstate {__version__}")
    subparsers = parser.add_subparsers(
        metavar="COMMAND", required=True, help="one of those below; each has its own --help"
    )
    # Building all thirty parsers would take a tenth of a command's time.
    wanted = [arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS
    for name in wanted:
        run, own_arguments, has_json = COMMANDS[name]
        summary, _, rest = (run.__doc__ or "").partition("\n")
        subparser = subparsers.add_parser(
            name,
            description=f"{summary}\n{textwrap.dedent(rest).rstrip()}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for argument in own_arguments:
            subparser.add_argument(*argument.flags, **argument.details)
        if has_json:
            subparser.add_argument("--json", action="store_true", help="print JSON")
        subparser.set_defaults(run=run, json=False, store=None)
    return parser
