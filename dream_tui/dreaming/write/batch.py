"""What becomes of one batch's findings: checked, compared, and turned into steps that can be committed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.protocol import Distilled
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.reporter import Reporter
from dream_tui.dreaming.setup import Setup
from dream_tui.dreaming.write import checks, comparing
from dream_tui.dreaming.write.checks import Candidate
from dream_tui.dreaming.write.quotes import Refused
from dream_tui.dreaming.write.writer import Writer, WriteStep
from dream_tui.memory.change import Change, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.memory.terms import plain
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.pattern import Pattern
from dream_tui.patterns.store import PatternStore
from dream_tui.settings import OFFLINE
from dream_tui.text import count

_GROWTH = 3
"""A pattern that a model dismissed is asked about again once it has come up in this many times the sessions."""


@dataclass
class Batch:
    setup: Setup
    store: PatternStore
    report: Reporter
    results: Sequence[Distilled]
    steps: list[WriteStep] = field(default_factory=list)
    _new_notes: list[Entry] = field(default_factory=list)
    _used_notes: list[str] = field(default_factory=list)

    def write(self, compare: comparing.Compare) -> None:
        self.report.reflections += [result.reflection for result in self.results]
        total = sum(not finding.only_as_reversal for result in self.results for finding in result.findings)
        self.report.phase("write", 0, total)
        if not any(result.findings for result in self.results):
            return
        setup = self.setup
        stored = self.store.stored() if setup.proposes_by_rules and setup.settings.review != "none" else []
        writer = Writer(setup.memory, setup.settings.review, setup.instructions, self.report.mask, stored)
        if setup.proposes_by_rules:
            self._write_one_by_one(writer, total)
        else:
            self._write_together(writer, compare)
        self.store.change_stored(*writer.stored_changes())
        self.steps = writer.final_steps()

    def withdraw(self, draft: Draft) -> list[events.Decision]:
        """What the rules proposed, where a model has now read the same turns or the same pattern and not kept it."""
        guesses = self._unconfirmed(draft.entries.values())
        for guess in guesses:
            draft.remove(guess.id)
        return [
            events.Decision(Change("remove", each.id, each.text, "dream", because("withdrawn"))) for each in guesses
        ]

    @property
    def changes_memory(self) -> bool:
        return bool(self.steps or self._unconfirmed(self.setup.memory.snapshot().entries.values()))

    @property
    def had_briefings(self) -> bool:
        """Whether a model has answered with the open patterns before it."""
        return not self.setup.proposes_by_rules and any(not result.unread for result in self.results)

    def remember(self) -> None:
        """After the commit: what later dreams need to know, and memory does not hold."""
        if self.setup.by_rules or not self.results:
            return
        stored = (each.entry for each in self.store.stored())
        self.store.change_stored(remove=[guess.id for guess in self._unconfirmed(stored)])
        self.store.change_notes(self._new_notes, self._used_notes)
        self.store.set_aside(self._turned_down())

    def _write_one_by_one(self, writer: Writer, total: int) -> None:
        found = [(finding, result.window) for result in self.results for finding in result.findings]
        found = [(finding, window) for finding, window in found if not self._is_refuted(finding)]
        done, total = 0, total - len(self._refuted)
        for finding, window in sorted(found, key=lambda pair: pair[0].excerpt.time):
            if finding.only_as_reversal:
                if not writer.would_overturn(finding):
                    continue
                total += 1
            if candidate := self._checked(finding, window):
                self._decide(writer, candidate)
            done += 1
            self.report.phase("write", done, total)

    def _write_together(self, writer: Writer, compare: comparing.Compare) -> None:
        reads = []
        for result in self.results:
            checked = (self._checked(finding, result.window) for finding in result.findings)
            reads.append(comparing.Read(list(filter(None, checked)), result.shown))
        entries = [entry for entry in writer.draft.entries.values() if entry.is_live and not entry.is_guess]
        settled = comparing.settle(reads, entries, self.store.notes(), compare)
        for done, candidate in enumerate(settled.candidates, 1):
            self._decide(writer, candidate)
            self.report.phase("write", done, len(settled.candidates))
        self._new_notes, self._used_notes = settled.new_notes, settled.used_notes
        if settled.new_notes:
            self.report.note(f"Seen once, and noted for later dreams: {count(len(settled.new_notes), 'remark')}.")

    def _checked(self, finding: Finding, window: Window) -> Candidate | None:
        try:
            return checks.check(finding, window, self.report.mask)
        except Refused as refusal:
            change, excerpt = Change("drop", "", finding.statement, "dream", refusal.reason), finding.excerpt
            self.report.emit(events.Decision(change, finding.quote, excerpt.session.id, excerpt.turn.id))
            return None

    def _decide(self, writer: Writer, candidate: Candidate) -> None:
        try:
            written = writer.write(candidate)
        except Refused as refusal:
            change = Change("drop", "", candidate.entry.text, "dream", refusal.reason)
            evidence = candidate.entry.evidence[-1]
            self.report.emit(events.Decision(change, evidence.quote, evidence.session, evidence.turn))
            return
        if written:
            self.report.emit(written.decision)
            show_changes(self.report, written.changed)

    def _unconfirmed(self, entries: Iterable[Entry]) -> list[Entry]:
        guesses = [entry for entry in entries if entry.is_guess and not entry.protected]
        if self.setup.proposes_by_rules:
            return [each for each in guesses if each.has_reason("by_rules") and self._rests_on_refuted(each)]
        asked = {pattern.key for pattern in self._asked}
        return [each for each in guesses if self._was_reread(each) or not asked.isdisjoint(self.store.keys_of(each))]

    def _is_refuted(self, finding: Finding) -> bool:
        """On a first reading, a small model's doubt only holds a finding for review."""
        return finding.is_doubted and finding.excerpt.turn.id in self._read_by_anyone

    def _rests_on_refuted(self, guess: Entry) -> bool:
        def is_refuted(evidence: Evidence) -> bool:
            quotes = (each.quote for each in self._refuted if each.excerpt.turn.id == evidence.turn)
            return any(
                plain(quote) in plain(evidence.quote) or plain(evidence.quote) in plain(quote) for quote in quotes
            )

        return bool(guess.evidence) and all(map(is_refuted, guess.evidence))

    @cached_property
    def _refuted(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings if self._is_refuted(finding)]

    @cached_property
    def _read_by_anyone(self) -> set[str]:
        return self.setup.ledger.read_turns(OFFLINE)

    def _was_reread(self, guess: Entry) -> bool:
        """The last of its turns, by this batch."""
        turns = {each.turn for each in guess.evidence}
        return bool(turns & self._read_now) and turns - self._read_now <= self._read_before

    @cached_property
    def _read_now(self) -> set[str]:
        read = (each for result in self.results if not result.unread for each in result.window)
        return {turn for each in read for turn in each.settles}

    @cached_property
    def _read_before(self) -> set[str]:
        return self.setup.ledger.read_turns(self.setup.profile.model)

    @cached_property
    def _asked(self) -> list[Pattern]:
        return [pattern for result in self.results for pattern in result.patterns]

    def _turned_down(self) -> list[tuple[Pattern, int]]:
        """Each with the number of sessions at which it is worth asking again."""
        if not self._asked:
            return []
        memory = self.setup.memory
        coverage = Coverage(self.store, memory.snapshot().entries.values(), memory.graveyard(), "")
        dismissed = {pattern.key for result in self.results for pattern in result.dismissed}
        left_open = filter(coverage.is_open, self._asked)
        return [(each, each.sessions * _GROWTH if each.key in dismissed else each.sessions + 1) for each in left_open]


def show_changes(report: Reporter, changed: Iterable[tuple[Entry | None, Entry | None]]) -> None:
    """Tell which lines each topic file gains and loses."""
    balances: dict[str, Counter[str]] = defaultdict(Counter)
    for old, new in changed:
        if old and old.status == "active":
            balances[old.topic][old.text] -= 1
        if new and new.status == "active":
            balances[new.topic][new.text] += 1
    for topic, balance in balances.items():
        added, removed = list(+balance), list(-balance)
        if added or removed:
            report.emit(events.Diff(f"{topic}.md", added, removed))
