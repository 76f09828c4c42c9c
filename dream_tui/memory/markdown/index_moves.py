"""Carry out tidying steps on other people's lines in the index. Their words are moved, never changed."""

import re
from dataclasses import dataclass, field

from dream_tui import clock
from dream_tui.memory.change import Reason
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


def unlink(draft: Draft, proposal: Proposal, reason: Reason | None) -> None:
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
        blocks, topic = draft.editing(INDEX), draft.editing(proposal.file)
        if hint and hint not in "".join(each.raw for each in topic):
            syntax.append(topic, syntax.plain_bullet(hint, "", syntax.line_end(topic)))
        first = _FIRST_SENTENCE.match(hint)
        wording = link + dash + first[0] if first else link
        short = syntax.reworded(block, wording, syntax.line_end(blocks))
        blocks[blocks.index(block)] = Block(short.raw, "link", short.text)


def move(draft: Draft, layout: Layout, proposal: Proposal) -> None:
    """Lines go under the headings that they stood under, and take the code below them along."""
    path, links = draft.file_for(proposal.topic), _links(draft, proposal)
    remainder = _Remainder()
    for block in draft.documents[INDEX]:
        is_named = block in links or (block.role == "entry" and block.id in proposal.targets)
        if is_named or (remainder.follows_moved and _is_code(block)):
            _append_under(draft, path, remainder.heading, block)
            remainder.follows_moved = True
        else:
            remainder.keep(block)
    remainder.drop_emptied_heading()
    draft.editing(INDEX)[:] = remainder.blocks
    list_topic(draft, layout, path)


@dataclass
class _Remainder:
    """What stays in the index, gathered from top to bottom."""

    blocks: list[Block] = field(default_factory=list)
    heading: Block | None = None
    """The last one, unless that is dream's own."""
    follows_moved: bool = False
    """Nothing but blank lines has come since a block that moved."""

    def keep(self, block: Block) -> None:
        if block.raw.isspace():
            doubles_a_gap = self.follows_moved and self.blocks and self.blocks[-1].raw.isspace()
            if not doubles_a_gap:
                self.blocks.append(block)
            return
        if block.role == "heading":
            if self.heading and _depth(block) <= _depth(self.heading):
                self.drop_emptied_heading()
            self.heading = None if is_section(block) else block
        self.blocks.append(block)
        self.follows_moved = False

    def drop_emptied_heading(self) -> None:
        """A heading goes when all that stood under it has moved. The file's title stays."""
        if not self.follows_moved or not self.heading or _depth(self.heading) <= 1:
            return
        last = max(number for number, block in enumerate(self.blocks) if not block.raw.isspace())
        if self.blocks[last] is self.heading:
            del self.blocks[last:]


def _append_under(draft: Draft, path: str, heading: Block | None, block: Block) -> None:
    topic = draft.editing(path)
    last_heading = next((each.text for each in reversed(topic) if each.role == "heading"), None)
    if heading and heading.text != last_heading:
        syntax.append(topic, heading)
    syntax.append(topic, block)
    if block.role == "entry":
        draft.entries[block.id] = draft.entries[block.id].but(topic=topic_of(path))
        draft.where[block.id] = path


def _is_code(block: Block) -> bool:
    return block.role == "other" and block.raw.lstrip().startswith(("```", "~~~"))


def _links(draft: Draft, proposal: Proposal) -> list[Block]:
    lines = set(proposal.targets.values())
    return [block for block in draft.documents.get(INDEX, ()) if block.role == "link" and block.text in lines]


def _depth(heading: Block) -> int:
    return len(heading.raw) - len(heading.raw.lstrip("#"))
