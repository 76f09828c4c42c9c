"""Changes to the hand-written parts of a file, in a form that also applies to someone else's version of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from dream_tui.memory.draft import Draft, own_frontmatter
from dream_tui.memory.entry import INDEX, Proposal
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.index import OWN
from dream_tui.memory.markdown.placement import is_section
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.snapshot import Snapshot
from dream_tui.text import short_hash

_MOST_ANCHORS = 8
_Span = tuple[int, int, int, int]
"""The start and end of what was replaced, and of what replaced it."""


class Hunk(NamedTuple):
    path: str
    old: Mapping[str, str]
    """The Markdown of each block that goes, by its entry's id or else by a hash."""
    new: str
    after: tuple[str, ...] = ()
    """Hashes of the blocks above it, the nearest first."""

    @classmethod
    def kept_in(cls, proposal: Proposal | None) -> "Hunk | None":
        if not proposal or proposal.action != "revise" or not proposal.file:
            return None
        return cls(proposal.file, proposal.targets, proposal.wording, proposal.after)

    def as_proposal(self) -> Proposal:
        return Proposal("revise", dict(self.old), self.new, file=self.path, after=self.after)

    @property
    def added(self) -> list[Block]:
        return [block for block in syntax.parse(self.new.encode()) if _shows(block)]

    def applied_to(self, content: bytes | None) -> bytes | None:
        """What is gone already is not missed, and what is there already is not added twice."""
        blocks = syntax.parse(content or b"")
        if syntax.is_opaque(blocks):
            return content
        before, added = list(blocks), self.added
        place = self._take_out(blocks, _below(blocks, self.after))
        if not {key_of(block.raw) for block in added} <= {key_of(block.raw) for block in blocks}:
            _insert(blocks, place, self.new)
        if blocks == before:
            return content
        return syntax.render(blocks) if any(map(_shows, blocks)) else None

    def builds_on(self, earlier: "Hunk") -> bool:
        """Whether it changes the other's new text, goes on with its passage, or takes it back."""
        if self.path != earlier.path:
            return False
        added = [key_of(block.raw) for block in earlier.added]
        goes_on = len(added) > 1 and bool(self.after) and self.after[0] in added
        restores = {key_of(block.raw) for block in self.added} & set(map(key_of, earlier.old.values()))
        return goes_on or bool(restores) or any(key_of(raw) in added for raw in self.old.values())

    def folded_into(self, earlier: "Hunk") -> "Hunk":
        """Both as one."""
        added = {key_of(block.raw) for block in earlier.added}
        old = {**earlier.old, **{name: raw for name, raw in self.old.items() if key_of(raw) not in added}}
        new = (self.applied_to(earlier.new.encode()) or b"").decode()
        if key_of("".join(old.values())) == key_of(new):
            old, new = {}, ""
        return Hunk(self.path, old, new, earlier.after)

    def _take_out(self, blocks: list[Block], place: int) -> int:
        """Gives the place of the new text."""
        for raw in self.old.values():
            found = [number for number, block in enumerate(blocks) if key_of(block.raw) == key_of(raw)]
            if found:
                place = next((number for number in found if number >= place), found[0])
                del blocks[place]
                _close_gap(blocks, place)
        return min(place, len(blocks))


def key_of(raw: str) -> str:
    return short_hash(raw.split(), length=12)


def between(before: Snapshot, after: Snapshot, reader: Snapshot | None = None) -> Iterator[Hunk]:
    """Of a new file that the `reader` has too, only what it lacks."""
    for path in sorted(before.parsed.keys() | after.parsed.keys()):
        if before.tree.get(path) == after.tree.get(path) or syntax.is_opaque(after.parsed.get(path, [])):
            continue
        old, new = _hand_written(before, path), _hand_written(after, path)
        if reader and not any(map(_shows, old)):
            known = {key_of(block.raw) for block in reader.parsed.get(path, [])}
            old = [block for block in new if key_of(block.raw) in known]
        yield from _hunks(path, old, new)


def content_in(draft: Draft, path: str) -> bytes | None:
    return syntax.render(draft.documents[path]) if path in draft.documents else None


def carry_out(draft: Draft, hunk: Hunk, author: str) -> None:
    """The entries that it brings are recorded as the author's."""
    known = dict(draft.where)
    draft.replace_file(hunk.path, hunk.applied_to(content_in(draft, hunk.path)))
    for key in draft.where.keys() - known.keys():
        draft.put(draft.entries[key].but(author=author))


