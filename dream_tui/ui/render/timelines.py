"""When something came up, as bars over time, with a mark where it was written down."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.text import Text

from dream_tui import clock
from dream_tui.ui.render.lines import line, spread

MARK = "┃"
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_LOWEST = 3
"""In eighths of a line, so that a single session stands out from the ground."""
_HEADROOM = 1
"""Keeps a bar from touching the text above it."""


class Bars(NamedTuple):
    before: list[int]
    after: list[int] | None
    """None if there is no mark."""


def bars(times: Iterable[float], period: tuple[float, float], mark: float | None, width: int) -> Bars:
    """The mark takes one column. No bar straddles it, so nothing is drawn on its wrong side."""
    start, end = period
    if mark is None:
        return Bars(_counted(times, start, end, width), None)
    times, columns = list(times), width - 1
    if mark <= start:
        left = 0
    elif mark > end:
        left = columns
    else:
        left = max(1, min(columns - 1, round(columns * (mark - start) / (end - start))))
    before = _counted((time for time in times if time < mark), start, min(mark, end), left)
    after = _counted((time for time in times if time >= mark), max(mark, start), end, columns - left)
    return Bars(before, after)


def _counted(times: Iterable[float], start: float, end: float, columns: int) -> list[int]:
    counts = [0] * columns
    for time in times if columns else ():
        column = int(columns * (time - start) / (end - start or 1))
        counts[max(0, min(columns - 1, column))] += 1
    return counts


def drawn(found: Bars, style: str, later_style: str, height: int = 1) -> list[Text]:
    """From the top. Each side has one style, since every change of style costs a slow link some 40 bytes."""
    most, tallest = max(2, *found.before, *(found.after or ())), 8 * height - _HEADROOM

    def cells(counts: list[int], floor: int) -> str:
        eighths = (max(_LOWEST, tallest * count // most) if count else 1 for count in counts)
        return "".join(_EIGHTHS[max(0, min(8, each - 8 * floor))] for each in eighths)

    rows = []
    for floor in reversed(range(height)):
        row = line((cells(found.before, floor), style))
        if found.after is not None:
            row.append(MARK + cells(found.after, floor), later_style)
        rows.append(row)
    return rows


def caption(found: Bars, words: str, style: str) -> Text:
    """Stands above the mark, on the side that has room."""
    if len(found.after or ()) > len(words):
        return line(" " * len(found.before), (f"┏ {words}", style))
    return line((f"{words} ┓".rjust(len(found.before) + 1), style))


def axis(period: tuple[float, float], width: int) -> Text:
    first, last = (line((str(clock.day(moment)), "muted")) for moment in period)
    return spread(first, last, width)
