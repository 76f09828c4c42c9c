"""Lay notes out for a model: whole passages under their headings, each page with the others that it may repeat."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dream_tui.dreaming.dreamers.prompts import indented
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import index, sections, syntax
from dream_tui.memory.markdown.syntax import Block
from dream_tui.models.messages import tokens
from dream_tui.text import one_line, shorten

Documents = Mapping[str, Sequence[Block]]
_RELATED = 3
_LONGEST_CODE = 1500
_AROUND_AN_ITEM = 8
"""In tokens."""


class Item(NamedTuple):
    """A paragraph, list item or index line."""

    path: str
    position: int
    block: Block


class _Excerpt(NamedTuple):
    path: str
    span: range


@dataclass
class Page:
    documents: Documents
    excerpts: list[_Excerpt]
    due: list[Item]
    """The items that it was made for."""

    @cached_property
    def items(self) -> list[Item]:
        """Numbered from 1 in this order."""
        return [item for excerpt in self._in_order for item in _items(self.documents, excerpt)]

    def shows_all_of(self, path: str) -> bool:
        whole = _items(self.documents, _Excerpt(path, range(len(self.documents.get(path, ())))))
        return path in self.documents and set(whole) <= set(self.items)

    def render(self, remark_on: Callable[[Item], str]) -> str:
        numbers = {(item.path, item.position): number for number, item in enumerate(self.items, 1)}
        lines = []
        for path in dict.fromkeys(excerpt.path for excerpt in self._in_order):
            lines.append(f"\nFile {one_line(path)}")
            for position, block in self._shown(path):
                if number := numbers.get((path, position)):
                    label = "; ".join(filter(None, [str(number), remark_on(Item(path, position, block))]))
                    lines.append(f"[{label}] {indented(_as_written(block)).lstrip()}")
                else:
                    lines.append(indented(shorten(block.raw, _LONGEST_CODE)))
        return "\n".join(filter(None, lines)).lstrip()

    @cached_property
    def _in_order(self) -> list[_Excerpt]:
        return sorted(self.excerpts, key=lambda each: (each.path != INDEX, each.path, each.span.start))

    def _shown(self, path: str) -> Iterator[tuple[int, Block]]:
        """With the frontmatter and every heading, which also tell what is left out."""
        chosen = {position for excerpt in self.excerpts if excerpt.path == path for position in excerpt.span}
        last, in_gap = max(chosen), False
        for position, block in enumerate(self.documents[path]):
            if block.role in index.OWN or block.raw.isspace():
                continue
            is_shown = position in chosen or (position < last and _is_context(block, position))
            if is_shown:
                yield position, block
            elif not in_gap:
                yield position, Block("…")
            in_gap = not is_shown


class Binder:
    """Cuts files into excerpts, and gathers those into pages of `room` tokens."""

    def __init__(self, documents: Documents, room: int) -> None:
        self.documents, self.room = documents, room
        found = (excerpt for path in sorted(documents) for excerpt in self._excerpts_of(path))
        sizes = {each: _size(documents[each.path][each.span.start : each.span.stop]) for each in found}
        self.sizes = {each: size for each, size in sizes.items() if size <= room // 2 and _items(documents, each)}

    def pages(self, is_due: Callable[[Item], bool]) -> Iterator[Page]:
        due = [excerpt for excerpt in self.sizes if any(map(is_due, _items(self.documents, excerpt)))]
        fits_whole = sum(self.sizes.values()) <= self.room
        while due:
            own = due if fits_whole else self._leading(due, self.room * 2 // 3)
            due = due[len(own) :]
            others = self.sizes if fits_whole else self._related(own)
            items = [item for excerpt in own for item in _items(self.documents, excerpt)]
            yield Page(self.documents, self._leading(dict.fromkeys([*own, *others]), self.room), items)

    def _excerpts_of(self, path: str) -> Iterator[_Excerpt]:
        blocks = self.documents[path]

        def fits(part: Sequence[Block]) -> bool:
            return _size(part) <= self.room // 10 and not any(block.role == "link" for block in part)

        if not syntax.is_opaque(list(blocks[:1])):
            spans = [range(len(blocks))] if fits(blocks) else sections.pieces(blocks, fits)
            yield from (_Excerpt(path, span) for span in spans)

    def _leading(self, excerpts: Iterable[_Excerpt], room: int) -> list[_Excerpt]:
        taken = []
        for excerpt in excerpts:
            room -= self.sizes[excerpt]
            if room < 0:
                break
            taken.append(excerpt)
        return taken

    def _related(self, own: list[_Excerpt]) -> list[_Excerpt]:
        """The index lines of their files, then the nearest of each in turn. Shared words only choose what is shown."""
        names = {excerpt.path.rpartition("/")[2] for excerpt in own}
        lines = [each for each in self.sizes if each.path == INDEX and self._linked_by(each) in names]
        excerpts = list(self.sizes)
        nearest = [self._index.nearest(self._text(excerpt), _RELATED + 1) for excerpt in own]
        ranked = (found[rank] for rank in range(_RELATED + 1) for found in nearest if rank < len(found))
        return lines + [excerpts[int(entry.id)] for entry in ranked]

    def _linked_by(self, excerpt: _Excerpt) -> str:
        return self.documents[excerpt.path][excerpt.span.start].link.rpartition("/")[2]

    @cached_property
    def _index(self) -> Neighbours:
        return Neighbours(Entry(str(number), self._text(excerpt)) for number, excerpt in enumerate(self.sizes))

    def _text(self, excerpt: _Excerpt) -> str:
        return "\n".join(item.block.text for item in _items(self.documents, excerpt))


def _items(documents: Documents, excerpt: _Excerpt) -> list[Item]:
    blocks = documents[excerpt.path]
    return [Item(excerpt.path, each, blocks[each]) for each in excerpt.span if blocks[each].role in ("entry", "link")]


def _is_context(block: Block, position: int) -> bool:
    return block.role == "heading" or syntax.is_frontmatter(block, position)


def _as_written(block: Block) -> str:
    return f"{syntax.bullet_of(block)} {block.text}".lstrip()


def _size(blocks: Sequence[Block]) -> int:
    items = [block for block in blocks if block.role in ("entry", "link")]
    others = (shorten(block.raw, _LONGEST_CODE) for block in blocks if block.role in ("heading", "other"))
    return sum(tokens(block.text) + _AROUND_AN_ITEM for block in items) + tokens("".join(others))
