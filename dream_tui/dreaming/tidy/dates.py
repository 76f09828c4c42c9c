"""When each entry was written, and what follows from it for its relative dates."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from dream_tui import clock
from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.tidy_step import TidyStep

_DAY = r"(\d{4}-\d\d-\d\d)"
_ANY_DAY = re.compile(_DAY)
_OPENING_STAMP = re.compile(rf"^[\s*\[(]*{_DAY}[\s*]*[\]):：—–-]")
_STAMP = re.compile(rf"{_OPENING_STAMP.pattern}|[(\[](?:noted |added |updated |as of )?{_DAY}[)\]]\.?$", re.I)
_FILE_DAY = re.compile(rf"^\s*(created|date|modified|updated):\s*[\"']?{_DAY}", re.M | re.I)
_ONE_NOTE = 3
"""A fact with its "Why" and "How to apply". In a longer file, the last write dates no single line."""


def written_days(draft: Draft) -> dict[str, date]:
    """For hand-written text, the day that it, its heading or its file states."""
    days = {}
    for path, blocks in draft.documents.items():
        of_file = of_heading = _day_of_file(path, blocks)
        for block in blocks:
            if block.role == "heading":
                of_heading = _day(_ANY_DAY.search(block.text)) or of_file
            elif block.role == "entry" and (entry := draft.entries.get(block.id)):
                by_hand = entry.origin == "hand"
                if day := (_day(_STAMP.search(entry.text)) or of_heading) if by_hand else _day_of_record(entry):
                    days[entry.id] = day
    return days


def diary_entries(draft: Draft) -> set[str]:
    """Hand-written text under a date tells what was so then, and does not go stale."""
    found = set()
    for path, blocks in draft.documents.items():
        dated = bool(_ANY_DAY.search(path))
        for block in blocks:
            if block.role == "heading":
                dated = bool(_ANY_DAY.search(f"{path} {block.text}"))
            elif block.role == "entry" and not block.marked and (dated or _OPENING_STAMP.match(block.text)):
                found.add(block.id)
    return found


def absolute_dates(draft: Draft) -> Iterator[TidyStep]:
    relative = with_relative_dates(draft)
    days = written_days(draft) if relative else {}
    for entry in relative:
        if entry.id in days and (text := relative_dates.absolute(entry.text, days[entry.id])) != entry.text:
            summary = f"Reword {quoted(entry.text)} as {quoted(text)}"
            yield step("revise", [entry], summary, because("relative_date", day=days[entry.id]), wording=text)


def with_relative_dates(draft: Draft) -> list[Entry]:
    return [
        entry for entry in draft.entries.values() if entry.status == "active" and relative_dates.phrases(entry.text)
    ]


def _day_of_record(entry: Entry) -> date | None:
    """A turn that only repeats the entry later does not date its words."""
    phrases = [phrase.casefold() for phrase in relative_dates.phrases(entry.text)]
    sources = [each.time for each in entry.evidence if any(phrase in each.quote.casefold() for phrase in phrases)]
    first = entry.evidence[0].time if entry.evidence and entry.origin != "added" else entry.confirmed or entry.created
    moment = clock.seconds(sources[0] if sources else first)
    return clock.day(moment) if moment else None


def _day_of_file(path: str, blocks: list[Block]) -> date | None:
    frontmatter = "".join(block.raw for block in blocks[:2] if block.role == "other")
    is_one_note = sum(block.role == "entry" for block in blocks) <= _ONE_NOTE
    stated = sorted(_FILE_DAY.finditer(frontmatter) if is_one_note else (), key=lambda found: found[1].lower())
    return _day(_ANY_DAY.search(path)) or _day(stated[0] if stated else None)


def _day(found: re.Match[str] | None) -> date | None:
    with suppress(ValueError):
        day = date.fromisoformat(found[found.lastindex or 0] if found else "")
        return day if 1970 < day.year < 3000 else None
    return None
