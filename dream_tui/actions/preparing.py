"""Prepare a memory for the hooks, together with the personal entries that give way to it."""

from dream_tui.delivery import prepared
from dream_tui.memory import personal
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import headline


def prepare(memory: Memory) -> None:
    """Call it under the write lock."""
    prepared.prepare(memory, withheld(memory, memory.snapshots.head()))


def withheld(memory: Memory, snapshot: Snapshot) -> prepared.Withheld:
    own = personal.beside(memory)
    if not own.active:
        return []
    from dream_tui.dreaming.personal import precedence
    from dream_tui.masking import masker

    mask, found = masker(memory.settings), []
    for entry, winner, is_same in precedence.giving_way(own.active, snapshot.active):
        why = "the project's memory says the same"
        if not is_same:
            why = f"the project's entry {winner.id} says “{headline(mask(winner.text), 60)}”"
        found.append((prepared.personal_mark(own, entry.id, mask), why))
    return found
