"""A run's events in words, for the command line and the app alike."""

from collections import Counter
from pathlib import Path

from dream_tui import clock
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.tally import Tally
from dream_tui.memory import wording
from dream_tui.models.prices import money
from dream_tui.settings import OFFLINE
from dream_tui.text import count, headline, one_line, printable

NO_MODEL_IN_JOURNAL = f"{OFFLINE} (rule-based)"
"""As journal pages store it."""
_BREAKS = {"failed": "The dream failed", "cancelled": "The dream was stopped"}
_LONGEST_QUOTE = 200
_MOST_NAMED = 4


def model_label(model: str) -> str:
    return "no model" if model in (OFFLINE, NO_MODEL_IN_JOURNAL) else model


def usage(calls: int, input_tokens: int, output_tokens: int, cost: float | None) -> str:
    return f"{count(calls, 'call')}, {input_tokens:,} tokens in, {output_tokens:,} out, {money(cost)}"


def model_and_cost(model: str, cost: str) -> list[str]:
    """Of a journal page."""
    return [model_label(model), "" if model == NO_MODEL_IN_JOURNAL else cost]


def summary(status: events.Outcome | None, tally: Tally) -> str:
    """The one sentence that says what a dream did."""
    deeds = _changes_to_memory(tally) + _changes_to_queue(tally)
    ending = "." if tally.changed_memory else "; memory is unchanged."
    read = [f"read {count(tally.sessions, 'session')}"] if tally.sessions else []
    if status in _BREAKS:
        after = f" after it {_listed(read + deeds)}" if read or deeds else ""
        return f"{_BREAKS[status]}{after}{ending}"
    if not deeds:
        deeds = ["found nothing new"] if read else ["read no new session"]
    return _listed(read + deeds).capitalize() + ending


def _changes_to_memory(tally: Tally) -> list[str]:
    clauses = {
        "added {} to memory": tally.added,
        "reworded {}": tally.reworded,
        "removed {} from memory": tally.removed,
    }
    deeds = [clause.format(count(number, "entry", "entries")) for clause, number in clauses.items() if number]
    if tally.tidied and not deeds:
        deeds.append("tidied the memory files")
    if tally.confirmed:
        deeds.append(f"saw {count(tally.confirmed, 'entry', 'entries')} come up again")
    return deeds


def _changes_to_queue(tally: Tally) -> list[str]:
    clauses = {
        f"queued {count(tally.proposed, 'proposal')} for review": tally.proposed,
        f"updated {count(tally.updated, 'earlier proposal')}": tally.updated,
        f"withdrew {count(tally.withdrawn, 'earlier proposal')}": tally.withdrawn,
    }
    return [clause for clause, number in clauses.items() if number]


def _listed(clauses: list[str]) -> str:
    *first, last = clauses
    return f"{', '.join(first)} and {last}" if first else last


def reading(event: events.Reading) -> str:
    first, last = event.together
    which = f"session {first:,}" if first == last else f"sessions {first:,} to {last:,}"
    return f"Reading {which} of {event.total:,}"


def reading_lines(event: events.Reading) -> list[str]:
    """Of the many sessions that one call may hold, the first few are named."""
    first, last = event.together
    session = f"{event.title or event.session} ({event.agent}, {clock.day(event.started)})"
    if first == last:
        return [f"{reading(event)}: {session}"]
    if event.number == first:
        return [f"{reading(event)}:", f"  {session}"]
    if event.number < first + _MOST_NAMED:
        return [f"  {session}"]
    return [f"  and {last - event.number + 1:,} more"] if event.number == first + _MOST_NAMED else []


def retry(event: events.Retry) -> str:
    return f"The model did not answer ({event.cause.rstrip('.')}). Trying again in {event.wait:.0f} s."


def dive(event: events.Dive) -> str:
    return f"The model asks to see more: {event.request}"


