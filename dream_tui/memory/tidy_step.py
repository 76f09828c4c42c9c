"""A tidying step: a change to text that is already in the memory."""

from dataclasses import dataclass

from dream_tui import clock
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import INDEX_TOPIC, Entry, Evidence, Kind, Proposal
from dream_tui.text import short_hash


@dataclass(frozen=True)
class TidyStep:
    summary: str
    proposal: Proposal
    reason: Reason | None
    kind: Kind = "convention"
    topic: str = INDEX_TOPIC
    """With `kind`, where the review queue lists it."""
    evidence: tuple[Evidence, ...] = ()
    """What the user said in sessions that speaks for the step."""
    author: str = ""
    """The teammate whose change it is, if it does not come from tidying."""

    @classmethod
    def kept_in(cls, entry: Entry) -> "TidyStep | None":
        if not entry.is_tidy_step:
            return None
        proposal = entry.proposal or Proposal()
        return cls(entry.text, proposal, entry.reason, entry.kind, entry.topic, entry.evidence, entry.author)

    def for_review(self) -> Entry:
        """A step that waits is stored as a pending entry. Two machines that find it give it the same id."""
        return Entry(
            short_hash(self.proposal.key, sorted(self.proposal.targets), length=10),
            self.summary,
            self.kind,
            self.topic,
            status="pending",
            origin="tidy",
            created=clock.now(),
            evidence=self.evidence,
            reason=self.reason,
            proposal=self.proposal,
            author=self.author,
        )
