"""When a dream starts by itself: the gates, in the order in which they are asked. Nothing here writes."""

import time
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from dream_tui import clock
from dream_tui.dreaming.run.runs import Options, Result
from dream_tui.settings import OFFLINE, Settings
from dream_tui.text import count

MOST_AT_ONCE = 2
_FIRST_BACKOFF = 300
_BUSY_RETRY = 15
Gate = Literal["off", "running", "backoff", "hours", "calls", "cap", "idle", "sessions", "quiet", "gap", "crowded"]


class ScheduleStatus(NamedTuple):
    text: str
    """A sentence on when the next dream is due, or on what holds it."""
    gate: Gate | None = None
    until: float = 0
    """When the gate opens, if time alone opens it."""
    options: Options | None = None
    """The dream that is due."""

    @property
    def due(self) -> bool:
        return self.options is not None


class Work(NamedTuple):
    sessions: Sequence[str]
    """Those that have what the schedule waits for."""
    active: float
    """When the workspace last saw input or output."""


class Neighbour(NamedTuple):
    """An automatic dream of the last day, in any workspace."""

    run: Result
    settings: Settings


class _Allowance(NamedTuple):
    """What is left of this machine's daily caps."""

    dollars: float
    tokens: int

    def holds_back(self, settings: Settings) -> bool:
        return settings.model != OFFLINE and (self.dollars <= 0 or self.tokens <= 0)


def switched_off(settings: Settings) -> ScheduleStatus | None:
    if settings.schedule == "off":
        return ScheduleStatus("Automatic dreams are off. `dream config set schedule daily` turns them on.", "off")
    if settings.excluded:
        return ScheduleStatus("No automatic dream: the workspace is excluded.", "off")
    if not settings.contribute:
        return ScheduleStatus("No automatic dream: contributing to memory is switched off.", "off")
    return None


def too_early(settings: Settings, past: Sequence[Result]) -> ScheduleStatus | None:
    """The gates that need only this workspace's runs, newest first."""
    if past and past[0].status is None:
        return ScheduleStatus("A dream is running.", "running", time.time() + _BUSY_RETRY)
    if waiting := _backoff(past):
        return waiting
    if past and time.time() < past[0].resumes:
        return _waiting("cap", past[0].resumes, "the model's usage limit resets then")
    if settings.schedule == "daily":
        return _hours_since_last(settings, past)
    return _calls_today(settings, past)


def decide(
    settings: Settings, since: float, past: Sequence[Result], others: Sequence[Neighbour], find: Callable[[], Work]
) -> ScheduleStatus:
    """`find` reads sessions, so it is called only once the cheap gates are open."""
    if waiting := switched_off(settings) or too_early(settings, past):
        return waiting
    left = _left_today(settings, others)
    if left.holds_back(settings):
        return _capped(settings, left, others)
    work = find()
    if waiting := _waits_for_work(settings, past, work):
        return waiting
    running = [neighbour for neighbour in others if neighbour.run.status is None]
    left = _not_promised(left, running)
    if len(running) >= MOST_AT_ONCE or left.holds_back(settings):
        text = f"The next dream is waiting for {count(len(running), 'automatic dream')} running elsewhere."
        return ScheduleStatus(text, "crowded", time.time() + _BUSY_RETRY)
    text = f"A dream can start now, for {count(len(work.sessions), 'session')}."
    return ScheduleStatus(text, options=_options(settings, since, work, left))


def _backoff(past: Sequence[Result]) -> ScheduleStatus | None:
    failures = list(takewhile(lambda run: run.status == "failed", past))
    if not failures:
        return None
    latest = failures[0]
    until = latest.ended + min(_FIRST_BACKOFF * 2 ** (len(failures) - 1), clock.DAY)
    if time.time() >= until:
        return None
    waiting = _waiting("backoff", until, f"backing off after {count(len(failures), 'failure')}")
    return waiting._replace(text=f"{waiting.text} {latest.message}".strip())


