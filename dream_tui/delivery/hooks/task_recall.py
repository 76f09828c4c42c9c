"""Per-task recall over the prepared passages, for the prompt hook and for `dream recall` alike."""

import time
from collections.abc import Callable, Iterable, Iterator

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
    withheld: dict[int, str] = dict(prepared.get("withheld", ()))

    def objection(position: int) -> str:
        if 0 < prepared["expiries"][position] < now:
            return EXPIRED
        passage = _passage(prepared, position)
        return ALREADY_THERE if context.has(known, *passage) else withheld.get(context.given_mark(*passage), "")

    def size(position: int) -> int:
        return messages.units(messages.under_headings([_passage(prepared, position)]))

    room = recall.MOST_CHARACTERS * max(most, recall.MOST_ENTRIES) // recall.MOST_ENTRIES
    room -= len(messages.TASK_OPENING + messages.CLOSING)
    for match in recall.choose(_ranked(prompt, prepared, objection), size, objection, most, room):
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


def _ranked(prompt: str, prepared: "dict[str, Any]", objection: Callable[[int], str]) -> Iterator[recall.Match]:
    """Scores from two memories cannot be compared, so they take turns, the project first. Held matches come last."""
    of_project = recall.rank(prompt, prepared["index"])
    if "personal" not in prepared:
        return of_project
    import heapq

    offset, table = prepared["personal"]
    of_person = (recall.Match(offset + m.position, m.score, m.shared, m.held) for m in recall.rank(prompt, table))
    turns = heapq.merge(_in_turns(of_project, objection), _in_turns(of_person, objection), key=lambda each: each[0])
    return (match for _, match in turns)


def _in_turns(
    found: Iterable[recall.Match], objection: Callable[[int], str]
) -> Iterator[tuple[tuple[bool, int], recall.Match]]:
    """A passage that will not be given uses up no turn."""
    turn = 0
    for match in found:
        is_given = not (match.held or objection(match.position))
        yield (bool(match.held), turn), match
        turn += is_given


def _passage(prepared: "dict[str, Any]", position: int) -> messages.Passage:
    return prepared["headings"][position], prepared["texts"][position]
