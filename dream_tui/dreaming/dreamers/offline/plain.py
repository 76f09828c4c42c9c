"""Statements with no cue. Memory or a model has to say whether they last."""

from collections.abc import Iterator, Sequence

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.clauses import clauses, own_words
from dream_tui.dreaming.dreamers.offline.remarks import is_taken_back, runs_by_sentence
from dream_tui.dreaming.dreamers.offline.statements import LONGEST_MESSAGE, as_sentence, quote_of
from dream_tui.dreaming.dreamers.offline.weights import Remark
from dream_tui.sessions.digest import Excerpt

_FEWEST_TERMS = 3
_FLEETING = ("passing", "particular", "report")


def plain_statements(excerpts: Sequence[Excerpt], found: Sequence[Finding]) -> Iterator[tuple[Excerpt, Remark]]:
    """What is neither `found` already, nor plainly a task, a question or about the moment."""
    for excerpt in excerpts:
        if excerpt.turn.kind not in ("human", "note") or len(excerpt.text) > LONGEST_MESSAGE:
            continue
        taken = [finding.quote for finding in found if finding.excerpt is excerpt]
        for run in _statements_in(excerpt):
            quote = quote_of(excerpt, run)
            if not any(quote in other or other in quote for other in taken):
                yield excerpt, run


def _statements_in(excerpt: Excerpt) -> Iterator[Remark]:
    said = list(clauses(own_words(excerpt)))
    for run in runs_by_sentence(said):
        is_fleeting = any(map(run.has, _FLEETING)) or is_taken_back(said, run.clauses[-1].number + 1)
        if _stands_alone(run) and not is_fleeting:
            yield run


def possible_reversals(excerpts: Sequence[Excerpt], found: Sequence[Finding]) -> Iterator[Finding]:
    """Such as "invoices are due after 14 days", where memory says 30. Each is tried whole, then clause by clause."""
    for excerpt, run in plain_statements(excerpts, found):
        parts = [Remark((clause,)) for clause in run.clauses] if len(run.clauses) > 1 else []
        for remark in (run, *filter(_stands_alone, parts)):
            quote = quote_of(excerpt, remark)
            statement = as_sentence(quote, remark)
            yield Finding(excerpt, quote, "decision", "decisions", statement, by_rules=True, only_as_reversal=True)


def _stands_alone(remark: Remark) -> bool:
    return len(set(remark.language.content(remark.words))) >= _FEWEST_TERMS and not remark.leans_back
