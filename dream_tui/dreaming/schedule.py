"""When a dream starts by itself: the gates, in the order in which they are asked. Nothing here writes."""

import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from dream_tui import clock
from dream_tui.dreaming.run.runs import Options, Result
from dream_tui.settings import OFFLINE, Settings
from dream_tui.text import count

MOST_AT_ONCE = 2
_FIRST_BACKOFF = 300
_BUSY_RETRY = 15
Gate = Literal["off", "running", "backoff", "hours", "calls", "cap", "idle", "sessions", "quiet", "gap", "crowded"]


class Status(NamedTuple):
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


def switched_off(settings: Settings) -> Status | None:
    if settings.schedule == "off":
        return Status("Automatic dreams are off. `dream config set schedule daily` turns them on.", "off")
    if settings.excluded:
        return Status("No automatic dream: the workspace is excluded.", "off")
    if not settings.contribute:
        return Status("No automatic dream: contributing to memory is switched off.", "off")
    return None


def too_early(settings: Settings, past: Sequence[Result]) -> Status | None:
    """The gates that need only this workspace's runs, newest first."""
    now = time.time()
    if past and past[0].status is None:
        return Status("A dream is running.", "running", now + _BUSY_RETRY)
    failures = next((number for number, run in enumerate(past) if run.status != "failed"), len(past))
    if failures and now < (until := past[0].ended + min(_FIRST_BACKOFF * 2 ** (failures - 1), clock.DAY)):
        cause = f"backing off after {count(failures, 'failure')}"
        return Status(f"{_not_before(until, cause)} {past[0].message}".strip(), "backoff", until)
    if settings.schedule == "daily":
        last = next((run.started for run in past if run.status != "failed"), 0)
        if last and now < (until := last + settings.daily_hours * 3600):
            return Status(_not_before(until, f"{settings.daily_hours:g} hours after the last"), "hours", until)
        return None
    calls = 0
    for run in past:
        calls += max(run.calls, 1) if run.automatic and run.started > now - clock.DAY else 0
        if calls >= settings.task_calls_per_day:
            until = run.started + clock.DAY
            return Status(_not_before(until, f"the limit of {count(calls, 'call')} a day is reached"), "calls", until)
    return None


def decide(
    settings: Settings, since: float, past: Sequence[Result], others: Sequence[Neighbour], find: Callable[[], Work]
) -> Status:
    """`find` reads sessions, so it is called only once the cheap gates are open."""
    if held := switched_off(settings) or too_early(settings, past):
        return held
    spent = [neighbour.run for neighbour in others]
    dollars, tokens = _left(settings, spent)
    if settings.model != OFFLINE and (dollars <= 0 or tokens <= 0):
        until = min((run.started for run in spent), default=time.time()) + clock.DAY
        cap = f"${settings.daily_budget:g}" if dollars <= 0 else count(settings.daily_token_budget, "token")
        return Status(_not_before(until, f"this machine's daily cap of {cap} is reached"), "cap", until)
    work = find()
    if held := _waits_for_work(settings, past, work):
        return held
    running = [neighbour for neighbour in others if neighbour.run.status is None]
    for run, its in running:  # What a running dream may still spend is not there for this one.
        dollars -= 0 if its.model == OFFLINE else max(its.budget - (run.cost or 0), 0)
        tokens -= 0 if its.model == OFFLINE else max(its.token_budget - _unpriced_tokens(run), 0)
    if len(running) >= MOST_AT_ONCE or (settings.model != OFFLINE and (dollars <= 0 or tokens <= 0)):
        text = f"A dream is due, and waits for {count(len(running), 'automatic dream')} running elsewhere."
        return Status(text, "crowded", time.time() + _BUSY_RETRY)
    task = settings.schedule == "after-task"
    options = Options(
        automatic=True,
        since=since,
        budget=max(min(settings.budget, dollars), 0),
        token_budget=max(min(settings.token_budget, tokens), 0),
        sessions=tuple(work.sessions) if task else (),
        max_turns=settings.task_turns if task else 0,
        max_calls=int(task),
        output_tokens=settings.task_output_tokens if task else 0,
    )
    return Status(f"A dream is due now, for {count(len(work.sessions), 'session')}.", options=options)


def _waits_for_work(settings: Settings, past: Sequence[Result], work: Work) -> Status | None:
    if settings.schedule == "daily":
        if (missing := settings.daily_sessions - len(work.sessions)) > 0:
            more = count(missing, "more new session" if work.sessions else "new session")
            return Status(f"The next dream is due after {more}.", "sessions" if work.sessions else "idle")
        return None
    if not work.sessions:
        return Status("The next dream is due after a turn with a correction, a preference or two tool calls.", "idle")
    quiet = work.active + settings.task_quiet_seconds
    gap = next((run.ended + settings.task_gap_minutes * 60 for run in past if run.automatic), 0)
    if time.time() < gap and gap > quiet:
        return Status(_not_before(gap, f"{settings.task_gap_minutes:g} minutes after the last"), "gap", gap)
    if time.time() < quiet:
        return Status(_not_before(quiet, f"after {settings.task_quiet_seconds:g} quiet seconds"), "quiet", quiet)
    return None


def _left(settings: Settings, spent: Sequence[Result]) -> tuple[float, int]:
    dollars, tokens = sum(run.cost or 0 for run in spent), sum(map(_unpriced_tokens, spent))
    return settings.daily_budget - dollars, settings.daily_token_budget - tokens


def _unpriced_tokens(run: Result) -> int:
    return 0 if run.cost else run.input_tokens + run.output_tokens


def _not_before(until: float, cause: str) -> str:
    return f"The next dream is due from {clock.local(until)}: {cause}."
