"""An entry, its evidence, and the tombstone that it leaves. `record` stores an entry."""

import os
from collections.abc import Callable
from typing import Any, Literal, get_args

import msgspec

from dream_tui import clock
from dream_tui.memory.change import ProposedAction, Reason, ReasonCode
from dream_tui.text import short_hash

Kind = Literal["preference", "convention", "decision", "pitfall", "procedure", "fact"]
Status = Literal["pending", "active", "disputed", "stale", "retired", "rejected"]
Origin = Literal["learned", "added", "hand", "agent", "tidy"]
"""A dream, a person through dream, whoever wrote the Markdown, an agent's proposal, or a proposal about other text."""
About = Literal["", "project", "person"]
"""What a model took a lesson to be about. Empty where none was asked."""

KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)
AWAITING_REVIEW: tuple[Status, ...] = ("pending", "disputed", "stale")
INDEX = "MEMORY.md"
INDEX_TOPIC = "MEMORY"
FACT_LIFE = 30 * clock.DAY


class Evidence(msgspec.Struct, frozen=True, omit_defaults=True):
    session: str
    turn: str
    quote: str
    span: tuple[int, int] = (0, 0)
    time: str = ""
    speaker: str = "user"
    agent: str = ""
    again: bool = False
    """It was said after the entry was saved."""
    indexed: bool = False
    """The index carried the entry when it was said again."""
    author: str = ""
    """The teammate from whose session it comes."""

    def overlaps(self, turn: str, span: tuple[int, int]) -> bool:
        return self.turn == turn and self.span[0] < span[1] and span[0] < self.span[1]


