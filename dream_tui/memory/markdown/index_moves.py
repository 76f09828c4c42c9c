"""Carry out tidying steps on other people's lines in the index. What leaves it is kept word for word."""

from collections.abc import Sequence
from typing import NamedTuple

from dream_tui import clock
from dream_tui.memory.change import Reason
from dream_tui.memory.draft import Draft, topic_name
from dream_tui.memory.entry import INDEX, Entry, Proposal, new_id
from dream_tui.memory.markdown import index, passages, sections, syntax
from dream_tui.memory.markdown.index import Size
from dream_tui.memory.markdown.placement import topic_of
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import Layout
from dream_tui.text import compiled

NOTES = "notes"
_LINK_AND_HINT = r"(?s)(.*?\]\([^)]*\)(?:\*\*)?)([\s:—–-]*)(.*)"
_FIRST_SENTENCE = r"[^\n]{1,100}?(?:[.;!?](?=\s)|[。；])"
_SLACK = Size(10, 1000)
_LINK_ROOM = Size(1, 120)
_WORTH_A_FILE = 15
"""In lines."""
_WITHOUT_HEADING = "From the index"


class Part(NamedTuple):
    """Blocks of the index that move together."""

    span: range
    path: str


def hint_of(line: str) -> str:
    parts = compiled(_LINK_AND_HINT).match(line)
    return parts[3] if parts else ""


def with_hint(line: str, hint: str) -> str:
    parts = compiled(_LINK_AND_HINT).match(line)
    assert parts
    return parts[1] + (parts[2] or " — ") + hint if hint else parts[1]


def list_topic(draft: Draft, layout: Layout, path: str) -> None:
    line = index.listing_line(path, draft, layout)
    if line.role == "link":
        index.add_link(draft.editing(INDEX), line)
    else:
        draft.editing(INDEX).append(line)  # Rebuilding the index puts it in its place, with the right count.


def unlink(draft: Draft, layout: Layout, proposal: Proposal, reason: Reason | None) -> None:
    """A hint may be all that is left of the file, so its line moves. A bare link stays only on record."""
    for line in proposal.targets.values():
        while (position := _position_of_link(draft, line)) is not None:
            blocks = draft.editing(INDEX)
            if hint_of(line):
                _move(draft, layout, [Part(range(position, position + 1), draft.file_for(NOTES))])
            else:
                blocks[:] = sections.without(blocks, {position})
                _keep_on_record(draft, line, reason)


def shorten(draft: Draft, proposal: Proposal, reason: Reason | None) -> None:
    """Without a wording, as the first release proposed it, the link keeps a sentence and its file gets the hint."""
    for line in proposal.targets.values():
        position, wording = _position_of_link(draft, line), proposal.wording
        if position is None:
            continue
        if wording:
            _keep_on_record(draft, line, reason)
        else:
            hint, topic = hint_of(line), draft.editing(proposal.file)
            syntax.append(topic, syntax.plain_bullet(hint, "", syntax.line_end(topic)))
            first = compiled(_FIRST_SENTENCE).match(hint)
            wording = with_hint(line, first[0] if first else "")
        blocks = draft.editing(INDEX)
        short = syntax.reworded(blocks[position], wording, syntax.line_end(blocks))
        blocks[position] = Block(short.raw, "link", short.text)


def move(draft: Draft, layout: Layout, proposal: Proposal) -> None:
    """Move the passages of the targets. Without any, move what overflows by now, so no other step can outdate it."""
    blocks, path = draft.documents.get(INDEX, []), draft.file_for(proposal.topic)
    lines = set(proposal.targets.values())
    named = [each for each in passages.split(blocks) if any(member.block.text in lines for member in each.members)]
    _move(draft, layout, [Part(each.span, path) for each in named] if lines else overflowing(draft, layout))


def overflowing(draft: Draft, layout: Layout) -> list[Part]:
    """What has to leave the index, in order. It is taken from the bottom, where agents stop reading."""
    blocks = draft.documents.get(INDEX, [])
    lines, characters = _excess(draft, layout)
    if syntax.is_opaque(blocks) or (lines <= 0 and characters <= 0):
        return []
    lines, characters = lines + _SLACK.lines, characters + _SLACK.characters
    parts: list[Part] = []
    for span in _first_to_go(draft, layout):
        if lines <= 0 and characters <= 0:
            break
        leaving = blocks[span.start : span.stop]
        size, path = Size.of(leaving), _destination(draft, leaving)
        link = Size(0, 0) if any(part.path == path for part in parts) else _LINK_ROOM
        lines -= size.lines - link.lines
        characters -= size.characters - link.characters
        parts.append(Part(span, path))
    return sorted(parts, key=lambda part: part.span.start)


