"""A run's events in words, for the command line and the app alike."""

from dream_tui.dreaming.run import events
from dream_tui.memory import wording
from dream_tui.models.prices import money
from dream_tui.settings import OFFLINE
from dream_tui.text import count, printable

_ENDINGS = {"changed": "Memory changed", "unchanged": "Nothing changed", "failed": "Failed", "cancelled": "Stopped"}


def model_label(model: str) -> str:
    return f"{OFFLINE} (rule-based)" if model == OFFLINE else model


def usage(calls: int, input_tokens: int, output_tokens: int, cost: float | None) -> str:
    return f"{count(calls, 'call')}, {input_tokens:,} tokens in, {output_tokens:,} out, {money(cost)}"


def describe(event: events.Event) -> str:
    return printable(_words(event))


def _words(event: events.Event) -> str:
    match event:
        case events.Started():
            return f"Dream {event.run} in {event.workspace}, with {model_label(event.model)}, review {event.review}"
        case events.Phase():
            return f"== {event.name.capitalize()}" + (f" {event.done}/{event.total}" if event.total else "")
        case events.Note():
            return f"   Warning: {event.text}" if event.warning else f"   {event.text}"
        case events.Thought():
            return f"   {'~' if event.reasoning else '>'} {' '.join(event.text.split())}"
        case events.Dive():
            return f"   Diving: {event.request}"
        case events.Retry():
            return f"   Try {event.attempt} failed ({event.cause}). Again in {event.wait:.0f} s."
        case events.Decision():
            outcome, why = wording.outcome(event.change), wording.why(event.change)
            return f"   {outcome.capitalize()}: {' '.join(event.change.text.split())} ({why.rstrip('.')})"
        case events.Diff():
            lines = [f"- {line}" for line in event.removed] + [f"+ {line}" for line in event.added]
            return f"     {event.file}: " + " ".join("  ".join(lines).split())
        case events.Usage():
            return f"   So far: {usage(event.calls, event.input_tokens, event.output_tokens, event.cost)}"
        case events.Committed():
            return f"   Committed {event.commit[:8]}: {event.subject}"
        case events.Finished():
            waiting = f"Awaiting review: {event.pending}." if event.pending else ""
            return " ".join(filter(None, [f"{_ENDINGS[event.status]}.", event.message, waiting]))
