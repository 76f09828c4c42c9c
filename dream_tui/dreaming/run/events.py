"""A run's file: one JSON event a line, appended by the dream and followed by any number of watchers."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from dream_tui import clock, storage
from dream_tui.dreaming.run.tally import Tally
from dream_tui.memory import released, wording
from dream_tui.memory.change import Change
from dream_tui.memory.entry import Entry

FORMAT = 1
PHASES = ("orient", "read", "distill", "write", "index")
Outcome = Literal["changed", "unchanged", "failed", "cancelled"]


class _Event(msgspec.Struct, tag_field="event", tag=str.lower, kw_only=True):
    time: float = msgspec.field(default_factory=clock.stamp)


class Started(_Event):
    run: str
    workspace: str
    model: str
    review: str
    pid: int
    automatic: bool = False
    format: int = FORMAT


class Phase(_Event):
    name: str
    done: int = 0
    total: int = 0


class Reading(_Event):
    """The dream has come to this session."""

    session: str
    title: str
    agent: str
    started: float
    number: int
    total: int
    together: tuple[int, int]
    """The first and the last number of the sessions that are read at once."""


class Note(_Event):
    text: str
    warning: bool = False
    resumes: float = 0
    """In a note on a usage limit: when it resets."""
    session: str = ""
    """The id of the session that the text names."""
    see: str = ""
    """The command that shows what the text speaks of."""


class Thought(_Event):
    """Whole lines of a model's reasoning, or of its answer made readable, as they stream."""

    text: str
    call: int = 0
    reasoning: bool = False


class Dive(_Event):
    request: str


class Retry(_Event):
    cause: str
    attempt: int
    wait: float


class Decision(_Event):
    """A change, with the words that it comes from."""

    change: Change
    quote: str = ""
    session: str = ""
    turn: str = ""
    waits: bool = False
    """Its entry awaits review."""
    would: str = ""
    """The action by which accepting it changes other entries."""
    targets: list[str] = []
    """The texts of those entries."""

    def about(self, entry: Entry | None) -> "Decision":
        """With what the entry is now."""
        if not (entry and entry.awaits_review):
            return self
        if not entry.proposal or entry.is_tidy_step:
            return msgspec.structs.replace(self, waits=True)
        targets = list(entry.proposal.targets.values())
        return msgspec.structs.replace(self, waits=True, would=entry.proposal.action, targets=targets)


class _DecisionLine(_Event, tag="decision"):
    """A decision as it is written: in words, for scripts and for the first release, and then typed."""

    outcome: str
    text: str
    why: str
    entry: str = ""
    quote: str = ""
    session: str = ""
    turn: str = ""
    change: dict[str, Any] = {}
    waits: bool = False
    would: str = ""
    targets: list[str] = []


class Diff(_Event):
    """What the last decision adds to the Markdown and takes from it."""

    file: str
    added: list[str]
    removed: list[str]


class Usage(_Event):
    """Totals so far. `cost` is None for a model with no known price."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


class Committed(_Event):
    commit: str
    subject: str


class Finished(_Event):
    status: Outcome
    message: str = ""
    commit: str | None = None
    pending: int = 0
    tally: Tally | None = None
    """None in the first release's files, and where the process died."""


_WrittenAsItIs = Started | Phase | Reading | Note | Thought | Dive | Retry | Diff | Usage | Committed | Finished
Event = _WrittenAsItIs | Decision
_decode = msgspec.json.Decoder(_WrittenAsItIs | _DecisionLine).decode


def as_json(event: Event) -> msgspec.Struct:
    """The shape that the run's file and `--json` have."""
    if not isinstance(event, Decision):
        return event
    change = event.change
    return _DecisionLine(
        time=event.time,
        outcome=wording.outcome(change),
        text=change.text,
        why=wording.explanation(change),
        entry=change.entry,
        quote=event.quote,
        session=event.session,
        turn=event.turn,
        change=msgspec.to_builtins(change),
        waits=event.waits,
        would=event.would,
        targets=event.targets,
    )


def encode(event: Event) -> bytes:
    return msgspec.json.encode(as_json(event)) + b"\n"


def read(path: Path, offset: int = 0) -> tuple[list[Event], int]:
    """The whole lines from `offset` on, and the offset to go on from."""
    with path.open("rb") as file:
        file.seek(offset)
        whole, newline, _ = file.read().rpartition(b"\n")
    return decode(path, whole), offset + len(whole) + len(newline)


def decode(path: Path, lines: bytes) -> list[Event]:
    events: list[Event] = []
    for line in lines.splitlines():
        try:
            event = _decode(line)
        except ValueError:
            continue  # Torn by a full disk, or of a kind that a later version added.
        if isinstance(event, Started):
            storage.check_format(path, event.format, FORMAT)
        events.append(_decision(event) if isinstance(event, _DecisionLine) else event)
    return events


def _decision(line: _DecisionLine) -> Decision:
    typed = released.known_changes([line.change])
    change = typed[0] if typed else released.change_in_event(line.outcome, line.entry, line.text, line.why)
    return Decision(change, line.quote, line.session, line.turn, line.waits, line.would, line.targets, time=line.time)
