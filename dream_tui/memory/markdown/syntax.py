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
_BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MARK = re.compile(r"<!--\s*dream:([0-9a-f]{10}|topic)\s*-->", re.I)
_OWN_LINE = re.compile(r"[-*+•] (.*\S) <!-- dream:([0-9a-f]{10}|topic) -->\s*")
_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
_HEADING = re.compile(r"#{1,6}[ \t]")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
_FRONTMATTER = re.compile(r"\s*---[ \t]*(?:\r\n?|\n)(?=[\w#-]).*?[\r\n](?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)", re.S)
_CONTEXT = re.compile(r"⟨under: [^⟩\n]*⟩ | ⟨with: [^⟩\n]*⟩")
_INNER_SPACE = re.compile(r"(?<=\S)\s+")
_LINE_BREAK = re.compile(r" ⏎ |(?<= )⏎ ")
_DIVIDER = re.compile(r"\s*([-*_])(?:[ \t]*\1){2,}\s*")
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
        return "<!--" in self.raw and bool(_MARK.search(self.raw))


def parse(content: bytes) -> list[Block]:
    """A file that is not UTF-8 is one block without entries, so that it is still kept whole."""
    try:
        source = content.decode()
    except UnicodeDecodeError:
        return _opaque(content)
    if "\0" in source:
        return _opaque(content)
    blocks = []
    if source.startswith(_BOM):
        blocks.append(Block(_BOM))
        source = source.removeprefix(_BOM)
    if frontmatter := _FRONTMATTER.match(source):
        blocks.append(Block(frontmatter[0]))
        source = source[frontmatter.end() :]
    return [*blocks, *_body(source)]


def render(blocks: list[Block]) -> bytes:
    return "".join(block.raw for block in blocks).encode(encoding(blocks))


def encoding(blocks: list[Block]) -> str:
    return "latin-1" if is_opaque(blocks) else "utf-8"


def is_opaque(blocks: list[Block]) -> bool:
    return bool(blocks) and blocks[0].id == "opaque"


def bullet_of(block: Block) -> str:
    """A list item's bullet or number, such as "-" or "2."."""
    bullet = _BULLET.match(block.raw)
    return bullet[0].strip() if bullet else ""


def level_of(heading: Block) -> int:
    raw = heading.raw.strip()
    if hashes := len(raw) - len(raw.lstrip("#")):
        return hashes
    return 1 if raw.endswith("=") else 2


def is_divider(block: Block) -> bool:
    return block.role == "other" and bool(_DIVIDER.fullmatch(block.raw))


def is_frontmatter(block: Block, position: int) -> bool:
    return position < 2 and block.role == "other" and bool(_FRONTMATTER.fullmatch(block.raw))


def is_content(block: Block, position: int) -> bool:
    """Whether a block without a role shows a reader anything, as code does."""
    if block.raw.isspace() or block.id or is_divider(block) or is_frontmatter(block, position):
        return False
    return any(map(str.isalnum, _COMMENT.sub("", block.raw)))


def line_end(blocks: Iterable[Block]) -> str:
    first = next((block.raw for block in blocks if block.raw.endswith("\n")), "")
    return "\r\n" if first.endswith("\r\n") else "\n"


def marked_bullet(text: str, mark: str, end: str, role: Role = "entry") -> Block:
    line = _escaped(text)
    return Block(f"- {line} <!-- dream:{mark} -->{end}", role, _unescaped(line), mark)


def copied_rule(text: str, entry_id: str, end: str, under: str = "", attached: str = "") -> Block:
    """The index's copy of an entry. What it stands under and what belongs to it are shown, but are not its text."""
    before = f"⟨under: {under.replace('⟩', '>')}⟩ " if under else ""
    after = f" ⟨with: {attached.replace('⟩', '>')}⟩" if attached else ""
    line = marked_bullet(before + text + after, entry_id, end, "rule")
    return msgspec.structs.replace(line, text=_unescaped(_escaped(text)))


def context_of(block: Block) -> list[str]:
    return _CONTEXT.findall(block.raw)


def without_context(text: str) -> str:
    """Without what `copied_rule` puts around an entry."""
    return _CONTEXT.sub("", text) if "⟨" in text else text


