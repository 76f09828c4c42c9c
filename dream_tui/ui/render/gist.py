"""The gist of a Markdown text: rendered first and cut afterwards, so that no cut leaves markup or half a word."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.text import Text

from dream_tui.text import chunks, printable
from dream_tui.ui.render.lines import line

PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 12}).enable(["table", "strikethrough"])
PARSER.disable(["image", "reference", "lheading"])
_PARSED = 20_000
_CODE_LINES = 3
_LEAST_COST = 30
"""A short line takes a row of the screen all the same."""
_SENTENCE_END = re.compile(r"(?<![\s.]\w)(?<!^\w)[.!?][\"'”’)]*\s+(?![a-z])|[。！？][」』）]*\s*")
_UNPAIRED_BOLD = re.compile(r"\*\*(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])\*\*")
"""CommonMark leaves these where a script has no spaces."""
_CUT = ("[…]", "muted")


class _Sentence(NamedTuple):
    text: Text
    opens_line: bool

    @property
    def cost(self) -> int:
        return max(self.text.cell_len, _LEAST_COST if self.opens_line else 0)


def gist(source: str, room: int, ending: int = 0) -> Text:
    """Whole sentences from the start, for about `room` cells, and from the end for `ending` more."""
    parsed, *unparsed = chunks(printable(source[: 2 * _PARSED]), _PARSED)
    sentences = [each for text in _lines(PARSER.parse(parsed)) for each in _sentences(text)]
    if not sentences:
        return line(source[:room].strip())
    if not unparsed and sum(each.cost for each in sentences) <= room + ending:
        return _joined(sentences)
    first = _as_many_as_fit(sentences, room)
    if not first:
        return line(_opening_words(sentences[0].text, room + ending), " ", _CUT)
    last = [] if unparsed else _as_many_as_fit(sentences[len(first) :][::-1], ending)[::-1]
    if not last:
        return line(_joined(first), " ", _CUT)
    return line(_joined(first), " ", _CUT, "\n", _joined(last))


def without_markup(source: str) -> str:
    """On one line."""
    return " ".join(text.plain.strip() for text in _lines(PARSER.parse(printable(source[:_PARSED]))))


def _as_many_as_fit(sentences: list[_Sentence], room: int) -> list[_Sentence]:
    """The first may take twice the room."""
    taken: list[_Sentence] = []
    spent = 0
    for sentence in sentences:
        spent += sentence.cost
        if spent > (room if taken else 2 * room):
            break
        taken.append(sentence)
    return taken


def _opening_words(text: Text, room: int) -> Text:
    return text[: len(chunks(text.plain, room)[0].rstrip())]


def _joined(sentences: list[_Sentence]) -> Text:
    text = line()
    for sentence in sentences:
        if text and sentence.opens_line:
            text.rstrip()
            text.append("\n")
        text.append_text(sentence.text)
    text.rstrip()
    return text


def _sentences(text: Text) -> Iterator[_Sentence]:
    ends = [found.end() for found in _SENTENCE_END.finditer(text.plain) if found.end() < len(text)]
    for number, piece in enumerate(text.divide(ends)):
        yield _Sentence(piece, opens_line=number == 0)


def _lines(tokens: list[Token]) -> Iterator[Text]:
    """Without blank ones. A table's row is one line."""
    bullet, style = "", ""
    cells: list[Text] | None = None
    for token in tokens:
        match token.type:
            case "list_item_open":
                bullet = "  " * (token.level // 2) + (f"{token.info}) " if token.info else "• ")
            case "heading_open" | "heading_close":
                style = "bold" if token.nesting > 0 else ""
            case "tr_open":
                cells = []
            case "tr_close":
                yield line(" · ").join(cells or [])
                cells = None
            case "fence" | "code_block":
                yield from _code(token.content)
            case "inline" if cells is not None:
                cells.append(_inline(token, ""))
            case "inline":
                yield from line(bullet, _inline(token, style)).split()
                bullet = ""


def _code(code: str) -> Iterator[Text]:
    rows = [row for row in code.splitlines() if row.strip()]
    for number, row in enumerate(rows[:_CODE_LINES], 1):
        is_cut = number == _CODE_LINES < len(rows)
        yield line((f"  {row}", "muted"), " " if is_cut else "", _CUT if is_cut else "")


def _inline(token: Token, style: str) -> Text:
    """Few styles, since each change of style is sent with every move of the cursor."""
    text, bold = line(), 0
    for child in token.children or ():
        if child.tag == "strong":
            bold += child.nesting
        elif child.type == "code_inline":
            text.append(child.content, style or "info")
        elif child.type in ("softbreak", "hardbreak"):
            text.append("\n")
        else:
            text.append(_UNPAIRED_BOLD.sub("", child.content), "bold" if bold else style)
    return text
