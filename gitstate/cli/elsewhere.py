"""Commands that show history, take it to other tools, and erase it."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from gitstate import disk
from gitstate.api import Store
from gitstate.cli.commands import Argument, Options, command
from gitstate.cli.output import Outcome, ask, by_store, has_terminal, present, warn
from gitstate.errors import BadInput, NotFound
from gitstate.stores import DEFAULT, Answer, Stores
from gitstate.text.wording import counted, some
from gitstate.views import replies

if TYPE_CHECKING:
    from gitstate.purge.survey import PurgePlan
    from gitstate.sync.purging import Purged


_OUTPUT = Argument("-o", "--output", metavar="FILE", help="where to write")
_AFTERWARDS = (
    "A host may keep copies of the old history, and so may backups, exports and machines that never sync again. "
    "If this was a key or a password, rotate it."
)


def _write_private(path: str, text: str) -> str:
    path = os.path.realpath(path)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe must not be replaced
            disk.write(path, text.encode(), flags=0, durable=False)
        else:
            disk.replace(path, text.encode())
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error
    return path


@command("report", _OUTPUT, Argument("--no-open", action="store_true", help="do not open a browser"))
def report(stores: Stores, options: Options) -> Outcome:
    """Write one HTML page of all projects and their history, and open it.

    Example: gitstate report -o states.html
    """
    page = stores.report()
    if not options.output:
        stores.default.create()  # by default the page stays inside the store, where it cannot be committed by accident
    path = _write_private(options.output or stores.layout.report, page)
    if sys.stdout.isatty() and not options.no_open:
        import pathlib
        import webbrowser

        webbrowser.open(pathlib.Path(path).as_uri())
    return Outcome(f"Wrote {path}", {"path": path})


@command(
    "export",
    Argument("name", nargs="?", metavar="NAME", help="the project (default: all)"),
    Argument("--format", default="markdown", metavar="F", help="markdown (the default), json, csv or taskwarrior"),
    _OUTPUT,
    has_json=False,
)
def export(stores: Stores, options: Options) -> Outcome:
    """Write projects in another tool's format.

    Example: gitstate export my-web-app --format csv -o actions.csv
    """
    if options.name is not None:
        text = stores.on(Store.export, options.name, format=options.format)
    else:  # one file must not mix what the stores keep apart
        text = stores.one().export(format=options.format)
        if not options.store and (others := [each.store for each in stores.each(id) if each.store != DEFAULT]):
            warn(f"This is the default store alone. --store NAME exports another: {some(others)}.")
    if options.output:
        return Outcome(f"Wrote {_write_private(options.output, text)}")
    return Outcome(text, is_file_content=True)


@command(
    "import",
    Argument("source", metavar="FILE", help="a file, a folder, or - for standard input"),
    Argument(
        "--project", metavar="NAME", help="where it goes (default: the projects that it names, else this folder's)"
    ),
    Argument("--dry-run", action="store_true", help="show what would go where, and change nothing"),
)
def import_states(stores: Stores, options: Options) -> Outcome:
    """Bring in Markdown notes, a memory bank, beads, MCP memory, an export or Taskwarrior's tasks.

    Example: gitstate import HANDOFF.md --dry-run
    """
    source = sys.stdin.buffer.read() if options.source == "-" else options.source
    results = stores.import_from(source, options.project, dry_run=options.dry_run)
    return Outcome(replies.imported(results, is_dry_run=options.dry_run), results)


def _secret_text(given: str) -> str:
    if given != "-":
        return given
    if sys.stdin.isatty():
        from getpass import getpass

        try:
            return getpass("Text to erase (not shown): ")
        except EOFError:
            raise BadInput("Nothing was erased.") from None
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")


def _confirm() -> None:
    if not has_terminal():
        raise BadInput("Nothing was erased: there is no terminal to ask on. Add --yes to go ahead.")
    if not ask("This rewrites history here and on the remote, and cannot be undone. Erase?"):
        raise BadInput("Nothing was erased.")


@command(
    "purge",
    Argument(
        "--text",
        nargs="?",
        const="-",
        metavar="TEXT",
        help="exact text; without a value, asked for or read from standard input",
    ),
    Argument("--project", metavar="NAME", help="a whole project, under all its names"),
    Argument("--yes", action="store_true", help="do not ask"),
    has_json=False,
)
def purge(stores: Stores, options: Options) -> Outcome:
    """Erase a text or a project from all history, here, on the remote and on your other machines.

    Example: gitstate purge --text
    """
    text = None if options.text is None else _secret_text(options.text)

    def where_it_is[T](method: Callable[..., T]) -> list[Answer[T]]:
        """A project is in one store, and a text may be in any."""
        if options.project is not None:
            return [
                Answer(
                    DEFAULT, stores.on(lambda store, name: method(store, text=text, project_name=name), options.project)
                )
            ]
        answers = stores.each(lambda store: method(store, text=text))
        found = [each for each in answers if not isinstance(each.error, NotFound)]
        if not any(each.result for each in found):
            raise next(each.error for each in (*found, *answers) if each.error)
        return found

    if not options.yes:
        present(by_store(where_it_is(Store.plan_purge), _planned), as_json=False)
        _confirm()
    outcome = by_store(where_it_is(Store.purge), _purged)
    disk.remove(stores.layout.report)  # it shows every store
    return outcome._replace(text=f"{outcome.text}\n{_AFTERWARDS}".lstrip())


def _planned(plan: PurgePlan) -> Outcome:
    examples = ["The texts will read:", *(f"  {example}" for example in plan.examples)] if plan.examples else []
    return Outcome("\n".join([f"Found in {_extent(plan)}.", *examples]))


def _purged(result: Purged) -> Outcome:
    lines = [] if result.plan.is_empty else [f"Erased from {_extent(result.plan)}."]
    if result.remote:
        lines.append(f"Replaced the history of {result.remote}. Other machines drop it at their next sync.")
    return Outcome("\n".join([*lines, *result.notes]))


def _extent(plan: PurgePlan) -> str:
    if not plan.versions:
        return f"{counted(plan.other_copies, 'place')} outside history"
    where = f" of {some(plan.projects)}" if plan.projects else ""
    elsewhere = f", and {counted(plan.other_copies, 'other place')}" if plan.other_copies else ""
    return f"{counted(plan.versions, 'version')}{where}{elsewhere}"
