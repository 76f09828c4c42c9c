"""Per-task recall over the prepared entries, for the prompt hook and for `dream recall` alike."""

import time
from collections.abc import Iterator, Sequence

from dream_tui.delivery.hooks import context, messages
from dream_tui.memory import recall


def matches(
    prompt: str,
    texts: Sequence[str],
    index: recall.TermTable,
    expiries: Sequence[float],
    known: set[int],
    most: int = recall.MOST_ENTRIES,
) -> Iterator[recall.Match]:
    """Every entry that shares a word with the prompt, best first. The room grows with `most`."""
    now = time.time()
    known = set(known)

    def objection(position: int) -> str:
        if 0 < expiries[position] < now:
            return "it has expired"
        if known and known.issuperset(context.marks(texts[position])):
            return "the session already has it"
        return ""

    def size(position: int) -> int:
        return messages.units(messages.bullet(texts[position]))

    room = recall.MOST_CHARACTERS * max(most, recall.MOST_ENTRIES) // recall.MOST_ENTRIES
    room -= len(messages.TASK_OPENING + messages.CLOSING)
    for match in recall.choose(recall.rank(prompt, index), size, objection, most, room):
        if not match.held:
            known |= context.marks(texts[match.position])  # The same text may stand in two files.
        yield match


def for_prompt(
    prompt: str, texts: Sequence[str], index: recall.TermTable, expiries: Sequence[float], known: set[int]
) -> list[str]:
    chosen = []
    for match in matches(prompt, texts, index, expiries, known):
        if not match.held:
            chosen.append(texts[match.position])
        if len(chosen) == recall.MOST_ENTRIES or match.held in (recall.TOO_LITTLE, recall.FAR_BEHIND):
            break
    return chosen
