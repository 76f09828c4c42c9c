"""A Markdown file as blocks that add up to its exact bytes."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Role = Literal["entry", "heading", "other", "link", "rule", "topic"]
"""The last three occur in the index alone: someone's link, and dream's copy of an entry and link to a topic."""
TOPIC_MARK = "topic"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MARK = re.compile(r"<!--\s*dream:([0-9a-f]{10}|topic)\s*-->", re.I)
_OWN_LINE = re.compile(r"[-*+•] (.*\S) <!-- dream:([0-9a-f]{10}|topic) -->\s*")
_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
_HEADING = re.compile(r"#{1,6}[ \t]")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
_FRONTMATTER = re.compile(r"\s*---[ \t]*(?:\r\n?|\n)(?=[\w#-]).*?[\r\n](?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)", re.S)
_LINK = re.compile(r"(?:\*\*)?\[[^\]\n]*\]\(<?(?!\w+://)([^)>#\n]+\.md)(?:#[^)\n]*)?>?\)", re.I)


class Block(msgspec.Struct, frozen=True, array_like=True, gc=False):
    raw: str
    role: Role = "other"
    text: str = ""
    id: str = ""

    @property
    def link(self) -> str:
        """The Markdown file that it opens by linking to."""
        found = _LINK.match(self.text)
        return found[1] if found else ""

    @property
    def marked(self) -> bool:
        return bool(_MARK.search(self.raw))


def parse(content: bytes) -> list[Block]:
    """A file that is not UTF-8 is one block without entries, so that it is still kept whole."""
    try:
        source = content.decode()
    except UnicodeDecodeError:
        return [Block(content.decode("latin-1"), id="opaque")]
    if "\0" in source:
        return [Block(content.decode("latin-1"), id="opaque")]
    blocks = [Block("\ufeff")] if source.startswith("\ufeff") else []
    source = source.removeprefix("\ufeff")
    if frontmatter := _FRONTMATTER.match(source):
        blocks.append(Block(frontmatter[0]))
        source = source[frontmatter.end() :]
    run: list[str] = []
    for line in _LINE.findall(source):
        # Dream's own lines stand alone, as does their heading, so that no unclosed fence above can swallow them.
        if own := _OWN_LINE.fullmatch(_spaced(line)):
            last = max((number for number, each in enumerate(run) if not each.isspace()), default=0)
            cut = last if run and _HEADING.match(run[last]) else 0
            blocks += [*_blocks(run[:cut]), *_blocks(run[cut:])]
            blocks.append(Block(line, "entry", _unescaped(own[1].strip()), own[2]))
            run = []
        else:
            run.append(line)
    return [*blocks, *_blocks(run)]


def render(blocks: list[Block]) -> bytes:
    return "".join(block.raw for block in blocks).encode("latin-1" if is_opaque(blocks) else "utf-8")


def is_opaque(blocks: list[Block]) -> bool:
    return bool(blocks) and blocks[0].id == "opaque"


def line_end(blocks: Iterable[Block]) -> str:
    first = next((block.raw for block in blocks if block.raw.endswith("\n")), "")
    return "\r\n" if first.endswith("\r\n") else "\n"


def marked_bullet(text: str, mark: str, end: str, role: Role = "entry") -> Block:
    text = " ".join(text.split())
    return Block(f"- {_escaped(text)} <!-- dream:{mark} -->{end}", role, text, mark)


def plain_bullet(text: str, entry_id: str, end: str, opening: str = "- ") -> Block:
    first, *rest = text.split("\n")
    lines = [opening + first, *(" " * len(opening) + line if line else "" for line in rest)]
    return Block(end.join(lines) + end, "entry", text, entry_id)


def reworded(block: Block, text: str, end: str) -> Block:
    """Keeps the block's own kind of bullet, or its having none."""
    if block.marked:
        return marked_bullet(text, block.id, end)
    bullet = _BULLET.match(block.raw)
    return plain_bullet(text, block.id, end, bullet[0] if bullet else "")


def unmarked(block: Block) -> Block:
    return msgspec.structs.replace(block, raw=re.sub(f" ?{_MARK.pattern}", "", block.raw, flags=re.I))


def append(blocks: list[Block], block: Block, *, apart: bool = False) -> None:
    end = line_end(blocks)
    last = blocks[-1] if [each.raw for each in blocks[:2]] not in ([], ["\ufeff"]) else None
    if last and not last.raw.endswith(("\n", "\r")):
        blocks[-1] = msgspec.structs.replace(last, raw=last.raw + end)
    if last and last.raw.strip() and (apart or not (_BULLET.match(last.raw) and _BULLET.match(block.raw))):
        blocks.append(Block(end))
    blocks.append(block)


def _blocks(lines: list[str]) -> Iterator[Block]:
    if all(line.isspace() or _HEADING.match(line) for line in lines):
        yield from (Block(line) if line.isspace() else _heading(line) for line in lines)
        return
    source = "".join(re.sub(r"^(\s*)•\s?", r"\1- ", _spaced(line).rstrip("\r\n")) + "\n" for line in lines)
    done = 0
    for token in _parser().parse(source):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or (token.level == 0 and "list" not in token.type)):
            continue
        start, end = max(token.map[0], done), min(token.map[1], len(lines))
        while end > start + 1 and lines[end - 1].isspace():
            end -= 1
        yield from map(Block, lines[done:start])
        raw, done = "".join(lines[start:end]), max(start, end)
        if token.type == "heading_open":
            yield _heading(raw)
        elif is_item or token.type in ("paragraph_open", "blockquote_open"):
            yield _entry(raw, is_item)
        elif raw:
            yield Block(raw)
    yield from map(Block, lines[done:])


def _heading(raw: str) -> Block:
    return Block(raw, "heading", _spaced(raw).strip().splitlines()[0].strip("# \t") if raw.strip() else "")


def _entry(raw: str, is_item: bool) -> Block:
    mark = _MARK.search(raw)
    first, *rest = [line.rstrip() for line in _LINE.findall(_COMMENT.sub("", _spaced(raw)))] or [""]
    first = re.sub(r"^\s*(?:•|[-*+](?!\S)|\d{1,9}[.)](?!\S))", "", first) if is_item else first
    text = "\n".join([first.strip(), textwrap.dedent("\n".join(rest))]).strip()
    if mark:
        text = _unescaped(" ".join(text.split()))
    return Block(raw, "entry", text, mark[1].lower() if mark else "") if text else Block(raw)


def _spaced(text: str) -> str:
    """Text that went through a browser or a word processor has no-break spaces, also after its bullets."""
    return text.replace("\xa0", " ")


def _escaped(text: str) -> str:
    """An open comment in an entry would hide the lines after it from the agent."""
    return text.replace("<!--", "<\\!--")


def _unescaped(text: str) -> str:
    return text.replace("<\\!--", "<!--")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])
