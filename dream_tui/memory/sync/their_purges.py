"""A teammate's purge is done here only if the user agrees."""

from collections.abc import Mapping
from dataclasses import dataclass

from dream_tui import clock
from dream_tui.memory.entry import Tombstone
from dream_tui.memory.git import history
from dream_tui.memory.purge import purges
from dream_tui.memory.snapshot import TOMBSTONES, Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync.people import People
from dream_tui.text import headline, short_hash

_ANSWERED = "answered"
"""Stands where an entry's id would, in the tombstone that keeps an answer."""


@dataclass(frozen=True)
class PurgeQuestion:
    id: str
    author: str
    entry: str
    """Its id, or "secrets"."""
    text: str
    """What this machine holds of it, masked."""


class TheirPurges:
    """The purges in the shared memory that this machine has not done."""

    def __init__(self, memory: Memory, shared: Snapshot, people: People) -> None:
        self.memory, self.shared, self.people = memory, shared, people
        undone = purges.purges(shared) - purges.purges(memory.snapshots.head())
        self.teammates = {mark: author for mark in undone if (author := self._teammate_behind(mark))}
        self.authors = {mark: author for mark, author in self.teammates.items() if people.needs_review(author)}
        """Of the purges that need an answer."""

    def record(self, answers: Mapping[str, bool]) -> None:
        """As tombstones, which reach the user's other machines, and mean nothing to anyone else."""
        with self.memory.changing() as draft:
            for mark in self.authors:
                if mark.name in answers:
                    draft.bury(Tombstone(_ANSWERED, clock.now(), keys=(self._key(mark, answers[mark.name]),)))
            draft.subject = "Answer a teammate's purge"

    def left_undone(self) -> set[Tombstone]:
        return {mark for mark in self.authors if not self._has_answer(mark, True)}

    def unanswered(self) -> list[Tombstone]:
        return sorted((mark for mark in self.left_undone() if not self._has_answer(mark, False)), key=lambda m: m.name)

    def question(self, mark: Tombstone) -> PurgeQuestion | None:
        """None if this machine has nothing that the purge would take."""
        redaction = purges.traced(self.memory, mark, self.shared)
        if not (redaction.texts or redaction.values):
            return None
        text = "text that looks like a secret"
        if redaction.texts:
            entry = self.memory.snapshots.latest.entries.get(mark.entry)
            text = headline(
                purges.secret_mask(self.memory.settings)(entry.text if entry else min(redaction.texts)), 200
            )
        return PurgeQuestion(mark.name, self.authors[mark], mark.entry, text)

    def _teammate_behind(self, mark: Tombstone) -> str:
        """One who is not trusted, if there is one."""
        assert self.shared.commit
        found = history.authors_of(self.memory.repo, self.shared.commit, f"{TOMBSTONES}{mark.name}.toml")
        others = [each for each in found if not self.people.is_me(each)]
        return max(others, key=self.people.needs_review, default="")

    def _key(self, mark: Tombstone, agreed: bool) -> str:
        return short_hash(self.people.me, mark.name, agreed)

    def _has_answer(self, mark: Tombstone, agreed: bool) -> bool:
        name = Tombstone(_ANSWERED, "", keys=(self._key(mark, agreed),)).name
        return name in self.shared.tombstones or name in self.memory.snapshots.latest.tombstones