def _hours_since_last(settings: Settings, past: Sequence[Result]) -> ScheduleStatus | None:
    last = next((run.started for run in past if run.status != "failed" and not run.resumes), 0)
    until = last + settings.daily_hours * 3600
    if last and time.time() < until:
        return _waiting("hours", until, f"{settings.daily_hours:g} hours after the last")
    return None


def _calls_today(settings: Settings, past: Sequence[Result]) -> ScheduleStatus | None:
    a_day_ago = time.time() - clock.DAY
    calls = 0
    for run in past:
        if run.automatic and run.started > a_day_ago:
            calls += max(run.calls, 1)
        if calls >= settings.task_calls_per_day:
            return _waiting("calls", run.started + clock.DAY, f"the limit of {count(calls, 'call')} a day is reached")
    return None


def _capped(settings: Settings, left: _Allowance, others: Sequence[Neighbour]) -> ScheduleStatus:
    earliest = min((neighbour.run.started for neighbour in others), default=time.time())
    cap = f"${settings.daily_budget:g}" if left.dollars <= 0 else count(settings.daily_token_budget, "token")
    return _waiting("cap", earliest + clock.DAY, f"this machine's daily cap of {cap} is reached")


def _waits_for_work(settings: Settings, past: Sequence[Result], work: Work) -> ScheduleStatus | None:
    if settings.schedule == "daily":
        return _waits_for_sessions(settings, work)
    if not work.sessions:
        text = "The next dream starts after a turn with a correction, a preference or two tool calls."
        return ScheduleStatus(text, "idle")
    quiet = work.active + settings.task_quiet_seconds
    gap = next((run.ended + settings.task_gap_minutes * 60 for run in past if run.automatic), 0)
    if time.time() < gap and gap > quiet:
        return _waiting("gap", gap, f"{settings.task_gap_minutes:g} minutes after the last")
    if time.time() < quiet:
        return _waiting("quiet", quiet, f"after {settings.task_quiet_seconds:g} seconds without activity")
    return None


def _waits_for_sessions(settings: Settings, work: Work) -> ScheduleStatus | None:
    missing = settings.daily_sessions - len(work.sessions)
    if missing <= 0:
        return None
    if work.sessions:
        return ScheduleStatus(f"The next dream starts after {count(missing, 'more new session')}.", "sessions")
    return ScheduleStatus(f"The next dream starts after {count(missing, 'new session')}.", "idle")


def _options(settings: Settings, since: float, work: Work, left: _Allowance) -> Options:
    budget = max(min(settings.budget, left.dollars), 0)
    token_budget = max(min(settings.token_budget, left.tokens), 0)
    if settings.schedule != "after-task":
        return Options(automatic=True, since=since, budget=budget, token_budget=token_budget)
    return Options(
        automatic=True,
        since=since,
        budget=budget,
        token_budget=token_budget,
        sessions=tuple(work.sessions),
        max_turns=settings.task_turns,
        max_calls=1,
        output_tokens=settings.task_output_tokens,
    )


def _left_today(settings: Settings, others: Sequence[Neighbour]) -> _Allowance:
    dollars = sum(neighbour.run.cost or 0 for neighbour in others)
    tokens = sum(_unpriced_tokens(neighbour.run) for neighbour in others)
    return _Allowance(settings.daily_budget - dollars, settings.daily_token_budget - tokens)


def _not_promised(left: _Allowance, running: Sequence[Neighbour]) -> _Allowance:
    """What a running dream may still spend is not there for this one."""
    dollars, tokens = left
    for run, its_settings in running:
        if its_settings.model != OFFLINE:
            dollars -= max(its_settings.budget - (run.cost or 0), 0)
            tokens -= max(its_settings.token_budget - _unpriced_tokens(run), 0)
    return _Allowance(dollars, tokens)


def _unpriced_tokens(run: Result) -> int:
    return 0 if run.cost else run.input_tokens + run.output_tokens


def _waiting(gate: Gate, until: float, cause: str) -> ScheduleStatus:
    return ScheduleStatus(f"The next dream can start at {clock.local(until)}: {cause}.", gate, until)
