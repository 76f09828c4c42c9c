"""A framed pane. It compares each frame with the last, so that a slow link carries only what changed."""

from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from dream_tui.ui.render.lines import LinePart, fitted, line
from dream_tui.ui.render.painter import Painter
from dream_tui.ui.shell import shell_of


class _Row(NamedTuple):
    left: Strip
    content: Strip
    """Without its padding."""
    right: Strip


class Moved(Message):
    """The cursor of a list or a pager is on another item. It goes straight to the screen, to arrive before a key."""

    bubble = False

    def __init__(self, panel: "Panel") -> None:
        super().__init__()
        self.panel = panel


class Panel(Widget):
    ALLOW_SELECT = False
    ALLOW_MAXIMIZE = True

    def __init__(self, title: LinePart = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.title: LinePart = title
        self.note: LinePart = ""
        """Stands in the lower edge."""
        self.lit = False
        """Drawn as if it had the focus."""
        self._frame: list[_Row] = []
        self._frame_for: object = None

    @property
    def painter(self) -> Painter:
        return shell_of(self).painter

    @property
    def inner_width(self) -> int:
        """Without the edges, the cursor's column and one of padding."""
        return max(1, self.size.width - 4)

    @property
    def inner_height(self) -> int:
        return max(1, self.size.height - 2)

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        """Each line, and whether the cursor is on it."""
        raise NotImplementedError

    def thumb(self) -> range:
        """The lines beside which the right edge shows the place in the whole."""
        return range(0)

    def position(self) -> str:
        return ""

    def tell_moved(self) -> None:
        if self.is_attached:
            self.screen.post_message(Moved(self))

    def redraw(self) -> None:
        if not self.size or self._frame_for != self._conditions():
            self._frame_for = None  # The conditions may be back as they were before the next frame.
            self.refresh()
            return
        old, self._frame = self._frame, self._compose_frame()
        dirty: list[Region] = []
        for y, (before, after) in enumerate(zip(old, self._frame, strict=True)):
            if before.left != after.left:
                dirty.append(Region(0, y, 2, 1))
            if before.content != after.content:
                dirty.append(Region(2, y, max(before.content.cell_length, after.content.cell_length), 1))
            if before.right != after.right:
                dirty.append(Region(self.size.width - after.right.cell_length, y, after.right.cell_length, 1))
        if dirty:
            self.refresh(*dirty)

    def render_line(self, y: int) -> Strip:
        if self._frame_for != self._conditions():
            self._frame, self._frame_for = self._compose_frame(), self._conditions()
        if y >= len(self._frame):
            return Strip.blank(self.size.width, self.painter.base)
        left, content, right = self._frame[y]
        content = content.adjust_cell_length(max(0, self.size.width - 2 - right.cell_length))
        return _compacted(Strip.join([left, content, right]).apply_style(self.painter.base))

    def watch_has_focus(self, _has_focus: bool) -> None:
        self.refresh()  # Textual's own would also apply the style sheet again, which says nothing about focus.

    def _conditions(self) -> object:
        return self.size, self.has_focus, self.painter

    def _compose_frame(self) -> list[_Row]:
        glyph, active = self.painter.glyph, self.has_focus or self.lit
        edge = "primary" if active else "border"
        width, height = self.inner_width, self.inner_height
        lines = self.visible_lines()[:height]
        lines += [(Strip([]), False)] * (height - len(lines))
        side, thumb = glyph("│", edge), self.thumb()
        cursor = Strip.join([side, glyph("▌", "accent") if active else glyph("▏", "muted")])
        rows = []
        for y, (strip, selected) in enumerate(lines):
            left = cursor if selected else glyph("│ ", edge)
            right = glyph("┃", edge) if y in thumb else side
            rows.append(_Row(left, strip.crop(0, width + 1), right))
        title = line(self.title)
        title.stylize_before("heading" if active else "bold")
        top = _Row(glyph("╭─", edge), self._edge(title, "", edge), glyph("─╮", edge))
        bottom = _Row(glyph("╰─", edge), self._edge(self.note, self.position(), edge), glyph("─╯", edge))
        return [top, *rows, bottom]

    def _edge(self, label: LinePart, position: str, style: str) -> Strip:
        left, right = line(label), line((f" {position} " if position else "", "muted"))
        room = self.inner_width - right.cell_len
        if left:
            left = line(" ", fitted(left, min(left.cell_len, room - 2)), " ")
        return self.painter.strip(line(left, ("─" * (room - left.cell_len), style), right)).crop(0, self.inner_width)


def _compacted(strip: Strip) -> Strip:
    """Each change of style costs some 40 bytes, so blanks join the text beside them."""
    merged: list[Segment] = []
    for segment in strip:
        last = merged[-1] if merged else None
        if last and (last.style == segment.style or (segment.text.isspace() and _alike(last.style, segment.style))):
            merged[-1] = Segment(last.text + segment.text, last.style)
        elif last and last.text.isspace() and _alike(last.style, segment.style):
            merged[-1] = Segment(last.text + segment.text, segment.style)
        else:
            merged.append(segment)
    return Strip(merged, strip.cell_length)


def _alike(one: Style | None, other: Style | None) -> bool:
    """Whether a blank looks the same in both."""
    if not (one and other and one.bgcolor == other.bgcolor):
        return False
    return not any(style.reverse or style.underline or style.strike for style in (one, other))
