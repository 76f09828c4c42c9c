"""Whose changes count as the user's own, and whose need no review."""

from typing import NamedTuple

from dream_tui.memory.git import identity
from dream_tui.memory.store import Memory


class People(NamedTuple):
    me: str
    """Empty on a machine where git has no email address."""
    trusted: frozenset[str]

    @classmethod
    def of(cls, memory: Memory) -> "People":
        listed = (address for each in memory.settings.trusted_authors for address in each.replace(",", " ").split())
        return cls(memory.repo.own_email, frozenset(map(identity.normal, listed)))

    def is_me(self, email: str) -> bool:
        return email in ("", self.me)

    def needs_review(self, email: str) -> bool:
        return not self.is_me(email) and email not in self.trusted
