"""What a purge takes out: every wording that some entries ever had, their quotes, and the chosen secrets."""

import re
from collections.abc import Callable, Collection, Container, Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec

from dream_tui import masking, storage
from dream_tui.memory import notes, released
from dream_tui.memory import record as record_file
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import INDEX, Entry, Evidence, Tombstone
from dream_tui.memory.markdown import passages, syntax
from dream_tui.memory.markdown.placement import derived_id
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.purge import secrets
from dream_tui.memory.purge.secrets import SECRETS
from dream_tui.memory.snapshot import RECORDS, TOMBSTONES, Snapshot, is_markdown
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import fingerprint
from dream_tui.settings import Settings

PURGED = "[purged]"
_OCCURRENCES = 4
_SHORTEST_PART = 20
_SHORTEST_SECRET, _SHORTEST_SECRET_PART = 8, 4


class _Wording(NamedTuple):
    mark: str
    """The entry's id. Empty for a line that was written by hand."""
    text: str

    def ids(self) -> list[str]:
        return [self.mark] if self.mark else _hand_ids(self.text)


class Redaction:
    def __init__(self, marks: Collection[Tombstone], tombstones: Collection[Tombstone], settings: Settings) -> None:
        """Each mark stands for one purge. The other tombstones know the entries' wordings, and what was spared."""
        self.ids = {mark.entry for mark in marks} - {SECRETS}
        self.texts: set[str] = set()
        self.evidence: set[Evidence] = set()
        self.values: set[str] = set()
        """The secrets."""
        self.notes: set[str] = set()
        """The files that once held nothing but the entries."""
        self.with_code: set[str] = set()
        """The files in which code once followed one of them."""
        self._settings = settings
        self._secret_marks = [mark for mark in marks if mark.entry == SECRETS]
        self._spared = secrets.spared(tombstones)
        self._fingerprints = {each.fingerprint for each in tombstones if each.entry in self.ids}
        self._wordings: set[str] = set()
        self._with_secrets: set[str] = set()
        self._index_lines: set[Block] = set()

    def trace(self, files: Iterable[tuple[str, bytes]], in_use: Container[str] = ()) -> None:
        """Learn from every version of every file what the entries said. Wordings `in_use` are plain, and stay."""
        files = list(files)
        records = [record_file.decode(path, content) for path, content in files if path.startswith(RECORDS)]
        documents = [(path, syntax.parse(content)) for path, content in files if is_markdown(path)]
        wordings = {_Wording(record.id, record.text) for record in records}
        for blocks in (*(each for _, each in documents), *_offered_lines(records)):
            wordings |= {_Wording(block.id, block.text) for block in blocks if block.role == "entry"}
        self.include(each.text for each in wordings if self._is_purged(each) and plain(each.text) not in in_use)
        self._trace_other_ids(records)
        for path, blocks in documents:
            self._trace_note(path, blocks)
            self._trace_code(path, blocks)
        if self._secret_marks:
            self._trace_secrets(files, wordings)

    def include(self, texts: Iterable[str]) -> None:
        self.texts.update(texts)
        self._wordings = set(map(plain, self.texts))
        self.__dict__.pop("_needles", None)

    def lines_of_note(self, path: str) -> set[str]:
        """Every wording that its line in the index has had."""
        return {block.text for block in self._index_lines if notes.is_line_of(block, path)}

    def _is_purged(self, wording: _Wording) -> bool:
        return not self.ids.isdisjoint(wording.ids()) or fingerprint(wording.text) in self._fingerprints

    def _trace_note(self, path: str, blocks: list[Block]) -> None:
        if path == INDEX:
            self._index_lines.update(block for block in blocks if block.link)
        elif any(self._is_entry(block) and not block.id for block in blocks) and notes.is_empty(self._kept(blocks)):
            self.notes.add(path)

    def _trace_code(self, path: str, blocks: list[Block]) -> None:
        for position, block in enumerate(blocks):
            if self._is_entry(block) and passages.code_after(blocks, position):
                self.with_code.add(path)

    def _trace_other_ids(self, records: list[Entry]) -> None:
        """The same words may have been written by hand, waited for review, or stand in a tidying step's summary."""
        for text in self.texts:
            self.ids.update(_hand_ids(text))
        for record in records:
            if plain(record.text) in self._wordings:
                self.ids.add(record.id)
                self.evidence.update(record.evidence)
        self.ids |= {
            record.id for record in records if (record.is_tidy_step or record.author) and self._is_about(record)
        }

    def _trace_secrets(self, files: list[tuple[str, bytes]], wordings: set[_Wording]) -> None:
        matches = secrets.find(secrets.texts_in(files), self._settings)
        self.values.update(match.value for match in matches if self._is_chosen(match.value))
        for wording in wordings:
            if self._masked(wording.text) != wording.text:
                self._with_secrets.update(wording.ids())

    def covers(self, entry: Entry) -> bool:
        return entry.id in self.ids or plain(entry.text) in self._wordings

    def is_repeated_in(self, text: str) -> bool:
        """As in a note's frontmatter, or in the hint of a link to it. A word or two could stand anywhere."""
        whole = plain(text)
        has_wording = any(wording in whole for wording in self._wordings if len(wording) >= _SHORTEST_PART)
        return has_wording or any(value in text for value in self.values if len(value) >= _SHORTEST_SECRET)

    def text(self, text: str) -> str:
        """For text that repeats an entry, a quote or a secret, whole or cut short, as commit messages do."""
        for needle in self._needles:
            text = _without_cut_short(needle, text.replace(needle, PURGED), _SHORTEST_PART, PURGED)
        for value in sorted({" ".join(each.split()) for each in self.values}, key=lambda each: (-len(each), each)):
            if len(value) >= _SHORTEST_SECRET:
                text = text.replace(value, masking.MASK)
            text = _without_cut_short(value, text, _SHORTEST_SECRET_PART, masking.MASK)
        return self._masked(text)

    def log(self, text: str) -> str:
        """Dream's own logs may hold secrets that no memory has. A purge of secrets masks all but the spared."""
        return self._masked(self.message(text), self._is_not_spared)

    def message(self, message: str) -> str:
        def line(found: re.Match[str]) -> str:
            return f"{found[1]}: {PURGED}" if found[1] in self.ids else found[0]

        return self.text(re.sub(r"\b([0-9a-f]{10}): .*", line, message))

    def file(self, path: str, content: bytes) -> bytes | None:
        """None where the whole file goes."""
        if is_markdown(path):
            return self._markdown(path, content)
        if not path.startswith(".dream/"):
            return self._masked_bytes(content)
        if path.startswith(RECORDS):
            record = record_file.decode(path, content)
            if self.covers(record):
                return None
            redacted = self.record(record)
            # Every version must write the same bytes, or two machines that purge would get different commits.
            return content if redacted == record else record_file.encode_as_first_release(redacted)
        if path.startswith(TOMBSTONES):
            tombstone = storage.decode_toml(path, content, Tombstone)
            if self._spared_by_mistake(tombstone):
                return None
            # Hashes of words can be guessed. Other tombstones stay, or each would cost the next sync a forced push.
            if tombstone.terms and tombstone.entry in self.ids | self._with_secrets:
                return msgspec.toml.encode(msgspec.structs.replace(tombstone, terms=()))
        return content

    @cached_property
    def _needles(self) -> list[str]:
        whole = self.texts | {each.quote for each in self.evidence}
        needles = set(whole)
        for text in whole:
            needles.add(" ".join(text.split()))
            lines = map(str.strip, text.splitlines())
            needles.update(line for line in lines if len(line) >= _SHORTEST_PART)
        return sorted(filter(None, needles), key=lambda needle: (-len(needle), needle))

    def _spared_by_mistake(self, tombstone: Tombstone) -> bool:
        """Its hash is that of a secret after all."""
        if tombstone.entry != secrets.SPARED:
            return False
        in_entries = secrets.find((("", text) for text in self.texts), self._settings)
        purged = {secrets.id_of(each) for each in self.values if self._is_named(each)} | {
            each.id for each in in_entries
        }
        return not purged.isdisjoint(tombstone.keys)

    def _is_not_spared(self, value: str) -> bool:
        return secrets.id_of(value) not in self._spared

    def _is_chosen(self, value: str) -> bool:
        """A purge outranks another machine's sparing, or the two histories would never agree again."""
        return value in self.values or self._is_named(value)

    def _is_named(self, value: str) -> bool:
        return any(secrets.is_purged_by(mark, value) for mark in self._secret_marks)

    def _masked(self, text: str, is_wanted: Callable[[str], bool] | None = None) -> str:
        if not self._secret_marks:
            return text
        return secrets.masked_where(text, self._settings, is_wanted or self._is_chosen)

    def _masked_bytes(self, content: bytes) -> bytes:
        return self._masked(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _markdown(self, path: str, content: bytes) -> bytes | None:
        kept = self._kept(syntax.parse(content))
        if path in self.notes and notes.is_empty(kept) and notes.has_frontmatter(kept):
            return None
        return self._masked_bytes(syntax.render(kept))

    def _kept(self, blocks: list[Block]) -> list[Block]:
        return [self._without_purged_context(block) for block in blocks if not self._is_entry(block)]

    def _without_purged_context(self, block: Block) -> Block:
        """The index's copy of another entry may show a purged one, or a secret, in its lead-in, items or code."""
        context = plain(" ".join(syntax.context_of(block)).replace("⏎", ""))
        if context and any(plain(passages.as_heading(text)) in context for text in self.texts | self.values):
            return msgspec.structs.replace(block, raw=syntax.without_context(block.raw))
        return block

    def _is_entry(self, block: Block) -> bool:
        return block.role == "entry" and (block.id in self.ids or plain(block.text) in self._wordings)

    def _is_about(self, record: Entry) -> bool:
        if record.proposal and record.proposal.action == "supersede" and not record.is_tidy_step:
            return False  # It is a lesson of its own.
        return bool(record.proposal and not self.ids.isdisjoint(record.proposal.targets))

    def record(self, record: Entry) -> Entry:
        """Another entry keeps its own text, but not a copy of the purged words."""
        replace, proposal = msgspec.structs.replace, record.proposal
        if proposal:
            targets = {key: self._masked(text) for key, text in proposal.targets.items() if key not in self.ids}
            named = {name: self.text(getattr(proposal, name)) for name in ("wording", "topic", "file", "keeps")}
            proposal = replace(proposal, targets=targets, **named)
        own = {name: self._masked(getattr(record, name)) for name in ("text", "condition", "exceptions")}
        evidence = tuple(replace(each, quote=self._quote(each)) for each in record.evidence)
        return record.but(**own, reason=self._reason(record.reason), evidence=evidence, proposal=proposal)

    def _reason(self, reason: Reason | None) -> Reason | None:
        words = released.sentence(reason) if reason else ""
        return reason if self.text(words) == words else released.reason_in_record(self.text(words))

    def _quote(self, evidence: Evidence) -> str:
        shared = any(evidence.overlaps(each.turn, each.span) for each in self.evidence)
        return PURGED if shared else self.text(evidence.quote)


def without_purged(head: Snapshot, settings: Settings, path: str, content: bytes, *, secrets_too: bool) -> bytes | None:
    """A file that someone saved, as it may enter the history."""
    marks = [each for each in head.tombstones.values() if each.purged and (secrets_too or each.entry != SECRETS)]
    if not marks:
        return content
    redaction = Redaction(marks, head.tombstones.values(), settings)
    redaction.trace([(path, content)], in_use={plain(entry.text) for entry in head.entries.values()})
    return redaction.file(path, content)


def _offered_lines(records: list[Entry]) -> list[list[Block]]:
    """A teammate's hand-written lines wait for review in records, and stand in no file yet."""
    return [syntax.parse(each.proposal.wording.encode()) for each in records if each.author and each.proposal]


def _without_cut_short(needle: str, text: str, shortest: int, replacement: str) -> str:
    """Take out each beginning of the needle that ends in an ellipsis."""
    opening = needle[:shortest]
    if len(needle) <= shortest or opening not in text:
        return text

    def replaced(found: re.Match[str]) -> str:
        return replacement if needle.startswith(found[0][:-1]) else found[0]

    return re.sub(re.escape(opening) + r"[^…\n]*…", replaced, text)


def _hand_ids(text: str) -> list[str]:
    return [derived_id(text, occurrence) for occurrence in range(_OCCURRENCES)]
