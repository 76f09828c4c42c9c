"""A list with a cursor, whose cost does not grow with its length.

Textual's OptionList takes 0.3 s of CPU time to be filled with 2,000 rows, which is under half of the models, and 1.6 s
with 20,000, and a filter refills it with each key. Each move of its cursor sends the whole list: 10 KB at the size of
a picker, and 24 KB at 200x50.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.strip import Strip

from dream_tui.ui.render.lines import LinePart, fitted, line
from dream_tui.ui.widgets.panel import Panel

T = TypeVar("T")
MOVES = [
    Binding("j,down", "move(1)", "Down", show=False),
    Binding("k,up", "move(-1)", "Up", show=False),
    Binding("pagedown,ctrl+d", "page(1)", "A page down", show=False),
    Binding("pageup,ctrl+u", "page(-1)", "A page up", show=False),
    Binding("g,home", "edge(-1)", "To the start", show=False),
    Binding("G,end", "edge(1)", "To the end", show=False),
]


class Rows(Panel, Generic[T], can_focus=True):
    BINDINGS = [*MOVES]

    def __init__(
        self,
        title: LinePart,
        draw: Callable[[T, int], Text | list[Text]],
        key: Callable[[T], Hashable],
        words: Callable[[T], str] = str,
        *,
        id: str,
        lines: int = 1,
    ) -> None:
        """`draw` gives an item's `lines` lines for a width, and `words` the text that a filter looks through."""
        super().__init__(title, id=id)
        self._draw, self._key, self._words, self._lines = draw, key, words, lines
        self._all: Sequence[T] = ()
        self._top = 0
        self._drawn: dict[tuple[Any, ...], list[Strip]] = {}
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.filter_text = ""
        self.empty = ""

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[T], select: Hashable = None) -> None:
        """The cursor stays on its item, or else in its place."""
        before = self.current
        wanted = self._key(before) if select is None and before is not None else select
        self._all, self.items = items, self._filtered(items)
        same_place = max(0, min(self.cursor, len(self.items) - 1))
        self.cursor = next((index for index, item in enumerate(self.items) if self._key(item) == wanted), same_place)
        self._drawn.clear()
        self.redraw()
        if self.current != before:
            self.tell_moved()

    def _filtered(self, items: Sequence[T]) -> Sequence[T]:
        words = self.filter_text.casefold().split()

        def matches(item: T) -> bool:
            text = self._words(item).casefold()
            return all(word in text for word in words)

        return list(filter(matches, items)) if words else items

    def filter(self, text: str) -> None:
        self.filter_text = text
        self.note = (f"/{text}", "accent") if text else ""
        self.show(self._all)

    def move_to(self, index: int) -> None:
        index = max(0, min(index, len(self.items) - 1))
        if index != self.cursor:
            self.cursor = index
            self.redraw()
            self.tell_moved()

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, direction: int) -> None:
        self.move_to(self.cursor + direction * self._room)

    def action_edge(self, direction: int) -> None:
        self.move_to(direction * len(self.items))

    async def on_click(self, event: events.Click) -> None:
        index = self._index_at(event.y - 1)
        if 0 < event.y <= self.inner_height and index < len(self.items):
            self.move_to(index)
            if event.chain == 2:
                await self.screen.run_action("open")

    def _index_at(self, y: int) -> int:
        return self._top + y // self._lines

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def position(self) -> str:
        return f"{self.cursor + 1:,}/{len(self.items):,}" if self._length > self._room else ""

    def thumb(self) -> range:
        if self._length <= self._room:
            return range(0)
        size = max(1, self.inner_height * self._room // self._length)
        start = (self.inner_height - size) * self._top // (self._length - self._room)
        return range(start, start + size)

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        if not self.items:
            message = "Nothing matches. Esc clears the filter." if self._all else self.empty
            return [(strip, False) for strip in self.painter.wrap(line((message, "muted")), self.inner_width)]
        self._bring_into_view(self.cursor)
        shown = range(self._top, min(len(self.items), self._top + self._room))
        width = self.inner_width
        return [(strip, index == self.cursor) for index in shown for strip in self._strips(index, width)]

    def _bring_into_view(self, place: int) -> None:
        if not self._top <= place < self._top + self._room:
            self._top = place - self._room // 2  # By half a page, so that most moves repaint two lines.
        self._top = max(0, min(self._top, self._length - self._room))

    @property
    def _length(self) -> int:
        return len(self.items)

    @property
    def _room(self) -> int:
        return max(1, self.inner_height // self._lines)

    def _strips(self, index: int, width: int) -> list[Strip]:
        lit = index == self.cursor and (self.has_focus or self.lit)
        key = (index, width, lit, self.painter)
        if key not in self._drawn:
            if len(self._drawn) > 500:
                self._drawn.clear()
            drawn = self._draw(self.items[index], width)
            lines = drawn if isinstance(drawn, list) else [drawn]
            texts = [fitted(text, width) for text in lines]
            if lit:
                for text in texts:
                    text.append(" ")
                    text.stylize("selected")
            self._drawn[key] = [self.painter.strip(text) for text in texts]
        return self._drawn[key]
