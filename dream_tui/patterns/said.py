"""Sightings of what a person typed, made from a session's turns."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dream_tui.masking import Span
from dream_tui.patterns.sentences import sentences

_REPLY_OPENING = 160
_CONCEDES = re.compile(
    r"(?i)\byou(?:['’]re| are| were) (?:\w+ )?(?:right|correct)\b|\b(?:good|fair) (?:catch|point|enough)\b"
    r"|\bmy (?:mistake|bad|fault|oversight)\b|\bsorry\b|\bapolog|\bI (?:should have|missed|forgot|overlooked)\b"
    r"|[說说][得的][對对]|抱歉|[對对]不起|[沒没][錯错]|我(?:漏|忘|搞[錯错])"
)


class Spoken(NamedTuple):
    """A turn of a session. Kinds other than "human" and "assistant" are passed over."""

    kind: str
    id: str
    time: float
    text: str
    borrowed: Sequence[Span] = ()
    after_stop: bool = False
    """Whether the turn follows an interrupt or a refused call."""


class Said(NamedTuple):
    """One sentence or step. `text` is exactly the turn's text at `span`."""

    session: str
    turn: str
    time: float
    span: Span
    text: str
    correction: bool = False
    opening: bool = False
    """Whether the session begins with it, as it does with the task at hand."""


def said_in(session: str, turns: Iterable[Spoken]) -> list[Said]:
    """The sightings of a whole session, given its turns in order."""
    talk = [turn for turn in turns if turn.kind in ("human", "assistant")]
    found: list[Said] = []
    is_first_turn = True
    for place, turn in enumerate(talk):
        if turn.kind != "human":
            continue
        correction = turn.after_stop or any(map(_concedes, talk[place + 1 : place + 2]))
        for step, (start, end) in enumerate(sentences(turn.text, turn.borrowed)):
            opening = is_first_turn and step == 0
            found.append(Said(session, turn.id, turn.time, (start, end), turn.text[start:end], correction, opening))
        is_first_turn = False
    return found


def _concedes(reply: Spoken) -> bool:
    return reply.kind == "assistant" and bool(_CONCEDES.search(reply.text[:_REPLY_OPENING]))
