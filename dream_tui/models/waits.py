"""Read from a provider's complaint how long it wants to be left alone."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|[smhd])[a-z]*"
_SPAN = re.compile(rf"(?:retryDelay\W+|(?:try again|retry|resets?) (?:in|after) )((?:{_AMOUNT}[, ]*)+)", re.I)
_EPOCH = re.compile(r"\|(\d{10})\b")
_TIME_OF_DAY = re.compile(
    r"(?:resets?|try again)(?: at| on)? (?:(?P<day>[a-z]{3} \d{1,2})(?:st|nd|rd|th)?(?:, \d{4})?,?(?: at)? )?"
    r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]+)\))?",
    re.I,
)


def named_wait(text: str, headers: Mapping[str, str]) -> float:
    """In seconds, and 0 if none is named."""
    return max(0.0, _in_headers(headers) or _span(text) or _until_moment(text))


def _in_headers(headers: Mapping[str, str]) -> float:
    with suppress(LookupError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(LookupError, ValueError):
        return float(headers["retry-after"])
    with suppress(LookupError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0


def _span(text: str) -> float:
    """As in "try again in 1m2.5s", or in Gemini's `"retryDelay": "36s"`."""
    found = _SPAN.search(text)
    amounts = re.findall(_AMOUNT, found[1].lower().replace("milli", "m")) if found else []
    return sum(float(number) * _SECONDS[unit] for number, unit in amounts)


def _until_moment(text: str) -> float:
    """As in "resets 4pm (Europe/Paris)", or "try again at Jan 3rd, 2027 9:05 AM"."""
    if epoch := _EPOCH.search(text):
        return int(epoch[1]) - time.time()
    if not (found := _TIME_OF_DAY.search(text)):
        return 0
    with suppress(LookupError, ValueError):
        now = datetime.now(ZoneInfo(found["zone"]) if found["zone"] else None)
        day = f"{found['day'] or f'{now:%b %d}'} {now.year}"
        written = f"{day} {found['hour']}:{found['minute'] or 0} {found['half']}"
        moment = datetime.strptime(written, "%b %d %Y %I:%M %p").replace(tzinfo=now.tzinfo)
        if moment < now - timedelta(days=1):
            moment = moment.replace(year=now.year + 1)
        elif moment < now:
            moment += timedelta(days=1)
        return moment.timestamp() - time.time()
    return 0
