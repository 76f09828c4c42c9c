"""A file's headings and what stands under them: where it may be cut, and what a removal must not leave behind."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import pairwise

from dream_tui.memory.markdown import passages, syntax
from dream_tui.memory.markdown.placement import is_section
from dream_tui.memory.markdown.syntax import Block

Fits = Callable[[Sequence[Block]], bool]


def pieces(blocks: Sequence[Block], fits: Fits) -> list[range]:
    """Whole sections, in order. One that does not fit is cut at its own headings, and then between passages."""
    return list(_pieces(blocks, range(len(blocks)), fits))


def headings_above(blocks: Sequence[Block], position: int) -> list[Block]:
    """Outermost first, without the file's title and dream's own heading."""
    above: list[Block] = []
    for block in blocks[: position + 1]:
        if block.role == "heading":
            above = [*(each for each in above if _level(each) < _level(block)), block]
    title = _title(blocks)
    return [each for each in above if each is not title and each is not blocks[position] and not is_section(each)]


def closed_up(before: Sequence[Block], after: Sequence[Block]) -> list[Block]:
    """`after` is `before` less some blocks. It loses the headings and blank lines that were there only for those."""
    emptied = _filled(before) - _filled(after) - {id(_title(before))}
    staying = {id(block) for block in after} - emptied
    follows_gap = {id(block) for earlier, block in pairwise(before) if id(earlier) not in staying}
    kept: list[Block] = []
    for block in after:
        needs_no_blank = not kept or not kept[-1].raw.removeprefix("\ufeff").strip()
        doubles_a_blank = block.raw.isspace() and id(block) in follows_gap and needs_no_blank
        if id(block) in staying and not doubles_a_blank:
            kept.append(block)
    while kept and kept[-1].raw.isspace() and not before[-1].raw.isspace():
        kept.pop()
    return kept


def without(blocks: Sequence[Block], positions: Container[int]) -> list[Block]:
    return closed_up(blocks, [block for position, block in enumerate(blocks) if position not in positions])


def dependants(around: passages.Surroundings, position: int) -> list[int]:
    """The positions of what would lose its meaning without this block: its list, or its "Why"."""
    own = next(member for member in around.passage.members if member.position == position)
    if own.shape != "paragraph":
        return []
    later = [member for member in around.passage.members if member.position > position]
    opens_passage = own is around.passage.members[0]
    return [member.position for member in later if opens_passage or member.lead_in == own.block.text]


def _pieces(blocks: Sequence[Block], span: range, fits: Fits) -> Iterator[range]:
    starts = _outermost_headings(blocks, span)
    yield from _passages(blocks, range(span.start, starts[0] if starts else span.stop), fits)
    for start, stop in pairwise([*starts, span.stop]):
        stays = is_section(blocks[start]) or blocks[start] is _title(blocks)
        if not stays and fits(blocks[start:stop]):
            yield range(start, stop)
        else:
            yield from _pieces(blocks, range(start + 1, stop), fits)


def _outermost_headings(blocks: Sequence[Block], span: range) -> list[int]:
    found: list[int] = []
    for position in span:
        if blocks[position].role == "heading" and (not found or _level(blocks[position]) <= _level(blocks[found[-1]])):
            found.append(position)
    return found


def _passages(blocks: Sequence[Block], span: range, fits: Fits) -> Iterator[range]:
    """A passage that does not fit is cut between its members. The first of them keeps the second with it."""
    part = blocks[span.start : span.stop]
    for passage in passages.split(part):
        cuts = [passage.span.start]
        if not fits(part[passage.span.start : passage.span.stop]):
            cuts += [member.position for member in passage.members[2:]]
        for start, stop in pairwise([*cuts, passage.span.stop]):
            yield range(span.start + start, span.start + stop)


def _level(heading: Block) -> int:
    """Dream's section is part of no other."""
    return 0 if is_section(heading) else syntax.level_of(heading)


def _title(blocks: Sequence[Block]) -> Block | None:
    first = next((block for block in blocks if block.role == "heading"), None)
    return first if first and _level(first) == 1 else None


def _filled(blocks: Sequence[Block]) -> set[int]:
    """The identities of the headings with any text under them."""
    filled: set[int] = set()
    above: list[Block] = []
    for position, block in enumerate(blocks):
        if block.role == "heading":
            above = [*(each for each in above if _level(each) < _level(block)), block]
        elif block.role != "other" or syntax.is_content(block, position):
            filled.update(id(heading) for heading in above if not is_section(heading))
    return filled
