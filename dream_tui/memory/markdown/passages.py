"""Passages: the blocks of a Markdown file that make sense only together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.syntax import Block
from dream_tui.text import compiled

Shape = Literal["paragraph", "bullet", "step", "exhibit"]
"""A step is a numbered item. An exhibit is code, a table or HTML."""

_LONGEST_LIST = 800
_LONGEST_PASSAGE = 1500
_LONGEST_LEAD_IN = 300
_SENTENCE_END = r"(?<=[.!?]) |(?<=[。！？])(?=.)"
_TABLE_RULE = r"(?m)^(?=.*\|)[ \t|:]*-[ \t|:-]*$"
_CODE = r" {0,3}(?:```|~~~)|(?: {4}|\t)[ \t]*\S"
_ANNOUNCES = r"[:：][*_]*\Z|\A(\*\*|__)[^\n*]+\1\Z"
_GOES_ON = (
    r"(?i)[*_]*(?:why|how to apply|reason|because|fix|solution|cause|root cause|workaround|exception|example"
    r"|related|see also|source"
    r"|原因|为什么|如何应用|解决)s?[*_]*[:：]|(?:then|otherwise)\b|see \["
)


@dataclass
class Member:
    """A paragraph or list item with what belongs to it. Code or a table that follows no text is one too."""

    position: int
    block: Block
    shape: Shape
    leader: Block | None = None
    """The paragraph that leads into its list."""
    attached: list[Block] = field(default_factory=list)
    """The code and tables after it."""

    @property
    def lead_in(self) -> str:
        return self.leader.text if self.leader else ""

    @property
    def own_text(self) -> str:
        return shown(self.block) if self.shape == "exhibit" else self.block.text

    @property
    def text(self) -> str:
        return "\n".join([self.own_text, *map(shown, self.attached)])

    @property
    def as_listed(self) -> str:
        """With its bullet or number."""
        marker = {"bullet": "- ", "step": f"{syntax.bullet_of(self.block)} "}.get(self.shape, "")
        return marker + self.text.replace("\n", "\n" + " " * len(marker))


class Passage(NamedTuple):
    headings: tuple[str, ...]
    """Outermost first. A line that dream appended to a file has none, since it was not written under them."""
    members: list[Member]
    span: range
    """The positions of its blocks, with the blank lines between them."""

    @property
    def entry_ids(self) -> list[str]:
        """Blocks have ids once they are placed, as in a snapshot or a draft."""
        blocks = (block for member in self.members for block in (member.leader, member.block))
        return list(dict.fromkeys(block.id for block in blocks if block and block.role in ("entry", "rule")))

    @property
    def text(self) -> str:
        """As Markdown, without the headings."""
        first, *others = self.members
        if not others and first.shape != "step":
            return first.text
        text = first.as_listed
        for member in others:
            text += ("\n\n" if member.shape == "paragraph" else "\n") + member.as_listed
        return text


class Surroundings(NamedTuple):
    """What gives an entry its meaning. Equal texts say the same only where this is equal too."""

    headings: tuple[str, ...]
    lead_in: str
    attached: tuple[str, ...]
    passage: Passage


def split(blocks: Sequence[Block]) -> list[Passage]:
    """All of a file's text but its frontmatter, headings, comments and dream's links, in order."""
    found = []
    for headings, run in _runs(blocks):
        for members in _groups(run):
            found.append(_passage(() if members[0].block.marked else headings, members, blocks))
    return found


def surroundings(blocks: Sequence[Block]) -> dict[int, Surroundings]:
    """By the position of each paragraph and list item."""
    return {
        member.position: Surroundings(passage.headings, member.lead_in, tuple(map(shown, member.attached)), passage)
        for passage in split(blocks)
        for member in passage.members
    }


def code_after(blocks: Sequence[Block], position: int) -> list[Block]:
    """The code blocks that hand-written text leads into, each with the blank lines before it."""
    end = position
    for later, block in enumerate(blocks[position + 1 :], position + 1):
        if block.role == "other" and compiled(_CODE).match(block.raw):
            end = later
        elif not block.raw.isspace():
            break
    return [] if blocks[position].marked else list(blocks[position + 1 : end + 1])


def announces(block: Block) -> bool:
    """It ends in a colon, or is all bold."""
    return bool(compiled(_ANNOUNCES).search(block.text))


def is_sub_item(block: Block) -> bool:
    """Dream's own lines are parsed alone, so what is indented under one is an entry of its own."""
    return block.role == "entry" and block.raw.startswith(("  ", "\t")) and not block.marked