def outcome(event: events.Decision) -> str:
    """What became of a finding, as its card says it."""
    fate = wording.fate(event.change)
    return "proposal updated" if event.change.action == "reinforce" and event.waits else fate


def quote(event: events.Decision) -> str:
    return f"“{headline(event.quote, _LONGEST_QUOTE)}”" if event.quote else ""


def consequences(event: events.Decision) -> list[str]:
    """What accepting a proposal would do to other entries."""
    return [f"{wording.would(event.would)}: {one_line(text)}" for text in event.targets]


class Narrator:
    """Follows one run, for what a single event does not say."""

    def __init__(self) -> None:
        self.summary = ""
        """Empty until the run has ended."""
        self._titles: dict[str, str] = {}
        self._usage = events.Usage()
        self._saved: Counter[str] = Counter()
        self._unsaved: Counter[str] = Counter()

    def take(self, event: events.Event) -> None:
        match event:
            case events.Reading():
                self._titles[event.session] = event.title
            case events.Usage():
                self._usage = event
            case events.Decision():
                self._unsaved.update(_counted_as(event))
            case events.Diff():
                self._unsaved.update(added=len(event.added), removed=len(event.removed))
            case events.Committed():
                self._saved, self._unsaved = self._saved + self._unsaved, Counter()
            case events.Finished():
                self.summary = self._summary(event)

    def note(self, event: events.Note) -> str:
        """With the title of the session that it names."""
        title = self._titles.get(event.session)
        return event.text.replace(event.session, f"“{title}” ({event.session[:8]})") if title else event.text

    def tell(self, event: events.Event) -> list[str]:
        """Takes the event, and gives its lines for a terminal. Most of a dream's bookkeeping has none."""
        self.take(event)
        return [printable(line) for line in self._lines(event)]

    def _summary(self, event: events.Finished) -> str:
        if event.tally:
            return summary(event.status, event.tally)
        # The first release, and a process that died, have left only the events.
        if event.status in _BREAKS or self._saved:
            return summary(event.status, Tally(**self._saved))
        return f"{'Only added quotes' if event.commit else 'Found nothing new'}; memory is unchanged."

    def _lines(self, event: events.Event) -> list[str]:
        match event:
            case events.Started():
                return [f"Dreaming about {Path(event.workspace).name}, with {model_label(event.model)}."]
            case events.Reading():
                return reading_lines(event)
            case events.Note():
                pointer = f" See `dream {event.see}`." if event.see else ""
                return [("Warning: " if event.warning else "") + self.note(event) + pointer]
            case events.Thought():
                return [f"  {'Thinks' if event.reasoning else 'Answers'}: {one_line(event.text)}"]
            case events.Dive():
                return [f"  {dive(event)}"]
            case events.Retry():
                return [retry(event)]
            case events.Decision():
                return _card(event)
            case events.Committed():
                return [f"Saved as commit {event.commit[:8]}. `dream revert {event.commit[:8]}` undoes it."]
            case events.Finished():
                return self._ending(event)
        return []

    def _ending(self, event: events.Finished) -> list[str]:
        lines, used = ["", self.summary], self._usage
        if event.message:
            lines.append(event.message)
        if used.calls:
            lines.append(f"Used {usage(used.calls, used.input_tokens, used.output_tokens, used.cost)}.")
        if event.pending:
            lines.append(f"{event.pending:,} to review: run `dream review`.")
        return lines


def _card(event: events.Decision) -> list[str]:
    details = [*consequences(event), quote(event), wording.explanation(event.change)]
    return [
        f"{outcome(event).capitalize()}: {one_line(event.change.text)}",
        *(f"    {each}" for each in details if each),
    ]


def _counted_as(event: events.Decision) -> list[str]:
    """The first release did not say whether one more quote went to an entry or to a proposal, so neither counts."""
    counted = {"held": ["proposed"], "tidied": ["tidied"]}
    return counted.get(wording.outcome(event.change), [])
