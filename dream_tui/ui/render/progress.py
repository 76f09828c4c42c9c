"""A run's events as the dream page shows them: a strip of phases, a story, and a diff that grows."""

from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text

from dream_tui.dreaming.run import events, narration
from dream_tui.dreaming.run.runs import Result
from dream_tui.memory import wording
from dream_tui.models.prices import money
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, gap, say
from dream_tui.ui.render.changes import without_id
from dream_tui.ui.render.lines import Part, brief, gauge, joined, line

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
        self._changed: dict[str, list[Block]] = {}
        self._untold_phase, self._call = "", 0

    def take(self, event: events.Event) -> list[Block]:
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

    def diff(self) -> list[Block]:
        return [block for changed in self._changed.values() for block in changed][1:]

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
        length = max(1, (width - sum(step.cell_len for step in steps)) // 4 - 2)
        rules = [line(" ", self._rule(name, length), " ") for name in events.PHASES[:-1]]
        elapsed = int(max(0, (result.ended if result.status else now) - result.started)) if result.started else 0
        tokens = f"{brief(result.input_tokens)} in, {brief(result.output_tokens)} out"
        spent = [tokens, money(result.cost)] if result.calls else []
        figures = joined([f"{elapsed // 60}:{elapsed % 60:02}", *spent, *self._tally()])
        phases = line(*(part for pair in zip_longest(steps, rules, fillvalue="") for part in pair))
        return [say(phases, wrap=False), say(figures, wrap=False)]

    def _rule(self, name: str, length: int) -> Text:
        """The line from a phase to the next is that phase's gauge."""
        if name == self.phase.name and self.result.status not in ("changed", "unchanged"):
            return gauge(self.phase.done / (self.phase.total or 1), length, "accent")
        return gauge(name in self._reached, length, "primary")

    def _thought(self, event: events.Thought) -> list[Block]:
        """Calls run side by side, so a gap marks each change of voice."""
        turn, self._call = [say("", lead=("  ┊", "border"))] * (self._call not in (0, event.call)), event.call
        if not event.reasoning:
            return [*turn, say(event.text, lead=("  › ", "accent"))]
        return turn + blocks.markdown(event.text, lead=("  ┊ ", "border"), style="muted")

    def _tally(self) -> list[Part]:
        counted = ((name, self._outcomes[name], style) for name, (_, style) in _OUTCOMES.items())
        return [(f"{number} {name}", style) for name, number, style in counted if number]

    def _story(self, event: events.Event) -> list[Block]:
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
                outcome, why = wording.outcome(event.change), wording.why(event.change)
                self._outcomes[outcome] += 1
                symbol, style = _OUTCOMES[outcome]
                item = Source(self._outcomes.total(), event.session, event.turn, event.quote) if event.turn else None
                verdict = say((outcome, style), (f": {why}", "muted"), item=item, lead="    ")
                return [say(event.change.text, item=item, lead=(f"  {symbol} ", style)), verdict]
            case events.Committed():
                self.commits.append(event.commit)
                return [say((event.commit[:8], "info"), f" {without_id(event.subject)}", lead="  ")]
            case events.Finished():
                bar = ("┃ ", _ENDING_STYLES[event.status])
                summary = blocks.plain(narration.describe(event), "bold", lead=bar)
                summary += [say(joined(self._tally()), lead=bar)] * bool(self._outcomes)
                return [gap(), *summary, *[say((_AFTER_A_BREAK, "muted"), lead=bar)] * (event.status in _BREAKS)]
        return []
