"""The marked block in AGENTS.md, as text. Its first line carries a checksum, so an edit shows on any machine."""

import re
from typing import NamedTuple

from dream_tui.delivery.hooks.messages import Passage, outline
from dream_tui.errors import DreamError
from dream_tui.text import short_hash

_HEADING = "## Remembered from earlier sessions"
_BEGIN = re.compile(r"<!-- dream:begin\b[ \t]*(?P<checksum>\w*).*-->")
_END = "<!-- dream:end -->"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r"(?P<fence>`{3,}(?!.*`)|~{3,})(?P<info>.*)")
_CODE_OR_MARKUP = re.compile(r"(`+).+?\1|(?P<comment><!--)|(?<!\S)(?P<include>@[^\s`]*[\w/])", re.S)
BOM = "\ufeff"


class Parts(NamedTuple):
    """A file's text around its block. Without a block, all of it is the head."""

    head: str
    block: str = ""
    tail: str = ""

    @property
    def text(self) -> str:
        return self.head + self.block + self.tail

    @property
    def line_end(self) -> str:
        text = self.block or self.head
        pairs = text.count("\r\n")
        counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
        return max(counts, key=lambda end: counts[end])

    @property
    def checksum(self) -> str:
        if not self.block:
            return ""
        between_markers = _LINE.findall(self.block)[1:-1]
        return _checksum(between_markers)

    @property
    def edited(self) -> bool:
        begin = _BEGIN.match(self.block.lstrip())
        return begin is not None and begin["checksum"] != self.checksum

    def replaced(self, block: str) -> "Parts":
        """With another block in this one's place, or else at the end, after a blank line."""
        end = self.line_end
        block = "".join(line.rstrip("\r\n") + end for line in _LINE.findall(block))
        if not self.block:
            return Parts(self.head + end * self.missing_line_ends, block)
        if not self.block.endswith(("\r", "\n")):
            block = block.removesuffix(end)
        return self._replace(block=block)

    @property
    def missing_line_ends(self) -> int:
        """How many the head lacks to close with a blank line."""
        last = _last_line(self.head.removeprefix(BOM))
        if not last or last.endswith("\r"):  # A line feed would fuse with a lone carriage return.
            return 0
        if not last.endswith("\n"):
            return 2
        return 1 if last.strip() else 0

    def without_block(self, added_line_ends: int, last_line: str) -> str:
        """Also takes back the line ends that came with the block, as far as later text does not need them."""
        ends_in_blank_line = not _last_line(self.head).strip("\r\n")
        if not added_line_ends or not ends_in_blank_line:
            return self.head + self.tail
        head = _without_line_end(self.head)
        if added_line_ends == 2 and not self.tail:
            as_found = _without_line_end(head)
            if last_line_of(as_found) == last_line:
                return as_found
        return head + self.tail


def last_line_of(text: str) -> str:
    """A hash, which a rollback step stores."""
    return short_hash(_LINE.findall(text)[-1:])


def split(name: object, text: str) -> Parts:
    bom = BOM if text.startswith(BOM) else ""
    lines = _LINE.findall(text.removeprefix(BOM))
    span = _block_span(name, lines)
    if span is None:
        return Parts(text)
    start, stop = span
    return Parts(bom + "".join(lines[:start]), "".join(lines[start:stop]), "".join(lines[stop:]))


def _bullet(text: str) -> str:
    """An entry as a list item that can neither open a comment nor make an agent include a file."""
    lines = _CODE_OR_MARKUP.sub(_defused, text.strip()).splitlines()
    indented = "\n".join(f"  {line}".rstrip() for line in lines)
    return "- " + indented.lstrip()


def render(passages: list[Passage]) -> str:
    """From each passage's headings and text."""
    lines = [_HEADING]
    for headings, texts in outline(passages):
        if headings:
            lines += ["", f"{'#' * min(len(headings) + 2, 6)} {_CODE_OR_MARKUP.sub(_defused, headings[-1])}"]
        if texts:
            lines += ["", *map(_bullet, texts)]
    body = "\n".join([*lines, ""]) if passages else ""
    begin = f"<!-- dream:begin {_checksum(body.splitlines())} (written by `dream bridge`; edit outside this block) -->"
    return f"{begin}\n{body}{_END}\n"


def _block_span(name: object, lines: list[str]) -> tuple[int, int] | None:
    """The numbers of the block's first line and of the line after its last."""
    fenced = _fenced(lines)
    begins, ends = [], []
    for number, line in enumerate(map(str.rstrip, lines)):
        if line == _END:
            ends.append(number)
        elif number not in fenced and _BEGIN.fullmatch(line):
            begins.append(number)
    if not begins and fenced.issuperset(ends):
        return None
    if len(begins) == 1:
        for end in ends:
            if end > begins[0]:
                return begins[0], end + 1
    raise DreamError(
        f"{name} needs one dream:begin line with a dream:end line after it, or neither.",
        "Delete what is left of the damaged or second block.",
    )


def _defused(found: re.Match[str]) -> str:
    if found["comment"]:
        return "&lt;!--"
    if found["include"]:
        return f"`{found[0]}`"
    return found[0]


def _checksum(lines: list[str]) -> str:
    """Blind to what git and editors change by themselves: line ends, trailing spaces and blank lines."""
    with_text = [line.rstrip() for line in lines if line.strip()]
    return short_hash(*with_text, length=12)


def _last_line(text: str) -> str:
    lines: list[str] = _LINE.findall(text)
    return lines[-1] if lines else ""


def _without_line_end(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")


def _fenced(lines: list[str]) -> set[int]:
    """The lines in closed code fences, where a marker is only an example."""
    inside: set[int] = set()
    opening, start = "", 0
    for number, line in enumerate(lines):
        if fence := _FENCE.fullmatch(line.rstrip()):
            if not opening:
                opening, start = fence["fence"], number
            elif fence["fence"].startswith(opening) and not fence["info"]:
                inside.update(range(start, number))
                opening = ""
    return inside
