"""Count the patterns in a workspace's new sessions, for a screen that shows them."""

import asyncio
import sqlite3
import sys
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from dream_tui.actions.access import Access
from dream_tui.errors import DreamError, explain
from dream_tui.ui.live import child
from dream_tui.ui.live.child import Report
from dream_tui.workspace import Workspace

_TURNS_IN_A_THREAD = 1000
"""Fewer are counted before a process would have started."""


async def count(access: Access, progress: Callable[[float], None]) -> bool:
    """Gives whether there was anything new. Cancelling it keeps most of what was counted."""
    turns = await asyncio.to_thread(_count_if_few, access)
    if turns is None or turns <= _TURNS_IN_A_THREAD:
        return turns is not None
    progress(0)
    async with aclosing(child.reports(__name__, str(access.workspace.path))) as reports:
        async for report in reports:
            if report.problem:
                raise DreamError(report.problem)
            if report.share is None:
                return True
            access.notify(report.notice)
            progress(report.share)
    raise DreamError("Counting the patterns has stopped.", "`dream patterns` shows why.")


def _count_if_few(access: Access) -> int | None:
    """Gives the number of turns in the sessions that were due, if any were."""
    from dream_tui.actions import patterns

    if not (due := patterns.uncounted(access)):
        return None
    turns = sum(session.messages + session.tool_calls for session in due)
    if turns <= _TURNS_IN_A_THREAD:
        patterns.count(access)
    return turns


def _count_and_report(workspace: Workspace) -> None:
    from dream_tui.actions import patterns

    told = 0

    def progress(done: int, total: int) -> None:
        nonlocal told
        if (percent := 100 * done // total) > told:
            told = percent
            child.say(Report(percent / 100))

    access = Access(workspace, lambda text: child.say(Report(told / 100, notice=text)), read_only=True, hurried=True)
    try:
        patterns.count(access, progress)
        child.say(Report())
    except (DreamError, OSError, sqlite3.Error) as error:
        child.say(Report(problem=explain(error)))


if __name__ == "__main__":
    child.begin()
    _count_and_report(Workspace(Path(sys.argv[1])))
