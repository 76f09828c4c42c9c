"""Per-task recall over the prepared passages, for the prompt hook and for `dream recall` alike."""

import time
from collections.abc import Iterable, Iterator

from dream_tui.delivery.hooks import context, messages
from dream_tui.delivery.hooks.briefing import ALREADY_THERE, EXPIRED
from dream_tui.memory import recall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def matches(
    prompt: str, prepared: "dict[str, Any]", known: set[int], most: int = recall.MOST_ENTRIES
) -> Iterator[recall.Match]:
    """Every passage that shares a word with the prompt, best first. The room grows with `most`."""
    now = time.time()
    known = set(known)

    def objection(position: int) -> str:
        if 0 < prepared["expiries"][position] < now:
            return EXPIRED
        return ALREADY_THERE if context.has(known, *_passage(prepared, position)) else ""

    def size(position: int) -> int:
        return messages.units(messages.under_headings([_passage(prepared, position)]))

    room = recall.MOST_CHARACTERS * max(most, recall.MOST_ENTRIES) // recall.MOST_ENTRIES
    room -= len(messages.TASK_OPENING + messages.CLOSING)
    for match in recall.choose(recall.rank(prompt, prepared["index"]), size, objection, most, room):
        if not match.held:
            known.add(context.given_mark(*_passage(prepared, match.position)))  # It may stand in two files.
        yield match


def chosen(found: Iterable[recall.Match], prepared: "dict[str, Any]") -> list[messages.Passage]:
    """What the prompt hook gives, of the matches."""
    passages = []
    for match in found:
        if not match.held:
            passages.append(_passage(prepared, match.position))
        if len(passages) == recall.MOST_ENTRIES or match.held in (recall.TOO_LITTLE, recall.FAR_BEHIND):
            break
    return passages


def _passage(prepared: "dict[str, Any]", position: int) -> messages.Passage:
    return prepared["headings"][position], prepared["texts"][position]
