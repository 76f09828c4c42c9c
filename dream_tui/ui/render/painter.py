"""From lines to terminal cells, in a theme's colours. Nothing that could steer the terminal gets through."""

from collections.abc import Iterable
from functools import lru_cache

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.color import Color
from textual.strip import Strip

from dream_tui.text import printable
from dream_tui.ui.render.lines import line
from dream_tui.ui.themes import Colours

_REVERSED = Style(color="default", dim=False, reverse=True)
"""In one colour, since each colour of the text would become a patch of background."""
_MARKDOWN_STYLES = {
    "code": "info",
    "block_quote": "muted",
    "item.bullet": "primary",
    "item.number": "primary",
    "hr": "border",
    "link": "info",
    "link_url": "muted",
    "table.border": "border",
    "table.header": "heading",
} | {f"h{level}": "heading" for level in range(1, 7)}


class Painter:
    """Renders in one theme's colours."""

    def __init__(self, colours: Colours) -> None:
        palette = {name: Color.parse(value).rich_color for name, value in colours.named().items()}
        styles = {name: Style(color=colour) for name, colour in palette.items()}
        if colours.ansi:
            styles["muted"] = styles["border"] = Style(dim=True)
        styles |= {
            "heading": styles["primary"] + Style(bold=True),
            "key": styles["accent"] + Style(bold=True),
            "chip": styles["primary"] + Style(bold=True, reverse=True),
            "match": styles["accent"] + Style(reverse=True),
            "selected": _REVERSED if colours.ansi else Style(bgcolor=palette["selection"]),
            "raised": Style(bgcolor=palette["surface"]),
        }
        styles |= {f"markdown.{name}": styles[style] for name, style in _MARKDOWN_STYLES.items()}
        self.styles, self.ansi = styles, colours.ansi
        self.base = Style(color=palette["foreground"], bgcolor=palette["background"])
        self._console = Console(theme=Theme(styles), markup=False, emoji=False, highlight=False, width=80, height=25)

    def strip(self, text: Text) -> Strip:
        """One line, however long."""
        return _harmless(text.render(self._console))

    def wrap(self, content: RenderableType, width: int) -> list[Strip]:
        options = self._console.options.update_width(max(4, width))
        return [_harmless(row) for row in self._console.render_lines(content, options, pad=False)] or [Strip([])]

    @lru_cache(maxsize=256)  # noqa: B019 - there is one painter for each theme that was tried
    def glyph(self, text: str, style: str) -> Strip:
        return self.strip(line((text, style)))


def _harmless(segments: Iterable[Segment]) -> Strip:
    # Again, since Markdown can spell a control character as an entity.
    cleaned = (Segment(printable(text).replace("\n", " ").replace("\t", " "), style) for text, style, _ in segments)
    return Strip(cleaned).simplify()
