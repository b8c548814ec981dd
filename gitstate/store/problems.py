"""A log of what went wrong where nobody was watching: in hooks and in the background."""

import os
import time

from gitstate import disk
from gitstate.store.layout import Layout

_KEPT_LINES = 50


def _lines(path: str) -> list[str]:
    return (disk.read(path) or b"").decode(errors="replace").splitlines()


def log_problem(layout: Layout, message: str) -> None:
    from gitstate.model.redact import redact
    from gitstate.text.wording import one_line

    path = f"{layout.kept}/problems-new.log"
    line = f"{time.strftime('%Y-%m-%d %H:%MZ', time.gmtime())} {one_line(redact(message), 400)}"
    try:  # noqa: SIM105 (there is nowhere left to report to)
        disk.replace(path, "\n".join([*_lines(path)[-_KEPT_LINES:], line, ""]).encode(errors="replace"), durable=False)
    except OSError:
        pass


def take_new_problems(layout: Layout) -> list[str]:
    """Those not reported yet. They stay in the log for `doctor`."""
    new = _lines(f"{layout.kept}/problems-new.log")
    if new:
        disk.replace(f"{layout.kept}/problems.log", "\n".join([*logged_problems(layout), ""]).encode(), durable=False)
        os.unlink(f"{layout.kept}/problems-new.log")
    return new


def logged_problems(layout: Layout) -> list[str]:
    return [*_lines(f"{layout.kept}/problems.log"), *_lines(f"{layout.kept}/problems-new.log")][-_KEPT_LINES:]


def clear_problems(layout: Layout) -> None:
    for name in ("problems.log", "problems-new.log"):
        disk.remove(f"{layout.kept}/{name}")