def _excess(draft: Draft, layout: Layout) -> Size:
    """Dream's own section may claim up to half of the room."""
    used = Size.of(block for block in draft.documents.get(INDEX, ()) if block.role not in index.OWN)
    wanted = index.wanted_room(draft, layout)
    return Size(
        used.lines + min(wanted.lines, index.LINE_LIMIT // 2) - index.LINE_LIMIT,
        used.characters + min(wanted.characters, layout.character_limit // 2) - layout.character_limit,
    )


def _first_to_go(draft: Draft, layout: Layout) -> list[range]:
    """Pinned text goes last. So do links, unless it is they that fill the index."""
    blocks = draft.documents[INDEX]

    def fits(part: Sequence[Block]) -> bool:
        size = Size.of(part)
        return size.lines <= index.LINE_LIMIT // 2 and size.characters <= layout.character_limit // 2

    spares_links = fits([block for block in blocks if block.role == "link"])

    def is_spared(span: range) -> bool:
        part = [blocks[position] for position in span if blocks[position].role in ("entry", "link")]
        is_mostly_links = 2 * sum(block.role == "link" for block in part) > len(part)
        is_pinned = any(block.id in draft.entries and draft.entries[block.id].pinned for block in part)
        return is_pinned or (spares_links and is_mostly_links)

    spans = [span for span in sections.pieces(blocks, fits) if all(blocks[n].role not in index.OWN for n in span)]
    return sorted(spans, key=lambda span: (is_spared(span), -span.start))


def _destination(draft: Draft, part: Sequence[Block]) -> str:
    """A long section gets a file of its own, whose name tells an agent what is in it."""
    if part[0].role == "heading" and Size.of(part).lines >= _WORTH_A_FILE:
        path = draft.file_for(topic_name(part[0].text))
        if path not in draft.documents:
            return path
    return draft.file_for(NOTES)


def _move(draft: Draft, layout: Layout, parts: list[Part]) -> None:
    if not parts:
        return
    blocks = draft.editing(INDEX)
    around = passages.surroundings(blocks)
    introduced: dict[str, list[Block]] = {}
    for span, path in parts:
        context = sections.headings_above(blocks, span.start)
        if span.start in around and (lead_in := around[span.start].lead_in):
            members = around[span.start].passage.members
            # A copy, since the line itself stays with the items that stay.
            context += [Block(member.block.raw) for member in members if member.block.text == lead_in][:1]
        _append(draft, path, _still_to_say(draft, path, context, introduced.get(path), blocks[span.start]))
        _append(draft, path, blocks[span.start : span.stop])
        introduced[path] = context
    blocks[:] = sections.without(blocks, {position for part in parts for position in part.span})
    for path in introduced:
        list_topic(draft, layout, path)


def _still_to_say(draft: Draft, path: str, context: list[Block], last: list[Block] | None, first: Block) -> list[Block]:
    """The headings and lead-in that moved text needs above it, so that it stands under no others."""
    topic = draft.documents.get(path, [])
    said = last if last is not None else [block for block in topic if block.role == "heading"][-1:]
    end = syntax.line_end(draft.documents[INDEX])
    if not context and said and first.role != "heading" and said[-1].text != _WITHOUT_HEADING:
        context = [Block(f"## {_WITHOUT_HEADING}{end}", "heading", _WITHOUT_HEADING)]
    return [] if context == said else [each for block in context for each in (block, Block(end))]


def _append(draft: Draft, path: str, blocks: Sequence[Block]) -> None:
    moved = list(blocks)
    while moved and moved[-1].raw.isspace():
        moved.pop()
    if not moved:
        return
    topic = draft.editing(path)
    syntax.append(topic, moved[0])
    topic += moved[1:]
    for block in moved:
        if block.role == "entry":
            draft.entries[block.id] = draft.entries[block.id].but(topic=topic_of(path))
            draft.where[block.id] = path


def _position_of_link(draft: Draft, line: str) -> int | None:
    blocks = draft.documents.get(INDEX, ())
    return next((number for number, block in enumerate(blocks) if block.role == "link" and block.text == line), None)


def _keep_on_record(draft: Draft, line: str, reason: Reason | None) -> None:
    draft.put(Entry(new_id(), line, status="retired", origin="hand", reason=reason, created=clock.now()))
