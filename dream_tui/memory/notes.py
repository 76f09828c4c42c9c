"""A Claude Code note is a file and its line in the index together."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from dream_tui.memory.draft import Draft, own_frontmatter
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import passages, syntax
from dream_tui.memory.markdown.placement import topic_of
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import TOPIC_FOLDERS
from dream_tui.memory.tombstones import for_text

_FIELD = r"(?im)^{}:[ \t]*(?:[>|][-+]?)?(.*(?:\n[ \t]+.*)*)"


def links_to(block: Block, path: str) -> bool:
    """In any layout, since the index keeps its links when the layout changes."""
    target = unquote(block.link).removeprefix("./")
    return any(target == folder + path for folder in ("", *TOPIC_FOLDERS.values()))


def is_line_of(block: Block, path: str) -> bool:
    """A line that lists several notes belongs to none of them."""
    return links_to(block, path) and block.text.count("](") == 1 and not block.marked


def is_empty(blocks: Sequence[Block]) -> bool:
    """It has at most frontmatter and headings."""
    said = (block.role == "other" and syntax.is_content(block, number) for number, block in enumerate(blocks))
    return not (syntax.is_opaque(list(blocks)) or any(said) or any(block.role == "entry" for block in blocks))


def has_frontmatter(blocks: Sequence[Block]) -> bool:
    return any(syntax.is_frontmatter(block, number) for number, block in enumerate(blocks[:2]))


def drop_if_empty(draft: Draft, path: str) -> list[str]:
    """Remove a note that says nothing any more. Gives the index lines that went with it."""
    blocks, lines = draft.documents.get(path, []), _lines_of(draft, path)
    if not _is_emptied_note(draft, path):
        return []
    if blocks:
        draft.editing(path)
        del draft.documents[path]
    for line in lines:
        draft.editing(INDEX).remove(line)
    return [line.text for line in lines]


def drop_if_unused(draft: Draft, gone: Entry) -> list[str]:
    """As `drop_if_empty`, for an entry's note. It stays for as long as a paused entry may come back to it."""
    others = (each for each in draft.entries.values() if each.topic == gone.topic and each.origin == "hand")
    if gone.origin != "hand" or not gone.is_live or any(each.is_live for each in others):
        return []
    return drop_if_empty(draft, f"{gone.topic}.md")


def drop_for_good(draft: Draft, undone: Entry) -> None:
    """After an entry was forgotten or rejected, its note's line must not come back with an older copy of the index."""
    for line in drop_if_unused(draft, undone):
        draft.bury(for_text(undone.id, line))


def take_code(draft: Draft, entry_id: str) -> list[Block]:
    """Take out the code that an entry leads into. It has no id, so nothing else could reach it."""
    if entry_id not in draft.where:
        return []
    blocks, position = draft.locate(entry_id)
    code = passages.code_after(blocks, position)
    del blocks[position + 1 : position + 1 + len(code)]
    return code


def move(draft: Draft, entry: Entry) -> None:
    """Put a hand-written entry and its code in a new topic. If it was all of a note, the file and its line follow."""
    source = draft.where[entry.id]
    draft.put(entry.but(topic=topic_of(source)))
    whole, existing = list(draft.documents[source]), set(draft.documents)
    code = take_code(draft, entry.id)
    draft.put(entry)
    blocks, position = draft.locate(entry.id)
    blocks[position + 1 : position + 1] = code
    target = draft.where[entry.id]
    if target == source or not _is_emptied_note(draft, source):
        return
    if target not in existing:
        draft.editing(target)[:] = whole
    for line in _lines_of(draft, source):
        blocks = draft.editing(INDEX)
        blocks[blocks.index(line)] = _relinked(line, source, target)
    drop_if_empty(draft, source)


def name_and_description(draft: Draft, path: str) -> tuple[str, str]:
    """By the frontmatter that its author gave it."""
    blocks = draft.documents[path][:2]
    frontmatter = "".join(block.raw for number, block in enumerate(blocks) if syntax.is_frontmatter(block, number))
    if frontmatter.split() == own_frontmatter(path).split():
        return "", ""
    return _field(frontmatter, "name"), _field(frontmatter, "description")


def _field(frontmatter: str, name: str) -> str:
    found = re.search(_FIELD.format(name), "\n".join(frontmatter.splitlines()))
    value = " ".join(found[1].split()) if found else ""
    if quoted := re.fullmatch(r"([\"'])(.*)\1", value):
        return quoted[2].replace('\\"', '"').replace("''", "'")
    return value


def _is_emptied_note(draft: Draft, path: str) -> bool:
    blocks = draft.documents.get(path, [])
    return path != INDEX and is_empty(blocks) and bool(has_frontmatter(blocks) or _lines_of(draft, path))


def _lines_of(draft: Draft, path: str) -> list[Block]:
    return [block for block in draft.documents.get(INDEX, ()) if block.role == "link" and is_line_of(block, path)]


def _relinked(line: Block, source: str, target: str) -> Block:
    new_link = unquote(line.link).removesuffix(source) + target.replace(" ", "%20")

    def relinked(text: str) -> str:
        title, bracket, rest = text.partition("](")
        return title + bracket + rest.replace(line.link, new_link, 1)

    return Block(relinked(line.raw), "link", relinked(line.text))
