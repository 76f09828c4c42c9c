"""What a dreamer hands to the code that checks and applies it. The offline dreamer and models share these shapes."""

from dataclasses import dataclass

from dream_tui.memory.change import Relation
from dream_tui.memory.entry import Entry, Kind
from dream_tui.sessions.digest import Excerpt

Rulings = dict[tuple[str, str], Relation]
"""How a model finds that two entries stand to each other, by the ids of the older and the newer."""


@dataclass(frozen=True)
class Finding:
    excerpt: Excerpt
    quote: str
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


@dataclass(frozen=True)
class Verdict:
    """How a finding stands to what is already in memory."""

    relation: Relation = "add"
    targets: tuple[Entry, ...] = ()
    text: str = ""
    """For `revise`: the entry's new text."""
