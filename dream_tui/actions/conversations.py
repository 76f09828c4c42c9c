"""The few turns around a quote, which show what it was an answer to and what came of it."""

from collections.abc import Iterable
from typing import NamedTuple

from dream_tui.actions.sessions import Session, SessionBrowser, Turn
from dream_tui.memory.entry import Evidence

_SPOKEN = ("human", "assistant")
_REACH = 40
"""How many turns away a message may be, with tool calls in between."""


class Conversation(NamedTuple):
    evidence: Evidence
    session: Session
    before: Turn | None
    quoted: Turn
    after: Turn | None


def around_first(browser: SessionBrowser, quotes: Iterable[Evidence]) -> Conversation | None:
    """For the first of the quotes whose transcript is still on this machine. It reads only the catalog."""
    for evidence in quotes:
        if browser.turn(evidence.turn, evidence.session):
            session, turn = browser.quoted(evidence.turn, evidence.session)
            # A tool's output makes sense beside its call.
            before = _nearest(browser, session, turn, ("call",) if turn.kind == "result" else _SPOKEN, backwards=True)
            return Conversation(evidence, session, before, turn, _nearest(browser, session, turn, _SPOKEN))
    return None


def _nearest(
    browser: SessionBrowser, session: Session, turn: Turn, kinds: tuple[str, ...], backwards: bool = False
) -> Turn | None:
    near = list(browser.turns(session, turn.key, backwards=backwards, limit=_REACH))
    return next((each for each in near if each.kind in kinds and each.rewound == turn.rewound and each.text), None)
