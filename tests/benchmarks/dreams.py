"""How long a dream without a model takes: the first one, and a daily one on a long history."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks import Row, history
from tests.benchmarks.catalog import Home, Run

_FIRST_SESSIONS = 300
_SHORT, _LONG = 300, 3000
_DAILY_SESSIONS = 5
_DAYS = 7


class _Project:
    def __init__(self, home: Path, *, real_sized: bool) -> None:
        self.home, self.path = Home(home), home / "code" / "shop"
        self.real_sized, self.sessions = real_sized, 0

    def add(self, sessions: int) -> None:
        numbers = range(self.sessions, self.sessions + sessions)
        history.make_project(self.home.path, self.path, numbers, real_sized=self.real_sized)
        self.sessions += sessions

    def dream(self, program: Path | None = None) -> Run:
        words = ("run", "--model", "offline", "-w", self.path)
        return self.home.run(program, *words, "--json") if program else self.home.dream(*words)


def measure(scratch: Path, against: Path | None = None) -> Iterator[Row]:
    yield from _first(scratch, against)
    yield _daily(scratch)


def _first(scratch: Path, against: Path | None) -> Iterator[Row]:
    ours = _first_dream(scratch / "first", None)
    work = f"a first dream over {_FIRST_SESSIONS} real-sized sessions, with indexing"
    if against:
        theirs = _first_dream(scratch / "first-against", against).seconds
        result = f"{ours.seconds:.1f} s, {ours.seconds / theirs:.2f}× the other version's {theirs:.1f} s"
        yield Row(work, result, "2× the first release", ours.seconds <= 2 * theirs)
    else:
        yield Row(work, f"{ours.seconds:.1f} s; no --against was given", "2× the first release", None)
    yield Row("its largest process", f"{ours.megabytes:.0f} MB", "300 MB", ours.megabytes < 300)


def _first_dream(home: Path, program: Path | None) -> Run:
    project = _Project(home, real_sized=True)
    project.add(_FIRST_SESSIONS)
    os.sync()
    return project.dream(program)


def _daily(scratch: Path) -> Row:
    times: dict[_Project, list[float]] = {}
    for sessions in _SHORT, _LONG:
        project = _Project(scratch / f"daily-{sessions}", real_sized=False)
        project.add(sessions)
        project.dream()
        times[project] = []
    for _ in range(_DAYS):
        for project, taken in times.items():  # In turns, so that a busy moment slows both.
            project.add(_DAILY_SESSIONS)
            taken.append(project.dream().seconds)
    short, long = map(statistics.median, times.values())
    work = f"a daily dream with {_DAILY_SESSIONS} new sessions, on {_LONG:,} earlier ones"
    return Row(work, f"{long:.2f} s, {long / short:.2f}× that on {_SHORT}", "1.5×", long <= 1.5 * short)
