"""Work out which block of Markdown is which entry. The Markdown is the truth, and records add what it cannot say."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dream_tui.memory.change import because
from dream_tui.memory.entry import INDEX, INDEX_TOPIC, Entry, Kind, Origin
from dream_tui.memory.markdown.syntax import TOPIC_MARK, Block
from dream_tui.memory.terms import plain
from dream_tui.text import short_hash

SECTION = "Remembered by dream"
_OWN_LINK = re.compile(r"\[[^\]]*\]\([^)]*\) — [\d,]+ entr(?:y|ies)")
_OWN_LINK_ANYWHERE = re.compile(r"\[([^\]]+)\]\((?:[^)]*/)?\1\.md\) — [\d,]+ entr(?:y|ies)")
_TYPE = re.compile(r"\stype:\s*[\"']?(\w+)", re.I)
_KINDS: dict[str, Kind] = {"user": "preference", "feedback": "preference", "reference": "fact"}


@dataclass
class Placed:
    documents: dict[str, list[Block]] = field(default_factory=dict)
    """Every entry's block has its id here, also where the file shows none."""
    entries: dict[str, Entry] = field(default_factory=dict)
    where: dict[str, str] = field(default_factory=dict)
    """The file of each active entry."""


def topic_of(path: str) -> str:
    return path[: -len(".md")]


def is_section(block: Block) -> bool:
    return block.role == "heading" and block.text.casefold() == SECTION.casefold()


def derived_id(text: str, occurrence: int = 0) -> str:
    """Hand-written text needs no record for as long as this is its id."""
    return short_hash("hand", plain(text), occurrence, length=10)


def place(documents: Mapping[str, list[Block]], records: Mapping[str, Entry]) -> Placed:
    return _Placer(documents, records).placed


class _Placer:
    def __init__(self, documents: Mapping[str, list[Block]], records: Mapping[str, Entry]) -> None:
        self.records, self.placed = records, Placed()
        self.marked = {block.id for path, blocks in documents.items() if path != INDEX for block in blocks}
        self.intact = {
            block.id
            for path, blocks in documents.items()
            for block in blocks
            if block.id and self._is_as_recorded(block, path)
        }
        """Marks whose own line is still there, so that any other line with that mark is a copy."""
        self.texts = {block.text for blocks in documents.values() for block in blocks if not block.id}
        self.unmarked: dict[str, list[Entry]] = defaultdict(list)
        for record in records.values():
            if record.status == "active" and record.id not in self.marked:
                self.unmarked[plain(record.text)].append(record)
        self.occurrences: Counter[str] = Counter()
        for path in sorted(documents, key=lambda path: (path == INDEX, path)):
            blocks = list(self._index_roles(documents[path])) if path == INDEX else documents[path]
            declared = _TYPE.search("".join(block.raw for block in blocks[:2] if block.role == "other"))
            kind = _KINDS.get(declared[1].lower() if declared else "", "convention")
            self.placed.documents[path] = [
                self._entry(block, path, kind) if block.role == "entry" else block for block in blocks
            ]
        for record in records.values():
            if record.id not in self.placed.entries:
                gone = record.status == "active"
                self.placed.entries[record.id] = (
                    record.but(status="retired", reason=because("vanished")) if gone else record
                )

    def _is_as_recorded(self, block: Block, path: str) -> bool:
        record = self.records.get(block.id)
        return bool(record and record.text == block.text and record.topic == topic_of(path))

    def _entry(self, block: Block, path: str, kind: Kind) -> Block:
        topic, entries = topic_of(path), self.placed.entries
        # A marked line without a record came with the files, from another checkout. It is still one of the rules.
        origin: Origin = "added"
        is_copy = block.id in entries or (block.id in self.intact and not self._is_as_recorded(block, path))
        if not block.id or block.id == TOPIC_MARK or is_copy:
            block, origin = Block(block.raw, "entry", block.text, self._id_by_text(block.text, topic)), "hand"
        entry = self.records.get(block.id) or Entry(block.id, block.text, kind, topic, origin=origin)
        if entry.status != "active":
            entry = entry.but(status="active", reason=None, proposal=None, replaced_by="", disputes=())
        if entry.text != block.text or entry.topic != topic:
            entry = entry.but(text=block.text, topic=topic)
        entries[block.id], self.placed.where[block.id] = entry, path
        return block

    def _id_by_text(self, text: str, topic: str) -> str:
        key, entries = plain(text), self.placed.entries
        recorded = [record for record in self.unmarked.get(key, ()) if record.id not in entries]
        # Of lines that differ only in spelling, each keeps the record with its own.
        recorded = [each for each in recorded if each.text == text or each.text not in self.texts]
        for record in recorded:
            if record.topic == topic:
                return record.id
        moved = [record for record in recorded if record.id not in self.marked and record.origin != "hand"]
        if moved:
            return moved[0].id
        while True:
            candidate = derived_id(text, self.occurrences[key])
            self.occurrences[key] += 1
            owner = self.records.get(candidate)
            if candidate not in entries and (not owner or owner in recorded):
                return candidate

    def _index_roles(self, blocks: list[Block]) -> Iterator[Block]:
        by_text: dict[str, str] | None = None
        inside = False
        for block in blocks:
            inside = is_section(block) or (inside and block.role != "heading")
            record = self.placed.entries.get(block.id) or self.records.get(block.id)
            if block.role != "entry":
                yield block
            elif block.id == TOPIC_MARK or (_OWN_LINK if inside else _OWN_LINK_ANYWHERE).fullmatch(block.text):
                yield Block(block.raw, "topic", block.text)
            elif record and record.topic != INDEX_TOPIC:
                yield Block(block.raw, "rule", block.text, block.id)
            elif block.link:
                yield Block(block.raw, "link", block.text)
            elif inside and not block.id:
                if by_text is None:
                    known = (*self.records.values(), *self.placed.entries.values())
                    by_text = {plain(each.text): each.id for each in known if each.is_rule and each.id in self.records}
                copied = by_text.get(plain(block.text))
                yield Block(block.raw, "rule", block.text, copied) if copied else block
            else:
                yield block
