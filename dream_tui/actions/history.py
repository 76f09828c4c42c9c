"""Revert a commit, with what that means for the ledger and the AGENTS.md block."""

from dream_tui.delivery.bridge import bridge
from dream_tui.dreaming.ledger import Ledger
from dream_tui.memory import undo
from dream_tui.memory.store import Memory


def revert(memory: Memory, request: undo.Request) -> undo.Outcome:
    if bridge.made(memory, request.commit):
        return undo.Outcome(bridge.revert(memory, request.commit))
    outcome = undo.revert(memory, request)
    if request.retry:
        Ledger(memory.workspace).make_due("" if request.entry else request.commit.run, outcome.turns)
    memory.notify(bridge.out_of_date(memory))
    return outcome
