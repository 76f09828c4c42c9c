"""One dream, through its five phases."""

from collections import Counter
from dataclasses import dataclass, field

from dream_tui.dreaming.dreamers import prompts
from dream_tui.dreaming.dreamers.findings import Relation
from dream_tui.dreaming.dreamers.offline.dreamer import OfflineDreamer
from dream_tui.dreaming.dreamers.protocol import Distilled, Dreamer
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.windows import Reading, Window
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.reporter import Reporter
from dream_tui.dreaming.run.stopper import Stopper
from dream_tui.dreaming.setup import Setup
from dream_tui.dreaming.tidy import suspects, tidy
from dream_tui.dreaming.write import checks
from dream_tui.dreaming.write import writer as writing
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.sessions.catalog.queries import Session
from dream_tui.text import count, short_hash

_BATCH = {"rules": 400, "small": 10, "large": 8}
"""Windows per commit."""
_PAIRS_PER_DREAM = 12


@dataclass
class Dream:
    setup: Setup
    report: Reporter
    stopper: Stopper
    reading: Reading = field(default_factory=Reading)
    at_work: list[Session] = field(default_factory=list)
    """The sessions of the batch that is under way."""
    windows_done: int = 0
    dreamer: Dreamer = field(init=False)

    def __post_init__(self) -> None:
        self.dreamer = OfflineDreamer(self.setup.catalog)

    def run(self) -> str:
        """Gives the reason if it ended before all was read."""
        setup, report, memory = self.setup, self.report, self.setup.memory
        self.ledger.mend(lambda text: report.note(text, warning=True))
        if memory.repo.head() or memory.snapshot().parsed:
            with memory.changing():
                pass
        with self.stopper.stoppable():
            active = memory.snapshot().active
            topics = count(len({entry.topic for entry in active}), "topic")
            report.note(f"Memory holds {count(len(active), 'entry', 'entries')} in {topics}.")
            report.phase("read")
            self.reading = setup.plan(lambda done, total: report.phase("read", done, total))
            self._tell_of_reading()
        try:
            return self._work_through()
        finally:
            self.dreamer.close()

    def note_ending(self, status: events.Outcome, message: str) -> None:
        """After a failure or a stop."""
        if status == "failed":
            self.ledger.note(self.at_work, "failed", message)
        if self.reading.windows:
            self.report.write_journal(
                len(self.reading.sessions), f"It {status.replace('cancelled', 'was stopped')}. {message}"
            )

    @property
    def ledger(self) -> Ledger:
        return self.setup.ledger

    def _tell_of_reading(self) -> None:
        for session in self.setup.sessions():
            if session.problem and self.ledger.is_due(session, self.setup.profile.model):
                self.report.note(session.problem, warning=True)
        turns = {each.turn.key for window in self.reading.windows for each in window if each.turn.kind == "human"}
        found = f"{count(len(turns), 'new turn')} of yours in {count(len(self.reading.sessions), 'session')}."
        self.report.note(found if self.reading.windows else "No session has anything new.")

    def _work_through(self) -> str:
        setup, all_windows = self.setup, self.reading.windows
        size = _BATCH["rules" if setup.by_rules else "small" if setup.profile.small else "large"]
        pairs = self._pairs_to_rule_on()
        self.at_work = _sessions_in(all_windows[:size])
        with self.stopper.stoppable():
            if not setup.by_rules and (all_windows or pairs):
                self.dreamer = setup.model_dreamer(self.report.emit)
        while True:
            start, batch = self.windows_done, all_windows[self.windows_done : self.windows_done + size]
            self.at_work = _sessions_in(batch)
            with self.stopper.stoppable():
                results, spent = self._distill(batch)
                self.windows_done = start + len(results)
                last = bool(spent) or self.windows_done == len(all_windows)
                steps, decided = self._write([each for parts in results for each in parts])
                rulings = self.dreamer.rule_on(pairs) if last else None
            self._index(
                steps, decided, rulings, batch[: len(results)], [p for p in pairs if _ids(p) in (rulings or {})]
            )
            if last:
                self.at_work = []
                left = count(len(_sessions_in(all_windows[self.windows_done :])), "session")
                return f"{spent} Still due: {left}." if spent else ""

    def _distill(self, batch: list[Window]) -> tuple[list[list[Distilled]], str]:
        done, total = self.windows_done, len(self.reading.windows)

        def progress() -> None:
            nonlocal done
            done += 1
            self.report.phase("distill", done, total)

        self.report.phase("distill", done, total)
        return self.dreamer.distill(batch, progress)

    def _write(self, results: list[Distilled]) -> tuple[list[writing.Step], list[events.Decision]]:
        setup, report = self.setup, self.report
        report.reflections += [result.reflection for result in results]
        found = [(finding, result.window) for result in results for finding in result.findings]
        found.sort(key=lambda pair: pair[0].excerpt.time)
        done, total = 0, sum(not finding.only_as_reversal for finding, _ in found)
        report.phase("write", done, total)
        if not found:
            return [], []
        instructions = prompts.project_instructions(setup.workspace.path, report.mask)
        policy = setup.settings.review
        writer = writing.Writer(setup.memory, policy, self.dreamer.judge, instructions, report.mask)
        decided = []
        for finding, window in found:
            if finding.only_as_reversal and not writer.would_overturn(finding):
                continue
            done, total = done + 1, total + finding.only_as_reversal
            try:
                decision, changes = writer.write(checks.check(finding, window, report.mask))
            except checks.Refused as why:
                source = (finding.quote, finding.excerpt.session.id, finding.excerpt.turn.id)
                report.emit(events.Decision("dropped", finding.statement, str(why), "", *source))
            else:
                decided.append(decision)
                report.emit(decision)
                self._show(changes)
            report.phase("write", done, total)
        return writer.final_steps(), decided

    def _index(
        self,
        steps: list[writing.Step],
        decided: list[events.Decision],
        rulings: dict[tuple[str, str], Relation] | None,
        read: list[Window],
        ruled: list[tuple[Entry, Entry]],
    ) -> None:
        """`rulings` come with the last batch, which is the one that tidies."""
        setup, report, memory = self.setup, self.report, self.setup.memory
        report.phase("index")
        if steps or (rulings is not None and memory.repo.head()):
            with memory.changing("dream") as draft:
                draft.trailers += [("Run", report.result.run), ("Model", setup.profile.model)]
                final = [writing.apply(draft, memory, step) for step in steps]
                news = [now for now, planned in zip(final, decided, strict=True) if now.why != planned.why]
                before = dict(draft.entries)
                if rulings is not None:
                    policy, graveyard = setup.settings.review, memory.graveyard()
                    tidied = tidy(draft, setup.workspace, memory.layout, graveyard, policy, rulings=rulings)
                    news, final = news + tidied, final + tidied
            for decision in news:
                report.emit(decision)
            self._show(
                [(old, draft.entries.get(key)) for key, old in before.items() if old is not draft.entries.get(key)]
            )
            if draft.commit:
                report.emit(events.Committed(draft.commit, history.find(memory.repo, draft.commit).subject))
                report.page.commits.append(draft.commit)
                for decision in final:
                    report.kept(decision)
        if self.windows_done or report.page.commits:
            report.write_journal(len(_sessions_in(self.reading.windows[: self.windows_done])))
        self._advance(read, [_pair_key(pair) for pair in ruled] if rulings is not None else None)

    def _advance(self, read: list[Window], ruled: list[str] | None) -> None:
        reading, setup = self.reading, self.setup
        waiting = {session.id for session in _sessions_in(reading.windows[self.windows_done :])}
        finished = [each for each in reading.sessions if each.id in reading.leftovers and each.id not in waiting]
        turns = [(turn, each.session.id) for window in read for each in window for turn in each.settles]
        turns += [(turn, session.id) for session in finished for turn in reading.leftovers.pop(session.id)]
        head = setup.memory.repo.head()
        judged = [*ruled, head] if ruled is not None and head and not setup.by_rules else []
        if turns or finished or judged:
            self.ledger.advance(self.report.result.run, setup.profile.model, turns, finished, judged)

    def _pairs_to_rule_on(self) -> list[tuple[Entry, Entry]]:
        """A model looks at a few doubtful pairs, and only when memory has changed since it last did."""
        if self.setup.by_rules or self.setup.profile.small or self.setup.options.max_calls:
            return []
        snapshot, judged = self.setup.memory.snapshot(), self.ledger.judged_pairs()
        found = [] if snapshot.commit in judged else suspects(snapshot)
        return [pair for pair in found if _pair_key(pair) not in judged][:_PAIRS_PER_DREAM]

    def _show(self, changes: list[tuple[Entry | None, Entry | None]]) -> None:
        lines: Counter[tuple[str, str]] = Counter()
        for pair in changes:
            for entry, sign in zip(pair, (-1, 1), strict=True):
                if entry and entry.status == "active":
                    lines[entry.topic, entry.text] += sign
        for topic in dict.fromkeys(topic for (topic, _), sign in lines.items() if sign):
            added, removed = ([text for (t, text), n in lines.items() if t == topic and n * s > 0] for s in (1, -1))
            self.report.emit(events.Diff(f"{topic}.md", added, removed))


def _sessions_in(batch: list[windows.Window]) -> list[Session]:
    return list({each.session.id: each.session for window in batch for each in window}.values())


def _ids(pair: tuple[Entry, Entry]) -> tuple[str, str]:
    return pair[0].id, pair[1].id


def _pair_key(pair: tuple[Entry, Entry]) -> str:
    return short_hash(*sorted(entry.text for entry in pair))
