"""A pattern of any kind, as the rest of dream sees it."""

from typing import Literal, NamedTuple

from dream_tui.memory.entry import Kind

PatternKind = Literal["demand", "trap", "routine"]
Key = tuple[PatternKind, int]
"""Holds until more sessions are counted. To find a pattern later, go by one of its sightings."""

_ENTRY_KINDS: dict[PatternKind, tuple[Kind, str]] = {
    "demand": ("convention", "conventions"),
    "trap": ("pitfall", "pitfalls"),
    "routine": ("procedure", "procedures"),
}


class Sighting(NamedTuple):
    session: str
    turn: str
    time: float
    span: tuple[int, int]
    quote: str


class Pattern(NamedTuple):
    kind: PatternKind
    number: int
    text: str
    """As its entry would read."""
    score: float
    """What it costs to leave it unlearned: more for many sessions, for corrections, and for what looks lasting."""
    sessions: int
    times: int
    first: float
    last: float
    cited: list[Sighting]
    """A few, from different sessions."""
    worth_proposing: bool = True
    call: str = ""
    """For a trap, like `error` and `fix`: the command that fails."""
    error: str = ""
    fix: str = ""

    @property
    def key(self) -> Key:
        return self.kind, self.number

    @property
    def entry_kind(self) -> Kind:
        return _ENTRY_KINDS[self.kind][0]

    @property
    def topic(self) -> str:
        return _ENTRY_KINDS[self.kind][1]
