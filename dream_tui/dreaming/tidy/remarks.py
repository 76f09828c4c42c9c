"""What the user said in sessions about the subjects of some notes. It is a model's evidence for what still holds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from dream_tui import clock
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.memory.terms import terms
from dream_tui.memory.tombstones import Spans
from dream_tui.models.messages import tokens
from dream_tui.patterns.sentences import sentences
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.sessions.digest import borrowed_spans

_LATEST = 5000
_PER_TEXT = 3
_LEAST_LIKENESS = 0.2
_MOST = 40


class Remarks:
    def __init__(self, catalog: Catalog, sessions: Sequence[Session], purged: Spans) -> None:
        """`sessions` come newest first."""
        self.catalog, self.sessions, self.purged = catalog, sessions, purged

    def about(self, texts: Iterable[str], room: int) -> list[Evidence]:
        """The closest that fit into so many tokens, oldest first."""
        likeness: dict[Evidence, float] = {}
        for text in texts:
            for found in self._index.nearest(text, _PER_TEXT):
                (remark,) = found.evidence
                likeness[remark] = max(likeness.get(remark, 0), _likeness(text, remark.quote))
        chosen = []
        for remark in sorted(likeness, key=lambda each: -likeness[each])[:_MOST]:
            room -= tokens(remark.quote)
            if room >= 0 and likeness[remark] >= _LEAST_LIKENESS:
                chosen.append(remark)
        return sorted(chosen, key=lambda each: each.time)

    @cached_property
    def _index(self) -> Neighbours:
        """Of a sentence that was typed many times, the latest."""
        latest: dict[str, Evidence] = {}
        for remark in islice(self._typed(), _LATEST):
            latest.setdefault(remark.quote.casefold(), remark)
        return Neighbours(Entry(key, remark.quote, evidence=(remark,)) for key, remark in latest.items())

    def _typed(self) -> Iterator[Evidence]:
        for session in self.sessions:
            for turn in reversed(list(self.catalog.turns(session, typed=True))):
                left_out = [*borrowed_spans(turn), *self.purged.get(turn.id, ())]
                for span in [] if turn.scripted else sentences(turn.text, left_out):
                    quote = turn.text[slice(*span)]
                    yield Evidence(session.id, turn.id, quote, span, clock.iso(turn.time), agent=session.agent)


def _likeness(first: str, second: str) -> float:
    a, b = set(terms(first)), set(terms(second))
    return len(a & b) / math.sqrt(len(a) * len(b) or 1)
