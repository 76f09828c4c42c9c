"""What looks like a secret in a memory's history, and what the user decided about each match."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dream_tui import clock, masking
from dream_tui.memory import record as record_file
from dream_tui.memory import released
from dream_tui.memory.entry import Entry, Tombstone, new_id
from dream_tui.memory.snapshot import RECORDS
from dream_tui.settings import Settings
from dream_tui.text import short_hash

SECRETS = "secrets"
"""Stands where an entry's id would, in the tombstone of a purge of secrets."""
SPARED = "spared"
_PURGED_KEY = "masked:"
_PURGED_DIGITS = 4
"""Enough to tell the matches in one memory apart, and too few to confirm a guess at the secret."""
_MOST_SIGHTINGS = 50


class Sighting(NamedTuple):
    place: str
    """A file's path, or else a few words."""
    before: str
    """The rest of its line, with other matches masked."""
    after: str


@dataclass
class Match:
    value: str
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def id(self) -> str:
        return id_of(self.value)


def id_of(value: str) -> str:
    return _digest(SPARED, value, 12)


def _digest(salt: str, value: str, digits: int) -> str:
    return short_hash(salt, "".join(value.split()), length=digits)


def sparing(match_id: str) -> Tombstone:
    """The text is harmless and stays in the memory, so its hash gives nothing away."""
    return Tombstone(SPARED, clock.now(), keys=(match_id,))


def spared(tombstones: Iterable[Tombstone]) -> set[str]:
    return {key for each in tombstones if each.entry == SPARED for key in each.keys}


def masked_where(text: str, settings: Settings, is_wanted: Callable[[str], bool]) -> str:
    """Masks the matches whose values are wanted, and changes no other byte."""
    spans = masking.find_secrets(text, settings)
    return masking.replace(text, [(start, end) for start, end in spans if is_wanted(text[start:end])])


def purging(values: Iterable[str]) -> Tombstone:
    """Tells other machines which matches to mask. They leave their own other matches alone."""
    salt = new_id()
    digests = {_PURGED_KEY + _digest(salt, value, _PURGED_DIGITS) for value in values}
    return Tombstone(SECRETS, clock.now(), keys=(salt, *sorted(digests)), purged=True)


def names_no_match(mark: Tombstone) -> bool:
    """The first release masked every match, and did not record which there were."""
    return mark.entry == SECRETS and len(mark.keys) < 2


def is_purged_by(mark: Tombstone, value: str) -> bool:
    return not names_no_match(mark) and _PURGED_KEY + _digest(mark.keys[0], value, _PURGED_DIGITS) in mark.keys


def texts_in(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, str]]:
    """Each text in these files that could hold a secret, with its place."""
    for path, content in files:
        if path.startswith(RECORDS):
            record = record_file.decode(path, content)
            yield from ((f"the entry {record.id}", text) for text in _own_texts(record) if text)
            yield from ((f"a quote of the entry {record.id}", each.quote) for each in record.evidence)
        elif not path.startswith(".dream/"):
            yield path, content.decode(errors="surrogateescape")


def _own_texts(record: Entry) -> Iterator[str]:
    yield from (record.text, record.condition, record.exceptions)
    if record.reason:
        yield released.sentence(record.reason)
    if record.proposal:
        yield from (record.proposal.wording, *record.proposal.targets.values())


def find(texts: Iterable[tuple[str, str]], settings: Settings) -> list[Match]:
    """Each value once, however often it stands. It looks also where masking is switched off."""
    matches: dict[str, Match] = {}
    for place, text in dict.fromkeys(texts):
        spans = masking.find_secrets(text, settings)
        for start, end in spans:
            match = matches.setdefault(id_of(text[start:end]), Match(text[start:end]))
            if len(match.sightings) < _MOST_SIGHTINGS:
                sighting = Sighting(place, *_context(text, (start, end), spans))
                if sighting not in match.sightings:
                    match.sightings.append(sighting)
    return list(matches.values())


def _context(text: str, span: masking.Span, spans: list[masking.Span]) -> tuple[str, str]:
    start, end = span
    before = masking.replace(text[:start], (each for each in spans if each < span))
    after = masking.replace(text[end:], ((low - end, high - end) for low, high in spans if low >= end))
    return before.rpartition("\n")[2], after.partition("\n")[0].rstrip("\r")


def masked_in(purged: list[tuple[str, str]], unpurged: Iterable[tuple[str, str]], settings: Settings) -> set[str]:
    """For a purge that names no match: the values whose lines stand masked in the history that it rewrote."""
    masked_lines = {(place, line) for place, text in purged if masking.MASK in text for line in text.splitlines()}
    still_there = {match.id for match in find(purged, settings)}
    values = set()
    for match in find(unpurged, settings):
        lines = {(place, before + masking.MASK + after) for place, before, after in match.sightings}
        if match.id not in still_there and lines & masked_lines:
            values.add(match.value)
    return values
