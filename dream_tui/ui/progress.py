"""A run's events as the dream page shows them: a strip of phases, a story, and a diff that grows."""

from collections import Counter
from typing import NamedTuple

from dream_tui.dreaming import events, narration
from dream_tui.dreaming.runs import Result
from dream_tui.ui import blocks
from dream_tui.ui.blocks import Block, gap, say
from dream_tui.ui.drawing import Part, brief, joined, line

_OUTCOMES = {
    "kept": ("+", "good"),
    "merged": ("=", "info"),
    "held": ("?", "accent"),
    "dropped": ("✗", "muted"),
    "tidied": ("~", "info"),
}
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
        self._file = ""

    def take(self, event: events.Event) -> tuple[list[Block], list[Block]]:
        """What the event adds to the story, and to the diff."""
        self.result.take(event)
        if not isinstance(event, events.Diff):
            return self._story(event), []
        found = [gap()] * bool(self._file) + [say((event.file, "heading"))] if event.file != self._file else []
        self._file = event.file
        rows = [f"-{text}" for text in event.removed] + [f"+{text}" for text in event.added]
        return [], found + [block for row in rows for block in blocks.changed_line(row)]

    def strip(self, now: float, width: int) -> list[Block]:
        result, steps = self.result, []
        for name in events.PHASES:
            step: Part = (f"○ {name.title()}", "muted")
            if name == self.phase.name and result.status not in ("changed", "unchanged"):
                share = f" {self.phase.done}/{self.phase.total}" * bool(self.phase.total)
                step = (f"{'✗' if result.status else '●'} {name.title()}{share}", "bad" if result.status else "key")
            elif name in self._reached:
                step = line(("✓ ", "good"), name.title())
            steps.append(line(step))
        rule = "─" * max(1, min(12, (width - sum(step.cell_len for step in steps)) // 4 - 2))
        elapsed = int(max(0, (result.ended if result.status else now) - result.started)) if result.started else 0
        tokens = f"{brief(result.input_tokens)} in, {brief(result.output_tokens)} out"
        spent = [tokens, narration.money(result.cost)] if result.calls else []
        figures = joined([f"{elapsed // 60}:{elapsed % 60:02}", *spent, *self._tally()])
        return [say(joined(steps, (f" {rule} ", "border")), wrap=False), say(figures, wrap=False)]

    def _tally(self) -> list[Part]:
        counted = ((name, self._outcomes[name], style) for name, (_, style) in _OUTCOMES.items())
        return [(f"{number} {name}", style) for name, number, style in counted if number]

    def _story(self, event: events.Event) -> list[Block]:
        match event:
            case events.Phase():
                begins, self.phase = event.name != self.phase.name, event
                self._reached.add(event.name)
                return [say((event.name.title(), "heading"))] * begins
            case events.Note():
                return blocks.plain(event.text, "warning" if event.warning else "muted", lead="  ")
            case events.Thought():
                return blocks.plain(event.text, "muted" if event.reasoning else "", lead=("  ┊ ", "border"))
            case events.Dive():
                return [say((f"Diving: {event.request}", "info"), lead=("  ↓ ", "info"))]
            case events.Retry():
                return [say((narration.describe(event).strip(), "warning"), lead=("  ↻ ", "warning"))]
            case events.Decision():
                self._outcomes[event.outcome] += 1
                symbol, style = _OUTCOMES[event.outcome]
                item = Source(self._outcomes.total(), event.session, event.turn, event.quote) if event.turn else None
                verdict = say((event.outcome, style), (f": {event.why}", "muted"), item=item, lead="    ")
                return [say(event.text, item=item, lead=(f"  {symbol} ", style)), verdict]
            case events.Committed():
                self.commits.append(event.commit)
                return [say((event.commit[:8], "info"), f" {event.subject}", lead="  ")]
            case events.Finished():
                bar = ("┃ ", _ENDING_STYLES[event.status])
                summary = blocks.plain(narration.describe(event), "bold", lead=bar)
                return [gap(), *summary, *[say(joined(self._tally()), lead=bar)] * bool(self._outcomes)]
        return []
