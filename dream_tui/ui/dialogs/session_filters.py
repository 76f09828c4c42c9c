"""Pick what a list of sessions is narrowed to: an agent, a branch, a file or some days."""

from datetime import date, datetime, time, timedelta

from dream_tui import clock
from dream_tui.actions import previews
from dream_tui.actions.previews import Choices
from dream_tui.actions.sessions import Session, SessionFilter
from dream_tui.errors import UsageError
from dream_tui.text import count
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.shell import Shell

_SPANS = {"today": 1, "the last 7 days": 7, "the last 30 days": 30}
_OTHER_DAYS = SessionFilter(since=-1)
"""Stands for the row that asks for the days."""


class _FilterPicker(Picker[SessionFilter]):
    """What is typed can also be a folder, or a file that only a subagent changed."""

    def __init__(self, options: list[Option[SessionFilter]], only: SessionFilter) -> None:
        super().__init__("Show only: an agent, a branch, a date or a file", options)
        self._only = only

    def narrowed(self, query: str) -> list[Option[SessionFilter]]:
        path = query.strip().removeprefix("file ").removeprefix("./")
        typed = [Option(self._only._replace(file=path), f"file or folder {path}", "as typed")] if path else []
        named_first = sorted(super().narrowed(query), key=lambda each: each.label.partition(" ")[2] != query.strip())
        return [*named_first, *typed]


async def pick_filter(shell: Shell, sessions: list[Session], only: SessionFilter) -> SessionFilter | None:
    """Gives `only` with one more condition."""
    choices = await shell.before_asking(lambda: previews.choices(sessions))
    picked = await shell.ask(_FilterPicker(_options(choices, sessions, only), only))
    return await _ask_for_days(shell, only) if picked == _OTHER_DAYS else picked


def _options(choices: Choices, sessions: list[Session], only: SessionFilter) -> list[Option[SessionFilter]]:
    options = [
        Option(only._replace(agent=name), f"agent {name}", count(size, "session"))
        for name, size in choices.agents.most_common()
    ]
    for name, days in _SPANS.items():
        since = _start_of(date.today() - timedelta(days - 1))
        if size := sum(session.ended >= since for session in sessions):
            options.append(Option(only._replace(since=since, until=0), f"date {name}", count(size, "session")))
    options.append(Option(_OTHER_DAYS, "date from … to …"))
    options += [
        Option(only._replace(branch=name), f"branch {name}", count(size, "session"))
        for name, size in choices.branches.items()
    ]
    return options + [Option(only._replace(file=name), f"file {name}") for name, _ in choices.files.most_common()]


async def _ask_for_days(shell: Shell, only: SessionFilter) -> SessionFilter | None:
    picked: list[SessionFilter] = []

    async def take(first: str, last: str) -> None:
        since, until = _moment(first, days_later=0), _moment(last, days_later=1)
        if until and since >= until:
            raise UsageError("The last day lies before the first.", "Swap them.")
        picked.append(only._replace(since=since, until=until))

    fields = [Field("First day", hint="YYYY-MM-DD"), Field("Last day", hint="YYYY-MM-DD")]
    await shell.ask(Form(fields, take, "Either may be left empty.", "show"))
    return picked[0] if picked else None


def _moment(typed: str, days_later: int) -> float:
    if not typed.strip():
        return 0
    try:
        return _start_of(datetime.strptime(typed.strip(), "%Y-%m-%d").date() + timedelta(days_later))
    except (ValueError, OverflowError):
        raise UsageError(f"{typed!r} is not a day.", f"Give one such as {clock.day(clock.stamp())}.") from None


def _start_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
