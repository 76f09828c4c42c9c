"""Tell of a run as it goes: in its file, to whoever started it, and at last in the journal."""

import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from dream_tui import clock
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, narration, runs
from dream_tui.masking import Mask
from dream_tui.memory.change import Change, because
from dream_tui.text import count, headline
from dream_tui.workspace import Workspace

_PROGRESS_GAP = 0.25
_MOST_LINES = 200


class Reporter:
    def __init__(self, workspace: Workspace, run: str, mask: Mask, listener: Callable[[events.Event], None]) -> None:
        self.workspace, self.mask, self.listener = workspace, mask, listener
        self.result = runs.Result(run)
        self.page = journal.Page(run, clock.now(), "dream", "")
        self.reflections: list[str] = []
        self._file = runs.file_of(workspace, run)
        self._phase = events.Phase("")

    def emit(self, event: events.Event) -> None:
        event = masked(event, self.mask)
        if isinstance(event, events.Decision) and _is_refusal(event.change):
            self.page.refused.append(_shortened(event.change))
        self.result.take(event)
        # A full disk fails the commit, with its cause. It must not also hide that cause.
        with suppress(OSError), self._file.open("ab") as file:
            file.write(events.encode(event))
        self.listener(event)

    def note(self, text: str, *, warning: bool = False) -> None:
        self.emit(events.Note(text, warning))

    def phase(self, name: str, done: int = 0, total: int = 0) -> None:
        if name != self._phase.name or 0 < done == total or time.time() > self._phase.time + _PROGRESS_GAP:
            self._phase = events.Phase(name, done, total)
            self.emit(self._phase)

    def committed(self, commit: str, subject: str, decisions: list[events.Decision]) -> None:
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

    def write_journal(self, sessions: int, ending: str = "") -> None:
        page, result = self.page, self.result
        facts = f"Read {count(sessions, 'session')}: {count(len(page.changes), 'change')}, {len(page.refused)} refused."
        thoughts = [headline(self.mask(text), 300) for text in dict.fromkeys(self.reflections) if text.strip()]
        page.reflection = " ".join(filter(None, [*thoughts[:3], facts, self.mask(ending)]))
        page.model = narration.model_label(result.model)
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


def _shortened(change: Change) -> Change:
    return msgspec.structs.replace(change, text=headline(change.text, 200))
