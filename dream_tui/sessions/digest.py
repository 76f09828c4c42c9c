"""A session as a dream reads it: every human turn, enough of the replies, and failures with their fixes."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from dream_tui import clock
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.text import CJK, count, headline, shorten

_REPLY = 500
_FAILURE = 360
_COMMAND = 200
_PASTE = 600
_LONGEST_TYPED = 24_000
_DUMP_LINES = 25
_FAILURES_PER_PROMPT = 4
_CALLS_AFTER_FAILURE = 2
_BORROWED = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"  # fenced blocks
    r"|^[ \t]*>[^\n]*"  # quotations
    r"|Memory from dream-tui.*?(?:End of the memory from dream-tui\.|\Z)"  # what a hook delivered
    r"|^[^\n]*<!-- dream:[^\n]*",  # dream's own lines
    re.S | re.M,
)
_PROSE = re.compile(rf"\s{{0,4}}(?:[-*•]\s|\d+[.)]\s|[^\W\d_][^\s=:{{(]*(?: [^\s={{}}]+){{2}}|.*[{CJK}]{{4}})")
_FILE_TOOL = re.compile(r"(?i)(?:read|write|(?:multi|notebook)?edit|glob|grep|ls|apply_patch|replace)(?:_file)?\b")
"""When these fail, the agent has slipped, and there is nothing to learn about the project."""


@dataclass
class Excerpt:
    """One turn in a digest: `text` is all of it, and `shown` what the model gets."""

    session: Session
    turn: Turn
    text: str
    shown: str
    settles: list[str] = field(default_factory=list)
    """The ids of the turns that count as read once this excerpt is."""

    @property
    def time(self) -> float:
        return self.turn.time or self.session.started

    @property
    def source(self) -> str:
        """What a quote's span counts in. A result has its command before it."""
        return f"{self.turn.text}\n{self.text}" if self.turn.kind == "result" else self.text

    @property
    def speaker(self) -> str:
        if self.turn.kind == "result":
            return "failed command" if self.turn.failed else "tool output"
        names = {"human": "user", "call": "command", "note": "daily log", "thinking": "assistant"}
        return names.get(self.turn.kind, self.turn.kind)


def borrowed_spans(turn: Turn) -> list[tuple[int, int]]:
    """The parts of a human turn that are pasted or quoted, and so not the person's own words."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(turn.pasted_spans + [found.span() for found in _BORROWED.finditer(turn.text)]):
        if spans and start <= spans[-1][1] + 1:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def heading(session: Session) -> str:
    counts = f"{count(session.messages, 'message')}, {count(session.tool_calls, 'tool call')}"
    return (
        f"Session {session.id} ({session.agent}, {clock.day(session.started)}, {counts}): {headline(session.title, 60)}"
    )


def digest(
    catalog: Catalog, session: Session, already_read: Container[str] = (), limit: int = -1
) -> tuple[list[Excerpt], list[str]]:
    """The excerpts of the turns not yet read, and the ids of new turns that no excerpt settles."""
    chosen: list[tuple[Turn, list[str]]] = []
    unsettled: list[str] = []
    last_reply_read = None
    for exchange in _exchanges(catalog.turns(session, limit=limit)):
        fresh = [turn for turn in exchange if turn.id not in already_read]
        replies_read = [turn for turn in exchange if turn.kind == "assistant" and turn.id in already_read]
        last_reply_read = replies_read[-1] if replies_read else last_reply_read
        picked = _pick(fresh)
        ids = [turn.id for turn in fresh]
        if not any(turn.kind in ("human", "note") or turn.failed for turn in picked):
            unsettled += ids
            continue
        if last_reply_read and not chosen:
            chosen.append((last_reply_read, []))  # "Yes, always do that" needs the reply before it.
        chosen += [(turn, ids if turn is picked[-1] else []) for turn in picked]
    texts = catalog.texts(turn for turn, _ in chosen)
    return [excerpt(session, turn, texts[turn.key], ids) for turn, ids in chosen], unsettled


def excerpt(session: Session, turn: Turn, text: str, settles: list[str]) -> Excerpt:
    if turn.kind == "human":
        shown, position = "", 0
        for start, end in borrowed_spans(turn):
            shown += f"{_without_dumps(text[position:start])}[pasted: {shorten(text[start:end], _PASTE)} :end of paste]"
            position = end
        shown = shorten(shown + _without_dumps(text[position:]), _LONGEST_TYPED)
    elif turn.kind == "result":
        shown = f"{shorten(turn.text, _COMMAND)}\n{shorten(text.strip(), _FAILURE)}"
    else:
        shown = text if turn.kind == "note" else shorten(text.strip(), _COMMAND if turn.kind == "call" else _REPLY)
    return Excerpt(session, turn, text, shown, settles)


def _without_dumps(text: str) -> str:
    """Not every agent marks a paste. A long run of lines with no sentence in it is one."""
    runs = (list(lines) for _, lines in groupby(text.splitlines(keepends=True), lambda line: bool(_PROSE.match(line))))
    return "".join(
        shorten("".join(run), _PASTE) if len(run) > _DUMP_LINES and not _PROSE.match(run[0]) else "".join(run)
        for run in runs
    )


def _exchanges(turns: Iterator[Turn]) -> Iterator[list[Turn]]:
    exchange: list[Turn] = []
    for turn in turns:
        if turn.duplicate or turn.rewound or turn.kind in ("context", "thinking"):
            continue
        if turn.kind in ("human", "note") and exchange:
            yield exchange
            exchange = []
        exchange.append(turn)
    if exchange:
        yield exchange


def _pick(exchange: list[Turn]) -> list[Turn]:
    last_reply = next((turn for turn in reversed(exchange) if turn.kind == "assistant"), None)
    picked: list[Turn] = []
    failures: set[str] = set()
    calls_wanted, wants_reply = 0, False
    for turn in exchange:
        telling = turn.failed and turn.text not in failures and not _FILE_TOOL.match(turn.text)
        if telling and len(failures) < _FAILURES_PER_PROMPT:
            failures.add(turn.text)
            calls_wanted, wants_reply = _CALLS_AFTER_FAILURE, True
        elif turn.kind == "call" and calls_wanted:
            calls_wanted -= 1
        elif turn.kind == "assistant" and (wants_reply or turn is last_reply):
            wants_reply = False
        elif turn.kind not in ("human", "note"):
            continue
        picked.append(turn)
    return picked