class Proposal(msgspec.Struct, frozen=True, omit_defaults=True):
    """What accepting a pending entry does."""

    action: ProposedAction = "add"
    targets: dict[str, str] = {}
    """The text that each affected entry had when this was proposed, by id. Index lines and files go by a hash."""
    wording: str = ""
    """The new text, where a tidying step revises its first target or an index line."""
    topic: str = ""
    """Where lines are moved to."""
    file: str = ""
    """The file that is listed, or that takes the details of a shortened line."""
    keeps: str = ""
    """The id of the target that stays, where a tidying step retires, supersedes or revises the others."""
    key: str = ""
    """Names a tidying step, so that one that was refused is not proposed again."""
    after: tuple[str, ...] = ()
    """Where a teammate's lines go in `file`: see `Hunk`."""

    @property
    def changes(self) -> list[str]:
        """The targets that do not stay as they are."""
        return [key for key in self.targets if key != self.keeps]

    def masked(self, mask: Callable[[str], str]) -> "Proposal":
        targets = {key: mask(text) for key, text in self.targets.items()}
        return msgspec.structs.replace(self, targets=targets, wording=mask(self.wording))


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    kind: Kind = "convention"
    topic: str = "general"
    status: Status = "active"
    origin: Origin = "learned"
    pinned: bool = False
    reworded: bool = False
    """Its text was changed by hand after a dream learned it."""
    condition: str = ""
    exceptions: str = ""
    """Like `condition`, this also stands in `text`, which is all that agents read."""
    created: str = ""
    activated: str = ""
    """When it was accepted, if it first waited for review."""
    confirmed: str = ""
    expires: str = ""
    evidence: tuple[Evidence, ...] = ()
    reason: Reason | None = None
    """Why it has its status."""
    proposal: Proposal | None = None
    replaced_by: str = ""
    disputes: tuple[str, ...] = ()
    flag: Reason | None = None
    useful: int = 0
    not_applicable: int = 0
    about: About = ""
    meant_for: str = ""
    """Its own topic, while that is too small for a file."""
    author: str = ""
    """The email address of the teammate who wrote it. Empty for the user's own."""

    def but(self, **changes: Any) -> "Entry":
        return msgspec.structs.replace(self, **changes)

    def has_reason(self, code: ReasonCode) -> bool:
        return self.reason is not None and self.reason.code == code

    @property
    def is_tidy_step(self) -> bool:
        """It is no lesson, and only keeps a `TidyStep` in the review queue."""
        return self.origin == "tidy"

    @property
    def is_offer(self) -> bool:
        """It is a teammate's, and the user has not accepted it."""
        return bool(self.author) and self.status in ("pending", "rejected")

    @property
    def awaits_review(self) -> bool:
        """An entry that the user has agreed to pause needs no second decision."""
        return self.status in AWAITING_REVIEW and not self.has_reason("pause_accepted")

    @property
    def sides(self) -> list[str]:
        """The ids of the entries in the contradiction that this tidying step would settle."""
        is_contradiction = self.reason is not None and self.reason.code in _CONTRADICTIONS
        is_open = self.is_tidy_step and self.status == "pending"
        return list(self.proposal.targets) if self.proposal and is_contradiction and is_open else []

    @property
    def is_live(self) -> bool:
        """It is a lesson that is in use, or may come into use."""
        return not self.is_tidy_step and self.status not in ("retired", "rejected")

    @property
    def is_guess(self) -> bool:
        """Rules proposed it, and neither a model nor a person has looked at it."""
        return self.status == "pending" and self.reason is not None and self.reason.code in _GUESSED

    @property
    def sessions(self) -> int:
        """In how many it came up. A pattern's entry cites only a few of them."""
        counted = self.reason.details.get("sessions", "") if self.reason else ""
        return int(counted) if counted.isdecimal() else len({each.session for each in self.evidence})

    @property
    def protected(self) -> bool:
        """A person's own text, which changes only when a proposal is accepted."""
        return self.pinned or self.reworded or self.origin in ("hand", "added")

    @property
    def is_rule(self) -> bool:
        """Dream's section of the index may carry a copy of it."""
        chosen = self.origin != "hand" or self.pinned or bool(self.evidence)
        return chosen and self.status == "active" and self.topic != INDEX_TOPIC

    @property
    def said_again(self) -> list[Evidence]:
        return [evidence for evidence in self.evidence if evidence.again]

    @property
    def last_said(self) -> float:
        """When its newest evidence was said, or else when it was written. Zero if nobody knows."""
        return max((clock.seconds(each.time) for each in self.evidence), default=clock.seconds(self.created))

    @property
    def expiry(self) -> float | None:
        if self.pinned or self.origin == "hand":
            return None
        if self.expires:
            return clock.seconds(self.expires)
        since = clock.seconds(self.confirmed or self.created)
        return since + FACT_LIFE if self.kind == "fact" and self.origin != "added" and since else None

    @property
    def rank(self) -> tuple[object, ...]:
        """Sorts the most valuable first. The clock has no part in it, so an untouched index stays as it is."""
        weight = _WEIGHTS[self.kind] + min(len(self.evidence), 6) + 2 * (self.useful - self.not_applicable)
        return (not self.pinned, -len(self.said_again), -weight, self.created, self.id)


_CONTRADICTIONS: tuple[ReasonCode, ...] = ("contradicted", "model_contradiction")
_GUESSED: tuple[ReasonCode, ...] = ("by_rules", "repeated", "repeated_failure", "repeated_steps")
_WEIGHTS = {"preference": 4, "convention": 4, "pitfall": 3, "decision": 3, "procedure": 2, "fact": 0}


class Tombstone(msgspec.Struct, frozen=True, omit_defaults=True):
    """What must not be learned again. It holds hashes, and no text."""

    entry: str
    time: str
    spans: tuple[tuple[str, int, int], ...] = ()
    """Each quote's turn, start and end."""
    fingerprint: str = ""
    terms: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """Tidying steps that were refused or reverted."""
    purged: bool = False
    """The entry was also taken out of the history, which other machines have to do as well."""

    @property
    def name(self) -> str:
        return f"{self.entry}-{short_hash(self.spans, self.fingerprint, self.keys, length=8)}"


def new_id() -> str:
    return os.urandom(5).hex()
