"""A list with a heading above each group of neighbours. The cursor passes over the headings."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from rich.text import Text
from textual.strip import Strip

from dream_tui.ui.render.lines import LinePart, fitted
from dream_tui.ui.widgets.rows import Rows

T = TypeVar("T")


class _Line(NamedTuple):
    position: int
    """Of its item, or of the first item under the heading."""
    is_heading: bool = False


class GroupedRows(Rows[T]):
    def __init__(
        self,
        title: LinePart,
        draw: Callable[[T, int], Text],
        key: Callable[[T], Hashable],
        words: Callable[[T], str] = str,
        *,
        id: str,
        group: Callable[[T], Hashable],
        heading: Callable[[T, int], Text],
    ) -> None:
        """`heading` is given a group's first item and the width."""
        super().__init__(title, draw, key, words, id=id)
        self._group_of, self._heading = group, heading

    def _all_lines(self) -> list[_Line]:
        lines = []
        for position, item in enumerate(self.items):
            if position == 0 or self._group_of(item) != self._group_of(self.items[position - 1]):
                lines.append(_Line(position, is_heading=True))
            lines.append(_Line(position))
        return lines

    @property
    def _length(self) -> int:
        return len(self._all_lines())

    def _index_at(self, y: int) -> int:
        lines, place = self._all_lines(), self._top + y
        return lines[place].position if place < len(lines) else len(self.items)

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        if not self.items:
            return super().visible_lines()
        lines = self._all_lines()
        place = lines.index(_Line(self.cursor))
        if place == self._top and lines[place - 1].is_heading and self._room > 1:
            self._top -= 1
        self._bring_into_view(place)
        return [(self._strip(each), each == lines[place]) for each in lines[self._top : self._top + self._room]]

    def _strip(self, shown: _Line) -> Strip:
        width = self.inner_width
        if shown.is_heading:
            return self.painter.strip(fitted(self._heading(self.items[shown.position], width), width))
        return self._strips(shown.position, width)[0]
