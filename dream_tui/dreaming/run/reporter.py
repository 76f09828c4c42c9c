"""Tell of a run as it goes: in its file, to whoever started it, and at last in the journal."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec

from dream_tui import clock
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, narration, runs
from dream_tui.dreaming.run.tally import Tally, Versions, tally_of
from dream_tui.masking import Mask
from dream_tui.memory.change import Change, because
from dream_tui.sessions.catalog.queries import Session
from dream_tui.settings import OFFLINE
from dream_tui.text import headline
from dream_tui.workspace import Workspace

_PROGRESS_GAP = 0.25
_MOST_LINES = 200
_LONGEST_TITLE = 70


class Reporter:
    def __init__(self, workspace: Workspace, run: str, mask: Mask, listener: Callable[[events.Event], None]) -> None:
        self.workspace, self.mask, self.listener = workspace, mask, listener
        self.result = runs.Result(run)
        self.page = journal.Page(run, clock.now(), "dream", "")
        self.reflections: list[str] = []
        self._file = runs.file_of(workspace, run)
        self.sessions_read = 0
        self._phase = events.Phase("")
        self._told_of_reading = 0.0
        self._changed: dict[str, Versions] = {}
        """By id, each entry before the run's first commit to it, and after its last."""
        self._tidied = 0

    @property
    def tally(self) -> Tally:
        changed = (versions for versions in self._changed.values() if versions[0] != versions[1])
        return tally_of(changed, self.sessions_read, self._tidied)

    def emit(self, event: events.Event) -> None:
        event = masked(event, self.mask)
        if isinstance(event, events.Decision) and _is_refusal(event.change):
            self.page.refused.append(_shortened(event.change))
        self.result.take(event)
        # A full disk fails the commit, with its cause. It must not also hide that cause.
        with suppress(OSError), self._file.open("ab") as file:
            file.write(events.encode(event))
        self.listener(event)

    def note(self, text: str, *, warning: bool = False, see: str = "") -> None:
        self.emit(events.Note(text, warning, see=see))

    def reading(self, sessions: list[Session], first: int, total: int, *, hurried: bool) -> None:
        """A dream that is `hurried` gets through sessions faster than anyone reads their titles."""
        if hurried and time.time() < self._told_of_reading + _PROGRESS_GAP:
            return
        self._told_of_reading, together = time.time(), (first, first + len(sessions) - 1)
        for number, session in enumerate(sessions, first):
            title = headline(session.title, _LONGEST_TITLE)
            self.emit(events.Reading(session.id, title, session.agent, session.started, number, total, together))

    def phase(self, name: str, done: int = 0, total: int = 0) -> None:
        if name != self._phase.name or 0 < done == total or time.time() > self._phase.time + _PROGRESS_GAP:
            self._phase = events.Phase(name, done, total)
            self.emit(self._phase)

    def committed(
        self, commit: str, subject: str, decisions: list[events.Decision], changed: Iterable[Versions]
    ) -> None:
        for old, new in changed:
            if entry := old or new:
                first, _ = self._changed.get(entry.id, (old, new))
                self._changed[entry.id] = first, new
        self._tidied += sum(_is_tidied(decision.change) for decision in decisions)
        self.emit(events.Committed(commit, subject))
        self.page.commits.append(commit)
        for decision in decisions:
            self._enter_in_page(decision)

    def _enter_in_page(self, decision: events.Decision) -> None:
        change = decision.change.masked(self.mask)
        if change.action == "drop":
            return
        self.page.changes.append(_shortened(change))
        if decision.quote and change.text not in self.page.lessons:
            self.page.lessons.append(change.text)

    def write_journal(self, status: events.Outcome | None = None, cause: str = "") -> None:
        page, result = self.page, self.result
        thoughts = [headline(self.mask(text), 300) for text in dict.fromkeys(self.reflections) if text.strip()]
        summary = narration.summary(status, self.tally)
        page.reflection = " ".join(filter(None, [summary, self.mask(cause), *thoughts[:3]]))
        page.model = narration.NO_MODEL_IN_JOURNAL if result.model == OFFLINE else result.model
        page.cost = narration.usage(result.calls, result.input_tokens, result.output_tokens, result.cost)
        del page.refused[_MOST_LINES:]
        journal.save(self.workspace, page)


def masked(event: events.Event, mask: Mask) -> events.Event:
    if isinstance(event, events.Started):
        return event
    fields = msgspec.structs.asdict(event)
    return msgspec.structs.replace(event, **{name: _masked_value(value, mask) for name, value in fields.items()})


def _masked_value(value: object, mask: Mask) -> object:
    if isinstance(value, list):
        return [_masked_value(each, mask) for each in value]
    if isinstance(value, Change):
        return value.masked(mask)
    return mask(value) if isinstance(value, str) else value


def _is_refusal(change: Change) -> bool:
    """Words that were only read a second time are not worth a line in the journal."""
    return change.action == "drop" and change.reason != because("words_known")


def _is_tidied(change: Change) -> bool:
    """A flag, like a proposal, leaves the files as they are."""
    return change.tidying and change.action not in ("propose", "flag")


def _shortened(change: Change) -> Change:
    return msgspec.structs.replace(change, text=headline(change.text, 200))
