"""The pieces that a pager shows. Each is short, and is rendered only once it is about to be seen."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rich.console import RenderableType
from rich.text import Text

from dream_tui.text import chunks, printable
from dream_tui.ui.render.lines import LinePart, line

_CHUNK = 1500
_FENCE = re.compile(r"^ {0,3}(?:```|~~~).{0,40}$", re.M)
_DIFF_STYLES = {"+": "good", "-": "bad", "@": "muted"}
_FILE_HEADER = re.compile(r"(?:diff --git .*\n(?:[a-z].*\n)*)?--- (?:a/)?(.*)\n\+\+\+ (?:b/)?(.*)\n")


@dataclass(frozen=True, eq=False)
class TextBlock:
    content: Callable[[], RenderableType]
    source: str = ""
    """What a search looks through."""
    item: object = None
    """What the cursor selects here. Neighbouring blocks may share it."""
    lead: LinePart = ""
    """Stands before the first line, and its width indents the others."""
    bar: bool = False
    """Repeat `lead` before every line."""
    wrap: bool = True


def say(*parts: LinePart, item: object = None, lead: LinePart = "", wrap: bool = True) -> TextBlock:
    text = line(*parts)
    if len(text) > 2 * _CHUNK:
        text = line(text[: 2 * _CHUNK], "…")
    return TextBlock(lambda: text, text.plain, item, lead, wrap=wrap)


def gap() -> TextBlock:
    return say("")


def section(title: str) -> list[TextBlock]:
    return [gap(), say((title, "heading"))]


def field(name: str, *value: LinePart) -> TextBlock:
    return say(*value, lead=(f"{name:<11}", "muted"))


def advice(title: str, *steps: tuple[str, str]) -> list[TextBlock]:
    """An empty or failed state: what is the case, and which keys lead on."""
    return [say(title), gap(), *(say(meaning, lead=(f"{key:>3}  ", "key")) for key, meaning in steps)]


def plain(text: str, style: str = "", item: object = None, lead: LinePart = "") -> list[TextBlock]:
    return [TextBlock(partial(line, (piece, style)), piece, item, lead, bar=True) for piece in _pieces(text)]


def markdown(
    text: str, item: object = None, lead: LinePart = "", *, bar: bool = True, style: str = "none"
) -> list[TextBlock]:
    blocks, open_fence = [], ""
    for piece in _pieces(text):
        source = f"{open_fence}\n{piece}" if open_fence else piece
        fences = _FENCE.findall(source)
        open_fence = fences[-1] if len(fences) % 2 else ""
        blocks.append(TextBlock(partial(_prose, source, style), piece, item, lead, bar))
    return blocks


def diff(text: str) -> list[TextBlock]:
    """A unified diff, with each file's header as one line."""
    before, *files = _FILE_HEADER.split(text.replace("\r\n", "\n"))
    blocks = plain(before.strip()) if before.strip() else []
    for old, new, body in zip(files[::3], files[1::3], files[2::3], strict=True):
        name = (old if new == "/dev/null" else new).strip()
        if blocks:
            blocks.append(gap())
        blocks.append(say((name, "muted" if name.startswith(".dream/") else "heading")))
        for row in body.splitlines()[1:]:
            if not row.startswith("\\"):
                blocks += changed_line(row)
    return blocks


def changed_line(row: str) -> list[TextBlock]:
    sign = row[:1] or " "
    style = _DIFF_STYLES.get(sign, "")
    if row.startswith("@@"):
        return [TextBlock(partial(line, ("⋯", style)))]
    text = re.sub(r" <!-- dream:\w+ -->$", "", row[1:])
    lead = f"{sign} "
    if bullet := re.match(r"( {0,8})- ", text):  # Its dash would read as a removal.
        lead += f"{bullet[1]}• "
        text = text[bullet.end() :]
    return [TextBlock(partial(line, (piece, style)), piece, lead=(lead, style)) for piece in _pieces(text)]


def _pieces(text: str) -> list[str]:
    return [piece.removesuffix("\n") for piece in chunks(printable(text), _CHUNK)]


def _prose(source: str, style: str) -> RenderableType:
    from dream_tui.ui.render.prose import Prose

    return Prose(source, style) if source.strip() else Text()
