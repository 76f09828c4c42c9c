"""From text to terminal cells. All text that the app draws passes through here, and is made harmless on the way."""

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
from dream_tui.ui.themes import Colours

Part = str | tuple[str, str] | Text
"""Plain text, or text with the name of a style: a theme's colour, `heading`, `key` or one of Rich's own."""
_SPARKS = "▁▂▃▄▅▆▇█"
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


def line(*parts: Part) -> Text:
    text = Text(end="", tab_size=4)
    for part in parts:
        if isinstance(part, Text):
            text.append_text(part)
        else:
            plain, style = (part, None) if isinstance(part, str) else part
            text.append(printable(plain), style)
    return text


def joined(parts: Iterable[Part], separator: Part = (" · ", "muted")) -> Text:
    """Parts without text are left out."""
    return line(separator).join(text for text in map(line, parts) if text)


def fitted(text: Text, width: int) -> Text:
    text = text.copy()
    text.truncate(max(1, width), overflow="ellipsis", pad=True)
    return text


def tail(path: str, width: int) -> str:
    """A path's end tells more than its start."""
    return path if len(path) <= width else "…" + path[len(path) + 1 - width :]


def spread(left: Text, right: Text, width: int) -> Text:
    """The left part gives way to the right one."""
    return line(fitted(left, width - right.cell_len - 1), " ", right) if right else left


def gauge(share: float, width: int, style: str) -> Text:
    filled = min(width, round(share * width) or int(share > 0))
    return line(("━" * filled, style), ("┄" * (width - filled), "border"))


def sparkline(values: list[int]) -> Text:
    most = max(values, default=0)
    bars = ((_SPARKS[1 + 6 * value // most], "primary") if value else (_SPARKS[0], "border") for value in values)
    return line(*bars)


def brief(number: float) -> str:
    for unit, size in ("M", 1e6), ("k", 1e3):
        if number >= size:
            return f"{number / size:.{int(number < 10 * size)}f}".removesuffix(".0") + unit
    return f"{number:.0f}"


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
