"""Decide what a dream reads, and cut it into windows that fit the model."""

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
from dream_tui.sessions.digest import Excerpt, digest
from dream_tui.settings import OFFLINE
from dream_tui.text import chunks, headline, shorten

RECENT = 14 * clock.DAY
Window = list[Excerpt]
_OFFLINE_WINDOW = 3000
"""In excerpts."""
_SMALL_MODELS_TURNS = 4
"""It makes a call per sentence, and only whole windows count when the budget ends."""
_LEAD_IN = 300
_HEADING_TOKENS = 20
_LONG_PROMPT = 200
_LEEWAY = 1.1
_WORTH_HALVING = 1000
"""In tokens."""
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
    due = _due_in_order(sessions, ledger, profile.model, options)
    if not due:
        return Reading()
    already_read = set() if options.again else ledger.read_turns(profile.model)
    reading, excerpts = Reading(), []
    for done, session in enumerate(due):
        progress(done, len(due))
        found, leftovers = digest(catalog, session, already_read)
        wanted = _wanted(found, options.since, purged)
        if len(wanted) == len(found):
            reading.leftovers[session.id] = leftovers
        if not found or any(each.settles for each in wanted):
            reading.sessions.append(session)
            excerpts += wanted
    if profile.model == OFFLINE:
        reading.windows = list(_by_session(excerpts))
    else:
        reading.windows = _packed(excerpts, profile, options.max_turns)
    return reading


def _due_in_order(sessions: Sequence[Session], ledger: Ledger, model: str, options: Options) -> list[Session]:
    """In date order, but last the sessions that failed before, so that they hold up no other."""

    def is_due(session: Session) -> bool:
        if options.sessions and session.id not in options.sessions:
            return False
        if not session.prompts or session.ended < options.since:
            return False
        standing = ledger.status(session, model)
        is_asked_for = options.retry_failed or (bool(options.sessions) and not options.automatic)
        return options.again or standing.is_due or (standing.set_aside and is_asked_for)

    def place(session: Session) -> tuple[bool, float]:
        has_failed = ledger.status(session, model).status == "failed"
        return has_failed, session.started

    return sorted(filter(is_due, sessions), key=place)


def _wanted(excerpts: list[Excerpt], since: float, purged: Spans) -> list[Excerpt]:
    """A turn with no time counts as recent enough."""
    return [without_purged(each, purged) for each in excerpts if not 0 < each.turn.time < since]


def render(window: Window, first: int = 1) -> str:
    lines: list[str] = []
    session, day = None, None
    first_said: dict[str, int] = {}
    for number, excerpt in enumerate(window, first):
        said_on = clock.day(excerpt.time)
        if excerpt.session.id != session:
            lines.append(f"\n{_heading(excerpt)}")
            session, day = excerpt.session.id, clock.day(excerpt.session.started)
        if said_on != day:
            lines.append(f"On {said_on}:")
            day = said_on
        shown = indented(excerpt.shown).lstrip()
        if len(shown) > _LONG_PROMPT and first_said.setdefault(shown, number) != number:
            shown = f"(the same words as in turn {first_said[shown]})"
        stopped = "(after stopping the agent) " if excerpt.turn.after_stop else ""
        lines.append(f"[{number}] {excerpt.speaker}: {stopped}{shown}")
    return "\n".join(lines).strip()


def _heading(opening: Excerpt) -> str:
    """With the title only where no prompt tells what the session is about, as when a plan began it."""
    session = opening.session
    line = f"Session {session.id[:8]} ({session.agent}, {clock.day(session.started)})"
    return f"{line}: {headline(session.title, 60)}" if opening.turn.kind != "human" and session.title else line


