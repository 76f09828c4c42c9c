"""Memory as the faces see it. Hand-written text is stored as it is, so this is the door at which it is masked."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from dream_tui.delivery.hooks import messages
from dream_tui.errors import DreamError
from dream_tui.masking import Mask
from dream_tui.memory import diffs, excerpts, review
from dream_tui.memory.entry import INDEX, Entry, Status
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import PERSONAL_MARK, Snapshot
from dream_tui.text import headline, one_line, short_hash

_FREE_TEXT = ("text", "condition", "exceptions")
_DESCRIPTION = re.compile(r"^description:\s*[\"']?(.*?)[\"']?\s*$", re.M)


class EntryView(Entry, frozen=True):
    """An entry with its text masked. It is never stored: an action that is given one looks up the real entry."""

    version: str = ""
    """Stands for the real text, status and proposal, so that a change to a hidden secret is noticed too."""
    holds_secret: bool = False


def view_of(entry: Entry, mask: Mask) -> EntryView:
    fields = asdict(entry)
    for name in _FREE_TEXT:
        if fields[name]:
            fields[name] = mask(fields[name])
    fields["evidence"] = tuple(replace(each, quote=mask(each.quote)) for each in entry.evidence)
    for name in ("reason", "flag", "proposal"):
        if fields[name]:
            fields[name] = fields[name].masked(mask)
    holds_secret = fields["text"] != entry.text and one_line(fields["text"]) != one_line(entry.text)
    return EntryView(**fields, version=_version(entry), holds_secret=holds_secret)


def real_entry(entries: Mapping[str, Entry], seen: EntryView) -> Entry:
    """The entry behind the view, provided that it still says what the user saw."""
    entry = entries.get(seen.id)
    if not entry or _version(entry) != seen.version:
        raise DreamError(f"The entry {seen.id} ({headline(seen.text, 40)}) changed meanwhile.", "Look at it again.")
    return entry


def _version(entry: Entry) -> str:
    return short_hash(entry.text, entry.status, msgspec.to_builtins(entry.proposal, order="sorted"))


class FilePart(NamedTuple):
    """One block of a memory file. A file that is not UTF-8 is a single opaque part."""

    role: Literal["entry", "heading", "link", "description", "other", "opaque"]
    text: str
    entry: EntryView | None = None
    leads_to: str = ""
    """The memory file that a link names, if any."""


class IndexBudget(NamedTuple):
    lines: int
    line_limit: int
    characters: int
    character_limit: int


class MemoryView(Mapping[str, EntryView]):
    """The memory at one commit, as entries by id. An entry is masked when it is first asked for."""

    def __init__(self, snapshot: Snapshot, layout: Layout, mask: Mask) -> None:
        self.commit, self.layout = snapshot.commit, layout
        self.indexed = snapshot.indexed
        """The ids of the entries that agents get with the index."""
        self.is_personal = PERSONAL_MARK in snapshot.tree
        self._snapshot, self._mask = snapshot, mask
        self._views: dict[str, EntryView] = {}

    def __getitem__(self, entry_id: str) -> EntryView:
        if entry_id not in self._views:
            self._views[entry_id] = view_of(self._snapshot.entries[entry_id], self._mask)
        return self._views[entry_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._snapshot.entries)

    def __len__(self) -> int:
        return len(self._snapshot.entries)

    def find(self, name: str) -> EntryView:
        """By its id, or the start of it."""
        return self[self._snapshot.find(name).id]

    def find_each(self, names: Iterable[str]) -> list[EntryView]:
        """An entry that is named twice comes once."""
        return list({entry.id: entry for entry in map(self.find, names)}.values())

    def queue(self) -> list[EntryView]:
        """What awaits review, the best first."""
        return self._views_of(review.best_first(review.queue(self._snapshot)))

    def pending(self) -> list[EntryView]:
        """The part of the queue that may be accepted in a batch."""
        return [entry for entry in self.queue() if entry.status == "pending"]

    def settled(self) -> list[EntryView]:
        """What is out of use, and waits for no decision."""
        return [each for each in self.with_status("stale", "rejected", "retired") if not each.awaits_review]

    def diff_of(self, entry_id: str) -> str:
        """What accepting a tidying step would do to the files. Empty for any other entry."""
        return diffs.of_step(self._snapshot, self.layout, self._snapshot.entries[entry_id], self._mask)

    def with_status(self, *statuses: Status) -> list[EntryView]:
        return self._views_of(entry for entry in self._snapshot.entries.values() if entry.status in statuses)

    def said_again(self) -> list[EntryView]:
        """The most often repeated first."""
        repeated = (entry for entry in self._snapshot.entries.values() if entry.said_again)
        return self._views_of(sorted(repeated, key=lambda entry: -len(entry.said_again)))

    def matching(self, query: str) -> list[EntryView]:
        """Active entries first. A secret cannot be found by guessing at it."""
        words = query.casefold().split()
        candidates = self._views_of(entry for entry in self._snapshot.entries.values() if _has_words(entry, words))
        found = (entry for entry in candidates if _has_words(entry, words))
        return sorted(found, key=lambda entry: entry.status != "active")

    def files(self) -> dict[str, int]:
        """Each file's number of entries, the index first."""
        documents = self._snapshot.placed.documents
        paths = sorted(documents, key=lambda path: (path != INDEX, path.casefold()))
        return {path: sum(block.role in ("entry", "rule") for block in documents[path]) for path in paths}

    def file_of(self, entry_id: str) -> str | None:
        """Only an active entry stands in a file."""
        return self._snapshot.placed.where.get(entry_id)

    def passage_of(self, entry_id: str) -> str:
        """The entry with all that belongs to it, as Markdown. Empty where it stands alone."""
        placed = self._snapshot.placed
        if entry_id not in placed.where:
            return ""
        found = excerpts.holding(placed.documents, placed.where, [entry_id])
        text = "\n".join(passage.text for passage in found)
        if not found or (not found[0].headings and text == placed.entries[entry_id].text):
            return ""
        return messages.whole(self._mask(found[0].heading), self._mask(text))

    def parts(self, path: str, most: int | None = None) -> list[FilePart]:
        blocks = self._snapshot.placed.documents[path]
        if syntax.is_opaque(blocks):
            content = self._snapshot.content(path) or b""
            return [FilePart("opaque", self._mask(content.decode(errors="replace")))]
        return [self._part(block, opens_file=position == 0) for position, block in enumerate(blocks[:most])]

    def index_budget(self) -> IndexBudget:
        lines, characters = index.Size.of(self._snapshot.placed.documents.get(INDEX, []))
        return IndexBudget(lines, index.LINE_LIMIT, characters, self.layout.character_limit)

    def _part(self, block: syntax.Block, opens_file: bool) -> FilePart:
        if entry := self.get(block.id):
            return FilePart("entry", entry.text, entry)
        if block.role == "heading":
            return FilePart("heading", self._mask(block.text))
        if block.role in ("link", "topic"):
            return FilePart("link", self._mask(block.text), leads_to=index.linked_file(block, self.layout) or "")
        if opens_file and (description := _DESCRIPTION.search(block.raw)):
            return FilePart("description", self._mask(description[1]))
        return FilePart("other", self._mask(block.raw))

    def _views_of(self, entries: Iterable[Entry]) -> list[EntryView]:
        return [self[entry.id] for entry in entries]


def _has_words(entry: Entry, words: list[str]) -> bool:
    described = f"{entry.text} {entry.topic} {entry.kind} {entry.status} {entry.id}".casefold()
    return all(word in described for word in words)
