"""Work out which block of Markdown is which entry. The Markdown is the truth, and records add what it cannot say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from dream_tui.memory.change import because
from dream_tui.memory.entry import INDEX, INDEX_TOPIC, Entry, Kind, Origin
from dream_tui.memory.markdown.syntax import TOPIC_MARK, Block
from dream_tui.memory.terms import plain
from dream_tui.text import compiled, short_hash

SECTION = "Remembered by dream"
_OWN_LINK = r"\[[^\]]*\]\([^)]*\) — [\d,]+ entr(?:y|ies)"
_OWN_LINK_ANYWHERE = r"\[([^\]]+)\]\((?:[^)]*/)?\1\.md\) — [\d,]+ entr(?:y|ies)"
_TYPE = r"(?i)\stype:\s*[\"']?(\w+)"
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
    placer = _Placer(documents, records)
    # The index goes last, since its rules are copies of the entries in the other files.
    for path in sorted(documents, key=lambda path: (path == INDEX, path)):
        placer.place_file(path, documents[path])
    placer.add_other_records()
    return placer.placed


def _declared_kind(blocks: list[Block]) -> Kind:
    frontmatter = "".join(block.raw for block in blocks[:2] if block.role == "other")
    declared = compiled(_TYPE).search(frontmatter)
    return _KINDS.get(declared[1].lower(), "convention") if declared else "convention"


class _Placer:
    def __init__(self, documents: Mapping[str, list[Block]], records: Mapping[str, Entry]) -> None:
        self.records, self.placed = records, Placed()
        self.marked: set[str] = set()
        """The ids that stand in topic files."""
        self.intact: set[str] = set()
        """Marks whose own line is still there, so that any other line with that mark is a copy."""
        self.texts: set[str] = set()
        """Those of the lines without a mark."""
        for path, blocks in documents.items():
            self._survey(path, blocks)
        self.unmarked: dict[str, list[Entry]] = defaultdict(list)
        for record in records.values():
            if record.status == "active" and record.id not in self.marked:
                self.unmarked[plain(record.text)].append(record)
        self.occurrences: Counter[str] = Counter()

    def place_file(self, path: str, blocks: list[Block]) -> None:
        if path == INDEX:
            blocks = list(self._index_roles(blocks))
        kind = _declared_kind(blocks)
        self.placed.documents[path] = [
            self._entry(block, path, kind) if block.role == "entry" else block for block in blocks
        ]

    def add_other_records(self) -> None:
        for record in self.records.values():
            if record.id not in self.placed.entries:
                if record.status == "active":
                    record = record.but(status="retired", reason=because("vanished"))
                self.placed.entries[record.id] = record

    def _survey(self, path: str, blocks: list[Block]) -> None:
        for block in blocks:
            if not block.id:
                self.texts.add(block.text)
                continue
            if path != INDEX:
                self.marked.add(block.id)
            if self._is_as_recorded(block, path):
                self.intact.add(block.id)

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
        key = plain(text)
        recorded = [record for record in self.unmarked.get(key, ()) if self._is_free_for(record, text)]
        for record in recorded:
            if record.topic == topic:
                return record.id
        for record in recorded:
            if record.origin != "hand":  # It was moved to another file.
                return record.id
        return self._next_derived_id(text, key, recorded)

    def _is_free_for(self, record: Entry, text: str) -> bool:
        # Of lines that differ only in spelling, each keeps the record with its own.
        return record.id not in self.placed.entries and (record.text == text or record.text not in self.texts)

    def _next_derived_id(self, text: str, key: str, recorded: list[Entry]) -> str:
        while True:
            candidate = derived_id(text, self.occurrences[key])
            self.occurrences[key] += 1
            owner = self.records.get(candidate)
            if candidate not in self.placed.entries and (not owner or owner in recorded):
                return candidate

    def _index_roles(self, blocks: list[Block]) -> Iterator[Block]:
        in_section = False
        for block in blocks:
            if block.role == "heading":
                in_section = is_section(block)
            yield self._index_line(block, in_section) if block.role == "entry" else block

    def _index_line(self, block: Block, in_section: bool) -> Block:
        own_link = compiled(_OWN_LINK if in_section else _OWN_LINK_ANYWHERE)
        if block.id == TOPIC_MARK or own_link.fullmatch(block.text):
            return Block(block.raw, "topic", block.text)
        record = self.placed.entries.get(block.id) or self.records.get(block.id)
        if record and record.topic != INDEX_TOPIC:
            return Block(block.raw, "rule", block.text, block.id)
        if block.link:
            return Block(block.raw, "link", block.text)
        if in_section and not block.id and (copied := self._rules_by_text.get(plain(block.text))):
            return Block(block.raw, "rule", block.text, copied)
        return block

    @cached_property
    def _rules_by_text(self) -> dict[str, str]:
        known = (*self.records.values(), *self.placed.entries.values())
        return {plain(each.text): each.id for each in known if each.is_rule and each.id in self.records}
