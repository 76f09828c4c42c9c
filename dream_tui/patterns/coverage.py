"""Whether memory, or an instruction file, already deals with a pattern."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from dream_tui.memory.entry import Entry
from dream_tui.memory.tombstones import Graveyard
from dream_tui.patterns import trap_text
from dream_tui.patterns.groups import says_the_same
from dream_tui.patterns.keywords import keywords
from dream_tui.patterns.pattern import Key, Pattern
from dream_tui.patterns.phrasing import unframed
from dream_tui.patterns.store import PatternStore

_BY_STANDING = ("active", "disputed", "stale", "pending", "rejected", "retired")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|[。\n]")
_COMPARED = 8


class Coverage:
    def __init__(
        self,
        store: PatternStore,
        entries: Iterable[Entry],
        graveyard: Graveyard,
        instructions: str,
        personal: Sequence[Entry] = (),
    ) -> None:
        self._store, self._graveyard, self._instructions = store, graveyard, instructions
        self._personal = {entry.id: entry for entry in personal}
        known = [entry for entry in (*entries, *personal) if not entry.is_tidy_step]
        self._entries = sorted(known, key=lambda entry: _BY_STANDING.index(entry.status))

    def is_personal(self, entry: Entry) -> bool:
        return self._personal.get(entry.id) is entry

    def entry_of(self, pattern: Pattern) -> Entry | None:
        """One that cites its sightings or says the same. An entry in use comes before one that has ended."""
        found = self._citing.get(pattern.key, []) + [self._entries[each] for each in self._in_entries.saying(pattern)]
        return min(found, key=lambda entry: _BY_STANDING.index(entry.status), default=None)

    def instruction_for(self, pattern: Pattern) -> str:
        """The line of an instruction file that says the same."""
        lines = self._in_instructions.saying(pattern)
        return self._instructions.splitlines()[lines[0]].strip() if lines else ""

    def was_undone(self, pattern: Pattern) -> bool:
        """Its entry was rejected, forgotten or reverted. That holds however often it recurs."""
        return pattern.key in self._undone or self._graveyard.undone_at(pattern.text) is not None

    def is_open(self, pattern: Pattern) -> bool:
        return not (self.entry_of(pattern) or self.instruction_for(pattern) or self.was_undone(pattern))

    @cached_property
    def _citing(self) -> dict[Key, list[Entry]]:
        citing = defaultdict(list)
        for entry in self._entries:
            for key in self._keys_left_behind(entry) if self.is_personal(entry) else self._store.keys_of(entry):
                if _can_stand_for(entry, key):
                    citing[key].append(entry)
        return citing

    def _keys_left_behind(self, moved: Entry) -> set[Key]:
        """A personal entry has no quotes, but the project's tombstone says where they stood."""
        spans = (span for each in self._graveyard.tombstones if each.entry == moved.id for span in each.spans)
        return {key for turn, start, end in spans for key in self._store.keys_at(turn, (start, end))}

    @cached_property
    def _undone(self) -> set[Key]:
        spans = (span for tombstone in self._graveyard.tombstones for span in tombstone.spans)
        return {key for turn, start, end in spans for key in self._store.keys_at(turn, (start, end))}

    @cached_property
    def _in_entries(self) -> "_Texts":
        return _Texts(entry.text for entry in self._entries)

    @cached_property
    def _in_instructions(self) -> "_Texts":
        return _Texts(self._instructions.splitlines())


def _can_stand_for(entry: Entry, key: Key) -> bool:
    """A sentence may be a demand of its own and also a step of a routine, and each has its own entry."""
    kind, _ = key
    return kind == "trap" or (kind == "routine") == (entry.kind == "procedure")


class _Texts:
    """Texts by their words, whole and sentence by sentence."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._pieces: list[tuple[int, str]] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, text in enumerate(texts):
            for piece in dict.fromkeys([text, *_SENTENCE_END.split(text)]):
                for word in keywords(piece):
                    self._holders[word].append(len(self._pieces))
                self._pieces.append((number, piece))

    def saying(self, pattern: Pattern) -> list[int]:
        """The numbers of the texts that make an entry for the pattern needless."""
        shared = Counter(piece for word in keywords(unframed(pattern.text)) for piece in self._holders.get(word, ()))
        nearest = (self._pieces[piece] for piece, _ in shared.most_common(_COMPARED))
        return [number for number, text in nearest if _covers(text, pattern)]


def _covers(text: str, pattern: Pattern) -> bool:
    return trap_text.covers(text, pattern) if pattern.kind == "trap" else says_the_same(pattern.text, text)
