"""The command line: parse, call the store, present."""

import io
import os
import sys
from contextlib import suppress

from gitstate.cli import elsewhere, machines, projects, setup, several  # noqa: F401 (importing registers the commands)
from gitstate.cli.commands import build_parser
from gitstate.cli.output import Outcome, ProgressBar, present, report_error, warn
from gitstate.errors import GitstateError
from gitstate.stores import Stores


def main(arguments: list[str]) -> int:
    """0 for success, 1 for a failure or a refusal, 2 for wrong usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    options = build_parser(arguments).parse_args(arguments)
    folder = None
    with suppress(OSError):
        folder = os.getcwd()
    try:
        with (
            ProgressBar() as progress,
            Stores(options.store, client="cli", folder=folder, is_person=True, progress=progress, warn=warn) as stores,
        ):
            outcome: Outcome = options.run(stores.current(), options)
        present(outcome, as_json=options.json)
    except BrokenPipeError:  # such as `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (GitstateError, OSError) as error:
        report_error(str(error), as_json=options.json)
        return 1
    except KeyboardInterrupt:
        return 130
    return outcome.code
