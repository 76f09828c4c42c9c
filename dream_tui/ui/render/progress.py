"""A run's events as the dream page shows them: a strip of phases, a story, and a diff that grows."""

from collections import Counter
from typing import NamedTuple

from rich.text import Text

from dream_tui.actions.models import money
from dream_tui.actions.runs import Result
from dream_tui.dreaming.run import events, narration
from dream_tui.memory import wording
from dream_tui.memory.wording import without_id
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.lines import LinePart, brief, gauge, joined, line

_OUTCOMES = {
    "kept": ("+", "good"),
    "merged": ("=", "info"),
    "held": ("?", "accent"),
    "dropped": ("✗", "muted"),
    "tidied": ("~", "info"),
}
SIGNS = {symbol: f"A finding that was {name}" for name, (symbol, _) in _OUTCOMES.items()}
SIGNS |= {
    "┊": "The model's reasoning",
    "›": "What it proposes",
    "↓": "A dive for more context",
    "↻": "A call tried again",
}
_BREAKS = ("failed", "cancelled")
_AFTER_A_BREAK = "What it did not finish stays due. d dreams again, and M picks another model."
_ENDING_STYLES = {"changed": "good", "unchanged": "info", "failed": "bad", "cancelled": "warning"}


class Source(NamedTuple):
    """Where a finding was said."""

    finding: int
    session: str
    turn: str
    quote: str


class Progress:
    def __init__(self, run: str) -> None:
        self.result = Result(run)
        self.phase = events.Phase("")
        self.commits: list[str] = []
        self._reached: set[str] = set()
        self._outcomes: Counter[str] = Counter()
        self._changed: dict[str, list[TextBlock]] = {}
        self._untold_phase, self._call = "", 0

    def take(self, event: events.Event) -> list[TextBlock]:
        """What the event adds to the story. A phase gets its heading once it has something to tell."""
        self.result.take(event)
        if isinstance(event, events.Diff):
            rows = [f"-{text}" for text in event.removed] + [f"+{text}" for text in event.added]
            changed = self._changed.setdefault(event.file, [gap(), say((event.file, "heading"))])
            changed += [block for row in rows for block in blocks.changed_line(row)]
        told = self._story(event)
        if told and self._untold_phase and not isinstance(event, events.Finished):
            told, self._untold_phase = [say((self._untold_phase.title(), "heading")), *told], ""
        return told

    def diff(self) -> list[TextBlock]:
        return [block for changed in self._changed.values() for block in changed][1:]

    def strip(self, now: float, width: int) -> list[TextBlock]:
        steps = [self._step(name) for name in events.PHASES]
        room = width - sum(step.cell_len for step in steps)
        rule_length = max(1, room // (len(steps) - 1) - 2)
        parts: list[LinePart] = []
        for name, step in zip(events.PHASES[:-1], steps, strict=False):
            parts += [step, " ", self._rule(name, rule_length), " "]
        return [say(*parts, steps[-1], wrap=False), say(self._figures(now), wrap=False)]

    def _is_unfinished(self, phase: str) -> bool:
        """The dream is in this phase, or broke off in it."""
        return phase == self.phase.name and self.result.status not in ("changed", "unchanged")

    def _step(self, name: str) -> Text:
        if self._is_unfinished(name):
            sign, style = ("✗", "bad") if self.result.status else ("●", "key")
            share = f" {self.phase.done}/{self.phase.total}" if self.phase.total else ""
            return line((f"{sign} {name.title()}{share}", style))
        if name in self._reached:
            return line(("✓ ", "good"), name.title())
        return line((f"○ {name.title()}", "muted"))

    def _rule(self, name: str, length: int) -> Text:
        """The line from a phase to the next is that phase's gauge."""
        if self._is_unfinished(name):
            return gauge(self.phase.done / (self.phase.total or 1), length, "accent")
        return gauge(1 if name in self._reached else 0, length, "primary")

    def _figures(self, now: float) -> Text:
        result = self.result
        until = result.ended if result.status else now
        seconds = int(max(0, until - result.started)) if result.started else 0
        figures: list[LinePart] = [f"{seconds // 60}:{seconds % 60:02}"]
        if result.calls:
            figures += [f"{brief(result.input_tokens)} in, {brief(result.output_tokens)} out", money(result.cost)]
        return joined(figures + self._tally())

    def _thought(self, event: events.Thought) -> list[TextBlock]:
        told = []
        if self._call not in (0, event.call):  # Calls run side by side, so a gap marks each change of voice.
            told.append(say("", lead=("  ┊", "border")))
        self._call = event.call
        if event.reasoning:
            return told + blocks.markdown(event.text, lead=("  ┊ ", "border"), style="muted")
        return [*told, say(event.text, lead=("  › ", "accent"))]

    def _decision(self, event: events.Decision) -> list[TextBlock]:
        outcome = wording.outcome(event.change)
        self._outcomes[outcome] += 1
        symbol, style = _OUTCOMES[outcome]
        source = Source(self._outcomes.total(), event.session, event.turn, event.quote) if event.turn else None
        return [
            say(event.change.text, item=source, lead=(f"  {symbol} ", style)),
            say((outcome, style), (f": {wording.why(event.change)}", "muted"), item=source, lead="    "),
        ]

    def _ending(self, event: events.Finished) -> list[TextBlock]:
        bar = ("┃ ", _ENDING_STYLES[event.status])
        told = [gap(), *blocks.plain(narration.describe(event), "bold", lead=bar)]
        if self._outcomes:
            told.append(say(joined(self._tally()), lead=bar))
        if event.status in _BREAKS:
            told.append(say((_AFTER_A_BREAK, "muted"), lead=bar))
        return told

    def _tally(self) -> list[LinePart]:
        counted = ((name, self._outcomes[name], style) for name, (_, style) in _OUTCOMES.items())
        return [(f"{number} {name}", style) for name, number, style in counted if number]

    def _story(self, event: events.Event) -> list[TextBlock]:
        match event:
            case events.Phase():
                if event.name != self.phase.name:
                    self._untold_phase, self._call = event.name, 0
                self.phase = event
                self._reached.add(event.name)
            case events.Note():
                return blocks.plain(event.text, "warning" if event.warning else "muted", lead="  ")
            case events.Thought():
                return self._thought(event)
            case events.Dive():
                return [say((f"Diving: {event.request}", "info"), lead=("  ↓ ", "info"))]
            case events.Retry():
                return [say((narration.describe(event).strip(), "warning"), lead=("  ↻ ", "warning"))]
            case events.Decision():
                return self._decision(event)
            case events.Committed():
                self.commits.append(event.commit)
                return [say((event.commit[:8], "info"), f" {without_id(event.subject)}", lead="  ")]
            case events.Finished():
                return self._ending(event)
        return []
