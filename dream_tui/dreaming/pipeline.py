"""One dream, through its five phases."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from dream_tui.dreaming.dreamers.offline.dreamer import OfflineDreamer
from dream_tui.dreaming.dreamers.protocol import Distilled, Dreamer
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.personal import suggestions
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.progress import ReadingProgress, Untold
from dream_tui.dreaming.read.windows import Reading, Window
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.reporter import Reporter
from dream_tui.dreaming.run.stopper import Cancelled, Stopper
from dream_tui.dreaming.setup import PATTERNS_SHOWN, Setup
from dream_tui.dreaming.tidy import tidy
from dream_tui.dreaming.tidy.model_steps import Advice, ModelTidying
from dream_tui.dreaming.write.batch import Batch, show_changes
from dream_tui.dreaming.write.proposals import PER_DREAM, Proposer
from dream_tui.dreaming.write.writer import apply
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.git import history
from dream_tui.patterns.pattern import PatternKind
from dream_tui.patterns.store import PatternStore
from dream_tui.sessions.catalog.queries import Session
from dream_tui.text import count

_PATTERN_NAMES: dict[PatternKind, str] = {
    "demand": "repeated request",
    "trap": "recurring failure",
    "routine": "routine",
}


@dataclass
class Dream:
    setup: Setup
    patterns: PatternStore
    report: Reporter
    stopper: Stopper
    reading: Reading = field(default_factory=Reading)
    at_work: list[Session] = field(default_factory=list)
    """The sessions of the batch that is under way."""
    windows_done: int = 0
    unread: list[Distilled] = field(default_factory=list)
    """What got no answer, of the windows that are done."""
    for_patterns: Window = field(default_factory=list)
    """Stands in for turns, where a model is asked about patterns alone."""
    wind_up: Callable[[], None] | None = None
    """Ends a model's calls."""
    dreamer: Dreamer = field(init=False)
    progress: ReadingProgress = field(init=False)

    def __post_init__(self) -> None:
        self.dreamer = OfflineDreamer()

    def run(self) -> str:
        """Gives the reason if it ended before all was read."""
        setup, report, memory = self.setup, self.report, self.setup.memory
        self.ledger.repair(lambda text: report.note(text, warning=True))
        if memory.repo.head() or memory.snapshot().parsed:
            with memory.changing():
                pass
        with self.stopper.stoppable():
            report.phase("read")
            self.reading = setup.plan(lambda done, total: report.phase("read", done, total))
            self._tell_of_reading()
            self._count_patterns()
        self.progress = ReadingProgress(report, self.reading.windows, hurried=setup.by_rules)
        try:
            return self._work_through()
        finally:
            self.dreamer.close()

    def note_ending(self, status: events.Outcome, message: str) -> None:
        """After a failure or a stop."""
        if status == "failed":
            self.ledger.note(self.at_work, "failed", message)
        if self.reading.windows:
            self.report.write_journal(status, message)

    @property
    def ledger(self) -> Ledger:
        return self.setup.ledger

    def _tell_of_reading(self) -> None:
        for session in self.setup.sessions:
            if session.problem and self.ledger.is_due(session, self.setup.profile.model):
                self.report.note(session.problem, warning=True)
        turns = {each.turn.key for window in self.reading.windows for each in window if each.turn.kind == "human"}
        if self.reading.windows:
            sessions = count(len(_sessions_in(self.reading.windows)), "session")
            self.report.note(f"To read: {count(len(turns), 'new message')} of yours in {sessions}.")

    def _count_patterns(self) -> None:
        """Also in the sessions that earlier dreams have read."""
        setup = self.setup
        if setup.settings.contribute:
            self.patterns.follow_masking(setup.settings)
            progress = partial(self.report.phase, "read")
            self.patterns.catch_up(setup.catalog, setup.sessions, setup.contributes, setup.purged, progress)
            self._tell_of_patterns()

    def _tell_of_patterns(self) -> None:
        kinds = Counter(pattern.kind for pattern in self.patterns.patterns() if pattern.worth_proposing)
        counts = [count(kinds[kind], name) for kind, name in _PATTERN_NAMES.items() if kinds[kind]]
        if counts:
            self.report.note(f"Counted over all sessions: {', '.join(counts)}.", see="patterns")

    def _work_through(self) -> str:
        setup, all_windows = self.setup, self.reading.windows
        size = setup.batch_size
        tidying = setup.model_tidying(reads_sessions=bool(all_windows))
        self.at_work = _sessions_in(all_windows[:size])
        with self.stopper.stoppable():
            self.for_patterns = self._window_for_patterns()
            if not setup.by_rules and (all_windows or tidying or self.for_patterns):
                self.dreamer = setup.model_dreamer(self.report.emit, self.patterns)
                self.wind_up = setup.caller(self.report.emit).client.stop
        while True:
            spent = self._dream_batch(all_windows[self.windows_done : self.windows_done + size], tidying)
            if spent or self.windows_done == len(all_windows):
                # Closing the dreamer raises a failure that halted it, which then falls on these.
                self.at_work = _sessions_in([each.window for each in self.unread if not each.problem])
                self._suggest_personal()
                self._tell_of_set_aside()
                return self._what_is_left(spent)

    def _suggest_personal(self) -> None:
        if new := suggestions.renew(self.setup.memory):
            found = count(new, "entry", "entries")
            self.report.note(f"Suggested for your personal memory: {found}.", see="review suggestions")

    def _what_is_left(self, spent: str) -> str:
        cause = spent or next((each.problem for each in self.unread), "")
        due = self._still_due()
        return f"{cause} Left for the next dream: {count(len(due), 'session')}." if due else cause

    def _still_due(self) -> list[Session]:
        """Without those that are unread only because the model cannot read them."""
        halted = [each.window for each in self.unread if not each.problem]
        return _sessions_in(halted + self.reading.windows[self.windows_done :])

    def _tell_of_set_aside(self) -> None:
        model = self.setup.profile.model
        if number := sum(self.ledger.status(session, model).set_aside for session in self.setup.sessions):
            left_out = f"Left out, because {model} could not read them: {count(number, 'session')}."
            self.report.note(f"{left_out} `dream run --retry-failed` tries again.", warning=True)

    def _dream_batch(self, batch: list[Window], tidying: ModelTidying | None) -> str:
        """Gives the reason if the reading was halted. After a stop, the answers so far are still committed."""
        self.at_work = _sessions_in(batch)
        with self.stopper.stoppable(self.wind_up):
            results, spent = self._distill(batch)
            self.windows_done += len(results)
            is_last = bool(spent) or self.windows_done == len(self.reading.windows)
            parts = [each for parts in results for each in parts]
            self.unread += [each for each in parts if each.unread]
            parts += self._ask_about_patterns()
            written = Batch(self.setup, self.patterns, self.report, parts)
            written.write(self.dreamer.compare)
            advice = self._advice(None if spent else tidying) if is_last and not self.stopper.asked else None
        was_stopped = self.stopper.asked
        self._index(written, advice)
        judged = [*(advice.seen if advice else []), *([PATTERNS_SHOWN] if written.had_briefings else [])]
        self._advance(batch[: len(results)], judged)
        self._mark_unreadable()
        if was_stopped:
            raise Cancelled
        return spent

    def _window_for_patterns(self) -> Window:
        setup = self.setup
        if not setup.owes_patterns(self.reading):
            return []
        if setup.briefer(self.patterns).has_patterns():
            return windows.without_turns(setup.catalog, setup.sessions)
        self.ledger.advance(self.report.result.run, setup.profile.model, [], [], [PATTERNS_SHOWN])
        return []

    def _ask_about_patterns(self) -> list[Distilled]:
        if not self.for_patterns:
            return []
        self.report.note("Asking the model about the patterns of the sessions that it read before.")
        results, halted = self.dreamer.distill([self.for_patterns], Untold())
        if halted:
            self.report.note(halted, warning=True)
        return [each for parts in results for each in parts if not each.unread]

    def _mark_unreadable(self) -> None:
        """A session is set aside only when nothing else of it waits."""
        due = {session.id for session in self._still_due()}
        for each in self.unread:
            session = each.window[0].session
            if each.problem and session.id in due:
                self.ledger.note([session], "failed", each.problem)
            elif each.problem:
                self.ledger.set_aside(session, self.setup.profile.model, each.problem)

    def _advice(self, tidying: ModelTidying | None) -> Advice:
        if not tidying:
            return Advice()
        self.report.note("Asking the model what to tidy.")
        return tidying.ask(self.setup.editor(self.report.emit), partial(self.report.note, warning=True))

    def _distill(self, batch: list[Window]) -> tuple[list[list[Distilled]], str]:
        self.progress.resume(self.windows_done)
        return self.dreamer.distill(batch, self.progress)

    def _index(self, batch: Batch, advice: Advice | None) -> None:
        """`advice` comes with the last batch, which is the one that tidies."""
        self.report.phase("index")
        if batch.changes_memory or advice is not None:
            self._commit(batch, advice)
        batch.remember()
        self.report.sessions_read = self._count_read()
        if self.windows_done or self.report.page.commits:
            self.report.write_journal()

    def _count_read(self) -> int:
        """The sessions of which the dreamer has taken in at least a part."""
        unread = {excerpt.turn.key for each in self.unread for excerpt in each.window}
        begun = (each for window in self.reading.windows[: self.windows_done] for each in window)
        return len({each.session.id for each in begun if each.turn.key not in unread})

    def _commit(self, batch: Batch, advice: Advice | None) -> None:
        report, memory = self.report, self.setup.memory
        with memory.changing("dream") as draft:
            draft.trailers += [("Run", report.result.run), ("Model", self.setup.profile.model)]
            written = [apply(draft, memory.layout, step) for step in batch.steps]
            untidied = dict(draft.entries)
            closing = batch.withdraw(draft)
            if advice is not None:
                closing += self._propose(draft) + self._tidy(draft, advice)
        self.patterns.change_stored(remove=[decision.change.entry for decision in closing])
        for step, decision in zip(batch.steps, written, strict=True):
            if decision.change != step.foreseen:
                report.emit(decision)
        for decision in closing:
            report.emit(decision.about(draft.entries.get(decision.change.entry)))
        after = ((old, draft.entries.get(key)) for key, old in untidied.items())
        show_changes(report, ((old, new) for old, new in after if old is not new))
        if draft.commit:
            subject = history.find(memory.repo, draft.commit).subject
            report.committed(draft.commit, subject, written + closing, differences(draft.base.entries, draft.entries))

    def _propose(self, draft: Draft) -> list[events.Decision]:
        setup = self.setup
        if not (setup.proposes_by_rules and setup.settings.contribute):
            return []
        proposer = Proposer(self.patterns, setup.memory, draft, setup.instructions, setup.options.since)
        if setup.settings.review == "none":
            return proposer.apply_all()
        # With nothing new to read, a dream only fills the places that the user has cleared.
        waiting = 0 if self.reading.windows else sum(entry.is_guess for entry in draft.entries.values())
        decisions = proposer.propose(max(0, PER_DREAM - waiting))
        if proposer.left:
            self.report.note(
                f"Ranked lower and stored for later: {count(proposer.left, 'proposal')}.", see="review more"
            )
        return decisions

    def _tidy(self, draft: Draft, advice: Advice) -> list[events.Decision]:
        setup, memory = self.setup, self.setup.memory
        changes = tidy(
            draft, setup.workspace.checkout, memory.layout, memory.graveyard(), setup.settings.review, advice.steps
        )
        return [events.Decision(change) for change in changes]

    def _advance(self, read: list[Window], judged: list[str]) -> None:
        setup, finished = self.setup, self._finished_sessions()
        unread = {excerpt.turn.key for each in self.unread for excerpt in each.window if excerpt.settles}
        settled = (each for window in read for each in window if each.turn.key not in unread)
        turns = [(turn, each.session.id) for each in settled for turn in each.settles]
        for session in finished:
            turns += [(turn, session.id) for turn in self.reading.leftovers.pop(session.id)]
        if turns or finished or judged:
            self.ledger.advance(self.report.result.run, setup.profile.model, turns, finished, judged)

    def _finished_sessions(self) -> list[Session]:
        """Those whose last window has been read since the ledger was last told."""
        reading = self.reading
        unread = _sessions_in([each.window for each in self.unread])
        waiting = {session.id for session in (*unread, *self._still_due())}
        return [each for each in reading.sessions if each.id in reading.leftovers and each.id not in waiting]


def _sessions_in(batch: list[windows.Window]) -> list[Session]:
    return list({each.session.id: each.session for window in batch for each in window}.values())
