"""The one-line bars at the top and the bottom of a screen. Each of their labels can be clicked.

Textual's Footer cuts off what does not fit from the right, which at 80 columns is the help and the way out. It also
mounts its keys anew when one of them changes, as they do with the selection: about 70 ms of CPU time each time.
"""

from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from dream_tui.ui.render.lines import line
from dream_tui.ui.shell import shell_of


class Label(NamedTuple):
    text: Text
    key: str = ""
    """The key that a click stands for."""


Labels = tuple[list[Label], list[Label]]
"""On the left, and on the right."""


class Bar(Widget):
    ALLOW_SELECT = False

    def __init__(self, labels: Callable[[int], Labels]) -> None:
        """`labels` is told the width. Of those on the left, the last ones are dropped until the rest fit."""
        super().__init__()
        self._labels = labels
        self._drawn: list[Label] = []

    def redraw(self) -> None:
        if self.size and self._arranged() != self._drawn:
            self.refresh()

    def render_line(self, y: int) -> Strip:
        painter, self._drawn = shell_of(self).painter, self._arranged()
        strip = painter.strip(line(*(label.text for label in self._drawn))).adjust_cell_length(self.size.width)
        return strip.apply_style(painter.base + painter.styles["raised"])

    def on_click(self, event: events.Click) -> None:
        end = 0
        for label in self._drawn:
            end += label.text.cell_len
            if event.x < end:
                if label.key:
                    self.app.simulate_key(label.key)
                return

    def _arranged(self) -> list[Label]:
        left, right = self._labels(self.size.width)
        while left and _cells(left + right) > self.size.width:
            left.pop()
        room = self.size.width - _cells(left + right)
        return [*left, Label(line(" " * room)), *right]


def _cells(labels: list[Label]) -> int:
    return sum(label.text.cell_len for label in labels)
