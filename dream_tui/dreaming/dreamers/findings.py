"""What a dreamer hands to the code that checks and applies it. The offline dreamer and models share these shapes."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from dream_tui.memory.change import Relation
from dream_tui.memory.entry import About, Entry, Evidence, Kind
from dream_tui.sessions.digest import Excerpt


@dataclass(frozen=True)
class Verdict:
    """How a finding stands to what is already in memory."""

    relation: Relation = "add"
    targets: tuple[Entry, ...] = ()
    text: str = ""
    """For `revise`: the entry's new text, where that is not the finding's own."""
    retracts: bool = False
    """For `supersede`: nothing takes the entry's place."""


class Question(NamedTuple):
    entry: Entry
    options: list[Entry]
    """What it may repeat or contradict."""


class Citation(NamedTuple):
    excerpt: Excerpt
    quote: str


@dataclass(frozen=True)
class Finding:
    excerpt: Excerpt
    quote: str
    """Empty where it rests on `sightings` alone."""
    kind: Kind
    topic: str
    statement: str
    condition: str = ""
    exceptions: str = ""
    by_rules: bool = False
    """No model stands behind it."""
    merit: float = 1.0
    """For ranking what the rules find: how much its words look like a lesson. About 1 for a plain rule."""
    only_as_reversal: bool = False
    """Nothing in its wording says that it lasts, so it counts only if it overturns an entry."""
    also: tuple[Citation, ...] = ()
    notes: tuple[Entry, ...] = ()
    """What was seen once, and has now come up again."""
    sightings: tuple[Evidence, ...] = ()
    """Of the patterns that it words."""
    background: str = ""
    """Those patterns as they were shown."""
    about: About = ""
    until: date | None = None
    verdict: Verdict | None = None
    """As the model saw it while it read."""
    tentative: bool = False
    """Seen once, and perhaps a habit."""
    is_doubted: bool = False
    """The rules found it, and a small model labels it as nothing that lasts."""
