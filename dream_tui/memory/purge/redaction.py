"""What a purge takes out: every wording that some entries ever had, their quotes, and on request all secrets."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

import msgspec

from dream_tui import storage
from dream_tui.masking import Mask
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
        records, blocks = [], set()
        for path, content in files:
            if path.startswith(RECORDS):
                records.append(storage.decode_toml(path, content, Entry))
            elif is_markdown(path):
                blocks |= {(block.id, block.text) for block in syntax.parse(content) if block.role == "entry"}
        self.texts |= {record.text for record in records if record.id in self.ids}
        self.texts |= {text for key, text in blocks if not self.ids.isdisjoint([key] if key else _hand_ids(text))}
        self._wordings = set(map(plain, self.texts))
        # The same words may have waited for review under another id, or stand in a tidying step's summary.
        twins = [record for record in records if plain(record.text) in self._wordings]
        self.evidence = {each for record in twins for each in record.evidence}
        self.ids |= {record.id for record in twins} | {key for text in self.texts for key in _hand_ids(text)}
        self.ids |= {record.id for record in records if record.origin == "tidy" and self._is_about(record)}
        for key, text in blocks | {(record.id, record.text) for record in records} if self._mask else ():
            if self._masked(text) != text:
                self._with_secrets.update([key] if key else _hand_ids(text))

    def covers(self, entry: Entry) -> bool:
        return entry.id in self.ids or plain(entry.text) in self._wordings

    def is_repeated_in(self, text: str) -> bool:
        """As in a note's frontmatter, or in the hint of a link to it. A word or two could stand anywhere."""
        whole = plain(text)
        return any(wording in whole for wording in self._wordings if len(wording) >= _SHORTEST_PART)

    def text(self, text: str) -> str:
        """For text that repeats an entry or a quote, whole or cut short, as logs do."""
        for needle in self._needles:
            text = text.replace(needle, PURGED)
            start = text.find(needle[:_SHORTEST_PART]) if len(needle) > _SHORTEST_PART else -1
            cut = text.find("…", start) if start >= 0 else -1
            if cut >= 0 and needle.startswith(text[start:cut]):
                text = text[:start] + PURGED + text[cut + 1 :]
        return self._masked(text)

    def message(self, message: str) -> str:
        def line(found: re.Match[str]) -> str:
            return f"{found[1]}: {PURGED}" if found[1] in self.ids else found[0]

        return self.text(re.sub(r"\b([0-9a-f]{10}): .*", line, message))

    def file(self, path: str, content: bytes) -> bytes | None:
        """None where the whole file goes."""
        if is_markdown(path):
            blocks = syntax.parse(content)
            kept = [block for block in blocks if not self._is_entry(block)]
            encoding = "latin-1" if syntax.is_opaque(blocks) else "utf-8"
            return self._masked("".join(block.raw for block in kept)).encode(encoding)
        if path.startswith(RECORDS):
            record = storage.decode_toml(path, content, Entry)
            if self.covers(record):
                return None
            redacted = self._record(record)
            return content if redacted == record else msgspec.toml.encode(redacted)
        if path.startswith(TOMBSTONES):
            tombstone = storage.decode_toml(path, content, Tombstone)
            # Hashes of words can be guessed. Other tombstones stay, or each would cost the next sync a forced push.
            if tombstone.terms and tombstone.entry in self.ids | self._with_secrets:
                return msgspec.toml.encode(msgspec.structs.replace(tombstone, terms=()))
        return content

    @cached_property
    def _needles(self) -> list[str]:
        whole = self.texts | {each.quote for each in self.evidence}
        lines = {line.strip() for text in whole for line in text.splitlines() if len(line.strip()) >= _SHORTEST_PART}
        needles = whole | lines | {" ".join(text.split()) for text in whole}
        return sorted(filter(None, needles), key=lambda needle: (-len(needle), needle))

    def _masked(self, text: str) -> str:
        if not self._mask or (masked := self._mask(text)) == printable(text):
            return text
        return masked.replace("\n", "\r\n") if "\r\n" in text else masked

    def _is_entry(self, block: Block) -> bool:
        return block.role == "entry" and (block.id in self.ids or plain(block.text) in self._wordings)

    def _is_about(self, record: Entry) -> bool:
        return bool(record.proposal and not self.ids.isdisjoint(record.proposal.targets))

    def _record(self, record: Entry) -> Entry:
        """Another entry keeps its own text, but not a copy of the purged words."""
        replace, proposal = msgspec.structs.replace, record.proposal
        if proposal:
            targets = {key: self._masked(text) for key, text in proposal.targets.items() if key not in self.ids}
            proposal = replace(proposal, targets=targets, text=self.text(proposal.text))
        own = {name: self._masked(getattr(record, name)) for name in ("text", "condition", "exceptions")}
        evidence = tuple(replace(each, quote=self._quote(each)) for each in record.evidence)
        return record.but(**own, reason=self.text(record.reason), evidence=evidence, proposal=proposal)

    def _quote(self, evidence: Evidence) -> str:
        shared = any(evidence.overlaps(each.turn, each.span) for each in self.evidence)
        return PURGED if shared else self.text(evidence.quote)


def _hand_ids(text: str) -> list[str]:
    return [derived_id(text, occurrence) for occurrence in range(_OCCURRENCES)]