def plain_bullet(text: str, entry_id: str, end: str, opening: str = "- ") -> Block:
    first, *rest = text.split("\n")
    indent = " " * len(opening)
    lines = [opening + first, *(indent + line if line else "" for line in rest)]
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
    """Bullets follow each other directly, unless `apart`. Anything else gets a blank line before it."""
    is_empty = not blocks or (len(blocks) == 1 and blocks[0].raw == _BOM)
    if not is_empty:
        last, end = blocks[-1], line_end(blocks)
        if not last.raw.endswith(("\n", "\r")):
            blocks[-1] = msgspec.structs.replace(last, raw=last.raw + end)
        continues_list = not apart and _BULLET.match(last.raw) and _BULLET.match(block.raw)
        if last.raw.strip() and not continues_list:
            blocks.append(Block(end))
    blocks.append(block)


def _opaque(content: bytes) -> list[Block]:
    return [Block(content.decode("latin-1"), id="opaque")]


def _body(source: str) -> Iterator[Block]:
    """Dream's own lines stand alone, as does their heading, so that no unclosed fence above can swallow them."""
    others: list[str] = []
    for line in _LINE.findall(source):
        own = _OWN_LINE.fullmatch(_spaced(line))
        if not own:
            others.append(line)
            continue
        heading = _closing_heading(others)
        yield from _blocks(others[:heading])
        yield from _blocks(others[heading:])
        yield Block(line, "entry", _unescaped(without_context(own[1]).strip()), own[2])
        others = []
    yield from _blocks(others)


def _closing_heading(lines: list[str]) -> int:
    """The number of the last line with text, if that is a heading. Otherwise zero."""
    for number in reversed(range(len(lines))):
        if not lines[number].isspace():
            return number if _HEADING.match(lines[number]) else 0
    return 0


def _blocks(lines: list[str]) -> Iterator[Block]:
    if all(line.isspace() or _HEADING.match(line) for line in lines):  # Dream's own files need no parser.
        for line in lines:
            yield Block(line) if line.isspace() else _heading(line)
        return
    done = 0
    for kind, start, end in _outline(lines):
        start, end = max(start, done), min(end, len(lines))
        while end > start + 1 and lines[end - 1].isspace():
            end -= 1
        yield from map(Block, lines[done:start])
        yield from _block_of(kind, "".join(lines[start:end]))
        done = max(start, end)
    yield from map(Block, lines[done:])


def _outline(lines: list[str]) -> Iterator[tuple[str, int, int]]:
    """The kind, first line and end of each outermost part. A list counts as its items."""
    source = "".join(_as_commonmark(line) for line in lines)
    for token in _parser().parse(source):
        is_item = token.type == "list_item_open" and token.level == 1
        is_outermost = token.level == 0 and "list" not in token.type
        if token.map and (is_item or is_outermost):
            yield token.type, token.map[0], token.map[1]


def _as_commonmark(line: str) -> str:
    bare = _spaced(line).rstrip("\r\n")
    return re.sub(r"^(\s*)•\s?", r"\1- ", bare) + "\n"


def _block_of(kind: str, raw: str) -> Iterator[Block]:
    if kind == "heading_open":
        yield _heading(raw)
    elif kind in ("list_item_open", "paragraph_open", "blockquote_open"):
        yield _entry(raw, is_item=kind == "list_item_open")
    elif raw:
        yield Block(raw)


def _heading(raw: str) -> Block:
    lines = _spaced(raw).strip().splitlines()
    title = re.sub(r"^#+\s*|\s+#+$", "", lines[0].strip()) if lines else ""
    return Block(raw, "heading", title)


def _entry(raw: str, is_item: bool) -> Block:
    visible = _COMMENT.sub("", without_context(_spaced(raw)))
    first, *rest = [line.rstrip() for line in _LINE.findall(visible)] or [""]
    if is_item:
        first = re.sub(r"^\s*(?:•|[-*+](?!\S)|\d{1,9}[.)](?!\S))", "", first)
    continuation = textwrap.dedent("\n".join(rest))
    text = f"{first.strip()}\n{continuation}".strip()
    if not text:
        return Block(raw)
    if mark := _MARK.search(raw):
        return Block(raw, "entry", _unescaped(" ".join(text.split())), mark[1].lower())
    return Block(raw, "entry", text)


def _spaced(text: str) -> str:
    """Text that went through a browser or a word processor has no-break spaces, also after its bullets."""
    return text.replace("\xa0", " ")


def _escaped(text: str) -> str:
    """Dream's own lines stand alone. And an open comment in one would hide the lines after it from the agent."""
    lines = (_INNER_SPACE.sub(" ", line.rstrip()) for line in text.strip().splitlines())
    return " ⏎ ".join(lines).replace("<!--", "<\\!--")


def _unescaped(text: str) -> str:
    if "⏎" in text:
        text = _LINE_BREAK.sub("\n", text)
    return text.replace("<\\!--", "<!--")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])
