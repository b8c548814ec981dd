"""Printing: text or JSON, colour on a terminal, and a progress bar for long work."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self, cast

from gitstate.model.state import READING_ORDER
from gitstate.stores import DEFAULT, Answer
from gitstate.text.wording import harmless, one_line

_STYLES = (
    (r"#{1,2} .*", "1"),
    (r"(?:  )?\+ .*|ok(?= )", "32"),
    (rf"(?:  )?- (?:{'|'.join(field.noun for field in READING_ORDER)})\b(?: on track .*)?[a-z ]*:.*|FAULT(?= )", "31"),
    (r"Warning:|[0-9a-f]{10}(?= )", "33"),
)
_QUIET_SECONDS = 0.5


class Outcome(NamedTuple):
    text: str
    data: object = None
    code: int = 0
    is_file_content: bool = False


def by_store[T](answers: list[Answer[T]], outcome_of: Callable[[T], Outcome]) -> Outcome:
    """The default store's answer alone is shown as it is. Otherwise each comes under its store's name."""
    outcomes = {
        each.store: Outcome(str(each.error), {"error": str(each.error)}, 1)
        if each.error
        else outcome_of(cast(T, each.result))
        for each in answers
    }
    if list(outcomes) == [DEFAULT]:
        return outcomes[DEFAULT]
    text = "\n\n".join(f"## Store {name}\n{each.text}" for name, each in outcomes.items())
    data = {"stores": {name: each.data for name, each in outcomes.items()}}
    return Outcome(text, data, max(each.code for each in outcomes.values()))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _print_json(data: object) -> None:
    # JSON leaves some control characters raw, and a terminal would obey them.
    text = json.dumps(_plain(data), indent=2, ensure_ascii=False)
    print(re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text))


def _coloured(text: str) -> str:
    can_colour = os.name != "nt" or "WT_SESSION" in os.environ
    if sys.stdout.isatty() and can_colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        for pattern, style in _STYLES:
            text = re.sub(f"(?m)^(?:{pattern})", f"\x1b[{style}m\\g<0>\x1b[0m", text)
    return text


def present(outcome: Outcome, *, as_json: bool) -> None:
    if as_json:
        _print_json(outcome.data)
    elif outcome.is_file_content and not sys.stdout.isatty():
        sys.stdout.buffer.write(outcome.text.encode())
    elif outcome.text:
        print(_coloured(harmless(outcome.text.rstrip("\n"))))
    sys.stdout.flush()


def report_error(message: str, *, as_json: bool) -> None:
    if as_json:
        _print_json({"error": message})
    print(f"gitstate: {one_line(message, 2000)}", file=sys.stderr)


def warn(message: str) -> None:
    print(f"Warning: {one_line(message, 2000)}", file=sys.stderr, flush=True)


def has_terminal() -> bool:
    return sys.stdin.isatty() or sys.stdout.isatty()


def ask(question: str) -> bool:
    """On the terminal, even if standard input is a pipe."""
    print(f"{harmless(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    device = "CON" if os.name == "nt" else "/dev/tty"
    with open(os.dup(0) if sys.stdin.isatty() else device, errors="replace") as terminal:
        return terminal.readline().strip().lower() in ("y", "yes")


class ProgressBar:
    """Appears only on a terminal, and only once the work has taken a while."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __call__(self, done: int, total: int) -> None:
        is_finished, has_taken_a_while = done + 1 >= total, time.monotonic() - self._started > _QUIET_SECONDS
        if self._bar is not None and (is_finished or self._bar.total != total or done < self._bar.n):
            self.__exit__()  # this stage of the work is over
        if self._bar is None and not is_finished and has_taken_a_while and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=total, initial=done, leave=False, unit="")
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
