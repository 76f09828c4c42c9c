"""What the rules found, ranked by its evidence. The best few join the review queue, and the rest stay stored."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dream_tui import clock
from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.personal.precedence import is_known
from dream_tui.dreaming.run.events import Decision
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.masking import MASK
from dream_tui.memory import personal, review
from dream_tui.memory.change import Action, Change, Reason, ReasonCode, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, new_id
from dream_tui.memory.store import Memory
from dream_tui.memory.terms import plain
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.pattern import Key, Pattern, PatternKind
from dream_tui.patterns.store import PatternStore
from dream_tui.patterns.stored import Stored

PER_DREAM = 10

_WHY: dict[PatternKind, ReasonCode] = {"demand": "repeated", "trap": "repeated_failure", "routine": "repeated_steps"}
_NEAREST = 5


class _Ranked(NamedTuple):
    score: float
    entry: Entry


class Proposer:
    """Works on the draft that is about to be committed, and needs no model."""

    def __init__(self, store: PatternStore, memory: Memory, draft: Draft, instructions: str, since: float = 0) -> None:
        """What last came up before `since` is left for another time."""
        self.store, self.memory, self.draft = store, memory, draft
        self.patterns = [pattern for pattern in store.not_set_aside(store.proposals()) if pattern.last >= since]
        self.remarks = [stored for stored in store.stored() if stored.entry.last_said >= since]
        self.graveyard = memory.graveyard()
        own = personal.beside(memory).active
        self._personal = Neighbours(own)
        self.coverage = Coverage(store, draft.entries.values(), self.graveyard, instructions, own)
        self.left = 0
        """How many stay stored."""

    def propose(self, room: int) -> list[Decision]:
        decisions = list(self._brought_up_to_date())
        ranked = self._ranked()
        for _, entry in ranked[:room]:
            self.draft.put(entry)
            decisions.append(_decision("propose", entry, entry.reason))
        self.left = max(0, len(ranked) - room)
        return decisions

    def apply_all(self) -> list[Decision]:
        """For the review policy `none`, which has no queue."""
        decisions = []
        for _, entry in self._ranked():
            review.apply(self.draft, self.memory.layout, entry)
            decisions.append(_decision("add", entry, entry.reason))
        return decisions

    def _ranked(self) -> list[_Ranked]:
        remarks = [stored for stored in self.remarks if self._is_news(stored.entry)]
        statements = self._statements(remarks)
        ranked: list[_Ranked] = []
        dealt_with: set[Key] = set()
        for pattern in self.patterns:
            if self._is_wanted(pattern, statements):
                ranked.append(_Ranked(pattern.score, entry_for(self.store, pattern)))
                dealt_with.add(pattern.key)
            elif self.coverage.entry_of(pattern):
                dealt_with.add(pattern.key)
        for stored in remarks:
            # A pattern has the same words as one of its sightings, and more evidence.
            if dealt_with.isdisjoint(self._keys_for(stored.entry)):
                ranked.append(_ranked_remark(stored))
        return sorted(ranked, key=lambda each: (-each.score, -each.entry.last_said))

    def _statements(self, remarks: list[Stored]) -> Neighbours:
        """All that might have overturned a demand."""
        in_memory = [entry for entry in self.draft.entries.values() if entry.status in ("active", "pending")]
        demands = [_as_statement(pattern) for pattern in self.patterns if pattern.kind == "demand"]
        return Neighbours([*in_memory, *demands, *(stored.entry for stored in remarks)])

    def _keys_for(self, remark: Entry) -> set[Key]:
        """A rule that is also one step of a routine still needs its own entry."""
        return {key for key in self.store.keys_of(remark) if key[0] != "routine" or remark.kind == "procedure"}

    def _is_wanted(self, pattern: Pattern, statements: Neighbours) -> bool:
        if MASK in pattern.text or not self.coverage.is_open(pattern):
            return False
        if pattern.kind != "demand":
            return True
        later = [each for each in statements.nearest(pattern.text, _NEAREST) if each.last_said > pattern.last]
        others = (each for each in later if each.text != pattern.text)
        return not any(offline.overturns(each.text, _as_statement(pattern)) for each in others)

    def _is_news(self, entry: Entry) -> bool:
        """Memory may have got it, or lost it on purpose, since it was stored."""
        if entry.id in self.draft.entries or self.graveyard.holds_words_of(entry):
            return False
        if is_known(entry.text, self._personal):
            return False
        return plain(entry.text) not in self._wordings and self.graveyard.undone_at(entry.text) is None

    @cached_property
    def _wordings(self) -> set[str]:
        return {plain(entry.text) for entry in self.draft.entries.values()}

    def _brought_up_to_date(self) -> Iterator[Decision]:
        """A proposal that still waits gets its pattern's present count and wording, which more sessions improve."""
        done = set()
        for pattern in self.patterns:
            entry = self.coverage.entry_of(pattern)
            if not entry or entry.id in done:
                continue
            done.add(entry.id)
            if self._lags_behind(entry, pattern):
                evidence = review.joined(entry.evidence, self.store.evidence_for(pattern))
                text = entry.text if entry.has_reason("by_rules") else pattern.text
                self.draft.put(entry.but(text=text, evidence=evidence, reason=_why(pattern)))
                yield _decision("reinforce", self.draft.entries[entry.id], _why(pattern))

    def _lags_behind(self, entry: Entry, pattern: Pattern) -> bool:
        if not entry.is_guess or entry.protected or MASK in pattern.text:
            return False
        return entry.sessions < pattern.sessions and pattern.key in self.store.keys_of(entry)


def entry_for(store: PatternStore, pattern: Pattern) -> Entry:
    return Entry(
        new_id(),
        pattern.text,
        pattern.entry_kind,
        pattern.topic,
        status="pending",
        created=clock.now(),
        evidence=store.evidence_for(pattern),
        reason=_why(pattern),
    )


def _as_statement(pattern: Pattern) -> Entry:
    return Entry(f"pattern {pattern.number}", pattern.text, created=clock.iso(pattern.last))


def _why(pattern: Pattern) -> Reason:
    return because(_WHY[pattern.kind], sessions=pattern.sessions)


def _ranked_remark(stored: Stored) -> _Ranked:
    entry = stored.entry.but(created=clock.now())
    if entry.sessions > 1:
        entry = entry.but(reason=because("repeated", sessions=entry.sessions))
    return _Ranked(stored.merit * (1 + math.log2(entry.sessions)), entry)


def _decision(action: Action, entry: Entry, reason: Reason | None) -> Decision:
    evidence = entry.evidence[-1]
    return Decision(
        Change(action, entry.id, entry.text, "dream", reason), evidence.quote, evidence.session, evidence.turn
    )
