"""Scrolls through blocks without knowing how many lines they make, and fetches more of them as it nears an end.

Textual's scrolling widgets need the height of the whole, which for a transcript means reading and wrapping all of it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import Any, TypeVar

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.strip import Strip

from dream_tui.ui.render.blocks import TextBlock
from dream_tui.ui.render.lines import LinePart, fitted, line
from dream_tui.ui.render.painter import Painter
from dream_tui.ui.widgets.panel import Panel
from dream_tui.ui.widgets.rows import MOVES

Place = tuple[int, int]
"""A block's number, which may be negative, and a line of it."""
More = Callable[[int], list[TextBlock]]
"""Gives the blocks beyond those it gave so far: the later ones for 1, and the earlier ones for -1."""
_STEP = 3
T = TypeVar("T")


class Pager(Panel, can_focus=True):
    BINDINGS = [*MOVES]

    def __init__(self, title: LinePart = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.blocks: dict[int, TextBlock] = {}
        self.selected: object = None
        self.marked: list[str] = []
        """Words to highlight."""
        self.following = False
        """Stay at the end as blocks are added."""
        self._first, self._top = 0, (0, 0)
        self._more: More = lambda _: []
        self._to_reveal, self._whole = False, True

    def show(self, blocks: Iterable[TextBlock], more: More | None = None, *, keep_place: bool = False) -> None:
        self.blocks, self._first = dict(enumerate(blocks)), 0
        self._more, self._whole = more or (lambda _: []), more is None
        if not keep_place or self._top[0] not in self.blocks:
            self._top, self.selected = (0, 0), None
        self.redraw()

    def extend(self, blocks: Iterable[TextBlock]) -> None:
        self.blocks.update(enumerate(blocks, self._first + len(self.blocks)))
        self.redraw()

    def replace(self, fresh: Mapping[Any, list[TextBlock]]) -> None:
        """Swap the blocks of these items. The top line stays, or else its item does."""
        ordered: list[TextBlock] = []
        top = self._top
        for item, group in groupby(sorted(self.blocks), lambda number: self.blocks[number].item):
            numbers = list(group)
            blocks = fresh.get(item) or [self.blocks[number] for number in numbers]
            if self._top[0] in numbers:
                start = self._first + len(ordered)
                shrunk = len(blocks) < len(numbers)
                top = (start, 0) if shrunk else (start + self._top[0] - numbers[0], self._top[1])
            ordered += blocks
        self.blocks, self._top = dict(enumerate(ordered, self._first)), top
        self.redraw()

    def reveal(self, item: object) -> None:
        """Select an item, and show its first highlighted line or else its start."""
        self._to_reveal, self.following = True, False
        self.select(item)

    def next_mark(self, direction: int) -> bool:
        """Scroll to a highlighted line of the selected item that lies off screen, if there is one."""
        shown = self._shown()
        edge = _last_towards(shown, direction) if shown else self._top
        if direction > 0:
            beyond = [place for place in self._marked_places() if place > edge]
        else:
            beyond = [place for place in self._marked_places() if place < edge]
        if beyond:
            self._top = _first_towards(beyond, direction)
            self.scroll_lines(-_STEP)
        return bool(beyond)

    def scroll_lines(self, lines: int) -> None:
        self._top = self._walked(self._top, lines)
        self.following = self.following and lines >= 0
        items = self._items_shown()
        if items and self.selected not in items:
            self.select(_first_towards(items, lines))
        else:
            self.redraw()

    def action_move(self, step: int) -> None:
        items = self._items_shown()
        if items and self.selected not in items:
            self.select(_first_towards(items, step))
            return
        if not items or self.selected == _last_towards(items, step):
            self._top = self._walked(self._top, step * _STEP)
            self.following = self.following and step > 0
            items = self._items_shown()
        if not items:
            self.redraw()
            return
        index = items.index(self.selected) + step if self.selected in items else 0
        self.select(items[max(0, min(index, len(items) - 1))])

    def action_page(self, direction: int) -> None:
        self.scroll_lines(direction * max(1, self.inner_height - 1))

    def action_edge(self, direction: int) -> None:
        self._top, self.following = (self._first, 0), direction > 0
        items = self._items_shown()
        self.select(_last_towards(items, direction) if items else None)

    def item_at(self, y: int) -> object:
        shown = self._shown()
        if not 0 < y <= len(shown):
            return None
        number, _ = shown[y - 1]
        return self.blocks[number].item

    async def on_click(self, event: events.Click) -> None:
        item = self.item_at(event.y)
        if item is not None:
            self.select(item)
            if event.chain == 2:
                await self.screen.run_action("open")

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_STEP)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_STEP)

    def position(self) -> str:
        above, below = self._hidden()
        return ("↑" if above else "") + ("↓" if below else "")

    def _hidden(self) -> tuple[bool, bool]:
        """Whether there is more above the screen, and below it."""
        shown = self._shown()
        if not shown:
            return False, False
        return self._walked(shown[0], -1) != shown[0], self._walked(shown[-1], 1) != shown[-1]

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        return [(self._styled(number, row), self._is_selected(number)) for number, row in self._shown()]

    def thumb(self) -> range:
        if not (self._whole and self.has_focus):  # Elsewhere it would add to each move's bytes.
            return range(0)
        above, below = self._hidden()
        if not (above or below):
            return range(0)
        shown = self._shown()
        first, last = shown[0][0], shown[-1][0]
        blocks_shown = last - first + 1
        size = max(1, min(self.inner_height // 2, self.inner_height * blocks_shown // len(self.blocks)))
        room = self.inner_height - size
        if not above:
            start = 0
        elif not below:
            start = room
        else:  # It touches an end only when the text does.
            share = first / max(1, len(self.blocks) - blocks_shown)
            start = max(1, min(room - 1, int(room * share)))
        return range(start, start + size)

    def lines_needed(self, width: int, most: int) -> int:
        """To show everything in a pane this wide."""
        rendered = (_rendered(block, width - 4, self.painter) for block in self.blocks.values())
        return sum(1 for _ in islice(chain.from_iterable(rendered), most))

    def _styled(self, number: int, row: int) -> Strip:
        strip = self._highlighted(self._lines(number)[row])
        follows_selected = number - 1 in self.blocks and self._is_selected(number - 1)
        opens_selection = self._is_selected(number) and not follows_selected
        if opens_selection and self.has_focus and not self.painter.ansi:  # Reversed, it would hide the matches.
            return strip.adjust_cell_length(self.inner_width + 1).apply_style(self.painter.styles["selected"])
        return strip

    def _is_selected(self, number: int) -> bool:
        return self.selected is not None and self.blocks[number].item == self.selected

    def select(self, item: object) -> None:
        changed, self.selected = item != self.selected, item
        self.redraw()
        if changed:
            self.tell_moved()

    def items(self) -> list[object]:
        """All that can be selected in the blocks fetched so far."""
        items = (self.blocks[number].item for number in sorted(self.blocks))
        return list(dict.fromkeys(item for item in items if item is not None))

    def items_near(self) -> list[object]:
        """Those on screen, and those already fetched within about a screen of it."""
        near = range(self._top[0] - self.inner_height, self._top[0] + 2 * self.inner_height)
        return list(dict.fromkeys(self.blocks[number].item for number in near if number in self.blocks))

    def _items_shown(self) -> list[object]:
        items = (self.blocks[number].item for number, _ in self._shown())
        return list(dict.fromkeys(item for item in items if item is not None))

    def _shown(self) -> list[Place]:
        if not self.blocks or not self.size:
            return []
        if self._to_reveal:
            self._to_reveal = False
            start = min(filter(self._is_selected, self.blocks), default=0), 0
            near = list(islice(self._from(start, 1), self.inner_height * 2 // 3))
            marked = next(self._marked_places(), start)
            self._top = self._walked(start if marked in near else marked, -self.inner_height // 4)
        if self.following:
            last = self._first + len(self.blocks) - 1
            self._top = last, len(self._lines(last)) - 1
        self._top = self._top[0], min(self._top[1], len(self._lines(self._top[0])) - 1)
        missing = self.inner_height - sum(1 for _ in islice(self._from(self._top, 1), self.inner_height))
        self._top = self._walked(self._top, -missing)
        return list(islice(self._from(self._top, 1), self.inner_height))

    def _walked(self, place: Place, lines: int) -> Place:
        return [place, *islice(self._from(place, 1 if lines > 0 else -1), abs(lines) + 1)][-1]

    def _from(self, place: Place, direction: int) -> Iterator[Place]:
        number, row = place
        while number in self.blocks:
            rows = len(self._lines(number))
            while 0 <= row < rows:
                yield number, row
                row += direction
            number += direction
            if number not in self.blocks:
                self._fetch_more(direction)
            row = len(self._lines(number)) - 1 if direction < 0 and number in self.blocks else 0

    def _fetch_more(self, direction: int) -> None:
        more = self._more(direction)
        if direction > 0:
            self.blocks.update(enumerate(more, self._first + len(self.blocks)))
        else:
            self._first -= len(more)
            self.blocks.update(enumerate(more, self._first))

    def _marked_places(self) -> Iterator[Place]:
        for number in sorted(filter(self._is_selected, self.blocks)):
            if self._has_mark(self.blocks[number].source):
                rows = [row for row, strip in enumerate(self._lines(number)) if self._has_mark(strip.text)]
                yield from ((number, row) for row in rows or [0])

    def _has_mark(self, text: str) -> bool:
        return any(word.casefold() in text.casefold() for word in self.marked)

    def _highlighted(self, strip: Strip) -> Strip:
        if not self._has_mark(strip.text):
            return strip
        text = Text.assemble(*((segment.text, segment.style or "") for segment in strip), end="")
        text.highlight_words(self.marked, "match", case_sensitive=False)
        return self.painter.strip(text)

    def _lines(self, number: int) -> list[Strip]:
        return _rendered(self.blocks[number], self.inner_width, self.painter)


def _first_towards(values: list[T], direction: int) -> T:
    """The one that is met first on the way down (1) or up (-1)."""
    return values[0] if direction > 0 else values[-1]


def _last_towards(values: list[T], direction: int) -> T:
    return values[-1] if direction > 0 else values[0]


@lru_cache(maxsize=600)
def _rendered(block: TextBlock, width: int, painter: Painter) -> list[Strip]:
    lead, content = painter.strip(line(block.lead)), block.content()
    width -= lead.cell_length
    if not block.wrap and isinstance(content, Text):
        strips = [painter.strip(fitted(content, min(width, content.cell_len)))]
    else:
        strips = painter.wrap(content, width)
    indent = lead if block.bar else Strip([Segment(" " * lead.cell_length)])
    return [Strip.join([indent if row else lead, strip]) for row, strip in enumerate(strips)]
