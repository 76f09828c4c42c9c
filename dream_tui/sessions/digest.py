"""A session as a dream reads it: every human turn, the replies that they answer, and failures with their fixes."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dream_tui import clock
from dream_tui.sessions import abridging, delivered
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.text import count, headline, shorten

_LINE = 140
_REPLY = 240
_ANSWERED_REPLY = 420
_ADOPTED_REPLY = 1500
_ERRAND = 20
"""In bytes. A turn as short as "commit and push" answers nothing, unless the reply asked."""
_PASTE = 240
_LONGEST_SCRIPTED = 1000
_LONGEST_TYPED = 24_000
_FAILURES_PER_PROMPT = 4
_CALLS_AFTER_FAILURE = 2
_BORROWED = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)"  # fenced blocks
    r"|^[ \t]*>[^\n]*"  # quotations
    rf"|{delivered.BLOCK}"
    r"|^[^\n]*<!-- dream:[^\n]*",  # dream's own lines
    re.S | re.M,
)
ADOPTS = re.compile(
    r"(?i)\b(?:(?:claude|agents|gemini)\.md|remember|memori[sz]e|(?:to|in) (?:your )?memory|from now on|going forward"
    r"|in (?:the )?future|next time|always do|(?:as|it|that) a rule|recuerda|a partir de ahora)\b|记住|記住|以后|以後"
)
"""A person makes a rule of something. What it is often stands in the reply before, or in a paste."""
_LOOKING_TOOL = re.compile(r"(?i)(?:read|glob|grep|ls|todowrite)(?:_file)?\b")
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


class _Chosen(NamedTuple):
    turn: Turn
    settles: list[str]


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
    chosen, unsettled = _choose(_exchanges(catalog.turns(session, limit=limit)), already_read)
    texts = catalog.texts(turn for turn, _ in chosen)
    excerpts: list[Excerpt] = []
    for turn, settles in chosen:
        if turn.kind != "result" or not delivered.was_stopped(texts[turn.key]):
            excerpts.append(excerpt(session, turn, texts[turn.key], settles))
        else:
            (excerpts[-1].settles if excerpts else unsettled).extend(settles)
    _share_out_room(excerpts)
    return excerpts, unsettled


def _share_out_room(excerpts: list[Excerpt]) -> None:
    """A reply gets more where the person answers it. A failure that teaches nothing gets a line, as does its sequel."""
    errors: set[str] = set()
    is_routine = False
    for each, following in zip(excerpts, [*excerpts[1:], None], strict=False):
        if each.turn.kind == "human":
            is_routine = False
        elif each.turn.kind == "result":
            error = abridging.error(each.text)
            is_routine = error in errors or abridging.is_routine(each.text)
            errors.add(error)
            if is_routine:
                each.shown = f"{abridging.call(each.turn.text, _LINE // 2)} → {headline(error, _LINE // 2)}"
        elif each.turn.kind == "assistant" and following and following.turn.kind == "human":
            each.shown = abridging.reply(each.text, _room_for(each.text, following.shown))
        elif each.turn.kind == "assistant" and not following and not errors:
            each.shown = abridging.reply(each.text, _LINE)
        elif is_routine and following:
            each.shown = headline(each.shown, _LINE // 2)


def _room_for(reply: str, answer: str) -> int:
    if ADOPTS.search(answer):
        return _ADOPTED_REPLY
    if len(answer.encode()) >= _ERRAND:
        return _ANSWERED_REPLY
    return _REPLY if any(mark in reply[-_REPLY:] for mark in "?？") else _LINE


def _choose(exchanges: Iterator[list[Turn]], already_read: Container[str]) -> tuple[list[_Chosen], list[str]]:
    chosen: list[_Chosen] = []
    unsettled: list[str] = []
    last_reply_read = None
    for exchange in exchanges:
        read, fresh = _read_and_fresh(exchange, already_read)
        last_reply_read = _last_reply(read) or last_reply_read
        fresh_ids = [turn.id for turn in fresh]
        picked = _pick(fresh)
        if not any(map(_can_teach, picked)):
            unsettled += fresh_ids
            continue
        if last_reply_read and not chosen:
            chosen.append(_Chosen(last_reply_read, []))  # "Yes, always do that" needs the reply before it.
        *leading, last = picked
        chosen += [_Chosen(turn, []) for turn in leading]
        chosen.append(_Chosen(last, fresh_ids))
    return chosen, unsettled


def _read_and_fresh(exchange: list[Turn], already_read: Container[str]) -> tuple[list[Turn], list[Turn]]:
    read = [turn for turn in exchange if turn.id in already_read]
    fresh = [turn for turn in exchange if turn.id not in already_read]
    return read, fresh


def _last_reply(turns: list[Turn]) -> Turn | None:
    return next((turn for turn in reversed(turns) if turn.kind == "assistant"), None)


def _can_teach(turn: Turn) -> bool:
    return turn.kind in ("human", "note") or turn.failed


def excerpt(session: Session, turn: Turn, text: str, settles: list[str]) -> Excerpt:
    if turn.kind == "result":
        text = delivered.without_memory(text)
    return Excerpt(session, turn, text, _shown(turn, text), settles)


def _shown(turn: Turn, text: str) -> str:
    match turn.kind:
        case "human":
            return shorten(_with_short_pastes(turn, text), _LONGEST_SCRIPTED if turn.scripted else _LONGEST_TYPED)
        case "note":
            return text
        case "call":
            return abridging.call(text, _LINE)
        case "result":
            return f"{abridging.call(turn.text, _LINE)}\n{abridging.error(text)}"
        case _:
            return abridging.reply(text, _REPLY)


def _with_short_pastes(turn: Turn, text: str) -> str:
    pieces, position = [], 0
    for start, end in borrowed_spans(turn):
        pieces.append(abridging.without_dumps(text[position:start]))
        pieces.append(f"[pasted: {shorten(text[start:end], _PASTE)} :end of paste]")
        position = end
    pieces.append(abridging.without_dumps(text[position:]))
    return "".join(pieces)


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
    """The prompt, the last reply, and each telling failure with the calls and the reply that follow it."""
    last_reply = _last_reply(exchange)
    picked: list[Turn] = []
    failures: set[str] = set()
    calls_wanted, wants_reply = 0, False
    for turn in exchange:
        if turn.failed and _is_telling(turn, failures):
            failures.add(turn.text)
            calls_wanted, wants_reply = _CALLS_AFTER_FAILURE, True
        elif turn.kind == "call" and calls_wanted and not _LOOKING_TOOL.match(turn.text):
            calls_wanted -= 1
        elif turn.kind == "assistant" and (wants_reply or turn is last_reply):
            wants_reply = False
        elif turn.kind not in ("human", "note"):
            continue
        picked.append(turn)
    return picked


def _is_telling(failure: Turn, earlier: set[str]) -> bool:
    has_room = len(earlier) < _FAILURES_PER_PROMPT
    return has_room and failure.text not in earlier and not _FILE_TOOL.match(failure.text)
