"""The marked block in AGENTS.md, as text. Its first line carries a checksum, so an edit shows on any machine."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dream_tui.errors import DreamError
from dream_tui.text import short_hash

_HEADING = "## Remembered from earlier sessions"
_BEGIN = re.compile(r"<!-- dream:begin\b[ \t]*(\w*).*-->")
_END = "<!-- dream:end -->"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,})(.*)")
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
        return _checksum(_LINE.findall(self.block)[1:-1]) if self.block else ""

    @property
    def edited(self) -> bool:
        begin = _BEGIN.match(self.block.lstrip())
        return bool(begin and begin[1] != self.checksum)

    def replaced(self, block: str) -> "Parts":
        """With another block in this one's place, or else at the end, after a blank line."""
        end = self.line_end
        block = "".join(line.rstrip("\r\n") + end for line in _LINE.findall(block))
        if self.block:
            return self._replace(block=block if self.block[-1] in "\r\n" else block.removesuffix(end))
        return Parts(self.head + end * self.missing_line_ends, block)

    @property
    def missing_line_ends(self) -> int:
        """How many the head lacks to close with a blank line."""
        last = "".join(_LINE.findall(self.head.removeprefix(BOM))[-1:])
        if not last or last.endswith("\r"):  # A line feed would fuse with a lone carriage return.
            return 0
        return int(bool(last.strip())) if last.endswith("\n") else 2

    def without_block(self, added_line_ends: int, last_line: str) -> str:
        """Also takes back the line ends that came with the block, as far as later text does not need them."""
        head = self.head
        if added_line_ends and not "".join(_LINE.findall(head)[-1:]).strip("\r\n"):
            head = _chopped(head)
            if added_line_ends == 2 and not self.tail and last_line_of(_chopped(head)) == last_line:
                head = _chopped(head)
        return head + self.tail


def last_line_of(text: str) -> str:
    return short_hash(_LINE.findall(text)[-1:])


def split(name: object, text: str) -> Parts:
    bom = BOM * text.startswith(BOM)
    lines = _LINE.findall(text.removeprefix(BOM))
    quoted = _fenced(lines)
    begins = [n for n, line in enumerate(lines) if n not in quoted and _BEGIN.fullmatch(line.rstrip())]
    ends = [n for n, line in enumerate(lines) if line.rstrip() == _END]
    if not begins and quoted.issuperset(ends):
        return Parts(text)
    stop = next((n + 1 for n in ends if begins and n > begins[0]), None)
    if len(begins) != 1 or stop is None:
        raise DreamError(
            f"{name} needs one dream:begin line with a dream:end line after it, or neither."
            " Delete what is left of the damaged or second block."
        )
    return Parts(bom + "".join(lines[: begins[0]]), "".join(lines[begins[0] : stop]), "".join(lines[stop:]))


def bullet(text: str) -> str:
    """An entry as a list item that can neither open a comment nor make an agent include a file."""

    def defused(found: re.Match[str]) -> str:
        return "&lt;!--" if found["comment"] else f"`{found[0]}`" if found["include"] else found[0]

    lines = _CODE_OR_MARKUP.sub(defused, text.strip()).splitlines()
    return "- " + "\n".join(f"  {line}".rstrip() for line in lines).lstrip()


def render(bullets: Sequence[str]) -> str:
    body = "\n".join([_HEADING, "", *bullets, ""]) if bullets else ""
    begin = f"<!-- dream:begin {_checksum(body.splitlines())} (written by `dream bridge`; edit outside this block) -->"
    return f"{begin}\n{body}{_END}\n"


def _checksum(lines: list[str]) -> str:
    """Blind to what git and editors change by themselves: line ends, trailing spaces and blank lines."""
    return short_hash(*filter(None, map(str.rstrip, lines)), length=12)


def _chopped(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")


def _fenced(lines: list[str]) -> set[int]:
    """The lines in closed code fences, where a marker is only an example."""
    inside: set[int] = set()
    opening, start = "", 0
    for number, line in enumerate(lines):
        if fence := _FENCE.fullmatch(line.rstrip()):
            if not opening:
                opening, start = fence[1], number
            elif fence[1].startswith(opening) and not fence[2]:
                inside.update(range(start, number))
                opening = ""
    return inside