def _hand_written(snapshot: Snapshot, path: str) -> list[Block]:
    """Without dream's own lines, which travel as entries."""

    def is_dreams(block: Block) -> bool:
        if block.role == "entry":
            return snapshot.entries[block.id].origin != "hand"
        is_frame = (path == INDEX and is_section(block)) or block.raw == own_frontmatter(path)
        return is_frame or block.role in OWN

    blocks = snapshot.placed.documents.get(path, [])
    return [] if syntax.is_opaque(blocks) else [block for block in blocks if not is_dreams(block)]


def _hunks(path: str, old_blocks: list[Block], new_blocks: list[Block]) -> Iterator[Hunk]:
    old = [block for block in old_blocks if _shows(block)]
    places = [number for number, block in enumerate(new_blocks) if _shows(block)]
    new = [new_blocks[number] for number in places]
    for start, end, first, last in _spans(old, new):
        gone = {_name(old[number], number): old[number].raw for number in range(start, end)}
        added = new_blocks[places[first] : places[last - 1] + 1] if last > first else []
        above = reversed(new[max(0, first - _MOST_ANCHORS) : first])
        yield Hunk(path, gone, "".join(block.raw for block in added), tuple(key_of(each.raw) for each in above))


def _name(block: Block, number: int) -> str:
    return block.id if block.role == "entry" else short_hash(block.raw, number, length=12)


def _spans(old: list[Block], new: list[Block]) -> Iterator[_Span]:
    old_keys, new_keys = [key_of(block.raw) for block in old], [key_of(block.raw) for block in new]
    steps = SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes()
    spans = [step[1:] for step in steps if step[0] != "equal"]
    gone = {key for start, end, _, _ in spans for key in old_keys[start:end]}
    if any(key in gone for _, _, first, last in spans for key in new_keys[first:last]):
        # Half of a move would lose the text.
        yield spans[0][0], spans[-1][1], spans[0][2], spans[-1][3]
        return
    for start, end, first, last in spans:
        if start == end and all(map(_stands_alone, new[first:last])):
            yield from ((start, end, number, number + 1) for number in range(first, last))
        else:
            yield start, end, first, last


def _stands_alone(block: Block) -> bool:
    return bool(syntax.bullet_of(block)) and not block.text.endswith(":")


def _shows(block: Block) -> bool:
    return bool(block.raw.strip("\ufeff").strip())


def _below(blocks: list[Block], anchors: Sequence[str]) -> int:
    """The place under the nearest of these blocks that the file has."""
    shown = [(number, key_of(block.raw)) for number, block in enumerate(blocks) if _shows(block)]
    for distance, anchor in enumerate(anchors):
        fits = []
        for index, (number, key) in enumerate(shown):
            if key == anchor:
                above = (each for _, each in reversed(shown[:index]))
                fits.append((sum(a == b for a, b in zip(above, anchors[distance + 1 :], strict=False)), number))
        if fits:
            return max(fits)[1] + 1
    if anchors:
        return next((number for number, block in enumerate(blocks) if is_section(block)), len(blocks))
    return _top(blocks)


def _top(blocks: list[Block]) -> int:
    """Below the byte order mark and the frontmatter."""
    opening = (n + 1 for n, block in enumerate(blocks[:2]) if block.raw == "\ufeff" or syntax.is_frontmatter(block, n))
    return max(opening, default=0)


def _insert(blocks: list[Block], place: int, text: str) -> None:
    end = syntax.line_end(blocks or [Block(text)])
    new = syntax.parse(re.sub(r"\r?\n", end, text.rstrip("\r\n") + "\n").encode())
    if syntax.is_frontmatter(new[0], 0):  # A file has only one, at its top.
        del blocks[: _top(blocks)]
        place = 0
    above, below = blocks[:place], blocks[place:]
    syntax.append(above, new[0])
    above += new[1:]
    if below and _shows(below[0]):
        syntax.append(above, below.pop(0))
    blocks[:] = above + below


def _close_gap(blocks: list[Block], place: int) -> None:
    """A block that stood between blank lines takes one of them along."""
    is_blank_above = place == 0 or blocks[place - 1].raw.isspace()
    if is_blank_above and place < len(blocks) and blocks[place].raw.isspace():
        del blocks[place]
    elif place and is_blank_above and place == len(blocks):
        del blocks[place - 1]
