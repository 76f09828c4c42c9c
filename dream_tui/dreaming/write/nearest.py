"""The entries that share the most telling words with a text."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable

from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import terms


class Neighbours:
    """An inverted index, ranked by cosine with rare words weighing more."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries: dict[str, tuple[Entry, frozenset[str]]] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        """Also replaces the entry of the same id."""
        self.discard(entry.id)
        words = frozenset(terms(entry.text))
        self._entries[entry.id] = entry, words
        for word in words:
            self._holders[word].add(entry.id)

    def discard(self, entry_id: str) -> None:
        if entry_id in self._entries:
            for word in self._entries.pop(entry_id)[1]:
                self._holders[word].discard(entry_id)

    def nearest(self, text: str, limit: int) -> list[Entry]:
        """Best first. Entries with no word in common are left out."""
        shared: dict[str, float] = defaultdict(float)
        for word in sorted(self._holders.keys() & terms(text)):
            holders = self._holders[word]
            rarity = math.log(1 + len(self._entries) / (len(holders) or 1)) ** 2
            for entry_id in holders:
                shared[entry_id] += rarity
        ranked = ((-weight / math.sqrt(len(self._entries[key][1])), key) for key, weight in shared.items())
        return [self._entries[key][0] for _, key in heapq.nsmallest(limit, ranked)]
