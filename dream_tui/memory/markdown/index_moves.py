"""Carry out tidying steps on other people's lines in the index. Their words are moved, never changed."""

import re

from dream_tui import clock
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry, Proposal, new_id
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.markdown.placement import is_section, topic_of
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import Layout

_LINK_AND_HINT = re.compile(r"(.*?\]\([^)]*\)(?:\*\*)?)([\s:—–-]*)(.*)", re.S)
_FIRST_SENTENCE = re.compile(r"[^\n]{1,100}?(?:[.;!?](?=\s)|[。；])")


def list_topic(draft: Draft, layout: Layout, path: str) -> None:
    """Rebuilding the index puts the line in its place, with the right count."""
    draft.editing(INDEX).append(index.link_line(path, draft, layout, 0))


def unlink(draft: Draft, proposal: Proposal, reason: str) -> None:
    """The line's hint may be all that is left of the file, so it stays on record."""
    for block in _links(draft, proposal):
        draft.editing(INDEX).remove(block)
        draft.put(Entry(new_id(), block.text, status="retired", origin="hand", reason=reason, created=clock.now()))


def shorten(draft: Draft, proposal: Proposal) -> None:
    """The link stays with its first sentence, and its file gets the whole hint."""
    for block in _links(draft, proposal):
        parts = _LINK_AND_HINT.match(block.text)
        assert parts
        link, dash, hint = parts.groups()
        blocks, topic = draft.editing(INDEX), draft.editing(proposal.text)
        if hint and hint not in "".join(each.raw for each in topic):
            syntax.append(topic, syntax.plain_bullet(hint, "", syntax.line_end(topic)))
        first = _FIRST_SENTENCE.match(hint)
        short = syntax.reworded(block, link + dash + first[0] if first else link, syntax.line_end(blocks))
        blocks[blocks.index(block)] = Block(short.raw, "link", short.text)


def move(draft: Draft, layout: Layout, proposal: Proposal) -> None:
    """Lines go under the headings that they stood under, and take the code below them along."""
    path, links = draft.file_for(proposal.text), _links(draft, proposal)
    kept: list[Block] = []
    heading, follows_moved = None, False
    for block in draft.documents[INDEX]:
        is_named = block in links or (block.role == "entry" and block.id in proposal.targets)
        is_code = block.role == "other" and block.raw.lstrip().startswith(("```", "~~~"))
        if is_named or (is_code and follows_moved):
            topic = draft.editing(path)
            if heading and heading.text != next((b.text for b in reversed(topic) if b.role == "heading"), None):
                syntax.append(topic, heading)
            syntax.append(topic, block)
            if block.role == "entry":
                draft.entries[block.id], draft.where[block.id] = draft.entries[block.id].but(topic=topic_of(path)), path
            follows_moved = True
        elif block.raw.isspace():
            if not (follows_moved and kept and kept[-1].raw.isspace()):
                kept.append(block)
        else:
            if block.role == "heading":
                if follows_moved and heading and _depth(block) <= _depth(heading):
                    _drop_if_empty(kept, heading)
                heading = None if is_section(block) else block
            kept.append(block)
            follows_moved = False
    if follows_moved and heading:
        _drop_if_empty(kept, heading)
    draft.editing(INDEX)[:] = kept
    list_topic(draft, layout, path)


def _links(draft: Draft, proposal: Proposal) -> list[Block]:
    lines = set(proposal.targets.values())
    return [block for block in draft.documents.get(INDEX, ()) if block.role == "link" and block.text in lines]


def _depth(heading: Block) -> int:
    return len(heading.raw) - len(heading.raw.lstrip("#"))


def _drop_if_empty(kept: list[Block], heading: Block) -> None:
    last = max(number for number, block in enumerate(kept) if not block.raw.isspace())
    if kept[last] is heading and _depth(heading) > 1:
        del kept[last:]
