"""Times are seconds since the epoch in memory, and ISO 8601 in UTC in files and JSON."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime

DAY = 86_400
_behind: ContextVar[float] = ContextVar("behind", default=0.0)


def stamp() -> float:
    """The time to put on a commit, an entry or an event."""
    return time.time() - _behind.get()


@contextmanager
def set_back(by: float) -> Iterator[None]:
    """For the demo, whose earlier commits have to lie in the past."""
    token = _behind.set(by)
    try:
        yield
    finally:
        _behind.reset(token)


def now() -> str:
    return iso(stamp())


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(text: str | None) -> float:
    """Zero stands for a time that is missing or unreadable."""
    try:
        return datetime.fromisoformat(text or "").timestamp()
    except (ValueError, OverflowError):
        return 0.0


def day(moment: float) -> date:
    """The day as the user lived it, in local time."""
    return date.fromtimestamp(moment)


def local(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment)) if moment else "undated"


def ago(moment: float) -> str:
    if not moment:
        return "never"
    age = time.time() - moment
    for unit, size in ("y", 365 * DAY), ("mo", 30 * DAY), ("d", DAY), ("h", 3600), ("m", 60):
        if age >= size:
            return f"{int(age // size)}{unit} ago"
    return "just now"
