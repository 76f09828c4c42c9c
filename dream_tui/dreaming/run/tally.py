"""What a dream did to memory, in numbers. Its summary is made from them."""

from collections import Counter
from collections.abc import Iterable

import msgspec

from dream_tui.memory.entry import Entry

Versions = tuple[Entry | None, Entry | None]
"""An entry before and after."""


class Tally(msgspec.Struct, frozen=True):
    sessions: int = 0
    """Those that were read."""
    added: int = 0
    reworded: int = 0
    removed: int = 0
    confirmed: int = 0
    """Entries in use that got another quote. Like the three above, it counts no proposal."""
    tidied: int = 0
    proposed: int = 0
    updated: int = 0
    """Proposals of earlier dreams that got another quote, count or wording."""
    withdrawn: int = 0

    @property
    def changed_memory(self) -> bool:
        """Whether agents are told anything other than before."""
        return bool(self.added or self.reworded or self.removed or self.tidied)


def tally_of(changed: Iterable[Versions], sessions: int, tidied: int) -> Tally:
    effects = Counter(filter(None, (_effect(old, new) for old, new in changed)))
    return Tally(sessions=sessions, tidied=tidied, **effects)


def _effect(old: Entry | None, new: Entry | None) -> str:
    """The field that counts it, if any."""
    if old and old.status == "active":
        return _effect_on_active(old, new)
    if new and new.status == "active":
        return "added"
    waited, waits = (bool(each and each.awaits_review) for each in (old, new))
    if waits:
        return "updated" if waited else "proposed"
    return "withdrawn" if waited else ""


def _effect_on_active(old: Entry, new: Entry | None) -> str:
    if not new or new.status != "active":
        return "removed"
    if new.text != old.text:
        return "reworded"
    return "confirmed" if new.evidence != old.evidence else ""
