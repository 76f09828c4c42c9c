"""Keep MEMORY.md an index: live links, every topic listed, and room for the rules. No text is lost by it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import index, index_moves, passages, sections, syntax
from dream_tui.memory.markdown.index_moves import NOTES
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.text import count, headline

OVERFLOW = "overflow"
"""One key for all such moves: whoever refuses one does not want other lines moved instead."""
_NAMES = re.compile(r"([^\s/\[\]()<>`'\"*]{1,200})\.md\b|\[\[([^\[\]\n]+)\]\]|[(</]([^()<>/\n]+)\.md[>#)]", re.I)


def dead_links(draft: Draft, layout: Layout, project: Path) -> Iterator[TidyStep]:
    blocks = list(draft.documents.get(INDEX, ()))
    for position, around in passages.surroundings(blocks).items():
        block = blocks[position]
        # A line that says more than its one link may be needed for the rest.
        is_whole = block.text.count("](") == 1 and not around.attached and not sections.dependants(around, position)
        if block.role == "link" and is_whole and _is_dead(block, draft, layout, project):
            summary = f"Remove the dead link {quoted(block.text)}"
            if index_moves.hint_of(block.text):
                summary = f"Move the dead link {quoted(block.text)} to {draft.file_for(NOTES)}"
            yield step("unlink", [block.text], summary, because("dead_link", file=block.link))


def overflow(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    if parts := index_moves.overflowing(draft, layout):
        blocks = draft.documents[INDEX]
        size = index.Size.of(blocks[position] for part in parts for position in part.span)
        files = headline(", ".join(dict.fromkeys(part.path for part in parts)), 200)
        summary = f"Move {count(size.lines, 'line')} of {INDEX} word for word to {files}"
        reason = because("index_full", lines=index.LINE_LIMIT, characters=f"{layout.character_limit:,}")
        yield step("move", [], summary, reason, topic=NOTES, key=OVERFLOW)


def unlisted_topics(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    blocks = draft.documents.get(INDEX, [])
    if syntax.is_opaque(blocks):
        return
    listed = _reachable(draft, layout)
    used = index.Size.of(block for block in blocks if block.role not in index.OWN)
    wanted = index.wanted_room(draft, layout)
    lines = index.LINE_LIMIT - used.lines - max(wanted.lines, index.HEADING_ROOM.lines)
    characters = layout.character_limit - used.characters - max(wanted.characters, index.HEADING_ROOM.characters)
    for path in sorted(draft.documents.keys() - {INDEX}):
        if path not in listed and any(block.raw.strip() for block in draft.documents[path]):
            lines -= 1
            characters -= index.Size.of([index.listing_line(path, draft, layout)]).characters
            if lines < 0 or characters < 0:
                return
            yield step("list", [], f"List {path} in {INDEX}", because("unlisted_topic"), file=path)


def _reachable(draft: Draft, layout: Layout) -> set[str]:
    """The files that the index names, by themselves or by their folder, and those that they name in turn."""
    text = "".join(block.raw for block in draft.documents.get(INDEX, ()))
    folders = {path.rpartition("/")[0] for path in draft.documents} - {""}
    whole = {folder for folder in folders if re.search(rf"\b{re.escape(folder)}/(?![\w.%-])", text)}
    newly = {INDEX, *index.topics_to_link(draft, layout)}
    newly |= {path for path in draft.documents if path.rpartition("/")[0] in whole}
    found: set[str] = set()
    while newly:
        found |= newly
        named = _named_in([block for path in newly for block in draft.documents.get(path, ())])
        newly = {path for path in draft.documents.keys() - found if _stem(path) in named}
    return found


def _is_dead(block: Block, draft: Draft, layout: Layout, project: Path) -> bool:
    """Only a link into the memory can be judged. It may also mean a project file, or one that is now in a subfolder."""
    target, path = unquote(block.link), index.linked_file(block, layout)
    folders = {os.path.dirname(each) for each in draft.documents}
    if path is None or os.path.dirname(path) not in folders or _stem(path) in map(_stem, draft.documents):
        return False
    places = (project, layout.folder) if layout.reachable else (project,)
    return not any(os.path.lexists(os.path.join(place, target)) for place in places)


def _named_in(blocks: list[Block]) -> set[str]:
    text = "".join(block.raw for block in blocks)
    return {unquote("".join(groups)).casefold() for groups in _NAMES.findall(text)}


def _stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")].casefold()
