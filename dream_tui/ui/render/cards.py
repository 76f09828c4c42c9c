"""A dream's findings as cards, and what they change in memory or propose to."""

from collections import defaultdict
from typing import NamedTuple

from dream_tui.actions.views import MemoryView
from dream_tui.dreaming.run import events, narration
from dream_tui.memory import wording
from dream_tui.memory.wording import Fate
from dream_tui.text import count, one_line
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.entries import standing

LOOKS: dict[Fate, tuple[str, str]] = {
    "remembered": ("+", "good"),
    "reworded": ("±", "good"),
    "retracted": ("-", "warning"),
    "tidied": ("~", "info"),
    "needs review": ("?", "accent"),
    "seen again": ("=", "info"),
    "withdrawn": ("↩", "muted"),
    "dropped": ("✗", "muted"),
}
SIGNS = {symbol: f"A finding: {fate}" for fate, (symbol, _) in LOOKS.items()}
SIGNS |= {
    "┊": "The model's reasoning",
    "›": "The model's answer, before it is checked",
    "↓": "The model asks to see more",
    "↻": "A call is tried again",
}


class Source(NamedTuple):
    """Where a finding was said."""

    finding: int
    session: str
    turn: str
    quote: str


def card(event: events.Decision, number: int) -> list[TextBlock]:
    symbol, style = LOOKS[wording.fate(event.change)]
    source = Source(number, event.session, event.turn, event.quote) if event.turn else None
    head = " · ".join(filter(None, [narration.outcome(event).capitalize(), wording.explanation(event.change)]))
    text, look = one_line(event.change.text), "muted" if style == "muted" else "bold"
    rows = [(text, look), *((each, "warning") for each in narration.consequences(event))]
    rows.append((narration.quote(event), "muted"))
    # Each line has a single style, which keeps a scroll through the cards within what a slow link carries.
    body = [block for text, look in rows if text for block in blocks.plain(text, look, source, ("│ ", look))]
    if event.change.action == "remove":
        body = [say((text, look), lead=("│ ", look), wrap=False)]
    return [say((head, style), item=source, lead=(f"{symbol} ", style)), *body]


class Changes:
    """What agents get from now on, and what they would get once it is accepted."""

    def __init__(self) -> None:
        self._events: list[events.Diff | events.Decision] = []
        self._saved = 0
        """How many of them a commit holds."""

    def take(self, event: events.Event) -> None:
        match event:
            case events.Diff() | events.Decision():
                self._events.append(event)
            case events.Committed():
                self._saved = len(self._events)
            case events.Finished(status="failed" | "cancelled"):
                del self._events[self._saved :]

    def blocks(self, memory: MemoryView | None) -> list[TextBlock]:
        """With today's `memory`, a proposal says what has become of it since."""
        return [*self._in_memory(), *self._proposed(memory)][1:]

    def _in_memory(self) -> list[TextBlock]:
        by_file: dict[str, list[str]] = defaultdict(list)
        for event in self._events:
            if isinstance(event, events.Diff):
                by_file[event.file] += [f"-{text}" for text in event.removed] + [f"+{text}" for text in event.added]
        shown = []
        for file, rows in by_file.items():
            shown += [*blocks.section(f"Changed in {file}"), *_changed_lines(rows)]
        tidied = [each.change.text for each in self._decisions("tidied") if each.change.action != "flag"]
        if tidied:
            shown += [*blocks.section("Tidied"), *(say(text, lead=("~ ", "info")) for text in tidied)]
        return shown

    def _proposed(self, memory: MemoryView | None) -> list[TextBlock]:
        proposals = {each.change.entry or each.change.text: each for each in self._decisions("needs review")}
        if not proposals:
            return []
        shown = [gap(), say((count(len(proposals), "proposal"), "heading"), (" · no effect until accepted", "muted"))]
        for event in proposals.values():
            if since := _since(event, memory):
                shown.append(say((f"Now {since}: {one_line(event.change.text)}", "muted"), lead="  "))
            else:
                shown += _proposal(event)
        return shown

    def _decisions(self, fate: Fate) -> list[events.Decision]:
        decisions = (event for event in self._events if isinstance(event, events.Decision))
        return [event for event in decisions if wording.fate(event.change) == fate]


def _since(event: events.Decision, memory: MemoryView | None) -> str:
    """Empty while the proposal still waits."""
    if memory is None or not event.change.entry:
        return ""
    entry = memory.get(event.change.entry)
    if entry is None:
        return "out of the queue"
    return "" if entry.awaits_review else standing(entry)[0]


def _proposal(event: events.Decision) -> list[TextBlock]:
    if event.change.tidying:
        return [say(event.change.text, lead=("~ ", "info"))]
    added = [] if event.would == "retire" else [f"+{event.change.text}"]
    return _changed_lines([f"-{text}" for text in event.targets] + added)


def _changed_lines(rows: list[str]) -> list[TextBlock]:
    return [block for row in rows for block in blocks.changed_line(row)]
