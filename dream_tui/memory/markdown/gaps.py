"""The gap that an entry leaves in hand-written text: closed when it goes for good, and found again when it returns."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dream_tui.memory import notes
from dream_tui.memory.draft import Draft
from dream_tui.memory.markdown import sections, syntax
from dream_tui.memory.markdown.syntax import Block
from dream_tui.text import short_hash

_TOP = "top"


@contextmanager
def closing(draft: Draft, entry_ids: Iterable[str]) -> Iterator[None]:
    """Entries that leave meanwhile take along the headings, blank lines and notes that were there only for them."""
    before = {path: list(draft.documents[path]) for key in entry_ids if (path := draft.where.get(key))}
    yield
    for path, blocks in before.items():
        if 0 < len(draft.documents.get(path, ())) < len(blocks):
            draft.editing(path)[:] = sections.closed_up(blocks, draft.documents[path])
            notes.drop_if_empty(draft, path)


def place_of(draft: Draft, entry_id: str) -> str:
    """Names the text that the entry follows."""
    blocks, position = draft.locate(entry_id)
    above = [block for block in blocks[:position] if not block.raw.isspace()]
    return _name(above[-1]) if above else _TOP


def put_back(draft: Draft, entry_id: str, place: str) -> None:
    """Move an entry from the end of its file to its old place, if that is still there."""
    blocks, position = draft.locate(entry_id)
    found = [0] if place == _TOP else [n + 1 for n, block in enumerate(blocks[:position]) if _name(block) == place]
    if found and any(block.raw.strip() for block in blocks[found[0] : position]):
        above, below = blocks[: found[0]], blocks[found[0] : position]
        is_spaced = above and below[0].raw.isspace() and not syntax.bullet_of(above[-1])
        if is_spaced:
            above.append(below.pop(0))
        syntax.append(above, blocks[position])
        while below[-1].raw.isspace():
            below.pop()
        blocks[:] = above + below


def _name(block: Block) -> str:
    return short_hash(block.raw.strip(), length=8)
