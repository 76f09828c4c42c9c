"""Put a tidying step together."""

from collections.abc import Iterable

from dream_tui.memory.change import ProposedAction, Reason
from dream_tui.memory.entry import Entry, Evidence, Proposal
from dream_tui.memory.terms import plain
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.text import headline, short_hash

MOST_WAITING = 10
"""Of the rules' steps, and of a model's. It is also the most that one dream adds to the queue."""


def step(
    action: ProposedAction,
    about: Iterable[Entry | str],
    summary: str,
    reason: Reason,
    *,
    wording: str = "",
    topic: str = "",
    file: str = "",
    keeps: str = "",
    key: str = "",
    evidence: tuple[Evidence, ...] = (),
) -> TidyStep:
    """`about` holds entries and link lines. The key goes by their words, so it outlives ids and moves."""
    about = list(about)
    entries = [each for each in about if isinstance(each, Entry)]
    targets = {each.id: each.text for each in entries}
    targets |= {short_hash(each): each for each in about if isinstance(each, str)}
    key = key or short_hash(action, sorted(map(plain, targets.values())), wording + topic + file)
    proposal = Proposal(action, targets, wording, topic, file, keeps, key)
    if entries:
        return TidyStep(summary, proposal, reason, entries[0].kind, entries[0].topic, evidence)
    return TidyStep(summary, proposal, reason, evidence=evidence)


def quoted(text: str) -> str:
    return f"“{headline(text, 160)}”"


def waiting(entries: Iterable[Entry], *, by_model: bool) -> list[Entry]:
    steps = (entry for entry in entries if entry.is_tidy_step and entry.status == "pending")
    return [entry for entry in steps if is_a_models(entry.reason) == by_model]


def is_a_models(reason: Reason | None) -> bool:
    return reason is not None and reason.code.startswith("model_")
