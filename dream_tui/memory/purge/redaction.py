"""What a purge takes out: every wording that some entries ever had, their quotes, and on request all secrets."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec

from dream_tui import storage
from dream_tui.masking import Mask
from dream_tui.memory import record as record_file
from dream_tui.memory import released
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import Entry, Evidence, Tombstone
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.placement import derived_id
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.snapshot import RECORDS, TOMBSTONES, is_markdown
from dream_tui.memory.terms import plain
from dream_tui.text import printable

PURGED = "[purged]"
SECRETS = "secrets"
"""Stands where an entry's id would, for the purge of all that looks like a secret."""
_OCCURRENCES = 4
_SHORTEST_PART = 20


class _Wording(NamedTuple):
    mark: str
    """The entry's id. Empty for a line that was written by hand."""
    text: str

    def ids(self) -> list[str]:
        return [self.mark] if self.mark else _hand_ids(self.text)


class Redaction:
    def __init__(self, ids: Collection[str], mask: Mask) -> None:
        self.ids = set(ids) - {SECRETS}
        self.texts: set[str] = set()
        self.evidence: set[Evidence] = set()
        self._mask = mask if SECRETS in ids else None
        self._wordings: set[str] = set()
        self._with_secrets: set[str] = set()

    def trace(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Learn from every version of every file what the entries said."""
        records: list[Entry] = []
        lines: set[_Wording] = set()
        for path, content in files:
            if path.startswith(RECORDS):
                records.append(record_file.decode(path, content))
            elif is_markdown(path):
                lines |= {_Wording(block.id, block.text) for block in syntax.parse(content) if block.role == "entry"}
        wordings = lines | {_Wording(record.id, record.text) for record in records}
        self.texts |= {wording.text for wording in wordings if not self.ids.isdisjoint(wording.ids())}
        self._wordings = set(map(plain, self.texts))
        self._trace_other_ids(records)
        if self._mask:
            self._trace_secrets(wordings)

    def _trace_other_ids(self, records: list[Entry]) -> None:
        """The same words may have been written by hand, waited for review, or stand in a tidying step's summary."""
        for text in self.texts:
            self.ids.update(_hand_ids(text))
        for record in records:
            if plain(record.text) in self._wordings:
                self.ids.add(record.id)
                self.evidence.update(record.evidence)
        self.ids |= {record.id for record in records if record.is_tidy_step and self._is_about(record)}

    def _trace_secrets(self, wordings: set[_Wording]) -> None:
        for wording in wordings:
            if self._masked(wording.text) != wording.text:
                self._with_secrets.update(wording.ids())

    def covers(self, entry: Entry) -> bool:
        return entry.id in self.ids or plain(entry.text) in self._wordings

    def is_repeated_in(self, text: str) -> bool:
        """As in a note's frontmatter, or in the hint of a link to it. A word or two could stand anywhere."""
        whole = plain(text)
        return any(wording in whole for wording in self._wordings if len(wording) >= _SHORTEST_PART)

    def text(self, text: str) -> str:
        """For text that repeats an entry or a quote, whole or cut short, as logs do."""
        for needle in self._needles:
            text = _without_cut_short(needle, text.replace(needle, PURGED))
        return self._masked(text)

    def message(self, message: str) -> str:
        def line(found: re.Match[str]) -> str:
            return f"{found[1]}: {PURGED}" if found[1] in self.ids else found[0]

        return self.text(re.sub(r"\b([0-9a-f]{10}): .*", line, message))

    def file(self, path: str, content: bytes) -> bytes | None:
        """None where the whole file goes."""
        if is_markdown(path):
            return self._markdown(content)
        if path.startswith(RECORDS):
            record = record_file.decode(path, content)
            if self.covers(record):
                return None
            redacted = self._record(record)
            # Every version must write the same bytes, or two machines that purge would get different commits.
            return content if redacted == record else record_file.encode(redacted, codes=False)
        if path.startswith(TOMBSTONES):
            tombstone = storage.decode_toml(path, content, Tombstone)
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

    def _masked(self, text: str) -> str:
        if not self._mask:
            return text
        masked = self._mask(text)
        if masked == printable(text):
            return text
        return masked.replace("\n", "\r\n") if "\r\n" in text else masked

    def _markdown(self, content: bytes) -> bytes:
        blocks = syntax.parse(content)
        kept = "".join(block.raw for block in blocks if not self._is_entry(block))
        return self._masked(kept).encode(syntax.encoding(blocks))

    def _is_entry(self, block: Block) -> bool:
        return block.role == "entry" and (block.id in self.ids or plain(block.text) in self._wordings)

    def _is_about(self, record: Entry) -> bool:
        return bool(record.proposal and not self.ids.isdisjoint(record.proposal.targets))

    def _record(self, record: Entry) -> Entry:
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


def _without_cut_short(needle: str, text: str) -> str:
    """Take out a beginning of the needle that ends in an ellipsis."""
    if len(needle) <= _SHORTEST_PART:
        return text
    start = text.find(needle[:_SHORTEST_PART])
    if start < 0:
        return text
    ellipsis = text.find("…", start)
    if ellipsis < 0 or not needle.startswith(text[start:ellipsis]):
        return text
    return text[:start] + PURGED + text[ellipsis + 1 :]


def _hand_ids(text: str) -> list[str]:
    return [derived_id(text, occurrence) for occurrence in range(_OCCURRENCES)]
