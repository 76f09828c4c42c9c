"""A run's events as the dream page shows them: what it is doing or has done, and the story of its findings."""

import math
from collections import Counter

from rich.text import Text

from dream_tui.actions.models import money
from dream_tui.actions.runs import Result
from dream_tui.dreaming.run import events, narration
from dream_tui.memory import wording
from dream_tui.memory.change import because
from dream_tui.settings import OFFLINE
from dream_tui.text import count
from dream_tui.ui.render import blocks, cards
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.lines import LinePart, brief, gauge, joined, line, spread

_ACTIVITIES = {
    "orient": "Looking for new sessions",
    "read": "Counting what repeats",
    "distill": "Reading sessions",
    "write": "Checking the findings against their quotes and against memory",
    "index": "Saving",
}
_WHERE_TO_SEE = {
    "patterns": "They are on the Patterns page (7).",
    "review more": "In Review, n adds the next ones.",
    "review suggestions": "Review lists them.",
}
_BREAKS = {"failed": ("✗ ", "bad"), "cancelled": ("■ ", "warning")}
_AFTER_A_BREAK = "d dreams again, and M picks another model."
_GAUGE = 12


class Progress:
    def __init__(self, run: str) -> None:
        self.result = Result(run)
        self.commits: list[str] = []
        self.changes = cards.Changes()
        self._narrator = narration.Narrator()
        self._phase = events.Phase("orient")
        self._reading: events.Reading | None = None
        self._retry: events.Retry | None = None
        self._fates: Counter[wording.Fate] = Counter()
        self._unsaved = 0
        """Findings that no commit holds yet."""
        self._call = 0
        self._last_told: events.Event | None = None

    def take(self, event: events.Event) -> list[TextBlock]:
        """What the event adds to the story."""
        for follower in self.result, self._narrator, self.changes:
            follower.take(event)
        self._follow(event)
        told = self._story(event)
        if not told:
            return []
        before, self._last_told = self._last_told, event
        if before and _is_withdrawal(before) and _is_withdrawal(event):
            return told[1:]  # They come in a row, all for the one reason that the first card gives.
        stands_apart = isinstance(event, events.Decision | events.Finished) or isinstance(before, events.Decision)
        return [gap(), *told] if before and stands_apart else told

    def status(self, now: float, width: int, to_review: int) -> list[TextBlock]:
        result = self.result
        if not result.status:
            return [say(self._activity(now, width), wrap=False), say(joined(self._figures(now)), wrap=False)]
        shown = [say((self._narrator.summary, "bold"), lead=_BREAKS.get(result.status, ("✓ ", "good")))]
        waiting = (f"{to_review:,} to review" if to_review else "", "key")
        shown.append(say(joined([waiting, *self._figures(result.ended)]), lead="  ", wrap=False))
        if result.message:
            shown.append(say((result.message, "warning"), lead="  "))
        return shown

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.Phase():
                self._phase = event
            case events.Reading() if event.number == event.together[0]:
                self._reading = event
            case events.Retry():
                self._retry = event
            case events.Decision():
                self._fates[wording.fate(event.change)] += 1
                self._unsaved += event.change.action != "drop"
            case events.Committed():
                self.commits.append(event.commit)
                self._unsaved = 0

    def _activity(self, now: float, width: int) -> Text:
        phase, retry = self._phase, self._retry
        if retry and (left := math.ceil(retry.time + retry.wait - now)) > 0:
            return line((f"↻ Waiting {left} s before the next try: {retry.cause}", "warning"))
        doing = _ACTIVITIES.get(phase.name, "Dreaming")
        if phase.name == "distill" and (reading := self._reading):
            others = reading.together[1] - reading.number
            doing = f"{narration.reading(reading)}: {reading.title}" + (f", and {others:,} more" if others else "")
        share = gauge(phase.done / phase.total, _GAUGE, "accent") if phase.total else line()
        return spread(line(("● ", "key"), (doing, "bold")), share, width)

    def _figures(self, now: float) -> list[LinePart]:
        result = self.result
        seconds = int(max(0, now - result.started)) if result.started else 0
        elapsed = f"{seconds // 60}:{seconds % 60:02}"
        figures: list[LinePart] = [f"took {elapsed}" if result.status else elapsed]
        if result.calls:
            figures += [
                money(result.cost),
                f"{brief(result.input_tokens)} tokens in, {brief(result.output_tokens)} out",
            ]
        # At the end the summary has counted all that was saved.
        for fate, (_, style) in cards.LOOKS.items():
            if self._fates[fate] and (fate == "dropped" or not result.status):
                figures.append((f"{self._fates[fate]} {'proposed' if fate == 'needs review' else fate}", style))
        return figures

    def _story(self, event: events.Event) -> list[TextBlock]:
        match event:
            case events.Reading() if self.result.model != OFFLINE:
                return [say(text, wrap=False) for text in narration.reading_lines(event)]
            case events.Note():
                text = " ".join(filter(None, [self._narrator.note(event), _WHERE_TO_SEE.get(event.see)]))
                return blocks.plain(text, "warning" if event.warning else "muted")
            case events.Thought():
                return self._thought(event)
            case events.Dive():
                return [say((narration.dive(event), "info"), lead=("↓ ", "info"))]
            case events.Retry():
                return [say((narration.retry(event), "warning"), lead=("↻ ", "warning"))]
            case events.Decision():
                return cards.card(event, self._fates.total())
            case events.Committed():
                return [say((f"Saved as commit {event.commit[:8]}.", "muted"))]
            case events.Finished() if event.status in _BREAKS:
                return self._break(event)
        return []

    def _thought(self, event: events.Thought) -> list[TextBlock]:
        told = []
        if self._call not in (0, event.call):  # Calls run side by side, so a gap marks each change of voice.
            told.append(say("", lead=("┊", "border")))
        self._call = event.call
        if event.reasoning:
            return told + blocks.markdown(event.text, lead=("┊ ", "muted"), style="muted")
        return [*told, say(event.text, lead=("› ", "accent"))]

    def _break(self, event: events.Finished) -> list[TextBlock]:
        """With the whole cause, for which the top of the page may be too small."""
        lost = f"Not saved: the last {count(self._unsaved, 'finding')} above." if self._unsaved else ""
        _, style = _BREAKS[event.status]
        told = "\n".join(filter(None, [event.message, lost, _AFTER_A_BREAK]))
        return blocks.plain(told, "", lead=("┃ ", style))


def _is_withdrawal(event: events.Event) -> bool:
    return isinstance(event, events.Decision) and event.change.reason == because("withdrawn")
