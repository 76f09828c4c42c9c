"""A change: what happened, to which entry, by whom and why. `wording` turns it into sentences."""

from collections.abc import Callable
from typing import Literal

import msgspec

Relation = Literal["add", "reinforce", "revise", "supersede", "dispute"]
"""What a dreamer can ask for, given how a finding stands to the memory."""
ProposedAction = Literal[
    "add", "revise", "supersede", "dispute", "pause", "retire", "move", "shorten", "unlink", "list"
]
"""What can wait for review."""
Action = Literal[
    Relation,
    ProposedAction,
    "propose",
    "accept",
    "reject",
    "restore",
    "remove",
    "pin",
    "unpin",
    "flag",
    "rate",
    "update",
    "drop",
]
"""All that can happen to an entry. `drop` is for a finding that is turned away."""
Author = Literal["dream", "you", "agent", "outside", "sync", "git"]
"""`outside` is whoever edited the Markdown, and `git` is a person who committed without dream."""

ReasonCode = Literal[
    # A finding was dropped.
    "no_such_turn",
    "no_quote",
    "quote_not_found",
    "bad_length",
    "secret",
    "only_pasted",
    "only_tool_output",
    "only_pasted_or_tool_output",
    "words_known",
    "words_undone",
    "lesson_undone",
    "in_memory",
    "already_proposed",
    "in_instructions",
    "in_personal",
    "already_superseded",
    "later_stands",
    # A finding was taken.
    "new",
    "revises",
    "supersedes",
    "conflicts",
    "said_again",
    "another_quote",
    # An entry waits for review.
    "by_rules",
    "repeated",
    "repeated_failure",
    "repeated_steps",
    "scripted_run",
    "daily_log",
    "few_own_words",
    "unfounded",
    "opposite",
    "pasted_words",
    "not_taken_back",
    "unrelated_entry",
    "assistant_words",
    "command_output",
    "review_all",
    "protected_text",
    "removes_too_much",
    "said_after_undo",
    "target_changed",
    "conflicts_with_pending",
    "agent_proposed",
    "written_back",
    "displaced_edit",
    "left_out",
    "reopened",
    "successor_reverted",
    "undone_elsewhere",
    "teammate_added",
    "teammate_reworded",
    "teammate_replaced",
    "teammate_removed",
    "teammate_edited_file",
    # An entry is disputed, or out of use.
    "unclear_conflict",
    "both_changed",
    "both_replaced",
    "vanished",
    "superseded",
    "retracted",
    "withdrawn",
    "rejected",
    "other_side_preferred",
    "sides_merged",
    "sides_dropped",
    "pause_accepted",
    # Tidying found something.
    "expired",
    "unconfirmed",
    "relative_date",
    "unknown_day",
    "missing_file",
    "duplicate",
    "contradicted",
    "contradiction",
    "dead_link",
    "long_line",
    "index_full",
    "unlisted_topic",
    "may_contradict",
    "model_merge",
    "model_contradiction",
    "model_unclear",
    "model_stale",
    "model_index_line",
    # A tidying step waits for review.
    "step_review_all",
    "step_protected_text",
    "step_removes_too_much",
    "step_by_rules",
    "step_by_model",
    # A dream suggests making an entry personal.
    "about_person",
    "sounds_personal",
    "in_workspaces",
    # A whole commit.
    "emptied",
    # Words that no code stands for: a person's own, or another version's.
    "verbatim",
]
"""These are stored, so none may be renamed. Each has its sentence in `wording.SENTENCES`."""


class Reason(msgspec.Struct, frozen=True, omit_defaults=True):
    code: ReasonCode
    details: dict[str, str] = {}
    """What its sentence names. Any reason can also have a `note`, which a person added."""

    def masked(self, mask: Callable[[str], str]) -> "Reason":
        return Reason(self.code, {name: mask(value) for name, value in self.details.items()})


def because(code: ReasonCode, **details: object) -> Reason:
    return Reason(code, {name: str(value) for name, value in details.items()})


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Action
    entry: str
    """Its id. Empty where there is none, as for most dropped findings and for a link in the index."""
    text: str
    by: Author
    reason: Reason | None = None
    tidying: bool = False
    """It comes from tidying, and not from a finding."""
    hold: Reason | None = None
    """Why a tidying step waits for review. `reason` is what the step is for."""

    def masked(self, mask: Callable[[str], str]) -> "Change":
        return msgspec.structs.replace(
            self,
            text=mask(self.text),
            reason=self.reason.masked(mask) if self.reason else None,
            hold=self.hold.masked(mask) if self.hold else None,
        )