def portions(blocks: Sequence[Block]) -> Iterator[Passage]:
    """The passages as agents get them. A long one comes by its members, each with its lead-in as a last heading."""
    for passage in split(blocks):
        if len(passage.members) == 1 or len(passage.text) <= _longest(passage):
            yield passage
            continue
        repeated = {as_heading(member.lead_in) for member in passage.members}
        for member in passage.members:
            lead_in = (as_heading(member.lead_in),) if member.lead_in else ()
            if " ".join(member.text.split()) not in repeated:
                yield _passage(passage.headings + lead_in, [member], blocks)


def as_heading(lead_in: str) -> str:
    """On one line. Of a long one, only the sentence next to the list."""
    line = " ".join(lead_in.split())
    return line if len(line) <= _LONGEST_LEAD_IN else compiled(_SENTENCE_END).split(line)[-1]


def shown(block: Block) -> str:
    """Code or a table as it is written, with plain line ends."""
    return "\n".join(line.rstrip() for line in block.raw.splitlines()).strip("\n")


def _longest(passage: Passage) -> int:
    """Bullets can be read one by one. Steps and reasoning cannot, so they stay together for longer."""
    is_plain_list = all(member.shape == "bullet" for member in passage.members[1:])
    return _LONGEST_LIST if is_plain_list else _LONGEST_PASSAGE


def _passage(headings: tuple[str, ...], members: list[Member], blocks: Sequence[Block]) -> Passage:
    last = members[-1]
    end = last.position
    while last.attached and blocks[end] is not last.attached[-1]:
        end += 1
    return Passage(headings, members, range(members[0].position, end + 1))


def _runs(blocks: Sequence[Block]) -> Iterator[tuple[tuple[str, ...], list[Member]]]:
    """The members between one heading or dividing line and the next, with the headings above them."""
    above: dict[int, str] = {}
    run: list[Member] = []
    for position, block in enumerate(blocks):
        if block.role == "heading" or syntax.is_divider(block):
            yield tuple(filter(None, above.values())), run
            run = []
        if block.role == "heading":
            level = syntax.level_of(block)
            above = {each: title for each, title in above.items() if each < level} | {level: block.text}
        elif shape := _shape(block, position):
            _extend(run, Member(position, block, shape))
    yield tuple(filter(None, above.values())), run


def _shape(block: Block, position: int) -> Shape | None:
    if block.role == "topic":
        return None
    if block.role == "other":
        return "exhibit" if syntax.is_content(block, position) else None
    if bullet := syntax.bullet_of(block):
        return "step" if bullet[0].isdigit() else "bullet"
    return "paragraph"


def _extend(run: list[Member], member: Member) -> None:
    if run and member.shape == "exhibit":
        run[-1].attached.append(member.block)
    else:
        run.append(member)


def _groups(run: list[Member]) -> Iterator[list[Member]]:
    group: list[Member] = []
    for member in run:
        if group and not _joins(group, member):
            yield group
            group = []
        if group:
            member.leader = _leader(group[-1], member)
        group.append(member)
    if group:
        yield group


def _joins(group: list[Member], member: Member) -> bool:
    last = group[-1]
    if group[0].block.marked and is_sub_item(member.block):
        return member.position == last.position + 1
    if member.block.marked or last.block.marked or "rule" in (member.block.role, last.block.role):
        return False
    if member.shape == "paragraph":
        return _is_unfinished(last) or _is_table(member) or bool(compiled(_GOES_ON).match(member.block.text))
    if last.shape == "paragraph":
        return _is_unfinished(last) or not (last.attached or _is_table(last))
    # A list goes on. Bullets that nothing leads into stand each for itself.
    return bool(last.lead_in) or group[0].shape == "step"


def _leader(last: Member, member: Member) -> Block | None:
    if member.shape == "paragraph":
        return last.block if _is_unfinished(last) else None
    return last.block if last.shape == "paragraph" else last.leader


def _is_unfinished(member: Member) -> bool:
    """Whether it promises something that has not come yet."""
    return not member.attached and announces(member.block)


def _is_table(member: Member) -> bool:
    """The parser takes a table for a paragraph, so it is an entry with an id of its own."""
    return member.shape == "paragraph" and bool(compiled(_TABLE_RULE).search(member.block.text))
