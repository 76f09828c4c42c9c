"""What a sync came to."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dream_tui.memory.sync.their_purges import PurgeQuestion


@dataclass
class SyncResult:
    received: int = 0
    sent: int = 0
    disputed: int = 0
    forced: bool = False
    commit: str | None = None
    pending: int = 0
    """Teammates' changes that have entered the review queue."""
    purges: list[PurgeQuestion] = field(default_factory=list)
    """Teammates' purges that wait for an answer."""


class Push(NamedTuple):
    commit: str
    onto: str | None
    """The remote's tip as it is without what was purged."""
