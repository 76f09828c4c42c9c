"""An instruction file as blocks, a problem in it, and the file as it would be after a small cut or rewording."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from dream_tui.memory.markdown import passages, sections, syntax
from dream_tui.memory.markdown.syntax import Block
from dream_tui.text import short_hash

ProblemKind = Literal["duplicate", "dead_path", "dead_command", "contradiction", "stale"]
_SENTENCE = re.compile(r"(?:`[^`\n]*`|\b(?:e\.g|i\.e|etc|vs)\.|[^.!?。]|[.!?](?![*_]*(?:\s|$)))+(?:[.!?。][*_]*|$) *")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)]) ")
_FENCE = re.compile(r"\s*(?:```|~~~)")


class Problem(NamedTuple):
    id: str
    """It names the change, so it outlasts other fixes, but no edit to the lines concerned."""
    kind: ProblemKind
    file: str
    line: int
    why: str
    fixed: str | None
    """The whole file afterwards. None where only a person can tell what to write."""


class Statement(NamedTuple):
    """A sentence, a nested item, or a line of code or of a table: the least that can be cut."""

    position: int
    span: tuple[int, int]
    """Within the block's raw text."""
    text: str
    is_line: bool


@dataclass
class Sheet:
    name: str
    """Its path in the project."""
    blocks: list[Block]
    agents: frozenset[str]
    """Those that load it."""

    @classmethod
    def parse(cls, name: str, head: str, bridged: str, tail: str, agents: frozenset[str]) -> "Sheet":
        """The bridge's block is dream's own, and is kept out of sight."""
        own = [Block(bridged, "topic")] if bridged else []
        return cls(name, [*syntax.parse(head.encode()), *own, *syntax.parse(tail.encode())], agents)

    @cached_property
    def around(self) -> dict[int, passages.Surroundings]:
        return passages.surroundings(self.blocks)

    def goes_with(self, other: "Sheet") -> bool:
        """Whether every agent that loads this file loads the other too."""
        return other is self or (bool(self.agents) and self.agents <= other.agents)

    def context(self, position: int) -> str:
        """The headings and the lead-in. Code takes those of the text above it, and that text too."""
        owner = max((each for each in self.around if each <= position), default=None)
        if owner is None:
            return ""
        above = "" if owner == position else self.blocks[owner].text
        return "\n".join([*self.around[owner].headings, self.around[owner].lead_in, above])

    def line_of(self, position: int, offset: int = 0) -> int:
        return _text(self.blocks[:position]).count("\n") + self.blocks[position].raw[:offset].count("\n") + 1

    def statements(self) -> Iterator[Statement]:
        for position, block in enumerate(self.blocks):
            if block.role == "entry" or (block.role == "other" and syntax.is_content(block, position)):
                yield from _statements(position, block)

    def problem(self, kind: ProblemKind, at: Statement, why: str, fixed: str | None, change: str = "") -> Problem:
        key = short_hash(self.name, kind, self.context(at.position), at.text, why, change, length=8)
        return Problem(key, kind, self.name, self.line_of(at.position, at.span[0]), why, fixed)

    def whole(self, position: int) -> Statement:
        return Statement(position, (0, len(self.blocks[position].raw)), self.blocks[position].text, False)

    def edited(self, removed: Collection[int], reworded: int | None = None, text: str = "") -> str:
        blocks = list(self.blocks)
        if reworded is not None:
            blocks[reworded] = syntax.reworded(blocks[reworded], text, syntax.line_end(blocks))
        return _text(sections.without(blocks, {*removed, *self._spent_lead_ins(removed)}))

    def _spent_lead_ins(self, removed: Collection[int]) -> Iterator[int]:
        """Left alone, a "Never:" would lead into whatever comes next."""
        for position in self.around.keys() & removed:
            members = self.around[position].passage.members
            for leader in members:
                items = {each.position for each in members if each.leader is leader.block}
                if position in items and items.issubset(removed) and self._only_announces(leader.position):
                    yield leader.position

    def _only_announces(self, position: int) -> bool:
        block = self.blocks[position]
        is_one_sentence = len(list(_statements(position, block))) == 1
        return is_one_sentence and not self.around[position].attached and passages.announces(block)

    def replaced(self, statement: Statement, text: str) -> str:
        raw, (start, end) = self.blocks[statement.position].raw, statement.span
        block = Block(raw[:start] + text + raw[end:])
        return _text([*self.blocks[: statement.position], block, *self.blocks[statement.position + 1 :]])

    def without(self, statement: Statement) -> str | None:
        """None if other text would lose its meaning."""
        position, (start, end) = statement.position, statement.span
        raw = self.blocks[position].raw
        others = [each for each in _statements(position, self.blocks[position]) if each != statement]
        if not others:
            return self._without_block(position)
        if statement.is_line:
            return None if _is_tied(raw, start, end) else self.replaced(statement, "")
        if statement.text.endswith(":") or all(each.is_line for each in others):
            return None
        trailing = len(raw[end:]) - len(raw[end:].lstrip())
        is_last = all(each.is_line or each.span[0] < start for each in others)
        span = (len(raw[:start].rstrip()), end) if is_last else (start, end + trailing)
        return self.replaced(statement._replace(span=span), "")

    def _without_block(self, position: int) -> str | None:
        if around := self.around.get(position):
            is_needed = around.attached or sections.dependants(around, position)
            return None if is_needed else self.edited({position})
        owner = max((each for each in self.around if each < position), default=position)
        announced = self.blocks[owner].text.endswith(":") and len(self.around[owner].attached) == 1
        return self.edited({owner, position} if announced else {position})


def _text(blocks: list[Block]) -> str:
    return "".join(block.raw for block in blocks)


def _statements(position: int, block: Block) -> Iterator[Statement]:
    """A block opens with its prose, if it has any. From its first nested item, fence or row on, it goes by lines."""
    raw, offset = block.raw, 0
    lines = raw.splitlines(keepends=True)
    prose = 0
    while block.role == "entry" and prose < len(lines) and not _ends_prose(lines[prose], is_first=prose == 0):
        offset += len(lines[prose])
        prose += 1
    bullet = _ITEM.match(raw)
    for found in _SENTENCE.finditer(raw[:offset].rstrip(), bullet.end() if bullet else 0):
        if text := found[0].strip():
            start = found.start() + found[0].index(text)
            yield Statement(position, (start, start + len(text)), text, False)
    for line in lines[prose:]:
        if line.strip() and not _FENCE.match(line):
            yield Statement(position, (offset, offset + len(line)), line.strip(), True)
        offset += len(line)


def _ends_prose(line: str, *, is_first: bool) -> bool:
    return line.lstrip().startswith("|") or bool(_FENCE.match(line)) or (not is_first and bool(_ITEM.match(line)))


def _is_tied(raw: str, start: int, end: int) -> bool:
    """Whether the line continues another, or the next line hangs on it."""
    line, below = raw[start:end], raw[end:]
    is_continued = line.rstrip().endswith("\\") or raw[:start].rstrip().endswith("\\")
    return is_continued or (bool(below.strip()) and _indent(below) > _indent(line))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" \t"))
