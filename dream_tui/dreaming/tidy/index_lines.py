"""Keep MEMORY.md an index: live links, short lines, every topic listed, and room for the rules."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.text import count

NOTES = "notes"
_WORDY_LINK, _WORDY_ENTRY = 200, 300
_SLACK = index.Size(10, 1000)
_NAMES = re.compile(r"([^\s/\[\]()<>`'\"*]{1,200})\.md\b|\[\[([^\[\]\n]+)\]\]|[(</]([^()<>/\n]+)\.md[>#)]", re.I)
_NESTED_BULLET = re.compile(r"\n[ \t]*(?:[-*+]|\d+[.)]) ")


def dead_links(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    for block in list(draft.documents.get(INDEX, ())):
        # A line that says more than its one link may be needed for the rest.
        if block.role == "link" and block.text.count("](") == 1 and _is_dead(block, draft, layout):
            yield step(
                "unlink", [block.text], f"Remove the link {quoted(block.text)}", because("dead_link", file=block.link)
            )


def wordy_lines(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    reason = because("long_line")
    for block in list(draft.documents.get(INDEX, ())):
        if block.role == "link" and len(block.text) - len(block.link) > _WORDY_LINK:
            path = index.linked_file(block, layout) or ""
            if path != INDEX and path in draft.documents and not syntax.is_opaque(draft.documents[path]):
                yield step(
                    "shorten", [block.text], f"Move the details of {quoted(block.text)} to {path}", reason, file=path
                )
        elif (entry := _movable(block, draft)) and len(_NESTED_BULLET.split(entry.text)[0]) > _WORDY_ENTRY:
            yield step("move", [entry], f"Move {quoted(entry.text)} to {NOTES}.md", reason, topic=NOTES)


def overflow(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    """From the bottom up, since that is where agents stop reading. Links go last."""
    others = [block for block in draft.documents.get(INDEX, ()) if block.role not in index.OWN]
    used, wanted = index.Size.of(others), index.wanted_room(draft, layout)
    lines = used.lines + min(wanted.lines, index.LINE_LIMIT // 2) - index.LINE_LIMIT
    characters = used.characters + min(wanted.characters, layout.character_limit // 2) - layout.character_limit
    if lines <= 0 and characters <= 0:
        return
    lines, characters = lines + _SLACK.lines, characters + _SLACK.characters
    moved: list[Entry | str] = []
    for block in sorted(others, key=lambda block: block.role != "link")[::-1]:
        if lines <= 0 and characters <= 0:
            break
        if line := block.text if block.role == "link" else _movable(block, draft):
            size = index.Size.of([block])
            moved.append(line)
            lines, characters = lines - size.lines, characters - size.characters
    if moved:
        summary = f"Move {count(len(moved), 'line')} of {INDEX} word for word to {NOTES}.md"
        reason = because("index_full", lines=index.LINE_LIMIT, characters=f"{layout.character_limit:,}")
        # One key for all such moves: whoever refuses one does not want other lines moved instead.
        yield step("move", reversed(moved), summary, reason, topic=NOTES, key="overflow")


def unlisted_topics(draft: Draft, layout: Layout) -> Iterator[TidyStep]:
    blocks = draft.documents.get(INDEX, [])
    if syntax.is_opaque(blocks):
        return
    listed = _named_in(blocks) | {_stem(path) for path in index.topics_to_link(draft, layout)}
    # Links that were moved out of a full index still list their files.
    listed |= _named_in(draft.documents.get(draft.file_for(NOTES), []))
    used = index.Size.of(block for block in blocks if block.role not in index.OWN)
    wanted = index.wanted_room(draft, layout)
    lines = index.LINE_LIMIT - used.lines - max(wanted.lines, index.HEADING_ROOM.lines)
    characters = layout.character_limit - used.characters - max(wanted.characters, index.HEADING_ROOM.characters)
    for path in sorted(draft.documents.keys() - {INDEX}):
        if _stem(path) not in listed and any(block.raw.strip() for block in draft.documents[path]):
            lines -= 1
            characters -= index.Size.of([index.link_line(path, draft, layout, 1000)]).characters
            if lines < 0 or characters < 0:
                return
            yield step("list", [], f"List {path} in {INDEX}", because("unlisted_topic"), file=path)


def _is_dead(block: Block, draft: Draft, layout: Layout) -> bool:
    target, path = unquote(block.link), index.linked_file(block, layout)
    if target.startswith(("/", "~")) or (path and path.casefold() in map(str.casefold, draft.documents)):
        return False
    return not os.path.lexists(os.path.join(layout.folder, target)) if layout.reachable else bool(path)


def _movable(block: Block, draft: Draft) -> Entry | None:
    entry = draft.entries.get(block.id) if block.role == "entry" else None
    return entry if entry and not entry.pinned else None


def _named_in(blocks: list[Block]) -> set[str]:
    text = "".join(block.raw for block in blocks)
    return {unquote("".join(groups)).casefold() for groups in _NAMES.findall(text)}


def _stem(path: str) -> str:
    return path.rpartition("/")[2][: -len(".md")].casefold()
