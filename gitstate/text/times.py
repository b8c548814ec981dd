"""Times as the state file writes them: UTC, to the microsecond, so that they sort as text."""

import re
import time
from datetime import UTC, datetime, timedelta

from gitstate.text.wording import counted


def _written(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")


def format_time(seconds: float) -> str:
    return _written(datetime.fromtimestamp(seconds, UTC))


def now() -> str:
    return format_time(time.time())


def parse_time(text: str) -> float | None:
    """Seconds since 1970 of an ISO 8601 time. One without a zone is local time."""
    try:
        seconds = datetime.fromisoformat(text).timestamp()
    except ValueError, OverflowError, OSError:
        return None
    return seconds if 0 <= seconds < 2**37 else None


def just_after(moment: str) -> str:
    return moment and _written(datetime.fromisoformat(moment) + timedelta(microseconds=1))


def age(moment: str) -> str:
    seconds = parse_time(moment)
    if seconds is None:
        return "at an unknown time"
    elapsed = time.time() - seconds
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if (count := int(elapsed // length)) >= 1:
            return f"{counted(count, unit)} ago"
    return "just now"


def minute(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]}Z"


_UNITS = {"minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]


def parse_moment(text: str, *, end_of_day: bool) -> float | None:
    """A time as people give it: ISO 8601, `yesterday`, `friday` or `3 days ago`. A day alone is a local day."""
    words = text.lower().strip().removeprefix("last ")
    if ago := re.fullmatch(r"([0-9]{1,4}) (minute|hour|day|week|month)s? ago", words):
        return max(0, time.time() - int(ago[1]) * _UNITS[ago[2]])
    today = datetime.fromtimestamp(time.time()).date()
    days_back = {_WEEKDAYS[(today.weekday() - back) % 7]: back for back in range(1, 8)} | {"today": 0, "yesterday": 1}
    if words in days_back:
        words = (today - timedelta(days_back[words])).isoformat()
    if not re.match(r"\d{4}-\d\d-\d\d", words):
        return None
    if len(words) == 10:
        words += "T23:59:59" if end_of_day else "T00:00:00"
    elif end_of_day and (short := re.fullmatch(r"(.{11}\d\d:\d\d)(z|[+-].*)?", words)):
        # History shows whole minutes, and a time copied from it must find its version.
        words = f"{short[1]}:59{short[2] or ''}"
    return parse_time(words.upper())
