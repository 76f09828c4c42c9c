"""Styled lines, put together from parts. A part is plain text and is never read as markup."""

from collections.abc import Iterable

from rich.text import Text

from dream_tui.text import printable

LinePart = str | tuple[str, str] | Text
"""Plain text, or text with the name of a style: a theme's colour, `heading`, `key` or one of Rich's own."""
_SPARKS = "▁▂▃▄▅▆▇█"


def line(*parts: LinePart) -> Text:
    text = Text(end="", tab_size=4)
    for part in parts:
        if isinstance(part, Text):
            text.append_text(part)
        else:
            plain, style = (part, None) if isinstance(part, str) else part
            text.append(printable(plain), style)
    return text


def joined(parts: Iterable[LinePart], separator: LinePart = (" · ", "muted")) -> Text:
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
    filled = min(width, round(share * width))
    if share > 0:
        filled = max(1, filled)
    return line(("━" * filled, style), ("┄" * (width - filled), "border"))


def sparkline(values: list[int]) -> Text:
    most = max(values, default=0)
    bars = ((_SPARKS[1 + 6 * value // most], "primary") if value else (_SPARKS[0], "border") for value in values)
    return line(*bars)


def brief(number: float) -> str:
    for unit, size in ("M", 1e6), ("k", 1e3):
        if number >= size:
            decimals = 1 if number < 10 * size else 0
            return f"{number / size:.{decimals}f}".removesuffix(".0") + unit
    return f"{number:.0f}"
