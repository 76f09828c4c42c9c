"""Scrolls through blocks without knowing how many lines they make, and fetches more of them as it nears an end."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.strip import Strip

from dream_tui.ui.blocks import Block
from dream_tui.ui.drawing import Painter, Part, fitted, line
from dream_tui.ui.widgets.panel import Panel
from dream_tui.ui.widgets.rows import MOVES, Moved

Place = tuple[int, int]
"""A block's number, which may be negative, and a line of it."""
More = Callable[[int], list[Block]]
"""Gives the blocks beyond those it gave so far: the later ones for 1, and the earlier ones for -1."""
_STEP = 3


class Pager(Panel, can_focus=True):
    BINDINGS = [*MOVES]

    def __init__(self, title: Part = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.blocks: dict[int, Block] = {}
        self.selected: object = None
        self.marked: list[str] = []
        """Words to highlight."""
        self.following = False
        """Stay at the end as blocks are added."""
        self._first, self._top = 0, (0, 0)
        self._more: More = lambda _: []
        self._to_reveal = False

    def show(self, blocks: Iterable[Block], more: More = lambda _: [], *, keep_place: bool = False) -> None:
        self.blocks, self._first, self._more = dict(enumerate(blocks)), 0, more
        if not keep_place or self._top[0] not in self.blocks:
            self._top, self.selected = (0, 0), None
        self.redraw()

    def extend(self, blocks: Iterable[Block]) -> None:
        self.blocks.update(enumerate(blocks, self._first + len(self.blocks)))
        self.redraw()

    def replace(self, item: object, blocks: list[Block]) -> None:
        """Swap the blocks of one item."""
        old = [number for number in sorted(self.blocks) if self.blocks[number].item == item]
        ordered = [self.blocks[number] for number in sorted(self.blocks)]
        ordered[old[0] - self._first : old[-1] + 1 - self._first] = blocks
        self.blocks = dict(enumerate(ordered, self._first))
        if self._top[0] > old[-1]:
            self._top = self._top[0] + len(blocks) - len(old), self._top[1]
        elif len(blocks) < len(old):
            self._top = min(self._top, (old[0], 0))
        self.redraw()

    def reveal(self, item: object) -> None:
        """Select an item, and show its first highlighted line or else its start."""
        self._to_reveal, self.following = True, False
        self.select(item)

    def next_mark(self, direction: int) -> bool:
        """Scroll to a highlighted line of the selected item that lies off screen, if there is one."""
        shown = self._shown()
        edge = shown[-1 if direction > 0 else 0] if shown else self._top
        beyond = [place for place in self._marked_places() if (place > edge if direction > 0 else place < edge)]
        if beyond:
            self._top = beyond[0 if direction > 0 else -1]
            self.scroll_lines(-_STEP)
        return bool(beyond)

    def scroll_lines(self, lines: int) -> None:
        self._top = self._walked(self._top, lines)
        self.following = self.following and lines >= 0
        items = self._items_shown()
        self.select(self.selected if self.selected in items or not items else items[0 if lines > 0 else -1])

    def action_move(self, step: int) -> None:
        items = self._items_shown()
        if self.selected not in items and items:
            self.select(items[0 if step > 0 else -1])
            return
        if not items or self.selected == items[-1 if step > 0 else 0]:
            self._top = self._walked(self._top, step * _STEP)
            self.following = self.following and step > 0
            items = self._items_shown()
        index = items.index(self.selected) + step if self.selected in items else 0
        self.select(items[max(0, min(index, len(items) - 1))] if items else self.selected)

    def action_page(self, direction: int) -> None:
        self.scroll_lines(direction * max(1, self.inner_height - 1))

    def action_edge(self, direction: int) -> None:
        self._top, self.following = (self._first, 0), direction > 0
        items = self._items_shown()
        self.select(items[-1 if direction > 0 else 0] if items else None)

    async def on_click(self, event: events.Click) -> None:
        shown = self._shown()
        if 0 < event.y <= len(shown) and (item := self.blocks[shown[event.y - 1][0]].item) is not None:
            self.select(item)
            if event.chain == 2:
                await self.screen.run_action("open")

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_STEP)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_STEP)

    def position(self) -> str:
        shown = self._shown()
        if not shown:
            return ""
        above, below = (self._walked(place, step) != place for place, step in ((shown[0], -1), (shown[-1], 1)))
        return "↑" * above + "↓" * below

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        return [(self._highlighted(self._lines(n)[row]), self._is_selected(n)) for n, row in self._shown()]

    def _is_selected(self, number: int) -> bool:
        return self.selected is not None and self.blocks[number].item == self.selected

    def select(self, item: object) -> None:
        changed, self.selected = item != self.selected, item
        self.redraw()
        if changed:
            self.screen.post_message(Moved(self))

    def items(self) -> list[object]:
        """All that can be selected in the blocks fetched so far."""
        items = (self.blocks[number].item for number in sorted(self.blocks))
        return list(dict.fromkeys(item for item in items if item is not None))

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
            while 0 <= row < len(self._lines(number)):
                yield number, row
                row += direction
            number += direction
            if number not in self.blocks and (more := self._more(direction)):
                self._first -= len(more) if direction < 0 else 0
                self.blocks.update(enumerate(more, number if direction > 0 else self._first))
            row = len(self._lines(number)) - 1 if direction < 0 and number in self.blocks else 0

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


@lru_cache(maxsize=600)
def _rendered(block: Block, width: int, painter: Painter) -> list[Strip]:
    lead, content = painter.strip(line(block.lead)), block.content()
    width -= lead.cell_length
    if not block.wrap and isinstance(content, Text):
        strips = [painter.strip(fitted(content, min(width, content.cell_len)))]
    else:
        strips = painter.wrap(content, width)
    indent = lead if block.bar else Strip([Segment(" " * lead.cell_length)])
    return [Strip.join([indent if row else lead, strip]) for row, strip in enumerate(strips)]
