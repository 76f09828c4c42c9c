"""Decide what a dream reads, and cut it into windows that fit the model."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from dream_tui import clock
from dream_tui.dreaming.dreamers.prompts import indented
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.read.purged import without_purged
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory.tombstones import Spans
from dream_tui.models.messages import tokens
from dream_tui.models.profile import Profile
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.sessions.digest import Excerpt, digest, heading
from dream_tui.settings import OFFLINE
from dream_tui.text import chunks, shorten

RECENT = 14 * clock.DAY
Window = list[Excerpt]
_OFFLINE_WINDOW = 3000
"""In excerpts."""
_SMALL_MODELS_TURNS = 4
"""It makes a call per sentence, and only whole windows count when the budget ends."""
_LEAD_IN = 300
_OPENS_EXCHANGE = ("human", "note")


@dataclass
class Reading:
    sessions: list[Session] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    leftovers: dict[str, list[str]] = field(default_factory=dict)
    """For each session that is read to its end, the new turns that no excerpt stands for."""


def plan(
    catalog: Catalog,
    ledger: Ledger,
    sessions: Sequence[Session],
    profile: Profile,
    options: Options,
    purged: Spans,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Reading:
    """The last two weeks come first, and last the sessions that failed before, so that they hold up no other."""
    now, model = time.time(), profile.model
    due = [each for each in sessions if each.prompts and (options.again or ledger.is_due(each, model))]
    due = [
        each for each in due if each.ended >= options.since and (not options.sessions or each.id in options.sessions)
    ]
    due.sort(key=lambda each: (ledger.status(each, model).status == "failed", each.ended < now - RECENT, each.started))
    already_read = set() if options.again or not due else ledger.read_turns(model)
    reading, excerpts = Reading(), []
    for done, session in enumerate(due):
        progress(done, len(due))
        found, leftovers = digest(catalog, session, already_read)
        wanted = [without_purged(each, purged) for each in found if not 0 < each.turn.time < options.since]
        if len(wanted) == len(found):
            reading.leftovers[session.id] = leftovers
        if any(each.settles for each in wanted):
            reading.sessions.append(session)
            excerpts += wanted
        elif not found:
            reading.sessions.append(session)
    reading.windows = list(_by_session(excerpts) if model == OFFLINE else _packed(excerpts, profile, options.max_turns))
    return reading


def render(window: Window, first: int = 1) -> str:
    lines: list[str] = []
    session, day = None, None
    for number, excerpt in enumerate(window, first):
        said_on = clock.day(excerpt.time)
        if excerpt.session.id != session:
            lines.append(f"\n{heading(excerpt.session)}")
            session, day = excerpt.session.id, clock.day(excerpt.session.started)
        if said_on != day:
            lines.append(f"On {said_on}:")
            day = said_on
        lines.append(f"[{number}] {excerpt.speaker}: {indented(excerpt.shown).lstrip()}")
    return "\n".join(lines).strip()


def halves(window: Window) -> list[Window]:
    """Empty if it cannot get any smaller."""
    if len(window) > 1:
        starts = [number for number, each in enumerate(window) if number and each.turn.kind in _OPENS_EXCHANGE]
        middle = min(starts or range(1, len(window)), key=lambda number: abs(2 * number - len(window)))
        return [window[:middle], window[middle:]]
    size = len(window[0].shown)
    return [[piece] for piece in _pieces(window[0], size * 2 // 3)] if size > 300 else []


def _by_session(excerpts: list[Excerpt]) -> Iterator[Window]:
    for _, group in groupby(excerpts, key=lambda each: each.session.id):
        window: Window = []
        for excerpt in group:
            if len(window) >= _OFFLINE_WINDOW and excerpt.turn.kind in _OPENS_EXCHANGE:
                yield window
                window = []
            window.append(excerpt)
        yield window


def _packed(excerpts: list[Excerpt], profile: Profile, max_turns: int) -> Iterator[Window]:
    """Small sessions share a window. A long one is cut before a human turn, which gets the reply that it answers."""
    window: Window = []
    size = prompts = 0
    most_prompts = max_turns or (_SMALL_MODELS_TURNS if profile.small else len(excerpts))
    for exchange in _exchanges(excerpts):
        needed = sum(map(_size, exchange)) + 40 * (not window or window[-1].session != exchange[0].session)
        if prompts and (prompts >= most_prompts or size + needed > profile.window):
            yield window
            last, window, size, prompts = window[-1], [], 0, 0
            if last.turn.kind == "assistant" and last.session == exchange[0].session:
                window = [replace(last, shown=shorten(last.shown, _LEAD_IN), settles=[])]
        for excerpt in exchange:
            fitting = len(excerpt.shown) * profile.window // _size(excerpt)
            for piece in _pieces(excerpt, max(100, fitting)):
                if size and size + _size(piece) > profile.window * 1.1:
                    yield window
                    window, size = [], 0
                window.append(piece)
                size += _size(piece)
        size += needed - sum(map(_size, exchange))
        prompts += any(each.settles for each in exchange)
    if window:
        yield window


def _exchanges(excerpts: list[Excerpt]) -> Iterator[Window]:
    start = 0
    for end, excerpt in enumerate(excerpts, 1):
        if excerpt.settles or end == len(excerpts):
            yield excerpts[start:end]
            start = end


def _pieces(excerpt: Excerpt, characters: int) -> list[Excerpt]:
    *leading, last = chunks(excerpt.shown, characters)
    return [*(replace(excerpt, shown=text, settles=[]) for text in leading), replace(excerpt, shown=last)]


def _size(excerpt: Excerpt) -> int:
    return tokens(excerpt.shown) + 6
