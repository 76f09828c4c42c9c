"""Times are seconds since the epoch in memory, and ISO 8601 in UTC in files and JSON."""

import time
from datetime import UTC, date, datetime

DAY = 86_400


def now() -> str:
    return iso(time.time())


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(stamp: str | None) -> float:
    """Zero stands for a time that is missing or unreadable."""
    try:
        return datetime.fromisoformat(stamp or "").timestamp()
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
