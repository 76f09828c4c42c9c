"""Read a session's sightings out of the catalog."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dream_tui.patterns.causes import Look, look_of
from dream_tui.patterns.commands import Call
from dream_tui.patterns.failures import Attempt, Failure, failures
from dream_tui.patterns.said import Said, Spoken, said_in
from dream_tui.sessions import delivered
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.sessions.digest import borrowed_spans

_TURNS_AT_ONCE = 4000
"""Bounds the memory that a huge session takes."""


class Sighted(NamedTuple):
    said: list[Said]
    failures: list[Failure]
    resume: str
    """The last typed turn. What follows it may be unfinished, so the next reading starts there."""


def sighted_in(catalog: Catalog, session: Session, resume: str = "") -> Iterator[Sighted]:
    start = catalog.turn(resume, session.id) if resume else None
    after = start.key - 1 if start and start.session == session.key else 0
    while turns := list(catalog.turns(session, after, limit=_TURNS_AT_ONCE)):
        own = list(filter(_is_own, turns))
        talk = [_spoken(session, turn) for turn in own if turn.kind in ("human", "assistant") and not turn.scripted]
        resume = next((each.id for each in reversed(talk) if each.kind == "human"), resume)
        attempts = [each for each in _attempts(catalog, session, list(_with_calls(own))) if not each.guarded]
        yield Sighted(said_in(session.id, talk), failures(session.id, attempts), resume)
        after = turns[-1].key


def shell_attempts(catalog: Catalog, session: Session, is_wanted: Callable[[str], bool]) -> list[Attempt]:
    """`is_wanted` is asked about each of the session's command lines, in order."""
    answered = _with_calls(filter(_is_own, catalog.turns(session)))
    wanted = [(result, call) for result, call in answered if call.is_shell and is_wanted(call.argument)]
    return _attempts(catalog, session, wanted)


def _is_own(turn: Turn) -> bool:
    return not (turn.inherited or turn.duplicate or turn.rewound)


def _spoken(session: Session, turn: Turn) -> Spoken:
    borrowed = borrowed_spans(turn) if turn.kind == "human" else []
    return Spoken(turn.kind, turn.id, turn.time or session.started, turn.text, borrowed, bool(turn.after_stop))


def _attempts(catalog: Catalog, session: Session, answered: Sequence[tuple[Turn, Call]]) -> list[Attempt]:
    looks = catalog.judged((result for result, call in answered if call.is_shell and not result.failed), look_of)
    outputs = catalog.texts(result for result, _ in answered if result.failed or looks.get(result.key) is Look.REFUSED)
    return [
        Attempt(
            turn=result.id,
            time=result.time or session.started,
            call=call,
            failed=result.failed,
            output=delivered.without_memory(outputs.get(result.key, "")),
            troubled=looks.get(result.key) is Look.TROUBLED,
            offset=len(result.text) + 1,
            guarded=looks.get(result.key) is Look.GUARDED or delivered.was_stopped(outputs.get(result.key, "")),
        )
        for result, call in answered
    ]


def _with_calls(turns: Iterable[Turn]) -> Iterator[tuple[Turn, Call]]:
    """Each result with the call that it answers. The catalog repeats the call only in a result that failed."""
    waiting: list[Call] = []
    for turn in turns:
        if turn.kind == "human":
            waiting.clear()
        elif turn.kind == "call" and (scripted := Call(turn.text).scripted):
            waiting = scripted  # A script has ended before the next one starts.
        elif turn.kind == "call":
            waiting.append(Call(turn.text))
        elif turn.kind == "result":
            call = next((each for each in waiting if _answers(Call(turn.text), each)), None)
            if call:
                waiting.remove(call)
            yield turn, call or Call(turn.text)


def _answers(result: Call, call: Call) -> bool:
    """Codex reports a command under another name than that of the tool that ran it."""
    if result.tool == call.tool:
        return result.argument in ("", call.argument)
    is_same_line = not result.argument or result.argument.startswith(call.argument)  # Either may be cut short.
    return result.is_shell and call.is_shell and is_same_line