def halves(window: Window) -> list[Window]:
    """Empty if it cannot get any smaller."""
    if len(window) > 1:
        starts = [number for number, each in enumerate(window) if number and each.turn.kind in _OPENS_EXCHANGE]
        middle = min(starts or range(1, len(window)), key=lambda number: abs(2 * number - len(window)))
        return [window[:middle], window[middle:]]
    size = len(window[0].shown)
    if size <= 300:
        return []
    return [[piece] for piece in _pieces(window[0], size * 2 // 3)]


def halves_worth_a_call(window: Window) -> list[Window]:
    """Every call repeats the prompt, so these hold whole exchanges, and not too few."""
    exchanges = list(_exchanges(window))
    if len(exchanges) < 2 or sum(map(_size, window)) < _WORTH_HALVING:
        return []
    return halves(window)


def whole_exchanges(window: Window, before: int) -> int:
    """How many of the excerpts before this position make up whole exchanges."""
    return max((number for number, each in enumerate(window[:before], 1) if each.settles), default=0)


def without_turns(catalog: Catalog, sessions: Sequence[Session]) -> Window:
    """For a call that is about patterns alone. Nothing can be quoted from it."""
    for session in sessions:
        for turn in catalog.turns(session, typed=True):
            return [Excerpt(session, turn, "", "(Nothing new was said. Deal with the patterns.)")]
    return []


def _by_session(excerpts: list[Excerpt]) -> Iterator[Window]:
    for _, group in groupby(excerpts, key=lambda each: each.session.id):
        window: Window = []
        for excerpt in group:
            if len(window) >= _OFFLINE_WINDOW and excerpt.turn.kind in _OPENS_EXCHANGE:
                yield window
                window = []
            window.append(excerpt)
        yield window


def _packed(excerpts: list[Excerpt], profile: Profile, max_turns: int) -> list[Window]:
    most_prompts = max_turns or (_SMALL_MODELS_TURNS if profile.small else len(excerpts))
    packer = _Packer(profile.window, most_prompts)
    for exchange in _exchanges(excerpts):
        packer.add(exchange)
    return packer.finish()


class _Packer:
    """Small sessions share a window. A long one is cut before a human turn, which gets the reply that it answers."""

    def __init__(self, most_tokens: int, most_prompts: int) -> None:
        self.most_tokens = most_tokens
        self.most_prompts = most_prompts
        self.full: list[Window] = []
        self.window: Window = []
        self.tokens = 0
        self.prompts = 0

    def add(self, exchange: Window) -> None:
        session = exchange[0].session
        continues_session = self.window and self.window[-1].session == session
        heading_tokens = 0 if continues_session else _HEADING_TOKENS
        if not self._has_room(heading_tokens + sum(map(_size, exchange))):
            self._cut_before_prompt(session)
        for excerpt in exchange:
            self._add_in_pieces(excerpt)
        self.tokens += heading_tokens
        if any(each.settles for each in exchange):
            self.prompts += 1

    def finish(self) -> list[Window]:
        if self.window:
            self._start_window()
        return self.full

    def _has_room(self, needed: int) -> bool:
        if not self.prompts:
            return True
        return self.prompts < self.most_prompts and self.tokens + needed <= self.most_tokens

    def _cut_before_prompt(self, session: Session) -> None:
        last = self.window[-1]
        self._start_window()
        self.prompts = 0
        if last.turn.kind == "assistant" and last.session == session:
            self.window.append(replace(last, shown=shorten(last.shown, _LEAD_IN), settles=[]))

    def _add_in_pieces(self, excerpt: Excerpt) -> None:
        """One piece, unless the excerpt alone is longer than a window."""
        fitting_characters = len(excerpt.shown) * self.most_tokens // _size(excerpt)
        for piece in _pieces(excerpt, max(100, fitting_characters)):
            if self.tokens and self.tokens + _size(piece) > self.most_tokens * _LEEWAY:
                self._start_window()
            self.window.append(piece)
            self.tokens += _size(piece)

    def _start_window(self) -> None:
        self.full.append(self.window)
        self.window = []
        self.tokens = 0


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
