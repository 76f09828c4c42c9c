"""A Claude Code note is a file and its line in the index together."""

from collections.abc import Sequence
from urllib.parse import unquote

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.placement import topic_of
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.publish.layout import TOPIC_FOLDERS
from dream_tui.text import headline

_MOST_IDS_NAMED = 6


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


def move(draft: Draft, entry: Entry) -> None:
    """Put a hand-written entry in its new topic. If it was all of a note, the note's file and line follow it."""
    source = draft.where[entry.id]
    draft.put(entry.but(topic=topic_of(source)))
    whole, existing = list(draft.documents[source]), set(draft.documents)
    draft.put(entry)
    target = draft.where[entry.id]
    if target == source or not _is_emptied_note(draft, source):
        return
    if target not in existing:
        draft.editing(target)[:] = whole
    for line in _lines_of(draft, source):
        blocks = draft.editing(INDEX)
        blocks[blocks.index(line)] = _relinked(line, source, target)
    drop_if_empty(draft, source)


def what_remains(draft: Draft) -> list[str]:
    """For each note that lost an entry and stays, a sentence that says so."""
    removed = [old for old, new in draft.changed() if old and not new]
    paths = {draft.base.placed.where.get(entry.id, INDEX) for entry in removed if entry.origin == "hand"}
    sentences = (_remainder(draft, path) for path in sorted(paths - {INDEX}))
    return [sentence for sentence in sentences if sentence]


def _remainder(draft: Draft, path: str) -> str:
    line = next((each for each in draft.documents.get(INDEX, ()) if each.role == "link" and links_to(each, path)), None)
    if path not in draft.documents:
        return f"{INDEX} still lists {path} in a line with other links. Edit that line." if line else ""
    if not line and not has_frontmatter(draft.documents[path]):
        return ""
    listed = f", and so does its line in {INDEX}: “{headline(line.text, 120)}”" if line else "."
    others = [key for key, file in draft.where.items() if file == path]
    if 0 < len(others) <= _MOST_IDS_NAMED:
        return f"The rest of {path} stays{listed} `dream memory forget {' '.join(others)}` removes the whole note."
    return f"The rest of {path} stays{listed}"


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
