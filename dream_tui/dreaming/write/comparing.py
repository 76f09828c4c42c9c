"""Settle, with one call for a whole batch, what the reading left open.

Windows are read side by side, each with only a part of the memory. So a finding may still repeat or contradict an
entry that its window was not shown, a note, or a finding of another window.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Question, Verdict
from dream_tui.dreaming.write.checks import Candidate
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory import review
from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import plain, terms

Compare = Callable[[Sequence[Question]], dict[str, Verdict]]
"""Gives verdicts by the id of each question's entry."""
_NEAREST, _OPTIONS = 20, 4
_ALIKE = 0.25


class Read(NamedTuple):
    """The findings of one window, and the ids of the entries and notes that were shown with it."""

    candidates: list[Candidate]
    shown: frozenset[str]


class Settled(NamedTuple):
    candidates: list[Candidate]
    """Oldest first, each with its verdict."""
    new_notes: list[Entry]
    used_notes: list[str]
    """The ids of those that have come up again."""


def settle(reads: Sequence[Read], entries: Iterable[Entry], notes: Sequence[Entry], compare: Compare) -> Settled:
    placed = [(candidate, _known_to(candidate, read)) for read in reads for candidate in read.candidates]
    placed.sort(key=lambda pair: pair[0].entry.last_said)
    questions = _questions(placed, Neighbours([*entries, *notes]))
    unclear = [each for each in questions.values() if not _twin(each)]
    answers = compare(unclear) if unclear else {}
    waiting = {note.id: note for note in notes}
    kept: list[Candidate] = []
    for candidate, _ in placed:
        question = questions.get(candidate.entry.id)
        verdict = _verdict(candidate, question, answers) if question else candidate.verdict or Verdict()
        settled = _with_notes(replace(candidate, verdict=verdict), waiting)
        if settled.tentative and settled.entry.sessions < 2 and settled.relation != "reinforce":
            waiting[settled.entry.id] = settled.entry.but(reason=settled.doubt)
        else:
            kept.append(settled)
    old = {note.id for note in notes}
    return Settled(kept, [note for key, note in waiting.items() if key not in old], list(old - waiting.keys()))


def _known_to(candidate: Candidate, read: Read) -> frozenset[str]:
    """What the model had in sight when it gave its verdict."""
    if candidate.verdict is None:
        return frozenset()
    return read.shown.union(each.entry.id for each in read.candidates)


def _questions(placed: list[tuple[Candidate, frozenset[str]]], neighbours: Neighbours) -> dict[str, Question]:
    questions = {}
    changers: list[Candidate] = []
    for candidate, known in placed:
        entry = candidate.entry
        if candidate.relation == "add":
            options = _alike(entry, neighbours, known)
        else:
            options = [each.entry for each in changers if each.targets == candidate.targets]
            options = [each for each in options if each.id not in known and not candidate.retracts]
        if options:
            questions[entry.id] = Question(entry, options)
        if candidate.relation != "reinforce" and not candidate.retracts:
            neighbours.add(entry)
            changers.append(candidate)
    return questions


def _alike(entry: Entry, neighbours: Neighbours, known: frozenset[str]) -> list[Entry]:
    words = set(terms(entry.text))

    def is_open(other: Entry) -> bool:
        theirs = set(terms(other.text))
        is_unseen = other.id not in known or plain(other.text) == plain(entry.text)
        return is_unseen and len(words & theirs) >= _ALIKE * min(len(words), len(theirs))

    return list(filter(is_open, neighbours.nearest(entry.text, _NEAREST)))[:_OPTIONS]


def _twin(question: Question) -> Entry | None:
    return next((each for each in question.options if plain(each.text) == plain(question.entry.text)), None)


def _verdict(candidate: Candidate, question: Question, answers: dict[str, Verdict]) -> Verdict:
    """Where the model gave no answer, as when the budget has run out, the rules give one."""
    if twin := _twin(question):
        return Verdict("reinforce", (twin,))
    verdict = answers.get(candidate.entry.id) or offline.judge(candidate.entry.text, question.options)
    return verdict if verdict.targets else candidate.verdict or Verdict()


def _with_notes(candidate: Candidate, waiting: dict[str, Entry]) -> Candidate:
    """A note that has come up again gives its quotes to the finding, and stops waiting."""
    for key in candidate.notes:
        waiting.pop(key, None)
    note = next((waiting[each.id] for each in candidate.targets if each.id in waiting), None)
    if not note:
        return candidate
    del waiting[note.id]
    entry = candidate.entry
    if candidate.relation in ("reinforce", "revise"):
        entry = entry.but(evidence=review.joined(entry.evidence, note.evidence))
    return replace(candidate, entry=entry, verdict=Verdict())
